from fractions import Fraction

import numpy as np
import pytest

import btcheck
from tests.known_cases import EXPECTED, WITH_MLE, WITHOUT_MLE, load


@pytest.mark.parametrize("name", WITH_MLE)
@pytest.mark.parametrize("seed", range(4))
def test_known_answers_in_any_item_order(name, seed):
    truth = EXPECTED[name]["theta"]
    fit = btcheck.fit(load(name, np.random.default_rng(seed).permutation(list(truth))))
    errors = [
        Fraction(u) - Fraction(truth[i]) for i, u in zip(fit.items, fit.utilities, strict=True)
    ]
    assert max(errors) - min(errors) <= fit.error_bound <= 1e-9
    assert abs(fit.utilities.mean()) < 1e-12


@pytest.mark.parametrize("name", WITHOUT_MLE)
def test_data_with_no_mle_names_its_groups(name):
    with pytest.raises(btcheck.NoMLEError) as refusal:
        btcheck.fit(load(name))
    groups, expected = refusal.value.groups, EXPECTED[name]["strong_components"]
    assert (sorted(groups) if EXPECTED[name]["reason"] == "disconnected" else groups) == expected
