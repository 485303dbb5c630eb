from fractions import Fraction

import numpy as np
import pytest
from scipy.optimize import minimize

from btcheck import Comparisons, InputError
from btcheck.analysis import add_mle, barbell_add_mle, island_add_mle, regularised_mle
from btcheck.analysis.stitching import stitch
from btcheck.model import families
from btcheck.model.simulation import simulate


def expected_results(graph, truth):
    """Fractional wins equal to their expectation, so that every MLE is the truth."""
    share = 1 / (1 + np.exp(truth[graph.second] - truth[graph.first]))
    return Comparisons.from_counts(graph.first, graph.second, share, 1 - share)


@pytest.mark.parametrize("kappa", [None, 2.0])
def test_the_regularised_mle_minimises_the_papers_objective(kappa):
    games = 7
    data = simulate(families.repeated(families.banded(8, 2), games), np.linspace(-1, 1, 8))
    fractions, rho = data.win_matrix() / games, np.sqrt(4 / games) / (kappa or 1)

    def objective(u):
        return (fractions * np.logaddexp(0, u - u[:, None])).sum() + rho / 2 * u @ u

    best = minimize(objective, np.zeros(8), tol=1e-10).x
    assert regularised_mle(data, kappa).utilities == pytest.approx(best, abs=1e-6)


def test_stitching_is_exact_and_follows_the_precedence():
    third = Fraction(1, 3)
    fits = [{"a": 0, "b": third}, {"b": 0, "c": 1, "d": 5}, {"c": 0, "d": third}]
    assert stitch(fits, ["b", "c"]) == {"a": 0, "b": third, "c": 4 * third, "d": 16 * third}
    assert stitch(fits, ["b", "c"], precedence=(0, 2, 1))["d"] == 5 * third


def test_every_variant_recovers_noiseless_utilities():
    truth = np.random.default_rng(0).permutation(np.linspace(-1, 1, 10))
    islands = expected_results(families.island(10, 4, 1), truth)
    first, link, second = members = families.island_members(10, 4, 1)
    barbell = expected_results(families.barbell(5, 3), truth)
    for estimate in (
        island_add_mle(islands, members),
        add_mle(islands, [first, second, link], anchors=(3, 6)),
        barbell_add_mle(barbell, range(5)),
        barbell_add_mle(barbell, range(5, 10)),
    ):
        assert estimate == pytest.approx(truth, abs=1e-8)


def test_islands_join_at_their_last_shared_item():
    data = Comparisons.from_counts(list("abc"), list("bcd"), [2, 3, 4], [1, 1, 1])
    estimate = island_add_mle(data, ["abc", "bcd"], lambda part: regularised_mle(part, 1.0))
    alone = regularised_mle(data.subset(np.arange(4) > 0), 1.0).utilities
    assert estimate[3] - estimate[2] == pytest.approx(alone[2] - alone[1])


def test_a_one_sided_bridge_is_clipped():
    data = Comparisons.from_counts(list("abc"), list("bcd"), [1, 9, 1], [1, 0, 1])
    assert barbell_add_mle(data, "ab") == pytest.approx(np.log(3) * np.array([1, 1, -1, -1]))


@pytest.mark.parametrize(
    ("call", "words"),
    [
        (lambda data: regularised_mle(data, 0), "kappa"),
        (lambda data: island_add_mle(data, [[0, 1], [2, 3]]), "share no item"),
        (lambda data: island_add_mle(data, [[0, 1], [1, 2]]), "3 is in none"),
        (lambda data: add_mle(data, [[0, 1]], (0, 1)), "three sets"),
        (lambda data: add_mle(data, [[0, 1], [2, 3], [1, 2]], (0, 2)), "anchor 0"),
        (lambda data: barbell_add_mle(data, range(4)), "no game joins"),
    ],
)
def test_bad_input_is_named(call, words):
    with pytest.raises(InputError, match=words):
        call(expected_results(families.complete(4), np.zeros(4)))
