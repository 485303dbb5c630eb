"""Checking a published ranking against the games that it is said to come from."""

from dataclasses import dataclass
from enum import StrEnum

import numpy as np

from btcheck.analysis.audit_design import KeyPair, NextGames, key_pairs, next_games
from btcheck.analysis.audit_scores import Published, published
from btcheck.analysis.ordering import misordered_pairs
from btcheck.analysis.ranking import Ranking, rank
from btcheck.analysis.shrinkage import Shrinkage, closest_ridge, completed
from btcheck.fast.fitting import Fit
from btcheck.fast.foreign import certify_against
from btcheck.model.arrays import ROUNDOFF, Floats, Indices, Label
from btcheck.model.comparisons import Comparisons
from btcheck.model.errors import InputError, NoMLEError
from btcheck.model.scales import Scale
from btcheck.readers.plain import Scores

TOO_NARROW = 0.75  # a 95% interval of this relative width covers 86%
_FINE_ROUNDING = 0.1
_EXAMPLES = 10


class Verdict(StrEnum):
    PASS = "pass"
    FAIL = "fail"
    UNDECIDED = "undecided"


@dataclass(frozen=True)
class Bounds:
    lower: float
    upper: float


@dataclass(frozen=True)
class Miss:
    item: Label
    published: float
    expected: float  # on the table's scale, shifted as most of the table is
    off: float  # in logs


@dataclass(frozen=True)
class Reversal:
    better: Label
    worse: Label  # which the table puts higher
    gap: float


@dataclass(frozen=True)
class Narrow:
    item: Label
    published_se: float
    se: float


@dataclass(frozen=True, eq=False)
class Agreement:
    """The table against the fit, over the items that both have. Distances are in logs."""

    ranking: Ranking
    positions: Indices  # of those items in the fit
    aligned: Floats  # their published utilities, shifted to the fit's
    error: Bounds  # proved, for the scores as printed
    beyond_rounding: Bounds  # the least error of any scores that round to them
    allowance: float  # the most that rounding can add to a difference
    worst_items: list[Miss]
    misordered_pairs: int
    reversals: list[Reversal]  # the widest few
    intervals_checked: int
    narrow_intervals: list[Narrow]
    key_pairs: list[KeyPair]
    next_games: list[NextGames]

    @property
    def too_coarse(self) -> bool:
        """Rounded so far that a table of equal scores would pass."""
        spread = float(np.ptp(self.ranking.fit.utilities[self.positions]))
        return self.allowance > max(spread, _FINE_ROUNDING)


@dataclass(frozen=True, eq=False)
class Audit:
    data: Comparisons
    scale: Scale
    ridge: float
    tolerance: float
    mle_exists: bool
    agreement: Agreement | None  # None if fewer than two scored items can be ranked
    unsupported: list[Label]  # scored, though the games give them no finite utility
    without_games: list[Label]
    without_score: list[Label]
    nearest_ridge: Shrinkage | None
    ridge_explains: bool

    @property
    def verdict(self) -> Verdict:
        found = self.agreement
        if found is None or self.unsupported or found.narrow_intervals:
            return Verdict.FAIL
        if found.beyond_rounding.lower > self.tolerance:
            return Verdict.FAIL
        settled = found.beyond_rounding.upper <= self.tolerance and not self.without_games
        return Verdict.PASS if settled and not found.too_coarse else Verdict.UNDECIDED


