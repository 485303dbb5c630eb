"""The error bound of a candidate, proved in Arb balls. notes/reference.md has the argument."""

from dataclasses import dataclass

import numpy as np
from flint import arb, ctx

from btcheck.reference.cuts import Tree
from btcheck.reference.numbers import Numbers
from btcheck.reference.objective import Edges

_midpoints = np.frompyfunc(arb.mid, 1, 1)
_radii = np.frompyfunc(arb.rad, 1, 1)


@dataclass(frozen=True, eq=False)
class Residual:
    scores: Numbers  # of each subtree, over the conductance of its tree edge
    error_bound: arb  # exact; infinite when nothing could be proved


def residual(edges: Edges, tree: Tree, utilities: Numbers, summing_bits: int) -> Residual:
    """Valid for any spanning tree and any precision, provided that the optimum exists.

    Each edge is evaluated at flint's current precision. The terms are added with `summing_bits`,
    so that the strong edges inside a subtree cancel without burying the weak ones that leave it.
    """
    first_leads = np.greater_equal(utilities[edges.first], utilities[edges.second]).astype(bool)
    # Which end is called the underdog affects only the radii: both forms are the same score.
    underdog = np.where(first_leads, edges.second, edges.first)
    favourite = np.where(first_leads, edges.first, edges.second)
    strengths: Numbers = np.array([utility.exp() for utility in utilities], object)
    chance = strengths[underdog] / (strengths[underdog] + strengths[favourite])
    rest = chance * edges.weight
    conductance = rest * (1 - chance)
    rest[~first_leads] *= -1
    ground = edges.to_ground
    conductance[ground] = edges.weight[ground] * arb(1)
    rest[ground] = -conductance[ground] * utilities[edges.first[ground]]

    rounding = (_radii(rest) / conductance).sum()
    upsets = tree.outflows(edges, edges.upsets(first_leads))
    with ctx.workprec(summing_bits):
        outflows = tree.outflows(edges, _midpoints(rest)) + upsets
    scores = outflows / conductance[tree.edge]
    nu = abs(scores).sum() + rounding
    return Residual(scores, (-(-nu).log1p()).upper() if nu < 1 else arb("inf"))
