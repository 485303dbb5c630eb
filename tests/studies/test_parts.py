"""The statistics that decide agreement, and the shortcuts behind the studies."""

import numpy as np
import pytest
from scipy.stats import foldnorm

from btcheck.analysis import Runner
from btcheck.analysis.evaluation import Mean, sample_pairs
from btcheck.model import families
from btcheck.studies import bipartite, constants, intervals, random_designs
from btcheck.studies.plan import Plan
from btcheck.studies.records import compare, growth_rate


@pytest.mark.parametrize(
    ("measured", "options", "agrees"),
    [
        (1.03, {}, True),
        (1.04, {}, False),
        (0.96, {}, False),
        (1.04, {"slack": 0.01}, True),
        (1.04, {"paper_trials": 100}, True),
        (1.04, {"design_spread": 0.01}, True),
        (0.5, {"relation": "≤"}, True),
        (1.5, {"relation": "≤"}, False),
        (np.nan, {"relation": "≤"}, False),
    ],
)
def test_agreement(measured, options, agrees):
    assert compare("id", "", 1, Mean(measured, 0.01, 100), **options).agrees is agrees


def test_a_known_disagreement_excuses_only_itself():
    known, other = (compare("id", "", 1, value, on_record=(2, 2, "why")) for value in (2, 3))
    assert not known.agrees and not known.unexpected
    assert not other.agrees and other.unexpected


def test_growth_rate_and_its_error():
    rate = growth_rate([10, 1000], [Mean(1, 0.03, 9), Mean(0.1, 0.004, 9)])
    assert (rate.value, rate.error) == pytest.approx((-0.5, 0.05 / np.log(100)))


def test_spread_between_designs_leaves_out_the_noise_within_them():
    random = np.random.default_rng(0)
    samples = random.normal(0, 0.3, (2000, 1)) + random.normal(0, 1, (2000, 5))
    assert random_designs.between_designs(samples) == pytest.approx(0.3, abs=0.04)


def test_the_prediction_is_a_folded_normal_mean():
    assert bipartite.folded_mean(2, 3) == pytest.approx(foldnorm(1.5, scale=2).mean())


def test_pruning_pairs_keeps_the_largest_ratio():
    random = np.random.default_rng(0)
    errors, side = random.normal(size=(50, 30)), random.uniform(1, 3, (30, 30))
    every_pair = (errors[:, :, None] - errors[:, None, :]) / side
    assert np.array_equal(constants.implied_constants(errors, side), every_pair.max(axis=(1, 2)))


@pytest.mark.parametrize(
    "design",
    [bipartite.design(300, 40), (families.hubs(400, 5, 0.9, 0.2), np.linspace(-1, 1, 400))],
)
def test_the_shortcut_stays_near_the_full_intervals(design):
    pairs = np.vstack([[0, 1], sample_pairs(300, 11, 0)])
    run = intervals.measure(Plan("paper", Runner(1)), "x", *design, pairs, trials=4)
    assert run.width_misses.shape == (4, 2, 12)
    assert run.width_misses.max() < 0.01 and run.estimate_misses.max() < 0.01
