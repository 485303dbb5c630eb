from fractions import Fraction
from itertools import combinations

import mpmath
import numpy as np
import pytest
from flint import fmpq, fmpq_mat

from btcheck import InputError, LimitError
from btcheck.model import families
from btcheck.model.small_graphs import connected_graphs
from btcheck.reference import Network

wide = mpmath.mp.clone()
wide.dps = 400


def assert_close(got, expected, scale=None, digits=50):
    for value, truth in zip(np.ravel(got), np.ravel(expected), strict=True):
        truth = wide.convert(truth)
        assert abs(truth - wide.mpf(value)) <= wide.convert(scale or abs(truth)) / 10**digits


def exact_laplacian(graph):
    laplacian = np.full((graph.n_items,) * 2, Fraction(0))
    for i, j, weight in zip(graph.first, graph.second, graph.weight, strict=True):
        laplacian[[i, j], [i, j]] += Fraction(weight)
        laplacian[[i, j], [j, i]] -= Fraction(weight)
    return laplacian


def exact_pseudoinverse(graph):
    mean = Fraction(1, graph.n_items)
    rows = [[fmpq(*x.as_integer_ratio()) for x in row] for row in exact_laplacian(graph) + mean]
    inverse = fmpq_mat(rows).inv().tolist()
    return np.array([[Fraction(int(x.p), int(x.q)) - mean for x in row] for row in inverse])


GRAPHS = [
    families.random_weights(graph, orders, seed)
    for seed, graph in enumerate([*connected_graphs(5)[::3], families.barbell(4), families.path(2)])
    for orders in (0, 18, 150)
]


@pytest.mark.parametrize("graph", GRAPHS, ids=lambda graph: graph.name)
def test_every_quantity_matches_rational_arithmetic(graph):
    net, green, n = Network.from_graph(graph), exact_pseudoinverse(graph), graph.n_items
    resistance = green.diagonal()[:, None] + green.diagonal() - 2 * green
    first, second = graph.first, graph.second
    leverage = resistance[first, second] * [Fraction(weight) for weight in graph.weight]
    assert_close(net.pseudoinverse(), green, scale=green.max())
    assert_close(net.resistance_matrix(), resistance)
    assert_close(net.resistances(first, second), resistance[first, second])
    assert_close(net.leverage(), leverage)
    assert_close(
        net.vertex_leverage(), [leverage[(first == k) | (second == k)].sum() for k in range(n)]
    )
    for i, j in combinations(range(n), 2):
        v = green[i] - green[j]
        assert_close(net.voltages(i, j), v, scale=resistance[i, j])
        assert_close(net.voltage_spread(i, j), min(abs(v - centre).sum() for centre in v))
        assert_close(net.leveraged_drop(i, j), abs(v[first] - v[second]) @ leverage)


@pytest.mark.parametrize("graph", GRAPHS, ids=lambda graph: graph.name)
def test_the_gap_matches_a_full_eigendecomposition(graph):
    laplacian = wide.matrix([[wide.convert(x) for x in row] for row in exact_laplacian(graph)])
    expected = sorted(wide.eigsy(laplacian, eigvals_only=True))[1]
    assert_close(Network.from_graph(graph).spectral_gap(), expected)


@pytest.mark.parametrize("digits", [1, 15, 300])
def test_the_gap_of_a_cycle_is_a_double_eigenvalue(digits):
    gap = Network.from_graph(families.cycle(11), digits).spectral_gap()
    assert_close(gap, 4 * wide.sin(wide.pi / 11) ** 2, digits=digits)


@pytest.mark.parametrize("power", [3, 12, 25, 40, 49, 70])
def test_nearly_equal_eigenvalues_are_told_apart(power):
    side = 1 + Fraction(1, 10**power)  # a rectangle has eigenvalues 2 and 2 * side
    net = Network.from_edges([0, 1, 2, 3], [1, 2, 3, 0], [1, side, 1, side])
    assert_close(net.spectral_gap(), 2)


def test_input_is_read_exactly_and_repeats_are_summed():
    net = Network.from_edges(
        ["c", "a", "b", "a", "a", "c"],
        ["b", "b", "a", "a", "c", "d"],
        ["1/3", "0.1", Fraction(1, 5), 7, 0, "1e-2000"],
    )
    assert net.edges == [("b", "c"), ("a", "b"), ("c", "d")]
    assert_close(net.resistance("a", "c"), Fraction(19, 3))
    assert_close(net.resistance("c", "d"), 10**2000)


def test_components_are_infinitely_far_apart():
    net = Network.from_edges([0, 2, 3], [1, 3, 4], items=range(6))
    assert net.resistance(0, 2) == net.resistance(5, 0) == mpmath.inf
    assert net.resistance(5, 5) == net.spectral_gap() == 0
    assert_close(net.resistance(2, 4), 2)
    assert_close(net.voltages(2, 4), [0, 0, 1, 0, -1, 0], scale=1)
    assert_close(net.vertex_leverage(), [1, 1, 1, 2, 1, 0])
    with pytest.raises(InputError, match="no path joins 0 to 2"):
        net.voltages(0, 2)
    with pytest.raises(InputError, match="not connected"):
        net.pseudoinverse()
    assert Network.from_edges([0], [1], [0]).resistance(0, 1) == mpmath.inf


@pytest.mark.parametrize("bad", [-1, float("nan"), float("inf"), "ten", "", None, 1j, "1/0"])
def test_a_bad_conductance_is_named(bad):
    with pytest.raises(InputError, match=r"conductance\[1\]"):
        Network.from_edges([0, 1], [1, 2], [1, bad])


def test_other_bad_input_and_limits():
    with pytest.raises(InputError, match="at least two"):
        Network.from_edges([], [])
    with pytest.raises(InputError, match="no item 'z'"):
        Network.from_edges(["a"], ["b"]).resistance("a", "z")
    with pytest.raises(LimitError, match="500 vertices"):
        Network.from_graph(families.path(501))
    with pytest.raises(LimitError, match="working digits"):
        Network.from_edges([0, 1], [1, 2], [1, "1e-100000"])
