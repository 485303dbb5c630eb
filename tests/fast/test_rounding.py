from fractions import Fraction

import numpy as np
import pytest
from flint import arb, ctx

from btcheck.fast.rounding import EXP_ERROR, coarse_part, grid_shift


def test_exp_is_as_accurate_as_the_certificate_assumes(monkeypatch):
    monkeypatch.setattr(ctx, "prec", 120)
    rng = np.random.default_rng(0)
    tiny = 2.0 ** -np.arange(1, 70)
    points = np.r_[rng.uniform(-300, 300, 10_000), rng.uniform(-1, 1, 10_000), tiny, -tiny, 0]
    for point, value in zip(points.tolist(), np.exp(points).tolist(), strict=True):
        assert abs(arb(value) / arb(point).exp() - 1) < EXP_ERROR, point


@pytest.mark.parametrize("seed", range(20))
def test_coarse_parts_add_exactly_and_leave_exact_small_remainders(seed):
    rng = np.random.default_rng(seed)
    terms = rng.normal(seed % 2, 1, 300) * 10 ** rng.uniform(-seed, seed, 300)
    shift = grid_shift(np.abs(terms).sum())
    coarse = coarse_part(terms, shift)
    assert Fraction(np.cumsum(coarse)[-1]) == sum(map(Fraction, coarse))
    for term, part in zip(terms, coarse, strict=True):
        assert Fraction(term - part) == Fraction(term) - Fraction(part)
        assert abs(term - part) <= shift * 2.0**-53
