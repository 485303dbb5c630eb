"""Exact and approximate inverses of a grounded Laplacian, and the choice among them."""

from collections.abc import Callable
from typing import Any, Protocol

import numpy as np
from scipy.linalg import lapack
from scipy.sparse import dia_array
from scipy.sparse.csgraph import reverse_cuthill_mckee

from btcheck.fast.edges import Edges
from btcheck.model.arrays import Floats, Indices

Inverse = Callable[[Floats], Floats]

_DENSE_LIMIT = 1200
_BAND_ENTRIES_PER_EDGE = 12


class Method(Protocol):
    name: str

    def prepare(self, conductance: Floats, diagonal: Floats) -> Inverse: ...


def choose(edges: Edges, dense: bool) -> Method:
    n = edges.n_vertices
    if dense:
        return Dense(edges)
    pattern = edges.matrix(np.ones(len(edges), np.int8))
    position = np.empty(n, np.intp)
    position[reverse_cuthill_mckee(pattern + pattern.T, symmetric_mode=True)] = np.arange(n)
    width = max(edges.map(lambda piece: np.abs(piece.drops(position)).max(initial=0)))
    if n * width <= _BAND_ENTRIES_PER_EDGE * len(edges) and 3 * width < n:
        return Banded(edges, position, int(width))
    return Dense(edges) if n <= _DENSE_LIMIT else Multigrid(edges)


def _require_definite(info: int) -> None:
    if info:
        raise np.linalg.LinAlgError("a pivot was lost to rounding")


class Dense:
    name = "dense"

    def __init__(self, edges: Edges) -> None:
        low = np.minimum(edges.tail, edges.head)
        self._cells = low * edges.n_vertices + np.maximum(edges.tail, edges.head)

    def prepare(self, conductance: Floats, diagonal: Floats) -> Inverse:
        n = len(diagonal)
        cells = np.bincount(self._cells, -conductance, n * n)
        cells[:: n + 1] = diagonal
        factor, info = lapack.dpotrf(cells.reshape(n, n).T, lower=1, clean=0, overwrite_a=1)
        _require_definite(info)
        return lambda injected: lapack.dpotrs(factor, injected, lower=1)[0]


class Banded:
    name = "banded"

    def __init__(self, edges: Edges, position: Indices, width: int) -> None:
        self._position, self._height = position, width + 1
        tail, head = position[edges.tail], position[edges.head]
        self._cells = np.minimum(tail, head) * self._height + np.abs(tail - head)

    def prepare(self, conductance: Floats, diagonal: Floats) -> Inverse:
        cells = np.bincount(self._cells, -conductance, len(diagonal) * self._height)
        band = cells.reshape(len(diagonal), self._height).T
        band[0, self._position] = diagonal
        factor, info = lapack.dpbtrf(band, lower=1, overwrite_ab=1)
        _require_definite(info)

        def solve(injected: Floats) -> Floats:
            ordered = np.empty_like(injected)
            ordered[self._position] = injected
            solution: Floats = lapack.dpbtrs(factor, ordered, lower=1, overwrite_b=1)[0]
            return solution[self._position]

        return solve


class Multigrid:
    name = "multigrid"

    def __init__(self, edges: Edges) -> None:
        self._edges = edges

    def prepare(self, conductance: Floats, diagonal: Floats) -> Inverse:
        import pyamg

        half = self._edges.matrix(conductance)
        matrix: Any = (dia_array((diagonal, 0), shape=half.shape) - half - half.T).tocsr()
        return pyamg.smoothed_aggregation_solver(matrix, max_coarse=500).aspreconditioner().matvec
