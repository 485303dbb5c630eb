"""Newton's method and its certificate in a tree basis, for inputs that defeat the usual path.

Here a pair's term in the score is an exact count plus a tail, and conductances carry their own
exponents. So cancellation, rounded counts and underflow lose nothing, at a higher cost per edge.
notes/certificate.md derives the bound.
"""

import math
from dataclasses import dataclass, replace
from typing import Any

import numpy as np
from numpy.typing import NDArray
from scipy.sparse import csr_array
from scipy.sparse.linalg import LinearOperator, gmres

from btcheck.fast.iterate import Point, safe_fraction
from btcheck.fast.newton import Attempt
from btcheck.fast.rounding import EXP_ERROR, LARGEST_UTILITY, coarse_part, error_bound, grid_shift
from btcheck.fast.tree_basis import TreeBasis
from btcheck.model.arrays import ROUNDOFF, Floats, Indices
from btcheck.model.comparisons import Comparisons

_MAX_STEPS = 5000
_MAX_ENTRIES_VISITED = 2_000_000_000
_DENSE_LIMIT = 400
_LARGEST_EXPONENT = 400
_LOG_2 = 0.6931471805599453


@dataclass(frozen=True)
class Residual:
    """The score at a point, as the current through each tree edge over its conductance."""

    drops: Floats
    bound: float
    gap: Floats
    shares: Any  # [tree edge, edge]: the signed ratio of their conductances, if the path uses it


