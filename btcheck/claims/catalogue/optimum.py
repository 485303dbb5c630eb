"""The MLE itself: when it exists, how its error is measured, and how that error is bounded."""

from fractions import Fraction
from itertools import combinations, permutations, product

import numpy as np

import btcheck
from btcheck.claims import SAMPLES, at_most, claim, equal
from btcheck.claims.cases import Domain, Level
from btcheck.claims.declaration import Hypotheses
from btcheck.claims.graphs import from_weights, is_connected
from btcheck.claims.quantities import proper_subsets
from btcheck.claims.relations import Numbers, Relation, Relations
from btcheck.claims.samples import Sample, SampleCase

HAS_MLE: Hypotheses = {"the MLE exists": lambda s: s.has_mle}


def _digraphs(level: Level, seed: int) -> list[SampleCase]:
    """Weakly connected digraphs of wins on 2 to 4 items: all, or one of each shape if quick."""
    cases = []
    for n in (2, 3, 4):
        pairs, seen = list(combinations(range(n), 2)), set[frozenset[tuple[int, int]]]()
        for scores in product([(0, 0), (1, 0), (0, 1), (1, 1)], repeat=len(pairs)):
            played = {pair: score for pair, score in zip(pairs, scores, strict=True) if any(score)}
            arcs = [(i, j) for (i, j), score in played.items() if score[0]]
            arcs += [(j, i) for (i, j), score in played.items() if score[1]]
            if frozenset(arcs) in seen:
                continue
            if level is Level.QUICK:
                seen |= {frozenset((p[i], p[j]) for i, j in arcs) for p in permutations(range(n))}
            design = from_weights({pair: sum(score) for pair, score in played.items()})
            if design.n_items == n and is_connected(design):
                wins = np.array([score[0] for score in played.values()])
                cases.append(SampleCase(design, np.ones(n, int), wins))
    return cases


def _is_refused(s: Sample) -> bool:
    try:
        btcheck.fit(s.data)
    except btcheck.NoMLEError:
        return True
    return False


@claim(
    "ford",
    "A finite, unique MLE exists exactly when the digraph of wins is strongly connected",
    equation="§2",
    over=Domain("balls: digraphs on up to 4 items", _digraphs),
    wrong={"largest": 1},
)
def ford(s: Sample, largest: Numbers = 4) -> Relations:
    """Raising a group that no outsider beat always gains likelihood. Else a ball holds the MLE."""
    wins = s.data.win_matrix()
    groups = [group for group in proper_subsets(len(wins)) if int(group.sum()) <= largest]
    unbounded = any(not wins[~group][:, group].any() for group in groups)
    yield equal(np.array([int(not s.has_mle), int(_is_refused(s))]), int(unbounded))
    if s.has_mle:
        yield at_most(s.range(s.error), (s.n - 1) * s.log(s.games.sum()))


@claim(
    "error-norms",
    "‖e‖∞ ≤ (1 − 1/n)Δ and Δ ≤ 2‖e‖∞, for a centred e of range Δ",
    equation="2.3",
    over=SAMPLES,
    wrong=[{"factor": "0.999"}, {"constant": "1.999"}],
)
def error_norms(s: Sample, factor: Numbers = 1, constant: Numbers = 2) -> Relations:
    largest = s.max(abs(s.step))
    yield at_most(largest, factor * (1 - 1 / s.n) * s.range(s.step), scale=1)
    yield at_most(s.range(s.step), constant * largest, scale=1)


@claim(
    "certificate",
    "At any point with score g, 1 − e^−Δ is at most √(max R · gᵀL⁺g), and at most Σ |f_e| R_e "
    "for a flow f of divergence g; here Δ is the point's distance from the MLE",
    over=SAMPLES,
    assumes=HAS_MLE,
    wrong={"factor": "0.99"},
)
def certificate(s: Sample, factor: Numbers = 1) -> Relations:
    star, reach = s.star, 1 - s.exp(-s.range(s.error))
    yield at_most(reach**2, factor**2 * s.max(star.resistance) * (s.score @ s.step), scale=1)
    for flow in (s.noise, star.weight * s.delta):
        yield at_most(reach, abs(flow) @ star.edge_resistance, scale=1)


@claim(
    "fit-error-bound",
    "The true error of btcheck.fit is at most its error_bound",
    over=SAMPLES,
    assumes=HAS_MLE,
    wrong={"stretch": "1.00001"},
)
def fit_error_bound(s: Sample, stretch: Numbers = 1) -> Relation:
    fit = btcheck.fit(s.data)
    utilities = np.array([s.number(Fraction(utility)) for utility in fit.utilities])
    error = s.range(stretch * utilities - (s.truth + s.error))
    return at_most(error, s.number(Fraction(fit.error_bound)), scale=1)
