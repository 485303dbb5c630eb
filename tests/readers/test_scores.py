from decimal import Decimal

import pytest

from btcheck import InputError
from btcheck.readers.scores import read_scores


def test_scores_keep_their_printed_digits(write):
    scores = read_scores(write("Board\nRank;Model;Elo;SE\n1;007;1200,50;3\n\n2;NA;999;\n;new;;\n"))
    assert scores.items == ["007", "NA"]
    assert [*map(str, scores.scores)] == ["1200.50", "999"]
    assert (scores.se, scores.low) == ([Decimal(3), None], None)


def test_columns_may_be_named_or_be_row_names(write):
    assert read_scores(write(",x\np,-1e-3\n"), score="x").scores == [Decimal("-0.001")]


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("item,score\np,1\np,2\n", "line 3 lists 'p' again"),
        ("item,score\np,1\nq,high\n", "line 3: column 'score' holds 'high'"),
        ("item,score\n,1\n", "line 2 has no item"),
        ("item,score\n", "no scores"),
        ("item,points\np,1\n", "--score"),
        ("item,elo,score\np,1,2\n", "choose with --score"),
    ],
)
def test_a_faulty_table_is_refused(text, message, write):
    with pytest.raises(InputError, match=message):
        read_scores(write(text))
