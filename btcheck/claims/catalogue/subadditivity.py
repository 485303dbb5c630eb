"""Proposition 6 of Li, Shrotriya and Rinaldo, "ℓ∞-Bounds of the MLE in the BTL Model under General
Comparison Graphs": the error of three fits that are stitched together.

The stitched error is linear in the three errors, and each bound is a sum of norms of them. So the
worst case has error in one fit alone, at a vertex of its unit ball, where entries are 0 or ±1.
Trying all of those settles a configuration for every possible error.
"""

from itertools import combinations_with_replacement, permutations, product
from typing import Any

import numpy as np

from btcheck.analysis.stitching import stitch
from btcheck.claims import at_most, claim
from btcheck.claims.cases import Domain, Level, Parameters, Setting
from btcheck.claims.relations import Numbers, Relation

_UNIT = 60  # every mean of up to six entries is then a whole number


def _configurations(level: Level, seed: int) -> list[Setting]:
    """Three sets that cover the items, none inside another, and each choice of anchors."""
    memberships = [bits for bits in product([False, True], repeat=3) if any(bits)]
    cases = []
    for n in range(3, 7):
        for items in combinations_with_replacement(memberships, n):
            sets = [[k for k in range(n) if items[k][j]] for j in range(3)]
            if any(set(inner) <= set(outer) for inner, outer in permutations(sets, 2)):
                continue
            shared = [sorted(set(sets[j]) & set(sets[2])) for j in (0, 1)]
            cases += [
                Setting(f"I₁, I₂, I₃ = {sets}, t₁, t₂ = {t}", {"n": n, "sizes": _sizes(sets, t)})
                for t in product(*shared)
            ]
    return cases


def _sizes(sets: list[list[int]], anchors: tuple[int, ...]) -> Numbers:
    """The distinct rows (D, Δ, D₁ + D₂ + D₃, Δ₁ + Δ₂ + Δ₃) over the extreme errors, transposed."""
    rows = []
    for wrong in range(3):
        errors = _UNIT * (np.indices([3] * len(sets[wrong])).reshape(len(sets[wrong]), -1) - 1)
        fits = [dict.fromkeys(items, 0 * errors[0]) for items in sets]
        fits[wrong] = dict(zip(sets[wrong], errors, strict=True))
        stitched = stitch([fits[0], fits[2], fits[1]], anchors, precedence=(0, 2, 1))
        norms = [*_norms(np.array(list(stitched.values()))), *_norms(errors)]
        rows += np.transpose(norms).tolist()
    return np.array(sorted(set(map(tuple, rows)))).T


def _norms(errors: Numbers) -> tuple[Numbers, Numbers]:
    return abs(errors - errors.sum(axis=0) // len(errors)).max(axis=0), np.ptp(errors, axis=0)


_CONFIGURATIONS = Domain("exact: all errors, 3 to 6 items", _configurations)


@claim(
    "subadditivity",
    "D ≤ 4(D₁ + D₂ + D₃), where D is the sup norm of the stitched fit's centred error",
    equation="Proposition 6",
    over=_CONFIGURATIONS,
    wrong={"constant": "1.5"},
)
def subadditivity(s: Parameters, constant: Numbers = 4) -> Relation:
    norm, _, summed_norms, _ = s.sizes
    return at_most(norm, constant * summed_norms)


@claim(
    "subadditivity-range",
    "Δ ≤ Δ₁ + Δ₂ + Δ₃, where Δ is the range of the stitched fit's error",
    equation="Proposition 6+",
    over=_CONFIGURATIONS,
    wrong={"factor": "0.999"},
)
def subadditivity_range(s: Parameters, factor: Numbers = 1) -> Relation:
    _, spread, _, summed_spreads = s.sizes
    return at_most(spread, factor * summed_spreads)


@claim(
    "subadditivity-sharp",
    "D ≤ 2(1 − 1/n)(D₁ + D₂ + D₃)",
    equation="Proposition 6+",
    over=_CONFIGURATIONS,
    wrong={"constant": "1.999"},
)
def subadditivity_sharp(s: Parameters, constant: Numbers = 2) -> Any:
    return subadditivity(s, constant=constant * (1 - 1 / s.number(s.n)))
