"""Graphs of girth at least five. The object is a list of edges [u, v], and its score their number."""

from itertools import combinations

VERTICES = 20  # Numbered from 0.


def score(data):
    if not isinstance(data, list):
        raise ValueError("give a list of edges")
    near = [set() for _ in range(VERTICES)]
    for at, edge in enumerate(data):
        if not isinstance(edge, list) or [type(end) for end in edge] != [int, int]:
            raise ValueError(f"edge {at} is not two integers")
        u, v = edge
        if not (0 <= u < VERTICES and 0 <= v < VERTICES):
            raise ValueError(f"edge {at} has an end outside 0 to {VERTICES - 1}")
        if u == v or v in near[u]:
            raise ValueError(f"edge {at} is a loop or a repeat")
        near[u].add(v)
        near[v].add(u)
    for u, v in combinations(range(VERTICES), 2):
        common = near[u] & near[v]
        if common and v in near[u]:
            raise ValueError(f"{u} and {v} lie on a triangle")
        if len(common) > 1:
            raise ValueError(f"{u} and {v} lie on a cycle of length 4")
    return len(data)
