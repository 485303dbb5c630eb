"""Seeded data sets built to defeat float64. `case(seed)` rebuilds any of them."""

import random
from dataclasses import dataclass
from fractions import Fraction
from itertools import combinations, pairwise

from btcheck import Comparisons


@dataclass(frozen=True)
class Case:
    shape: str
    rows: list  # of (a, b, wins_a, wins_b, ties)
    n_items: int
    ridge: float

    def __str__(self):
        return f"{self.shape} on {self.n_items} items, ridge {self.ridge:.3g}"

    @property
    def data(self):
        return Comparisons.from_counts(*zip(*self.rows, strict=True), items=range(self.n_items))


class Draw(random.Random):
    """Counts lie within `orders` orders of magnitude of 1."""

    def __init__(self, seed, scale):
        super().__init__(seed)
        self.scale = scale
        self.orders = self.choices([1, 3, 9, 30, 90], [1, 1, 6, 1, 1])[0]

    def size(self, least, most):
        return self.randint(least, most * self.scale)

    def count(self):
        return 10 ** self.uniform(-self.orders, self.orders)

    def large(self):
        return 10 ** (self.orders * self.uniform(0.8, 1))

    def small(self):
        return 1 / self.large()


# A shape gives rows of (a, b, wins_a, wins_b) on the items 0, 1, ...


def tangle(draw):
    """A cycle of wins, which ensures the MLE, and random chords."""
    n = draw.size(2, 9)
    rows = [(i, (i + 1) % n, draw.count(), draw.choice([0, draw.count()])) for i in range(n)]
    chords = draw.randint(0, 2 * n)
    return rows + [(*draw.sample(range(n), 2), draw.count(), 0) for _ in range(chords)]


def tree(draw):
    n = draw.size(2, 14)
    return [(draw.randrange(i), i, draw.count(), draw.count()) for i in range(1, n)]


def ladder(draw, rungs=None):
    """Steep, and long enough now and then to span over 1,000."""
    rungs = rungs or draw.choices([draw.size(2, 12), draw.size(28, 45)], [3, 1])[0]
    same = draw.choice([None, (draw.large(), draw.small()), (draw.large(), 1), (90, 10)])
    return [(i, i + 1, *(same or (draw.large(), draw.small()))) for i in range(rungs)]


def ladder_with_upsets(draw):
    """The bottom beat the top, and perhaps others beat their betters."""
    rows = ladder(draw)
    n = len(rows) + 1
    upsets = [(0, n - 1)] + [sorted(draw.sample(range(n), 2)) for _ in range(draw.randint(0, 2))]
    return rows + [(a, b, 0, draw.choice([1, draw.small(), draw.count()])) for a, b in upsets]


def floater(draw):
    """A chain of items that beat the top of a ladder and lost to its bottom, or the reverse.

    With equal counts nothing pulls it to either end, and all of its conductances are tiny.
    """
    rows = ladder(draw)
    bottom = len(rows)
    ends = draw.sample([0, bottom], 2)
    chain = [ends[0], *range(bottom + 1, bottom + draw.randint(2, 5)), ends[1]]
    count = draw.choice([1, draw.small(), 0.1])
    rows += [(a, b, count, 0) for a, b in pairwise(chain)]
    if draw.random() < 0.3:  # a heavy partner, which the weak edges must carry along
        rows.append((chain[1], chain[-2] + 1, draw.large(), draw.count()))
    return rows


def crossed_ladders(draw):
    """Ladders joined only by single results, so that whole ladders float."""
    rows, groups, start = [], [], 0
    for _ in range(draw.randint(2, 4)):
        rungs = ladder(draw, draw.size(1, 8))
        rows += [(start + a, start + b, *wins) for a, b, *wins in rungs]
        groups.append(range(start, start + len(rungs) + 1))
        start = groups[-1].stop
    links = [*pairwise([*groups, groups[0]])] + [draw.sample(groups, 2)] * draw.randint(0, 1)
    count = draw.choice([1, draw.small()])
    return rows + [(draw.choice(a), draw.choice(b), count, 0) for a, b in links]


