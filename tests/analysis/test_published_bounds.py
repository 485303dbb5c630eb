from math import ceil, cos, e, inf, log, pi, sqrt

import numpy as np
import pytest

from btcheck import InputError, LimitError
from btcheck.analysis import PublishedBounds
from btcheck.model import families


def test_a_complete_graph_by_hand():
    n, games = 10, 4
    bounds = PublishedBounds.of(
        families.repeated(families.complete(n), games), np.linspace(3, 4, n)
    )
    rho, r, log_n = sqrt(9 / games), 1, log(n)  # κ = κ_E = 1, B = 1/2, λ = 10, n_max = 9
    for ours, printed in [
        (
            bounds.theorem_1_sup(),
            e**2 / 10 * (sqrt((n + r) / 4) + rho * sqrt(n / 9))
            + e / 10 * sqrt(9 * (log_n + r) / 4),
        ),
        (bounds.theorem_1_l2(), e / 10 * (sqrt(9 * (n + r) / 4) + rho * sqrt(n))),
        (bounds.yan_sup(), e / 8 * sqrt(9 * log_n / 4)),
        (bounds.shah_l2(), e**2 * sqrt(n * log_n / 40)),
        (bounds.hajek_l2(), e**2 * sqrt(45 * log_n / 4) / 10),
        (bounds.minimax_sup(), sqrt(n**2 / (e * n * 180))),
        (bounds.tree_sup(), inf),
    ]:
        assert ours == pytest.approx(printed)


def test_a_path_by_its_known_spectrum():
    n = 150
    bounds = PublishedBounds.of(families.path(n), np.zeros(n))
    inverse = {i: (n - 1) / (2 - 2 * cos(pi * (i - 1) / n)) for i in range(2, n + 1)}
    best = max(sum(inverse[i] for i in range(ceil(0.99 * k), k + 1)) for k in range(2, n + 1))
    assert bounds.minimax_sup() == pytest.approx(sqrt(best / (n * (n - 1))))
    assert bounds.tree_l2() == pytest.approx(sqrt(n * (n - 1) * log(n)))
    assert bounds.yan_sup() == inf
    assert 0 < bounds.theorem_1_sup() < inf  # the printed r is undefined at κ = 0


def test_two_slips_in_the_paper():
    assert PublishedBounds.of(families.star(9), np.zeros(9)).tree_diameter == 2
    assert PublishedBounds.of(families.island(17, 10, 3), np.zeros(17)).common_neighbours == 3


def test_refusals():
    with pytest.raises(InputError, match="no chain"):
        PublishedBounds.of(families.erdos_renyi(3, 0), np.zeros(3))
    with pytest.raises(LimitError):
        PublishedBounds.of(families.path(10**4), np.zeros(10**4))
    with pytest.raises(LimitError, match="natural logs"):
        PublishedBounds.of(families.path(2), [1200, 1600])
