"""An undirected weighted graph: a design of games, or a network of conductances."""

from dataclasses import dataclass

import numpy as np

from btcheck.model.arrays import Floats, Indices
from btcheck.model.errors import InputError


@dataclass(frozen=True, eq=False)
class Graph:
    """Vertices 0 to n_items - 1. Each edge appears once, with first < second and weight > 0."""

    n_items: int
    first: Indices
    second: Indices
    weight: Floats
    name: str = ""

    @property
    def n_edges(self) -> int:
        return len(self.first)


def require_graph(graph: Graph) -> None:
    """A graph made by hand may break the rules that every family keeps."""
    remedy = "take one from btcheck.model.families, or Network.from_edges(a, b, weight).graph"
    if not isinstance(graph, Graph):
        raise InputError(f"expected a Graph, not a {type(graph).__name__}; {remedy}")
    first, second, weight = columns = graph.first, graph.second, graph.weight
    if not (
        all(isinstance(c, np.ndarray) and c.shape == (graph.n_edges,) for c in columns)
        and {first.dtype.kind, second.dtype.kind} <= {"i", "u"}
        and ((first >= 0) & (first < second) & (second < graph.n_items)).all()
        and ((weight > 0) & (weight < np.inf)).all()
        and np.diff(np.sort(first.astype(np.int64) * graph.n_items + second)).all()
    ):
        raise InputError(
            "a graph's arrays must list each edge once, with 0 <= first < second < n_items and "
            f"a positive, finite weight; {remedy}"
        )