def audit(
    data: Comparisons,
    table: Scores,
    *,
    scale: Scale | None = None,
    ridge: float = 0.0,
    tolerance: float = 1e-4,
    rounding: float | None = None,
    level: float = 0.95,
    anchor: Label | None = None,
) -> Audit:
    """Without `scale`, the table is read on the scale that brings it nearest to the fit.

    `anchor` is the item from which the table's intervals are measured. By default it is the one
    item with an interval of no width, if there is one, and otherwise the mean.
    """
    if not 0 < tolerance < np.inf:
        raise InputError(f"the tolerance must be positive and finite, not {tolerance}")
    if rounding is not None and not 0 <= rounding < np.inf:
        raise InputError(f"the rounding must be a step such as 1 or 0.01, not {rounding}")
    played, _ = _common(table, data)
    if len(played) < 2:
        raise InputError(
            f"fewer than two of the scored items, such as {table.items[0]!r}, are in the games"
            + "".join(f", which have {item!r}" for item in data.items[:1])
            + "; name the column of labels with --item"
        )
    try:
        ranking = rank(
            data, ridge=ridge, tolerance=min(1e-6, tolerance / 10), anchor=anchor, level=level
        )
    except NoMLEError:
        ranking = None
    rows = np.arange(0) if ranking is None else _common(table, ranking.fit.data)[0]
    comparable = ranking if len(rows) > 1 else None
    scores = published(table, scale or _likeliest_scale(table, comparable), level, rounding)
    agreement = None if comparable is None else _agreement(table, scores, comparable)

    unsupported = _named(table, np.setdiff1d(played, rows))
    error, excess = np.inf, np.inf
    if agreement is not None and not unsupported:
        error, excess = agreement.error.lower, agreement.beyond_rounding.lower
    nearest = _nearest_ridge(table, scores, data, comparable) if excess > tolerance else None
    # Their solver has errors of its own, so a ridge need not explain quite all of the gap.
    slack = 1.2 * _allowance(scores, played) + 10 * tolerance
    scored = set(table.items)
    return Audit(
        data,
        scores.scale,
        ridge,
        tolerance,
        mle_exists=ranking is not None and ranking.mle_exists,
        agreement=agreement,
        unsupported=unsupported,
        without_games=_named(table, np.setdiff1d(np.arange(len(table.items)), played)),
        without_score=[item for item in data.items if str(item) not in scored],
        nearest_ridge=nearest,
        ridge_explains=nearest is not None and nearest.distance <= min(slack, error / 2),
    )


def _named(table: Scores, rows: Indices) -> list[Label]:
    return [table.items[row] for row in rows.tolist()]


def _common(table: Scores, data: Comparisons) -> tuple[Indices, Indices]:
    """The rows of the table whose items are in `data`, and their positions there."""
    position = {str(item): place for place, item in enumerate(data.items)}
    found = np.array([position.get(item, -1) for item in table.items])
    return np.flatnonzero(found >= 0), found[found >= 0]


def _likeliest_scale(table: Scores, ranking: Ranking | None) -> Scale:
    scores = np.array(table.scores, dtype=np.float64)
    usual = Scale.ELO if np.median(scores) > 100 else Scale.LOG
    if ranking is None:
        return usual
    rows, positions = _common(table, ranking.fit.data)

    def distance(scale: Scale) -> float:
        with np.errstate(all="ignore"):
            offset = scale.to_log(scores)[rows] - ranking.fit.utilities[positions]
            finite = offset[np.isfinite(offset)]
            negative = scale is Scale.STRENGTH and (scores < 0).any()
            return np.inf if negative or len(finite) < 2 else float(finite.std())

    # Any table is nearly flat on some scale, so the nearest must do better than a flat one.
    # It must do far better for Elo ratings, whose logarithms look like shrunken utilities.
    flat = ranking.fit.utilities[positions].std()
    nearest = min(Scale, key=distance)
    return nearest if distance(nearest) < (0.2 if usual is Scale.ELO else 0.9) * flat else usual


def _allowance(scores: Published, rows: Indices) -> float:
    steps = (scores.most - scores.least)[rows]
    return float(steps[np.isfinite(steps)].max(initial=0))


