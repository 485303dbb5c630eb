"""Passes over the edges of a graph: in pieces that fit the cache, and on two cores."""

import os
from collections.abc import Callable, Sequence
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass
from functools import cache, cached_property
from typing import Any, TypeVar

import numpy as np
from numpy.typing import NDArray
from scipy.sparse import csr_array

from btcheck.model.arrays import Floats, Indices

_PIECE = 1 << 16
_SMALL = 3000  # below this many edges, building a sparse matrix costs more than it saves
_WORTH_A_THREAD = 150_000

Part = TypeVar("Part")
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

    def drops(self, values: Floats) -> Floats:
        drop: Floats = self.at_tails(values)
        drop -= self.at_heads(values)
        return drop


class Edges:
    """Edges sorted by tail. Two vertices may be joined once in each direction."""

    def __init__(self, n_vertices: int, tail: Indices, head: Indices) -> None:
        self.n_vertices = n_vertices
        self.small = len(tail) < _SMALL
        index = np.intp if self.small else np.int32
        self.tail, self.head = tail.astype(index, copy=False), head.astype(index, copy=False)
        self.starts = self.tail.searchsorted(np.arange(n_vertices + 1, dtype=index)).astype(index)
        self._halves = self._cut(0, n_vertices, 2 if len(tail) >= _WORTH_A_THREAD else 1)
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
        for low, high in zip(bounds, bounds[1:], strict=False):  # noqa: RUF007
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
            rows = csr_array((len(starts) - 1, self.n_vertices))
            columns = rows.T
            for matrix in rows, columns:  # set directly: the constructor would copy the views
                matrix.indices, matrix.indptr = half.head, starts
            blocks.append((half, rows, columns))
        return blocks

    def _products(self, weights: Floats, vector: Floats) -> tuple[Floats, Floats]:
        def multiply(block: tuple[Piece, Any, Any]) -> tuple[Floats, Floats]:
            half, rows, columns = block
            rows.data = columns.data = weights[half.edges]
            return rows @ vector, columns @ vector[half.vertices]

        (forward, backward), *others = side_by_side(multiply, self._blocks)
        for more_forward, more_backward in others:
            forward = np.concatenate((forward, more_forward))
            backward += more_backward
        return forward, backward

    def sums(self, weights: Floats) -> tuple[Floats, Floats]:
        """For each vertex, the total weight of the edges leaving it, and of those entering it."""
        n = self.n_vertices
        if self.small:
            return np.bincount(self.tail, weights, n), np.bincount(self.head, weights, n)  # type: ignore[return-value]
        return self._products(weights, np.ones(n))

    def laplacian_times(self, weights: Floats, diagonal: Floats, vector: Floats) -> Floats:
        forward, backward = self._products(weights, vector)
        forward += backward
        product = np.multiply(diagonal, vector, out=backward)
        product -= forward
        return product


def side_by_side(work: Callable[[Part], Result], parts: Sequence[Part]) -> list[Result]:
    """`work` on one or two parts. The parts are fixed, so threads never change a result."""
    if len(parts) == 1 or os.environ.get("OMP_NUM_THREADS") == "1":
        return [work(part) for part in parts]
    float_errors = np.geterr()

    def on_second() -> Result:
        with np.errstate(**float_errors):
            return work(parts[1])

    second = _second_thread(os.getpid()).submit(on_second)
    return [work(parts[0]), second.result()]


@cache
def _second_thread(process_id: int) -> ThreadPoolExecutor:
    """One for each process, since threads do not survive a fork."""
    return ThreadPoolExecutor(1, thread_name_prefix=f"btcheck-{process_id}")
