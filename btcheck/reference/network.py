"""An electrical network in mpmath: the textbook formulas, with digits to spare for cancellation."""

from __future__ import annotations

import math
from collections.abc import Iterable, Sequence
from functools import cached_property
from typing import Any

import numpy as np

from btcheck.model.arrays import Column, Indices, Label
from btcheck.model.errors import InputError, LimitError
from btcheck.model.graph import Graph
from btcheck.model.labels import encode, position_of, require_equal_lengths
from btcheck.reference.matrices import inverse, top_eigenvalue
from btcheck.reference.numbers import Number, Numbers, context, require_digits

MAX_VERTICES = 500
MAX_ORDERS = 10_000  # of magnitude, from the least conductance to the sum of them all
_SPARE_DIGITS = 10


class Network:
    """Build one with `from_edges` or `from_graph`. Results are mpf, or arrays of them.

    Resistances, leverages and the gap are right to `digits` significant digits, and voltages to
    that many digits of the resistance between their terminals.
    """

    def __init__(
        self, items: Sequence[Label], edges: dict[tuple[int, int], Number], digits: int
    ) -> None:
        n = len(items)
        if n < 2:
            raise InputError(f"a network needs at least two vertices, not {n}; add an edge")
        if n > MAX_VERTICES:
            raise LimitError(
                f"a reference network is limited to {MAX_VERTICES} vertices and this has {n:,}; "
                "use btcheck.Network"
            )
        self.items = tuple(items)
        self.digits = digits
        self.context = context(digits)
        self.first, self.second = np.array(list(edges), np.intp).reshape(-1, 2).T
        self._positions = {label: position for position, label in enumerate(self.items)}
        self._work = context(digits + _cancelled_digits(n, list(edges.values())))
        self._conductance = np.array([self._work.mpf(value) for value in edges.values()], object)

    @classmethod
    def from_edges(
        cls,
        a: Column,
        b: Column,
        conductance: Column | None = None,
        *,
        items: Iterable[Label] | None = None,
        digits: int = 50,
    ) -> Network:
        """Conductances are numbers, fractions or decimal text, 1 by default. Repeats are summed."""
        require_digits(digits)
        require_equal_lengths(a=a, b=b)
        conductance = [1] * len(a) if conductance is None else conductance
        require_equal_lengths(a=a, conductance=conductance)
        labels, (left, right) = encode({"a": list(a), "b": list(b)}, items)
        edges = _summed_edges(left, right, conductance, digits)
        return cls(labels, dict(sorted(edges.items())), digits)

    @classmethod
    def from_graph(cls, graph: Graph, digits: int = 50) -> Network:
        """The graph's weights, taken exactly, are the conductances. Edges keep their order."""
        require_digits(digits)
        edges = _summed_edges(graph.first, graph.second, graph.weight, digits)
        return cls(range(graph.n_items), edges, digits)

    @property
    def n_items(self) -> int:
        return len(self.items)

    @property
    def conductance(self) -> Numbers:
        """Of each edge, in the order of `first` and `second`."""
        return self._rounded(self._conductance)

    def voltages(self, a: Label, b: Label) -> Numbers:
        """The voltages, summing to zero, when a unit current enters at `a` and leaves at `b`."""
        return self._rounded(self._voltages(a, b))

    def resistance(self, a: Label, b: Label) -> Number:
        """The effective resistance, which is infinite between components."""
        return self.context.mpf(self._resistances[self._index(a), self._index(b)])

    def resistances(self, a: Column, b: Column) -> Numbers:
        require_equal_lengths(a=a, b=b)
        return np.array([self.resistance(*pair) for pair in zip(a, b, strict=True)], object)

    def resistance_matrix(self) -> Numbers:
        return self._rounded(self._resistances)

    def spectral_gap(self) -> Number:
        """The second smallest eigenvalue of the Laplacian, which is 0 if there are components."""
        return self._gap

    def leverage(self) -> Numbers:
        """Conductance times resistance, for each edge."""
        return self._rounded(self._leverage)

    def vertex_leverage(self) -> Numbers:
        """For each vertex, the summed leverage of its edges."""
        total = np.zeros(self.n_items, object)
        np.add.at(total, self.first, self._leverage)
        np.add.at(total, self.second, self._leverage)
        return self._rounded(total)

    def voltage_spread(self, a: Label, b: Label) -> Number:
        """s(v): the summed distance of the voltages from their median."""
        ordered, half = sorted(self._voltages(a, b)), self.n_items // 2
        return self.context.mpf(self._work.fsum(ordered[-half:]) - self._work.fsum(ordered[:half]))

    def leveraged_drop(self, a: Label, b: Label) -> Number:
        """Q_ab: the sum over edges of leverage times absolute voltage drop."""
        voltages = self._voltages(a, b)
        drops = abs(voltages[self.first] - voltages[self.second])
        return self.context.mpf(self._work.fdot(drops, self._leverage))

    def _index(self, item: Label) -> int:
        return position_of(item, self._positions)

    def _rounded(self, values: Numbers) -> Numbers:
        rounded: Numbers = np.frompyfunc(self.context.mpf, 1, 1)(values)
        return rounded

    def _voltages(self, a: Label, b: Label) -> Numbers:
        i, j = self._index(a), self._index(b)
        if self._component[i] != self._component[j]:
            raise InputError(f"no path joins {a!r} to {b!r}; choose two items of one component")
        voltages: Numbers = self._inverse[i] - self._inverse[j]
        return voltages

    @cached_property
    def _component(self) -> Indices:
        component = np.arange(self.n_items)
        for i, j in zip(self.first, self.second, strict=True):
            component[component == component[j]] = component[i]
        return component

    @cached_property
    def _inverse(self) -> Numbers:
        """The Laplacian's inverse, once each zero eigenvalue has been lifted above all others."""
        lift = self._work.fsum(self._conductance) or self._work.one
        matrix = np.full((self.n_items, self.n_items), self._work.zero)
        matrix[self._component[:, None] == self._component] = lift
        for i, j, conductance in zip(self.first, self.second, self._conductance, strict=True):
            matrix[i, j] = matrix[j, i] = lift - conductance
            matrix[i, i] += conductance
            matrix[j, j] += conductance
        return inverse(self._work, matrix)

    @cached_property
    def _resistances(self) -> Numbers:
        matrix = np.full((self.n_items, self.n_items), self._work.inf)
        i, j = np.nonzero(np.triu(self._component[:, None] == self._component))
        green = self._inverse
        matrix[i, j] = matrix[j, i] = (green[i, i] - green[i, j]) + (green[j, j] - green[i, j])
        return matrix

    @cached_property
    def _leverage(self) -> Numbers:
        leverage: Numbers = self._conductance * self._resistances[self.first, self.second]
        return leverage

    @cached_property
    def _gap(self) -> Number:
        if (self._component != self._component[0]).any():
            return self.context.mpf(0)
        bits = context(self.digits + _SPARE_DIGITS).prec
        return self.context.mpf(1 / top_eigenvalue(self._work, self._inverse, bits))