def _agreement(table: Scores, scores: Published, ranking: Ranking) -> Agreement:
    fit = ranking.fit
    rows, positions = _common(table, fit.data)
    true, theirs, finite = fit.utilities[positions], scores.utilities[rows], scores.finite[rows]
    if not finite.any():
        raise InputError("every strength is 0; print more digits, or give another --scale")
    shift = float(np.median((theirs - true)[finite]))
    conversion = 16 * ROUNDOFF * (1 + float(np.abs(theirs[finite]).max() + np.abs(true).max()))
    placed = np.full(fit.data.n_items, np.nan)
    placed[positions] = theirs
    certificate = certify_against(fit, completed(fit, placed, np.isfinite(placed)))
    # One shift must bring every true utility into the interval that rounds to its score.
    excess = float((scores.least[rows] - true).max() - (scores.most[rows] - true).min())
    margin = fit.error_bound + conversion

    off = theirs - true - shift
    unexplained = np.maximum(scores.least[rows] - true - shift, true + shift - scores.most[rows])
    expected = scores.scale.from_log(true + shift)
    names = _named(table, rows)
    checked, narrow = _narrow_intervals(scores, rows, positions, ranking)
    return Agreement(
        ranking,
        positions,
        aligned=theirs - shift,
        error=Bounds(
            max(certificate.lower - conversion, 0),
            certificate.upper + conversion if finite.all() else np.inf,
        ),
        beyond_rounding=Bounds(max(excess - margin, 0), max(excess + margin, 0)),
        allowance=_allowance(scores, rows),
        worst_items=[
            Miss(names[k], float(scores.scores[rows[k]]), float(expected[k]), float(off[k]))
            for k in np.argsort(-unexplained, kind="stable")[:_EXAMPLES]
        ],
        misordered_pairs=misordered_pairs(true, scores.scores[rows], fit.error_bound),
        reversals=_widest_reversals(names, true, scores.scores[rows], fit.error_bound),
        intervals_checked=checked,
        narrow_intervals=narrow,
        key_pairs=key_pairs(fit),
        next_games=next_games(fit),
    )


def _widest_reversals(
    names: list[Label], true: Floats, scores: Floats, margin: float
) -> list[Reversal]:
    """For each item, the truly worst of those that the table puts above it."""
    order = np.lexsort((-true, -scores))  # equal scores are in their true order, so never count
    lowest = np.minimum.accumulate(true[order])
    holder = order[np.maximum.accumulate(np.where(true[order] == lowest, np.arange(len(order)), 0))]
    gaps = true[order] - lowest
    return [
        Reversal(names[order[k]], names[holder[k]], float(gaps[k]))
        for k in np.argsort(-gaps, kind="stable")[:_EXAMPLES]
        if gaps[k] > margin
    ]


def _narrow_intervals(
    scores: Published, rows: Indices, positions: Indices, ranking: Ranking
) -> tuple[int, list[Narrow]]:
    fit, stated = ranking.fit, scores.se[rows]
    checked = int((~np.isnan(stated)).sum())
    if not checked:
        return 0, []
    anchor, widthless = ranking.anchor, positions[~(stated > 0)]
    if anchor is None and len(widthless) == 1:
        anchor = fit.items[widthless[0]]
    se = np.minimum(fit.standard_errors(anchor), fit.inference.intervals(anchor).se)[positions]
    narrow = np.flatnonzero(scores.widest_se[rows] < TOO_NARROW * se)
    return checked, [
        Narrow(fit.items[positions[k]], float(stated[k]), float(se[k]))
        for k in narrow[np.argsort(stated[narrow] / se[narrow], kind="stable")]
    ]


def _nearest_ridge(
    table: Scores, scores: Published, data: Comparisons, ranking: Ranking | None
) -> Shrinkage | None:
    fit: Fit | None = None
    if ranking is not None and not set(table.items) & {str(item) for item in ranking.unranked}:
        fit, data = ranking.fit, ranking.fit.data
    rows, positions = _common(table, data)
    utilities = np.full(data.n_items, np.nan)
    utilities[positions] = scores.utilities[rows]
    given = np.isfinite(utilities)
    if given.sum() < 3:  # some ridge fits any shrunken single gap
        return None
    rough = utilities[given].mean() if fit is None else completed(fit, utilities, given)
    return closest_ridge(data, np.where(given, utilities, rough), given)
