"""A small season, and a plain form of `Comparisons` to compare with it."""

from fractions import Fraction

ARENA = (
    "model_a,model_b,winner\n"
    "NA,007,model_a\n"
    "007,NA,model_b\n"
    "007,NA,model_a\n"
    "Åsa,007,model_a\n"
    "NA,Åsa,tie\n"
)
HEADER, *ROWS = (line.split(",") for line in ARENA.splitlines())
# Wins of the first, wins of the second (a tie is half of each), and ties.
SEASON = {
    ("007", "NA"): (1, 2, 0),
    ("007", "Åsa"): (0, 1, 0),
    ("NA", "Åsa"): (Fraction(1, 2), Fraction(1, 2), 1),
}


def record(data):
    pairs = data.pairs
    rows = zip(pairs.first, pairs.second, *data.exact_wins(), pairs.ties, strict=True)
    return {(data.items[a], data.items[b]): tuple(counts) for a, b, *counts in rows}
