"""The graphs and data sets on which claims are checked."""

from collections.abc import Callable, Iterable, Iterator
from dataclasses import replace
from math import isqrt, log

import numpy as np

from btcheck.claims.cases import Domain, Level
from btcheck.claims.graphs import GraphCase, from_weights, is_connected, parse_edges, rounded
from btcheck.claims.samples import SampleCase
from btcheck.model import families
from btcheck.model.graph import Graph
from btcheck.model.small_graphs import connected_graphs

LARGE_SIZES = (64, 128, 512, 2048)

FAMILIES: dict[str, Callable[[int], Graph]] = {
    "path": families.path,
    "cycle": families.cycle,
    "star": families.star,
    "complete": lambda n: families.complete(min(n, 512)),
    "two hubs": lambda n: families.complete_bipartite(2, n - 2),
    "even bipartite": lambda n: families.complete_bipartite(*[min(n, 512) // 2] * 2),
    "grid": lambda n: families.grid(isqrt(n), n // isqrt(n)),
    "hypercube": lambda n: families.hypercube(n.bit_length() - 1),
    "barbell": lambda n: families.barbell(min(n, 512) // 2),
    "banded": lambda n: families.banded(n, isqrt(n)),
}


def small_graphs(most: int) -> list[GraphCase]:
    """Every connected graph with 2 to `most` vertices."""
    graphs = [graph for n in range(2, most + 1) for graph in connected_graphs(n)]
    return [GraphCase(replace(graph, name=""), "all small graphs") for graph in graphs]


def structured_graphs(sizes: Iterable[int]) -> list[GraphCase]:
    cases = [GraphCase(build(n), family) for n in sizes for family, build in FAMILIES.items()]
    return list({case.name: case for case in cases}.values())


def _simply_weighted_graphs() -> list[GraphCase]:
    """The smallest graphs on which weights matter, to give the plainest counterexamples."""
    patterns = ["0-1:W", "0-1:W 1-2", "0-1:W 0-2:W 1-2", "0-1 1-2:W 2-3", "0-1:W 0-2 1-3 2-3:W"]
    return [
        GraphCase(parse_edges(pattern.replace("W", weight)), "weighted")
        for pattern in patterns
        for weight in ("2", "0.5", "100", "0.01")
    ]


def random_graph(n: int, density: float, random: np.random.Generator) -> Graph:
    """A random tree, and each other pair with probability `density`."""
    order = random.permutation(n).tolist()
    joins = [(order[k], order[random.integers(k)]) for k in range(1, n)]
    tree = [(min(ends), max(ends)) for ends in joins]
    extra = families.erdos_renyi(n, density, random)
    edges = [*tree, *zip(extra.first.tolist(), extra.second.tolist(), strict=True)]
    return from_weights(dict.fromkeys(edges, 1.0))


def _random_graphs(count: int, seed: int, spans: tuple[int, ...]) -> Iterator[GraphCase]:
    """Weights span some orders of magnitude. In every other graph the largest is 1."""
    random = families.generator(seed)
    for k in range(count):
        shape = random_graph(int(random.integers(3, 12)), random.random(), random)
        weights = families.random_weights(shape, random.choice(spans), random).weight
        weights = weights / (weights.max() if k % 2 else 1)
        weights = np.array([rounded(weight, 3) for weight in weights])
        name = f"random graph {k} of seed {seed}"
        yield GraphCase(replace(shape, weight=weights, name=name), "weighted")


def _large_graphs(seed: int) -> list[GraphCase]:
    n = LARGE_SIZES[-1]
    sparse = families.erdos_renyi(n, 3 * log(n) / n, seed)
    weighted = families.random_weights(sparse, 4, seed)
    others = [sparse, replace(weighted, weight=weighted.weight / weighted.weight.max())]
    others += [families.hubs(n, 20, 0.5, 0.01, seed), families.island(n, 60, 10)]
    connected = [GraphCase(graph, "other large") for graph in others if is_connected(graph)]
    return structured_graphs(LARGE_SIZES) + connected


def _graphs(level: Level, seed: int) -> list[GraphCase]:
    full = level is Level.FULL
    return [
        *small_graphs(8 if full else 7),
        *_simply_weighted_graphs(),
        *structured_graphs((8, 12, 16, 20, 24, 32) if full else (8, 12, 16, 32)),
        *_random_graphs(1500 if full else 120, seed, (1, 3, 6, 18)),
        *(_large_graphs(seed) if full else ()),
    ]


def _fewer_graphs(level: Level, seed: int) -> list[GraphCase]:
    full = level is Level.FULL
    return [
        *small_graphs(7 if full else 6),
        *_simply_weighted_graphs(),
        *structured_graphs((8, 12, 16, 32) if full else (8, 12)),
        *_random_graphs(600 if full else 30, seed, (1, 3, 6)),
        *(_large_graphs(seed) if full else ()),
    ]


def two_items(odds: int, wins: int, losses: int) -> SampleCase:
    return SampleCase(parse_edges(f"0-1:{wins + losses}"), np.array([odds, 1]), np.array([wins]))


def _samples(level: Level, seed: int) -> list[SampleCase]:
    scores = [(1, 1), (3, 1), (1, 0), (11, 9), (45, 5), (985, 15), (101, 99)]
    cases = [two_items(odds, *score) for odds in (1, 3, 50) for score in scores]
    cases.append(SampleCase(parse_edges("0-1:3 0-2:5 1-2:3"), *np.array([[4, 2, 1], [2, 4, 2]])))
    random = families.generator(seed)
    for _ in range(2000 if level is Level.FULL else 100):
        shape = random_graph(int(random.integers(3, 9)), random.random(), random)
        strengths = random.integers(1, random.choice([1, 2, 4, 20]), shape.n_items, endpoint=True)
        games = random.integers(1, 4, shape.n_edges) * random.choice([1, 4, 30, 100, 1000])
        mine, theirs = strengths[shape.first], strengths[shape.second]
        wins = random.binomial(games, mine / (mine + theirs))
        cases.append(SampleCase(replace(shape, weight=games.astype(float)), strengths, wins))
    return cases


GRAPHS = Domain("exact: graphs", _graphs)
FEWER_GRAPHS = Domain("exact: fewer graphs", _fewer_graphs)
SAMPLES = Domain("balls: simulated games", _samples)
