from itertools import product

import numpy as np
import pytest

from btcheck import InputError, LimitError
from btcheck.analysis import allocate_games
from btcheck.model import families


def by_inverse(graph, games, objective):
    incidence = np.eye(graph.n_items)[graph.first] - np.eye(graph.n_items)[graph.second]
    inverse = np.linalg.inv(incidence.T * games / 4 @ incidence + 1)
    resistance = np.add.outer(inverse.diagonal(), inverse.diagonal()) - 2 * inverse
    pairs = resistance[np.triu_indices(graph.n_items, 1)]
    return pairs.max() if objective == "worst" else pairs.mean()


def test_on_a_path_games_go_as_the_root_of_the_pairs_that_an_edge_separates():
    k = np.arange(1, 8)
    root = np.sqrt(k * (8 - k))
    games = allocate_games(families.path(8), 10**6, "mean").games
    assert games == pytest.approx(10**6 * root / root.sum(), rel=1e-4)


def test_lopsided_pairs_get_more_games():
    plan = allocate_games(families.path(3), 10**6, "worst", utilities=[0, 0, np.log(9)])
    least = (0.25**-0.5 + 0.09**-0.5) ** 2 / 10**6  # with games in the ratio 3 to 5
    assert plan.lower_bound <= least <= plan.resistance <= 1.005 * plan.lower_bound


@pytest.mark.parametrize("objective", ["worst", "mean"])
def test_against_every_allocation_of_a_small_budget(objective):
    graph, budget = families.island(4, 3, 1), 14  # a triangle with a tail
    splits = [(*s, budget - sum(s)) for s in product(range(budget), repeat=3) if sum(s) < budget]
    best = min(by_inverse(graph, np.array(s), objective) for s in splits if s.count(0) < 2)
    plan = allocate_games(graph, budget, objective)
    assert plan.lower_bound <= best <= plan.resistance * (1 + 1e-12) <= 1.1 * best


@pytest.mark.parametrize("objective", ["worst", "mean"])
@pytest.mark.parametrize("budget", [15, 16, 40, 1000, 10**12])
def test_the_budget_is_spent_exactly_and_links_everyone(objective, budget):
    graph = families.barbell(8, 2)
    plan = allocate_games(graph, budget, objective)
    assert plan.games.sum() == budget and (plan.games == np.rint(plan.games)).all()
    assert plan.resistance == pytest.approx(by_inverse(graph, plan.games, objective), rel=1e-3)
    assert plan.lower_bound <= plan.resistance
    if budget >= 1000:
        assert plan.resistance < 1.02 * plan.lower_bound < 0.8 * plan.uniform_resistance


@pytest.mark.parametrize(
    ("arguments", "error", "words"),
    [
        ((families.path(5), 3), InputError, "at least 4"),
        ((families.path(5), 9, "best"), InputError, "objective"),
        ((families.path(1), 9), InputError, "two items"),
        ((families.path(2), 9, "mean", [1200, 1600]), LimitError, "natural logs"),
        ((families.path(2000), 10**5), LimitError, "1,000 items"),
    ],
)
def test_refusals(arguments, error, words):
    with pytest.raises(error, match=words):
        allocate_games(*arguments)
