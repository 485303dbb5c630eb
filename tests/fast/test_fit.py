import math
from contextlib import suppress

import numpy as np
import pytest
from scipy.special import expit

import btcheck
from btcheck import Comparisons
from btcheck.model import families


def planted(graph, utilities):
    """Wins equal to their expectation, so the optimum is `utilities` up to their rounding."""
    gap = utilities[graph.first] - utilities[graph.second]
    wins = graph.weight * expit(gap), graph.weight * expit(-gap)
    return Comparisons.from_counts(graph.first, graph.second, *wins)


def random_tree(n):
    child = np.arange(1, n)
    return btcheck.Graph(n, np.random.default_rng(0).integers(child), child, np.ones(n - 1))


@pytest.mark.parametrize(
    ("graph", "solver"),
    [
        (families.complete(30), "dense"),
        (families.erdos_renyi(4000, 0.012), "diagonal"),
        (families.complete_bipartite(2, 5000), "diagonal"),
        (families.banded(3000, 8), "banded"),
        (random_tree(5000), "sparse"),
        (families.random_weights(families.grid(90, 90), 2), "multigrid"),
    ],
    ids=lambda value: value if isinstance(value, str) else "",
)
def test_each_solver_is_chosen_and_finds_planted_utilities(graph, solver):
    truth = np.random.default_rng(1).normal(size=graph.n_items)
    fit = btcheck.fit(planted(graph, truth))
    assert fit.work.solver == solver
    assert np.ptp(fit.utilities - truth) <= fit.error_bound + 1e-12 <= 1e-6
    assert fit.work.newton_steps <= 12


@pytest.mark.parametrize("ridge", [1e-9, 1e-3, 10.0])
def test_a_ridge_fits_a_large_scattered_graph(ridge):
    winners, losers = np.random.default_rng(2).integers(3000, size=(2, 4000))
    data = Comparisons.from_pairs(winners, losers, items=range(3000))
    u = btcheck.fit(data, ridge).utilities
    upset = expit(u[losers] - u[winners])
    score = np.bincount(winners, upset, 3000) - np.bincount(losers, upset, 3000)
    assert np.abs(score - ridge * u).max() < 1e-8 * min(1, 1e3 * ridge)


def test_threads_do_not_change_the_answer(monkeypatch):
    data = Comparisons.from_pairs(*np.random.default_rng(3).integers(4000, size=(2, 200_000)))
    monkeypatch.delenv("OMP_NUM_THREADS", raising=False)
    threaded = btcheck.fit(data).utilities
    monkeypatch.setenv("OMP_NUM_THREADS", "1")
    assert (btcheck.fit(data).utilities == threaded).all()


def test_a_ladder_that_spans_tens_of_thousands():
    n = 30_000
    rungs = np.arange(n - 1)
    fit = btcheck.fit(Comparisons.from_counts(rungs, rungs + 1, [9] * (n - 1), [1] * (n - 1)))
    assert np.ptp(fit.utilities + math.log(9) * np.arange(n)) <= fit.error_bound + 3e-11 < 1e-7


@pytest.mark.parametrize("n", [40, 200, 600])
def test_an_item_tied_to_a_ladder_only_by_upsets_sits_in_its_middle(n):
    # By symmetry. Its conductances are near exp(-7 n), which underflows for the longer ladders.
    a, b = [*range(n - 1), n, n - 1], [*range(1, n), 0, n]
    fit = btcheck.fit(
        Comparisons.from_counts(a, b, [10**6] * (n - 1) + [1, 1], [1] * (n - 1) + [0, 0])
    )
    assert abs(fit.utilities[n]) <= fit.error_bound <= 1e-6
    assert fit.utilities[0] - fit.utilities[1] == pytest.approx(math.log((10**6 - 1) / 2), abs=1e-6)