def _summed_edges(
    left: Indices, right: Indices, conductance: Column, digits: int
) -> dict[tuple[int, int], Number]:
    ctx = context(digits + _SPARE_DIGITS)
    edges: dict[tuple[int, int], Number] = {}
    for row, (i, j, given) in enumerate(zip(left, right, conductance, strict=True)):
        value = _checked_conductance(ctx, given, row)
        if i != j and value:
            ends = min(i, j), max(i, j)
            edges[ends] = edges[ends] + value if ends in edges else value
    return edges


def _checked_conductance(ctx: Any, given: Any, row: int) -> Number:
    try:
        value = ctx.convert(given)
        if value >= 0 and value < ctx.inf:
            return value
    except (TypeError, ValueError, AttributeError, ZeroDivisionError):
        pass
    raise InputError(
        f"conductance[{row}] is {given!r}, but it must be a finite number and not negative; "
        "correct it or drop the edge"
    )


def _cancelled_digits(n: int, conductances: list[Number]) -> int:
    """Covers the condition number twice: once for the inverse, once for differences within it."""
    sizes = [value.context.mag(value) for value in conductances] or [0]
    orders = (max(sizes) - min(sizes) + len(sizes).bit_length()) * math.log10(2)
    if orders > MAX_ORDERS:
        raise LimitError(
            f"conductances may span {MAX_ORDERS:,} orders of magnitude and these span "
            f"{orders:,.0f}; drop the weakest edges"
        )
    needed = 2 * (orders + 3 * math.log10(n)) + _SPARE_DIGITS
    return 20 * math.ceil(needed / 20)  # in steps, so that networks share their contexts
