"""Solving Laplacian systems, by a method chosen from how the graph behaves."""

import math
from functools import cached_property
from typing import Protocol

import numpy as np

from btcheck.fast.conjugate import Operator, Recycler, improve
from btcheck.fast.edges import Edges
from btcheck.fast.factorisations import Banded, Dense, Sparse
from btcheck.fast.multigrid import Multigrid
from btcheck.fast.renumbering import Renumbered
from btcheck.model.arrays import Floats
from btcheck.model.errors import CertificationError
from btcheck.model.graph import Graph
from btcheck.model.threads import in_chunks

_ALWAYS_DENSE = 150
_DENSE_LIMIT = 1200
_BAND_ENTRIES_PER_EDGE = 12
_FEW_CYCLES = 1000
_JACOBI_STEPS_PER_DIGIT = 20
_STEPS_BEFORE_REFRESH = 20
_RECYCLED_DEGREE = 30  # on sparser graphs the correction costs as much as a product
_MAX_STEPS = 1000


class SolveError(CertificationError):
    """float64 cannot solve this system in the basis of vertices."""


class Method(Protocol):
    name: str

    def prepare(self, conductance: Floats, leak: Floats, diagonal: Floats) -> Operator:
        """An inverse of the Laplacian in which each vertex has conductance `leak` to ground."""


class LaplacianSolver:
    """Solves (L + ridge I) x = b for b that sums to zero. With no ridge, the graph is connected.

    Small systems are factorised. Large ones get conjugate gradients, preconditioned by the diagonal
    until that stalls, then by a factorisation or multigrid, which later weights reuse.
    """

    def __init__(self, edges: Edges, ridge: float = 0.0, *, deep: bool = False) -> None:
        """`deep` says that the graph is known to have long paths, on which the diagonal stalls."""
        self.edges = edges
        self.ridge = ridge
        self.products = 0
        self.factorisations = 0
        self._dense = edges.n_vertices <= _ALWAYS_DENSE
        self._diagonal_serves = not (deep or self._dense)
        recycle = len(edges) >= _RECYCLED_DEGREE * edges.n_vertices
        self._improve_by_diagonal = Recycler().improve if recycle else improve
        self._method: Method | None = Dense(edges) if self._dense else None
        self._inverse: Operator | None = None
        self._fresh = False  # whether `_inverse` is of the current weights

    @classmethod
    def for_graph(cls, graph: Graph, ridge: float = 0.0) -> "LaplacianSolver":
        order = np.argsort(graph.first, kind="stable")
        solver = cls(Edges(graph.n_items, graph.first[order], graph.second[order]), ridge)
        solver.set_conductance(graph.weight[order])
        return solver

    @property
    def method(self) -> str:
        return "diagonal" if self._method is None else self._method.name

    def set_conductance(self, conductance: Floats) -> None:
        self.conductance = conductance
        self.diagonal = self.edges.net(conductance, 1)
        if self.ridge:
            self.diagonal += self.ridge
        self._local_weights: tuple[Floats, Floats] | None = None
        self._fresh = False

    def multiply(self, vector: Floats) -> Floats:
        self.products += 1
        return self.edges.laplacian_times(self.conductance, self.diagonal, vector)

    def solve(self, injected: Floats, tolerance: float = 1e-10) -> Floats:
        """The centred solution. `tolerance` is on the relative preconditioned residual.

        The result is numerical: weights that span many orders can spoil it without notice.
        """
        if self._dense:
            solution = self._refreshed_inverse(self.conductance, self.diagonal)(injected)
        else:
            solution = self._iterate(_balanced(injected, self.diagonal), tolerance)
        solution -= solution.sum() / len(solution)
        return solution

    def _iterate(self, residual: Floats, tolerance: float) -> Floats:
        solution = np.zeros(len(residual))
        digits = max(-math.log10(tolerance), 1)
        if self._diagonal_serves:
            steps = int(_JACOBI_STEPS_PER_DIGIT * digits)
            if self._improve_by_diagonal(
                self.multiply, self._over_diagonal, solution, residual, tolerance, steps
            ):
                return solution
            self._diagonal_serves = False
        order = self._local.vertices
        solution[order] += self._iterate_locally(residual.take(order), tolerance, digits)
        return solution

    def _iterate_locally(self, residual: Floats, tolerance: float, digits: float) -> Floats:
        """In the numbering of `_local`, where a large graph misses the cache far less often."""
        local, solution = self._local, np.zeros(len(residual))
        self._method = self._method or _choose_method(local)
        if self._local_weights is None:
            conductance = self.conductance.take(local.edge_order)
            self._local_weights = conductance, self.diagonal.take(local.vertices)
        weights = self._local_weights

        def multiply(vector: Floats) -> Floats:
            self.products += 1
            return local.edges.laplacian_times(*weights, vector)

        def converges(inverse: Operator, steps: float) -> bool:
            # A stalled run may hand on so little that the rounding of its sum would dominate.
            residual[:] = (
                residual - residual.mean() if self.ridge else _balanced(residual, weights[1])
            )
            return improve(multiply, inverse, solution, residual, tolerance, int(steps))

        stale = None if self._fresh else self._inverse
        if stale is not None and converges(stale, _STEPS_BEFORE_REFRESH * digits):
            return solution
        if converges(self._refreshed_inverse(*weights), _MAX_STEPS):
            return solution
        raise SolveError("the linear solver did not converge; prune the graph's weakest links")

    @cached_property
    def _local(self) -> Renumbered:
        return Renumbered(self.edges)

    def _over_diagonal(self, residual: Floats) -> Floats:
        scaled = np.empty(len(residual))
        in_chunks(np.divide, residual, self.diagonal, scaled)
        return scaled

    def _refreshed_inverse(self, conductance: Floats, diagonal: Floats) -> Operator:
        if self._inverse is None or not self._fresh:
            assert self._method
            leak, diagonal = np.zeros(len(diagonal)) + self.ridge, diagonal.copy()
            hub = diagonal.argmax()
            if self.ridge * len(diagonal) <= 1e-10 * diagonal[hub]:
                leak[hub] += diagonal[hub]  # grounding one vertex only shifts the solution
                diagonal[hub] *= 2
            try:
                self._inverse = self._method.prepare(conductance, leak, diagonal)
            except np.linalg.LinAlgError as error:
                raise SolveError("the weights span too many orders of magnitude") from error
            self.factorisations += 1
            self._fresh = True
        return self._inverse


def _balanced(currents: Floats, diagonal: Floats) -> Floats:
    """Summing to zero. The heavy vertices, where the rounding arose, give up the excess."""
    balanced: Floats = diagonal * (-currents.sum() / diagonal.sum())
    balanced += currents
    return balanced


def _choose_method(graph: Renumbered) -> Method:
    edges, n = graph.edges, graph.edges.n_vertices
    if n * graph.width <= _BAND_ENTRIES_PER_EDGE * len(edges) and 3 * graph.width < n:
        return Banded(edges, graph.width)
    if graph.n_pairs <= n + _FEW_CYCLES:
        return Sparse(edges, leaves_first=graph.is_forest)
    return Dense(edges) if n <= _DENSE_LIMIT else Multigrid(edges)