class TreeScore:
    """The score of a fixed problem in the basis of a tree that follows the conductances."""

    def __init__(self, data: Comparisons, ridge: float) -> None:
        pairs, n = data.pairs, data.n_items
        grounded = np.arange(n if ridge else 0)
        self.n_items, self.n_vertices, self.n_pairs = n, n + bool(ridge), len(pairs.first)
        self.first = np.append(pairs.first, grounded)
        self.second = np.append(pairs.second, np.full_like(grounded, n))
        self._games, self._ridges = pairs.games, np.full(len(grounded), ridge)
        self._count_error = data.arcs.relative_error + ROUNDOFF
        sides = data.exact_wins()
        self._denominator = math.lcm(*{wins.denominator for side in sides for wins in side})
        self._wins_first, self._wins_second = (
            np.array([w.numerator * (self._denominator // w.denominator) for w in side], object)
            for side in sides
        )
        self.basis: TreeBasis | None = None
        self._edge: Indices  # for each entry of the cuts, its edge and its tree edge
        self._tree_edge: Indices

    def at(self, point: Point) -> Residual:
        high, low = np.append(point.high, 0), np.append(point.low, 0)
        gap = (high[self.first] - high[self.second]) + (low[self.first] - low[self.second])
        pair_gap, ground_gap = gap[: self.n_pairs], gap[self.n_pairs :]
        distance = np.abs(pair_gap)
        halvings = np.floor(distance / _LOG_2)
        scaled_odds = np.exp(halvings * _LOG_2 - distance)
        halvings = halvings.astype(np.int32)
        total = 1 + np.ldexp(scaled_odds, -halvings)
        mantissa, exponent = np.frexp(
            np.append(self._games * scaled_odds / total / total, self._ridges)
        )
        exponent[: self.n_pairs] -= halvings
        ahead = pair_gap >= 0
        tail_over_conductance = np.append(np.where(ahead, total, -total), -ground_gap)

        basis, shares = self._shares(mantissa, exponent)
        counts = self._cut_counts(basis, np.where(ahead, -self._wins_second, self._wins_first))
        drops = self._over_conductance(
            counts, mantissa[basis.tree_edges], exponent[basis.tree_edges]
        )
        count_error = 2 * ROUNDOFF * np.abs(drops).sum()
        tails, summation_error = _row_sums(shares, tail_over_conductance)
        drops += tails

        size = np.abs(gap)
        gap_error = ROUNDOFF * (2 * size + 5 * ROUNDOFF * np.abs(high).max())
        tail_error = np.full(len(gap), 2 * ROUNDOFF)
        tail_error[: self.n_pairs] += EXP_ERROR + self._count_error + ROUNDOFF * (6 + 2 * distance)
        edge_error = np.abs(tail_over_conductance) * tail_error + gap_error
        nu = np.abs(drops).sum() + count_error + summation_error + (abs(shares) @ edge_error).sum()
        in_range = np.abs(high).max() <= LARGEST_UTILITY
        return Residual(drops, error_bound(float(nu)) if in_range else math.inf, gap, shares)

    def _shares(self, mantissa: Floats, exponent: Indices) -> tuple[TreeBasis, Any]:
        strength: Floats = np.log2(mantissa) + exponent.astype(np.float64)
        if self.basis is not None:
            weakest_allowed = strength[self._edge] - 2
            if (strength[self._tree_edge] < weakest_allowed).any():
                self.basis = None
        if self.basis is None:
            self.basis = TreeBasis(self.n_vertices, self.first, self.second, strength)
            self._cuts = self.basis.paths.T.tocsr().sorted_indices()  # so scipy never reorders them
            self._edge = self._cuts.indices
            self._tree_edge = self.basis.tree_edges.repeat(np.diff(self._cuts.indptr))
        ratio = np.ldexp(
            mantissa[self._edge] / mantissa[self._tree_edge],
            exponent[self._edge] - exponent[self._tree_edge],
        )
        cuts = self._cuts
        return self.basis, csr_array((cuts.data * ratio, cuts.indices, cuts.indptr), cuts.shape)

    def _cut_counts(self, basis: TreeBasis, counts: NDArray[Any]) -> NDArray[Any]:
        divergence = np.zeros(self.n_vertices, object)
        np.add.at(divergence, self.first[: self.n_pairs], counts)
        np.subtract.at(divergence, self.second[: self.n_pairs], counts)
        return basis.tree.subtree_sums(divergence[:-1])

    def _over_conductance(
        self, counts: NDArray[Any], mantissa: Floats, exponent: Indices
    ) -> Floats:
        """Exact counts over conductances. A result that would overflow is cut to a huge one."""
        denominator = self._denominator
        shifts = [count.bit_length() - denominator.bit_length() for count in counts]
        leading = [
            (count << max(-shift, 0)) / (denominator << max(shift, 0))
            for count, shift in zip(counts, shifts, strict=True)
        ]
        power = np.minimum(np.array(shifts, np.int32) - exponent, _LARGEST_EXPONENT)
        result: Floats = np.ldexp(leading / mantissa, power)
        return result

    def newton_step(self, residual: Residual) -> tuple[Floats, Floats]:
        """The change in the utilities, and in each edge's gap."""
        assert self.basis is not None
        paths, shares, size = self.basis.paths, residual.shares, len(residual.drops)
        if size <= _DENSE_LIMIT:
            drops = np.linalg.solve((shares @ paths).toarray(), residual.drops)
        else:
            hessian = LinearOperator((size, size), lambda z: shares @ (paths @ z), dtype=float)
            drops, _ = gmres(hessian, residual.drops, rtol=1e-6, restart=min(size, 60), maxiter=5)
        step = np.append(self.basis.tree.path_sums(drops), 0)[: self.n_items]
        return step, paths @ drops


def _row_sums(matrix: Any, vector: Floats) -> tuple[Floats, float]:
    """matrix @ vector for a matrix with no empty row, and the total error of the additions."""
    terms = matrix.data * vector[matrix.indices]
    starts, lengths = matrix.indptr[:-1], np.diff(matrix.indptr)
    shift = grid_shift(np.add.reduceat(np.abs(terms), starts))
    coarse = coarse_part(terms, shift.repeat(lengths))
    sums = np.add.reduceat(coarse, starts) + np.add.reduceat(terms - coarse, starts)
    return sums, ROUNDOFF * (np.abs(sums) + ROUNDOFF * shift * lengths * lengths).sum()


def careful_newton(data: Comparisons, ridge: float, goal: float, earlier: Attempt) -> Attempt:
    """Carry on from an earlier attempt, on data whose optimum is known to exist."""
    score = TreeScore(data, ridge)
    point = best = earlier.point
    bound, last_bound, visited = earlier.bound, math.inf, 0
    for steps in range(_MAX_STEPS):  # noqa: B007
        residual = score.at(point)
        if residual.bound < bound:
            best, bound = point, residual.bound
        visited += residual.shares.nnz * (1 if data.n_items <= _DENSE_LIMIT else 10)
        stalled = last_bound < 1e-3 and not residual.bound < last_bound / 2
        if bound <= goal or stalled or visited > _MAX_ENTRIES_VISITED:
            break
        last_bound = residual.bound
        step, change = score.newton_step(residual)
        pairs = slice(score.n_pairs)
        point = point.moved(step * safe_fraction(residual.gap[pairs], change[pairs]))
    work = replace(earlier.work, newton_steps=earlier.work.newton_steps + steps, solver="tree")
    return Attempt(best, bound, work)
