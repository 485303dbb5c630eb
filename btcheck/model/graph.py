"""An undirected weighted graph: a design of games, or a network of conductances."""

from dataclasses import dataclass

from btcheck.model.arrays import Floats, Indices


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