def _cliques(draw):
    rows, groups, start = [], [], 0
    for _ in range(draw.randint(2, 3)):
        groups.append(range(start, start + draw.size(1, 4)))
        start = groups[-1].stop
        heavy = draw.large()
        for a, b in combinations(groups[-1], 2):
            rows.append((a, b, heavy * draw.uniform(0.1, 1), heavy * draw.uniform(0.1, 1)))
    return rows, groups


def weak_bridges(draw):
    """Heavy cliques that are all but disconnected."""
    rows, groups = _cliques(draw)
    for a, b in pairwise([*groups, groups[0]]):
        rows.append((draw.choice(a), draw.choice(b), draw.small(), draw.choice([0, draw.small()])))
    return rows


def circulation(draw):
    """Huge wins round a cycle, which cancel at every item and leave the answer to small ones."""
    n, heavy = draw.size(3, 8), draw.large()
    rows = [(i, (i + 1) % n, heavy, 0) for i in range(n)]
    return rows + [(*draw.sample(range(n), 2), draw.count(), draw.small()) for _ in range(2)]


def league(draw):
    """Small whole counts: the ordinary path through the solver."""
    n = draw.size(2, 10)
    rows = [(i, (i + 1) % n, 1, 0) for i in range(n)]
    return rows + [
        (a, b, draw.randint(0, 9), draw.randint(0, 2)) for a, b in combinations(range(n), 2)
    ]


def one_way(draw):
    """No MLE: later cliques never beat earlier ones, and some never met them."""
    rows, groups = _cliques(draw)
    for a, b in pairwise(groups):
        rows.append((draw.choice(a), draw.choice(b), draw.choice([0, 1, draw.count()]), 0))
    return rows


def unbeaten(draw):
    """No MLE: one item won, or lost, all its games."""
    rows = draw.choice([tangle, ladder, league])(draw)
    n = _n_items(rows)
    record = draw.sample([draw.choice([1, draw.count()]), 0], 2)
    return rows + [(n, rival, *record) for rival in draw.sample(range(n), draw.randint(1, 2))]


WITH_MLE = [
    tangle,
    tree,
    ladder,
    ladder_with_upsets,
    floater,
    crossed_ladders,
    weak_bridges,
    circulation,
    league,
]
WITHOUT_MLE = [one_way, unbeaten]
SHAPES = WITH_MLE + WITHOUT_MLE

SPELLINGS = [
    float,
    float,
    lambda count: f"{count:.2e}",
    lambda count: f"{count:.24e}",
    lambda count: Fraction(f"{count:.3e}") / 3,
    lambda count: int(count) + (count % 1 > 0),
]


def case(seed, scale=1):
    """It has at most about 50 * scale items."""
    draw = Draw(seed, scale)
    shape = SHAPES[seed % len(SHAPES)]
    plain = shape(draw)
    n = _n_items(plain)
    label = draw.sample(range(n), n)
    spell = draw.choice(SPELLINGS)
    repeats, tied = draw.choice([1, 1, 1, 2, 7, 12]), draw.random() < 0.2
    rows = []
    for a, b, wins_a, wins_b in plain:
        ties = min(wins_a, wins_b) * draw.uniform(0.1, 2) if tied else 0
        for _ in range(draw.choice([1, repeats])):
            sides = [(label[a], spell(wins_a)), (label[b], spell(wins_b))]
            (left, wins_left), (right, wins_right) = draw.sample(sides, 2)
            rows.append((left, right, wins_left, wins_right, spell(ties)))
    draw.shuffle(rows)
    ridged = draw.random() < (0.6 if shape in WITHOUT_MLE else 0.25)
    return Case(shape.__name__, rows, n, 10 ** draw.uniform(-12, 6) if ridged else 0.0)


def _n_items(rows):
    return 1 + max(max(a, b) for a, b, *_ in rows)
