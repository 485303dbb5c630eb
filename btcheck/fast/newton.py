"""Newton's method on the items' utilities: the path that nearly every fit takes."""

import math
from dataclasses import dataclass

import numpy as np
from scipy.sparse.csgraph import breadth_first_order

from btcheck.fast.certificate import certify_point
from btcheck.fast.iterate import Point, safe_fraction
from btcheck.fast.laplacian import LaplacianSolver, SolveError
from btcheck.fast.likelihood import Likelihood
from btcheck.fast.trees import Tree, strongest_tree
from btcheck.model.arrays import Floats
from btcheck.model.comparisons import Comparisons
from btcheck.model.existence import require_mle

_MAX_STEPS = 80
_STEPS_BEFORE_DOUBT = 7  # a certificate proves existence, so Ford's test waits for a slow start
_DEEP = 64


@dataclass(frozen=True)
class Work:
    """What a fit cost, in counts that do not depend on the machine's speed."""

    newton_steps: int
    matrix_products: int
    factorisations: int
    solver: str


@dataclass(frozen=True)
class Attempt:
    point: Point
    bound: float
    work: Work


def newton(data: Comparisons, ridge: float, goal: float, start: Floats | None) -> Attempt:
    """The best point found on the way to a bound of `goal`. Raises NoMLEError."""
    likelihood = Likelihood(data, ridge)
    tree = _cheap_tree(data, likelihood)
    solver = LaplacianSolver(likelihood.edges, ridge, deep=tree.depth_bound >= _DEEP)
    if start is None:
        start = np.log((likelihood.wins + 0.5 + 2 * ridge) / (likelihood.losses + 0.5 + 2 * ridge))
    point = best = Point.at(start - start.sum() / len(start))
    # The bound is about this many times the true error, so Newton has to overshoot the goal.
    slack = math.sqrt(data.n_items * tree.depth_bound)
    bound = last_bound = expected_error = size = math.inf
    strongest = settled = False
    for steps in range(_MAX_STEPS):
        likelihood.evaluate(point)
        if expected_error * slack > goal and not settled:
            score = likelihood.score()
        else:
            proved, score = certify_point(likelihood, tree)
            if proved < bound:
                best, bound = point, proved
            if bound <= goal:
                break
            stalled = settled and not proved < last_bound / 4
            if stalled and strongest:
                break
            if stalled:
                tree, strongest = _strongest_tree(data, likelihood), True
            last_bound = math.inf if stalled else proved
        if steps == _STEPS_BEFORE_DOUBT and not ridge and bound == math.inf:
            require_mle(data)
        solver.set_conductance(likelihood.conductance)
        tolerance = _forcing(min(expected_error, 1.0), goal / slack)
        try:
            step = solver.solve(score, tolerance)
        except SolveError:
            break
        last_size, size = size, float(step.max() - step.min())
        settled = size < 1e-7 or last_size / 2 < size < 1e-2  # converged, or down to noise
        if not size < 1e30:
            break
        if size > 2:
            step *= _safe_fraction(likelihood, step)
        point = point.moved(step)
        expected_error = size * (size / 8 + (tolerance if solver.products else 0))
    work = Work(steps, solver.products, solver.factorisations, solver.method)
    return Attempt(best if bound < math.inf else point, bound, work)


def _forcing(error: float, wanted: float) -> float:
    """How well to solve for a step: to what Newton can gain, and no better than is wanted."""
    error = max(error, wanted, 1e-300)
    return min(0.05, max(error / 8, 0.5 * wanted / error))


def _safe_fraction(likelihood: Likelihood, step: Floats) -> float:
    here = likelihood.point.high
    return min(likelihood.edges.map(lambda p: safe_fraction(p.drops(here), p.drops(step))))


def _cheap_tree(data: Comparisons, likelihood: Likelihood) -> Tree:
    n, edges = data.n_items, likelihood.edges
    if likelihood.ridge:
        return Tree(np.full(n, n))
    if not (likelihood.wins.all() and likelihood.losses.all()):
        require_mle(data)
    hub = (likelihood.wins + likelihood.losses).argmax()
    parent = np.full(n, -1, edges.tail.dtype)
    if edges.small:  # in a round robin the star will do, and costs far less than a search
        parent[edges.head[edges.tail == hub]] = parent[edges.tail[edges.head == hub]] = hub
        parent[hub] = n
    if parent.min() < 0:
        parent[:] = breadth_first_order(edges.matrix(data.arcs.wins), hub)[1]
        parent[hub] = n
        if parent.min() < 0:
            require_mle(data)
    return Tree(parent)


def _strongest_tree(data: Comparisons, likelihood: Likelihood) -> Tree:
    n, edges = data.n_items, likelihood.edges
    # Without a ridge, the ground's edges are the weakest of all, so the tree takes just one.
    ground = np.full(n, math.log(likelihood.ridge) if likelihood.ridge else -1000.0)
    return strongest_tree(
        n + 1,
        np.append(edges.tail, np.arange(n)),
        np.append(edges.head, np.full(n, n)),
        np.append(np.log(likelihood.conductance), ground),
    )
