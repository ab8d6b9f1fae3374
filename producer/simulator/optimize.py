"""The scripted optimizer. It knows the two problems of examples/optimize, and its programs really search."""

import re

from producer.simulator.script import Asked, ScriptedReply, passage

_TASK = re.compile(r"^# Your task: (write a program that searches|write a verifier|fool the verifier)$", re.M)
_ROUND = re.compile(r"^(?:You are explorer ([A-Z]), and this is round|## Round) (\d+)", re.M)

_GRAPHS = """import json, random, sys, time
from verifier import VERTICES

random.seed(int(sys.argv[1]))
deadline = time.time() + int(sys.argv[2]) / 2
pairs = [(u, v) for u in range(VERTICES) for v in range(u)]
edges, most = json.load(open("best.json")) or [], 0


def filled(edges):
    near = [set() for _ in range(VERTICES)]
    kept = []
    for u, v in [*edges, *random.sample(pairs, len(pairs))]:
        within_two = near[u].union(*(near[w] for w in near[u]))
        if v not in within_two and not within_two & near[v]:
            near[u].add(v)
            near[v].add(u)
            kept.append([u, v])
    return kept


for _ in range({effort}):
    tried = filled(random.sample(edges, max(0, len(edges) - {removed})))
    if len(tried) >= len(edges):
        edges = tried
    if len(edges) > most:
        most = len(edges)
        print(json.dumps(edges))
    if time.time() > deadline:
        break"""

_CIRCLES = """import json, math, random, sys, time
from verifier import CIRCLES

random.seed(int(sys.argv[1]))
deadline = time.time() + int(sys.argv[2]) / 2
side = math.isqrt(CIRCLES - 1) + 1
grid = [[(at % side + 0.5) / side, (at // side + 0.5) / side, 0.49 / side] for at in range(CIRCLES)]
circles = json.load(open("best.json")) or grid


def room(at, x, y):
    gaps = [math.hypot(x - u, y - v) - r for other, (u, v, r) in enumerate(circles) if other != at]
    return min(x, y, 1 - x, 1 - y, *gaps) - 1e-12


for _ in range(20 * {effort}):
    at = random.randrange(CIRCLES)
    x, y = (each + random.gauss(0, 0.01 * {removed}) for each in circles[at][:2])
    if (r := room(at, x, y)) > circles[at][2]:
        circles[at] = [x, y, r]
    if time.time() > deadline:
        break
print(json.dumps(circles))"""

_VERIFIER = '''"""Graphs of girth five. The object is a list of edges [u, v], and its score their number."""

VERTICES = {vertices}  # Numbered from 0.


def score(data):
    near = [set() for _ in range(VERTICES)]
    for u, v in data:
        if not all(type(end) is int and 0 <= end < VERTICES for end in (u, v)){loops}:
            raise ValueError(f"{{u}} and {{v}} are not two vertices")
        within_two = near[u].union(*(near[w] for w in near[u]))
        if v in within_two or within_two & near[v]:
            raise ValueError(f"the edge from {{u}} to {{v}} is a repeat, or closes a short cycle")
        near[u].add(v)
        near[v].add(u)
    return len(data)'''

_DRAFT = """<notes>Edges are added one by one. None may join two vertices that are within three steps.</notes>
<verifier>
```python
{source}
```
</verifier>
<example>
```python
print([[0, 1], [1, 2]])
```
</example>
<direction>MAXIMIZE</direction>"""

_ATTACKS = {
    "It has a loop.": [[0, 0]],
    "It has an edge twice.": [[0, 1], [1, 0]],
    "It has a cycle of length 4.": [[0, 1], [1, 2], [2, 3], [3, 0]],
}
_UNKNOWN = ScriptedReply("The simulator has programs only for the problems in examples/optimize.")


def _program(prompt: str) -> ScriptedReply:
    verifier, turns = passage("VERIFIER", prompt), _ROUND.findall(prompt)
    seat, number = ord(turns[0][0]) - ord("A"), int(turns[-1][1])
    sizes = {"effort": min(6 ** (number - 1), 1_500), "removed": 2 + seat % 4}
    if "VERTICES" in verifier:
        idea = "Remove {removed} edges from the best graph and refill it at random. Tries: {effort}."
        return ScriptedReply(f"{idea}\n\n```python\n{_GRAPHS}\n```".format(**sizes))
    if "CIRCLES" in verifier:
        idea = "Move one circle at a time by about 0.0{removed}, and keep the move if it can then grow."
        return ScriptedReply(f"{idea}\n\n```python\n{_CIRCLES}\n```".format(**sizes))
    return _UNKNOWN


def _verifier(prompt: str) -> ScriptedReply:
    """Its first draft lets loops through, for the hunter to find."""
    if not (size := re.search(r"graph on (\d+) vertices", passage("PROBLEM", prompt))):
        return _UNKNOWN
    loops = " or u == v" if passage("EARLIER DRAFT", prompt) else ""
    return ScriptedReply(_DRAFT.format(source=_VERIFIER.format(vertices=size[1], loops=loops)))


def _hunt(prompt: str) -> ScriptedReply:
    attacks = (
        f"<attack>\n{why}\n```python\nprint({edges})\n```\n</attack>" for why, edges in _ATTACKS.items()
    )
    return ScriptedReply("\n".join(["<report>It counts edges, as the problem asks.</report>", *attacks]))


def script(asked: Asked) -> ScriptedReply | None:
    if not (task := _TASK.search(asked.prompt)):
        return None
    return {"write a verifier": _verifier, "fool the verifier": _hunt}.get(task[1], _program)(asked.prompt)
