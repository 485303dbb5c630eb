"""Passes over the edges of a graph: in pieces that fit the cache, and on two cores."""

from collections.abc import Callable
from dataclasses import dataclass
from functools import cached_property, reduce
from itertools import pairwise
from operator import iadd
from typing import Any, TypeVar

import numpy as np
from numpy.typing import NDArray
from scipy.sparse import csc_array, csr_array

from btcheck.model.arrays import Floats, Indices
from btcheck.model.threads import WORTH_A_THREAD, side_by_side

_PIECE = 1 << 16
_SMALL = 3000  # below this many edges, building a sparse matrix costs more than it saves

Result = TypeVar("Result")


@dataclass(frozen=True)
class Piece:
    """A run of edges that holds all the edges leaving a run of vertices."""

    edges: slice
    vertices: slice
    degree: Indices
    head: Indices

    def at_tails(self, values: NDArray[Any]) -> NDArray[Any]:
        return values[self.vertices].repeat(self.degree)

    def at_heads(self, values: NDArray[Any]) -> NDArray[Any]:
        return values.take(self.head, mode="wrap")  # the mode that skips bounds errors

    def drops(self, values: NDArray[Any]) -> NDArray[Any]:
        drop = self.at_tails(values)
        drop -= self.at_heads(values)
        return drop


class Edges:
    """Edges sorted by tail. Two vertices may be joined once in each direction."""

    def __init__(self, n_vertices: int, tail: Indices, head: Indices) -> None:
        self.n_vertices = n_vertices
        self.small = len(tail) < _SMALL
        index: Any = np.intp if self.small else np.int32
        self.tail, self.head = tail.astype(index, copy=False), head.astype(index, copy=False)
        self.starts = self.tail.searchsorted(np.arange(n_vertices + 1, dtype=index)).astype(index)
        self._halves = self._cut(0, n_vertices, 2 if len(tail) >= WORTH_A_THREAD else 1)
        self._pieces = [
            self._cut(half.vertices.start, half.vertices.stop, len(half.head) // _PIECE + 1)
            if len(half.head) > _PIECE
            else [half]
            for half in self._halves
        ]

    def __len__(self) -> int:
        return len(self.tail)

    def _cut(self, begin: int, end: int, count: int) -> list[Piece]:
        bounds = [begin, end]
        if count > 1:
            marks = np.linspace(self.starts[begin], self.starts[end], count + 1)[1:-1]
            inner = self.starts.searchsorted(marks.astype(self.starts.dtype))
            bounds = sorted({begin, end, *inner.tolist()})
        pieces = []
        for low, high in pairwise(bounds):
            starts = self.starts[low : high + 1]
            edges = slice(int(starts[0]), int(starts[-1]))
            pieces.append(
                Piece(edges, slice(low, high), starts[1:] - starts[:-1], self.head[edges])
            )
        return pieces

    def map(self, work: Callable[[Piece], Result]) -> list[Result]:
        """`work` applied to every piece. It may write to its own piece of an array."""
        if self.small:
            return [work(self._halves[0])]
        results = side_by_side(lambda pieces: [work(piece) for piece in pieces], self._pieces)
        return [result for half in results for result in half]

    def matrix(self, weights: Floats) -> csr_array:
        ends = self.head.astype(np.int32, copy=False), self.starts.astype(np.int32, copy=False)
        return csr_array((weights, *ends), shape=(self.n_vertices, self.n_vertices))

    @cached_property
    def _blocks(self) -> list[tuple[Piece, Any, Any]]:
        """For each half, a matrix and its transpose. Their weights are swapped in before use."""
        blocks = []
        for half in self._halves:
            starts = self.starts[half.vertices.start : half.vertices.stop + 1] - half.edges.start
            shape = len(starts) - 1, self.n_vertices
            rows, columns = csr_array(shape), csc_array(shape[::-1])
            for matrix in rows, columns:  # set directly: the constructor would copy the views
                matrix.indices, matrix.indptr = half.head, starts
            blocks.append((half, rows, columns))
        return blocks

    def sums(self, weights: Floats) -> tuple[Floats, Floats]:
        """For each vertex, the total weight of the edges leaving it, and of those entering it."""
        n = self.n_vertices
        if self.small and len(weights):  # of nothing, bincount would give integers
            return np.bincount(self.tail, weights, n), np.bincount(self.head, weights, n)  # type: ignore[return-value]
        leaving = np.zeros(n)

        def add_half(block: tuple[Piece, Any, Any]) -> Floats:
            half, _, columns = block
            columns.data = weights[half.edges]
            busy = half.degree > 0  # reduceat has no empty sum
            leaving[half.vertices][busy] = np.add.reduceat(columns.data, columns.indptr[:-1][busy])
            entering: Floats = columns @ np.ones(len(busy))
            return entering

        return leaving, reduce(iadd, side_by_side(add_half, self._blocks))

    def laplacian_times(self, weights: Floats, diagonal: Floats, vector: Floats) -> Floats:
        def multiply_half(block: tuple[Piece, Any, Any]) -> Floats:
            half, rows, columns = block
            rows.data = columns.data = weights[half.edges]
            own = vector[half.vertices]
            pulled: Floats = columns @ own
            pulled[half.vertices] += rows @ vector
            pulled[half.vertices] -= diagonal[half.vertices] * own
            return pulled

        product: Floats = reduce(iadd, side_by_side(multiply_half, self._blocks))
        return np.negative(product, out=product)
