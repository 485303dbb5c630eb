"""Solving Laplacian systems, by a method chosen from how the graph behaves."""

import math
from collections.abc import Callable

import numpy as np

from btcheck.fast import factorisations
from btcheck.fast.edges import Edges
from btcheck.model.arrays import Floats
from btcheck.model.errors import CertificationError
from btcheck.model.graph import Graph

_ALWAYS_DENSE = 150
_JACOBI_STEPS_PER_DIGIT = 25
_STEPS_BEFORE_REFRESH = 12
_MAX_STEPS = 1000


class SolveError(CertificationError):
    """float64 cannot solve this system in the basis of vertices."""


class LaplacianSolver:
    """Solves (L + ridge I) x = b, where b sums to zero and, without a ridge, the graph is connected.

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
        self._method: factorisations.Method | None = None
        self._inverse: Callable[[Floats], Floats] | None = None
        self._fresh = False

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
        leaving, entering = self.edges.sums(conductance)
        self.diagonal = leaving + entering + self.ridge
        self._fresh = False

    def multiply(self, vector: Floats) -> Floats:
        self.products += 1
        product = self.edges.neighbour_sums(self.conductance, vector)
        return np.subtract(self.diagonal * vector, product, out=product)

    def solve(self, injected: Floats, tolerance: float = 1e-10) -> Floats:
        """The centred solution. `tolerance` is on the relative preconditioned residual.

        The result is numerical: weights that span many orders can spoil it without notice.
        """
        if self._dense:
            solution = self._refreshed_inverse()(injected)
        else:
            balanced = injected - self.diagonal * (injected.sum() / self.diagonal.sum())
            solution = self._iterate(balanced, tolerance)
        solution -= solution.sum() / len(solution)
        return solution

    def _iterate(self, residual: Floats, tolerance: float) -> Floats:
        solution = np.zeros_like(residual)
        digits = max(-math.log10(tolerance), 1)
        if self._diagonal_serves:
            steps = int(_JACOBI_STEPS_PER_DIGIT * digits)
            if self._improve(solution, residual, lambda r: r / self.diagonal, tolerance, steps):
                return solution
            self._diagonal_serves = False
        if self._inverse is not None and not self._fresh:
            steps = int(_STEPS_BEFORE_REFRESH * digits)
            if self._improve(solution, residual, self._inverse, tolerance, steps):
                return solution
        if self._improve(solution, residual, self._refreshed_inverse(), tolerance, _MAX_STEPS):
            return solution
        raise SolveError("the linear solver did not converge; prune the graph's weakest links")

    def _refreshed_inverse(self) -> Callable[[Floats], Floats]:
        if self._inverse is None or not self._fresh:
            self._method = self._method or factorisations.choose(self.edges, self._dense)
            diagonal = self.diagonal.copy()
            hub = diagonal.argmax()
            if self.ridge * len(diagonal) <= 1e-10 * diagonal[hub]:
                diagonal[hub] *= 2  # grounding one vertex only shifts the solution
            self._inverse = None  # let go of the old factor before making the new one
            try:
                self._inverse = self._method.prepare(self.conductance, diagonal)
            except np.linalg.LinAlgError as error:
                raise SolveError("the weights span too many orders of magnitude") from error
            self.factorisations += 1
            self._fresh = True
        return self._inverse

    def _improve(
        self,
        solution: Floats,
        residual: Floats,
        precondition: Callable[[Floats], Floats],
        tolerance: float,
        steps: int,
    ) -> bool:
        """Conjugate gradients in place, so that a stalled run hands its progress on."""
        direction = precondition(residual)
        size = _dot(residual, direction)
        goal = size * tolerance**2
        if size == 0:
            return True
        for _ in range(steps):
            image = self.multiply(direction)
            curvature = _dot(direction, image)
            if not curvature > 0:
                return False
            image *= size / curvature
            residual -= image
            solution += np.multiply(direction, size / curvature, out=image)
            preconditioned = precondition(residual)
            previous, size = size, _dot(residual, preconditioned)
            if abs(size) <= goal:
                return True
            direction *= size / previous
            direction += preconditioned
        return False


def _dot(left: Floats, right: Floats) -> float:
    # Not BLAS: its threads would spin on the core that the passes over the edges need.
    return float(np.einsum("i,i", left, right))
