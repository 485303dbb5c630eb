import numpy as np
import pytest

from btcheck import Comparisons, InputError
from btcheck.model.pruning import largest_group, prune


def pruned_by_definition(wins, least, largest):
    """The rule as stated, on a dense matrix. None where two groups tie for the largest."""
    kept = np.arange(len(wins))
    while len(kept):
        part = wins[np.ix_(kept, kept)]
        totals = np.stack([part.sum(1), part.sum(0), part.sum(0) + part.sum(1)], axis=1)
        keep = (totals >= least).all(axis=1)
        if keep.all() and largest:
            reach = np.linalg.matrix_power((part > 0) | np.eye(len(kept), dtype=bool), len(kept))
            together = reach & reach.T
            sizes = together.sum(1)
            if (sizes == sizes.max()).sum() > sizes.max():
                return None
            keep = together[sizes.argmax()]
        if keep.all():
            break
        kept = kept[keep]
    return tuple(kept)


@pytest.mark.parametrize("largest", [False, True])
def test_pruning_matches_its_definition(largest):
    rng = np.random.default_rng(0)
    partly_pruned = 0
    for _ in range(150):
        wins = rng.poisson(0.25, (16, 16)) / rng.choice([1, 2])
        np.fill_diagonal(wins, 0)
        least = rng.integers(0, [3, 3, 5])
        expected = pruned_by_definition(wins, least, largest)
        if expected is not None:
            limits = dict(zip(["min_wins", "min_losses", "min_games"], least, strict=True))
            kept = prune(Comparisons.from_matrix(wins), **limits, largest_group=largest)
            assert kept.items == expected
            partly_pruned += 0 < len(expected) < 16
    assert partly_pruned > 30


def test_a_tail_peels_off_one_item_at_a_time():
    tail = np.arange(2, 2000)
    data = Comparisons.from_pairs([0, 1, 2, *tail], [1, 2, 0, *(tail + 1)])
    assert prune(data, min_wins=1).items == (0, 1, 2)


def test_decimal_counts_reach_a_minimum_that_they_add_up_to():
    data = Comparisons.from_counts(["a"] * 3, list("bcd"), ["0.7", "0.2", "0.1"], [1, 1, 1])
    assert prune(data, min_wins=1).n_items == 4


def test_of_equal_groups_the_one_with_more_games_is_largest():
    data = Comparisons.from_counts(["a", "y", "a"], ["b", "z", "y"], [1, 2, 9], [1, 2, 0])
    assert largest_group(data).items == ("y", "z")


@pytest.mark.parametrize("minimum", [-1, float("nan")])
def test_a_senseless_minimum_is_refused(minimum):
    with pytest.raises(InputError, match="min_wins"):
        prune(Comparisons.from_pairs(["a"], ["b"]), min_wins=minimum)
