import numpy as np
import pytest

import btcheck
from tests import known_cases


@pytest.mark.parametrize("case", known_cases.WITH_MLE)
def test_known_cases(case):
    fit = btcheck.fit(known_cases.load(case))
    expected = [float(known_cases.EXPECTED[case]["se"][item]) for item in fit.items]
    np.testing.assert_allclose(fit.standard_errors(), expected, rtol=1e-8)


@pytest.mark.parametrize("case", known_cases.WITH_MLE)
def test_known_cases_have_finite_debiased_intervals(case):
    intervals = btcheck.fit(known_cases.load(case)).inference.intervals()
    assert np.isfinite([intervals.low, intervals.high]).all()
    assert (intervals.low < intervals.high).all()
