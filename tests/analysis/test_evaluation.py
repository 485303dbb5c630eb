import numpy as np
import pytest
from scipy.stats import binom

from btcheck import InputError, LimitError
from btcheck.analysis import Runner, evaluate_design
from btcheck.model import families


def test_two_items_match_the_sum_over_outcomes():
    games, gap = 6, 1.0
    design = families.repeated(families.path(2), games)
    result = evaluate_design(design, [gap, 0], 600, runner=Runner(1))
    wins = np.arange(1, games)
    chance = binom.pmf(wins, games, 1 / (1 + np.exp(-gap)))
    given_mle = chance / chance.sum()
    error = np.abs(np.log(wins / (games - wins)) - gap)
    covered = error <= 0.6745 * np.sqrt(1 / wins + 1 / (games - wins))
    for measured, exact in [
        (result.no_mle, 1 - chance.sum()),
        (result.largest_error, given_mle @ error),
        (result.plain.mean_error(), given_mle @ error),
        (result.plain.coverage(level=0.5), given_mle @ covered),
    ]:
        assert abs(measured.value - exact) < 4 * measured.error < 0.1


def test_a_design_that_never_has_an_mle_gives_nan_and_no_pass():
    result = evaluate_design(families.path(3), [0, 0, 0], 5, runner=Runner(1))
    assert result.no_mle.value == 1
    assert np.isnan(result.plain.coverage().value) and result.largest_error.trials == 0


@pytest.mark.parametrize(
    "pairs", [[], [0, 1], [(0, 0)], [(0, 3)], [(-1, 1)], [("a", "b")], [(0, 1), (2,)]]
)
def test_bad_pairs_are_refused(pairs):
    with pytest.raises(InputError, match="pairs must"):
        evaluate_design(families.complete(3), [0, 0, 0], pairs=pairs)


def test_bad_designs_are_refused():
    with pytest.raises(InputError, match="no chain of games"):
        evaluate_design(families.erdos_renyi(3, 0), [0, 0, 0])
    with pytest.raises(LimitError):
        evaluate_design(families.complete(30), np.zeros(30), 10**6)
