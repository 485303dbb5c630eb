"""Likely causes of wrong utilities. Each is a guess, offered when it explains most of the error."""

import math
from collections.abc import Iterator
from contextlib import suppress

import numpy as np
from scipy.special import expit, log_expit

import btcheck
from btcheck.fast.fitting import Fit
from btcheck.model.arrays import Floats
from btcheck.model.comparisons import Comparisons
from btcheck.model.errors import BtcheckError
from btcheck.model.scales import ELO_PER_LOG

FLAT = "flat scores: every item has the same one"
WRONG_ORDER = "wrong order: the scores are not in the order of data.items"

# What a weight was mistaken for, as the power that it was raised to.
MISREAD_WEIGHTS = {
    "weights ignored: every edge counts as 1": 0.0,
    "inverted weights: they were read as resistances, and they are conductances": -1.0,
}

_UNITS = {
    "natural-log utilities; declare scale log": 1.0,
    "Elo points; declare scale elo": ELO_PER_LOG,
    "base-10 logarithms; multiply them by ln 10": 1 / math.log(10),
    "base-2 logarithms; multiply them by ln 2": 1 / math.log(2),
}
_LEFT_OVER = 0.01  # the share of the error that an explanation may leave unexplained


def of_utilities(fit: Fit, scores: Floats, theirs: Floats) -> str | None:
    """`scores` are as the target returned them, and `theirs` are those in log units."""
    true = fit.utilities
    with np.errstate(all="ignore"):
        error = float(np.ptp(theirs - true))
        if np.ptp(theirs) <= 1e-9 * error:
            return FLAT
        for cause, theirs_mended, true_instead in _suspects(fit, theirs):
            if np.ptp(theirs_mended - true_instead) <= _LEFT_OVER * min(error, np.ptp(true)):
                return cause
        return wrong_scale(true, scores) or _lost_digits(scores, error) or _unfinished(fit, theirs)


def wrong_scale(true: Floats, scores: Floats) -> str | None:
    with np.errstate(all="ignore"):
        readings = {name: scores / unit for name, unit in _UNITS.items()}
        readings["strengths; declare scale strength"] = np.log(scores)
        for name, reading in readings.items():
            if np.ptp(reading - true) <= 1e-4 * min(np.ptp(true), 1):
                return f"wrong scale: these are {name}"
    return None


def _suspects(fit: Fit, theirs: Floats) -> Iterator[tuple[str, Floats, Floats]]:
    """Each cause, with two vectors that agree if it is the right one."""
    true, data, pairs = fit.utilities, fit.data, fit.data.pairs
    yield "wrong sign: winners and losers are swapped", -theirs, true
    yield WRONG_ORDER, np.sort(theirs), np.sort(true)

    wins = np.array([pairs.wins_first, pairs.wins_second])
    problems = {
        "ties dropped: each should be half a win for both": (wins - pairs.ties / 2, fit.ridge),
        "counts rounded down to whole numbers": (np.floor(wins), fit.ridge),
        "counts ignored: each pair counts once": (np.sign(wins), fit.ridge),
        "weights ignored: only each pair's share of wins counts": (wins / pairs.games, fit.ridge),
        "inverted weights: pairs with more games count less": (wins / pairs.games**2, fit.ridge),
    }
    if np.unique(true.round(6)).size > 2 and len(pairs.first) >= data.n_items:
        # With fewer facts than this, one free number would explain any error.
        chance = expit(theirs[pairs.first] - theirs[pairs.second])
        score = _net(data, pairs.wins_first - pairs.games * chance)
        centred = theirs - theirs.mean()
        ridge = _slope(centred, score)
        prior = _slope(_net(data, 2 * chance - 1), score - fit.ridge * centred)
        if not math.isclose(ridge, fit.ridge, rel_tol=1e-3):
            problems[f"undeclared ridge of about {ridge:.3g}; declare or remove it"] = wins, ridge
        problems[f"about {prior:.3g} wins are added to each side of each pair"] = (
            wins + prior,
            fit.ridge,
        )
    for cause, (counts, penalty) in problems.items():
        with suppress(BtcheckError):  # that problem has no solution, so it is not the one solved
            items = range(data.n_items)
            other = Comparisons.from_counts(pairs.first, pairs.second, *counts, items=items)
            yield cause, theirs, btcheck.fit(other, penalty).utilities


def _lost_digits(scores: Floats, error: float) -> str | None:
    if (scores.astype(np.float32) == scores).all() and error < 1e-3 * np.ptp(scores):
        return "single precision: every score is a float32"
    for decimals in range(1, 7):
        if (scores.round(decimals) == scores).all():
            return f"rounding: the scores have only {decimals} decimals"
    return None


def _unfinished(fit: Fit, theirs: Floats) -> str | None:
    arcs = fit.data.arcs
    loss = -arcs.wins @ log_expit(theirs[arcs.winner] - theirs[arcs.loser])
    if loss < arcs.wins.sum() * math.log(2):
        return "stopped early: the scores fit better than equal ones, but are not at the optimum"
    return None


def _net(data: Comparisons, flow: Floats) -> Floats:
    """For each item, the sum of `flow` over its pairs, with the sign of its side."""
    pairs, n = data.pairs, data.n_items
    net: Floats = np.bincount(pairs.first, flow, n) - np.bincount(pairs.second, flow, n)
    return net


def _slope(x: Floats, y: Floats) -> float:
    return float((x @ y) / (x @ x))
