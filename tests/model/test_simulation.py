import numpy as np
import pytest

from btcheck import Comparisons, Graph, InputError
from btcheck.model import families
from btcheck.model.simulation import Simulator, simulate


@pytest.mark.parametrize("games", [1, 7])
def test_win_rates_follow_the_model(games):
    strengths = np.array([1.0, 3.0, 9.0])
    simulator = Simulator(families.repeated(families.complete(3), games), np.log(strengths))
    rates = sum(simulator.draw(seed).win_matrix() for seed in range(2000)) / (2000 * games)
    expected = strengths[:, None] / np.add.outer(strengths, strengths) - np.eye(3) / 2
    assert np.abs(rates - expected).max() < 4 * 0.5 / np.sqrt(2000 * games)


def test_a_draw_equals_the_same_counts_given_by_hand():
    graph = families.repeated(families.erdos_renyi(30, 0.08, seed=1), 2)
    simulator = Simulator(graph, np.linspace(-2, 2, 30))
    wins = simulator.wins(5)
    by_hand = Comparisons.from_counts(graph.first, graph.second, wins, 2 - wins, items=range(30))
    drawn = simulate(graph, np.linspace(-2, 2, 30), 5)
    assert drawn.items == by_hand.items
    for column in ("winner", "loser", "wins"):
        assert np.array_equal(getattr(drawn.arcs, column), getattr(by_hand.arcs, column))


@pytest.mark.parametrize(
    ("graph", "utilities", "words"),
    [
        (families.path(3), [0, 1], "give 3 utilities"),
        (families.path(3), [0, 1, np.nan], r"utilities\[2\]"),
        (families.path(3), [0, 1, "x"], "numbers"),
        (families.random_weights(families.path(3), 2), [0, 1, 2], "whole number of games"),
        ([(0, 1)], [0, 1], "not a list"),
        (Graph(2, [0], [1], [1]), [0, 1], "arrays must"),
        (Graph(2, np.array([0]), np.array([2]), np.ones(1)), [0, 1], "second < n_items"),
        (Graph(2, np.array([0, 0]), np.array([1, 1]), np.ones(2)), [0, 1], "each edge once"),
    ],
)
def test_bad_input_is_named(graph, utilities, words):
    with pytest.raises(InputError, match=words):
        simulate(graph, utilities)