@pytest.mark.parametrize("n", [10, 3000])
def test_a_dominant_group_is_refused_though_everyone_won_and_lost(n):
    winners, losers = np.random.default_rng(4).integers(n, size=(2, 30 * n))
    data = Comparisons.from_pairs(np.r_[winners, winners + n, 0], np.r_[losers, losers + n, n])
    with pytest.raises(btcheck.NoMLEError) as refusal:
        btcheck.fit(data)
    assert refusal.value.groups == [list(range(n)), list(range(n, 2 * n))]


THREE_TO_ONE = Comparisons.from_counts(["a"], ["b"], [3], [1])


@pytest.mark.parametrize("start", [[0, 5], [1e9, 0], [1e300, -1e300], [1.7e308, 1.7e308]])
def test_no_start_costs_the_answer(start):
    assert btcheck.fit(THREE_TO_ONE, start=start).utilities[0] == pytest.approx(math.log(3) / 2)


@pytest.mark.parametrize("tolerance", [1e-20, 5e-324])
def test_a_tolerance_that_cannot_be_proved_raises(tolerance):
    with pytest.raises(btcheck.CertificationError):
        btcheck.fit(THREE_TO_ONE, tolerance=tolerance)


@pytest.mark.parametrize(
    ("call", "message"),
    [
        (lambda: btcheck.fit(Comparisons.from_pairs([], [])), "two items"),
        (lambda: btcheck.fit(Comparisons.from_pairs(["a"], ["a"])), "two items"),
        (lambda: btcheck.fit([(0, 1)]), "expected Comparisons"),
        (lambda: btcheck.fit(THREE_TO_ONE, -1), "ridge"),
        (lambda: btcheck.fit(THREE_TO_ONE, math.nan), "ridge"),
        (lambda: btcheck.fit(THREE_TO_ONE, tolerance=0), "tolerance"),
        (lambda: btcheck.certify(THREE_TO_ONE, [1]), "one per item"),
        (lambda: btcheck.certify(THREE_TO_ONE, [0, math.nan]), r"utilities\[1\]"),
    ],
)
def test_bad_arguments_are_named(call, message):
    with pytest.raises(btcheck.InputError, match=message):
        call()


@pytest.mark.parametrize("shift", [0, 1000])
def test_certify_brackets_a_known_error(shift):
    certificate = btcheck.certify(THREE_TO_ONE, [shift + 1, shift])
    assert certificate.lower <= math.log(3) - 1 <= certificate.upper < certificate.lower + 1e-9


def test_fit_many_matches_the_reference_and_marks_missing_estimates():
    design = families.repeated(families.cycle(5), 2)
    wins = np.random.default_rng(5).binomial(2, 0.5, (40, 5))
    fits = btcheck.fit_many(design, wins)
    assert 0 < fits.exists.sum() < 40
    for won, utilities, bound, exists in zip(wins, *vars(fits).values(), strict=True):
        data = Comparisons.from_counts(design.first, design.second, won, 2 - won)
        if exists:
            truth = np.array(btcheck.reference.fit(data, digits=20).utilities, float)
            assert np.ptp(utilities - truth) <= bound <= 1e-6
        else:
            assert np.isnan(utilities).all()
            with pytest.raises(btcheck.NoMLEError):
                btcheck.reference.fit(data)


@pytest.mark.parametrize(
    "wins", [[[2]], [[-1]], [[math.nan]], [["0.999999999999"]], [0.5], [[0, 1]]]
)
def test_fit_many_refuses_impossible_or_inexact_wins(wins):
    with pytest.raises(btcheck.InputError):
        btcheck.fit_many(families.path(2), wins)


def test_fit_many_never_returns_a_bound_above_its_tolerance():
    bounds = {}
    for tolerance in np.linspace(3e-14, 8e-14, 11):
        with suppress(btcheck.CertificationError):
            fits = btcheck.fit_many(families.path(2), [[1e-20]], tolerance=tolerance)
            bounds[tolerance] = fits.error_bound[0]
    assert bounds
    assert all(bound <= tolerance for tolerance, bound in bounds.items())
