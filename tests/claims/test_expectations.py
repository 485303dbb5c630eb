import math

import numpy as np
import pytest
from scipy.special import expit, logit
from scipy.stats import binom

from btcheck.claims.catalogue.bipartite import two_hubs
from btcheck.claims.expectations import HubTrials, summed_bias
from btcheck.claims.graphs import parse_edges

RANDOM = np.random.default_rng(0)
COUNT, LEAVES, GAMES = 1000, 256, 128


@pytest.mark.parametrize(
    ("z", "bias", "rejections"),
    [
        (RANDOM.normal(size=COUNT), 0.75, [False, False, False]),
        (RANDOM.normal(size=COUNT), 0.79, [True, False, False]),
        (RANDOM.choice([-1, 1], COUNT), 0.75, [False, True, False]),
        (RANDOM.normal(size=COUNT) * 1.2, 0.75, [False, False, True]),
        (RANDOM.normal(size=COUNT) * 0.8, 0.75, [False, False, True]),
    ],
)
def test_each_monte_carlo_test_rejects_its_own_kind_of_fault(z, bias, rejections):
    trials = HubTrials(two_hubs(LEAVES, GAMES), COUNT, 0)
    linear = 3 * z / math.sqrt(LEAVES * GAMES)
    remainders = bias + 0.08 * np.random.default_rng(1).normal(size=COUNT)
    vars(trials)["_errors"] = linear + remainders / GAMES, linear
    assert [statistic > critical for statistic, critical in trials.tests(0.75)] == rejections


def test_gauss_rule_matches_the_sum_over_every_outcome():
    wins = np.arange(1, 1000)
    bias = binom.pmf(wins, 1000, expit(1)) @ logit(wins / 1000) - 1
    found = summed_bias(parse_edges("0-1:500"), np.array([1.0, 0.0]), 2)
    assert found[0] - found[1] == pytest.approx(bias, rel=1e-4)
