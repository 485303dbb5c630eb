from itertools import combinations, permutations

import pytest

from btcheck import InputError, LimitError
from btcheck.model.small_graphs import connected_graphs, small_graph

COUNTS = {1: 1, 2: 1, 3: 2, 4: 6, 5: 21, 6: 112, 7: 853, 8: 11_117}  # OEIS A001349


def edges_of(graph):
    return list(zip(graph.first.tolist(), graph.second.tolist(), strict=True))


def is_connected(n, edges):
    reached = {0}
    for _ in range(n):
        reached |= {end for edge in edges if reached & set(edge) for end in edge}
    return len(reached) == n


@pytest.mark.parametrize("n", COUNTS)
def test_the_graphs_are_connected_and_as_many_as_are_known(n):
    graphs = connected_graphs(n)
    assert len({graph.name for graph in graphs}) == len(graphs) == COUNTS[n]
    assert all(is_connected(n, edges_of(graph)) for graph in graphs)


def test_relabelling_them_gives_each_connected_graph_from_just_one():
    n = 5
    orbits = [
        {
            frozenset(tuple(sorted((label[i], label[j]))) for i, j in edges_of(graph))
            for label in permutations(range(n))
        }
        for graph in connected_graphs(n)
    ]
    pairs = list(combinations(range(n), 2))
    subsets = (frozenset(edges) for size in range(11) for edges in combinations(pairs, size))
    connected = {edges for edges in subsets if is_connected(n, edges)}
    assert set().union(*orbits) == connected
    assert sum(map(len, orbits)) == len(connected)


def test_a_name_is_the_call_that_rebuilds_the_graph():
    assert [graph.name for graph in connected_graphs(3)] == [
        "small_graph(3, 3)",
        "small_graph(3, 7)",
    ]
    assert edges_of(small_graph(4, 0b001101)) == [(0, 1), (0, 3), (1, 2)]
    for graph in connected_graphs(5):
        assert edges_of(eval(graph.name)) == edges_of(graph)


def test_sizes_and_codes_out_of_range_are_refused():
    for n in 0, 9:
        with pytest.raises(LimitError, match="1 to 8"):
            connected_graphs(n)
    with pytest.raises(InputError, match="below 8"):
        small_graph(3, 8)
