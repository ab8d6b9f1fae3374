"""Runs the programs on which a text relies. Whether they prove what is claimed is for the auditors."""

import ast
from collections.abc import Iterator, Sequence
from functools import partial

from worker.planning.steps import together
from worker.proof.markdown import fenced, paragraphs
from worker.proof.replies.sections import fingerprint
from worker.proof.roles.asking import Asker
from worker.proof.roles.cast import Role
from worker.proof.state.records import Computation, Execution

DECIDES_NOTHING = "it tests no value that it computes. It must assert what it establishes."
PASSES = 8  # Over a program's names, since one may be used above the line that gives it its value.
_ONLY_SHOW = {"print", "str", "repr", "format", "bool", "int"}


def _bindings(tree: ast.AST) -> Iterator[tuple[str, ast.AST | None]]:
    """Each name with the expression that it is given, or with None if it varies as the program runs."""
    for node in ast.walk(tree):
        if isinstance(node, ast.arg):
            yield node.arg, None
        elif isinstance(node, ast.comprehension):
            yield from ((each.id, None) for each in ast.walk(node.target) if isinstance(each, ast.Name))
        elif isinstance(node, ast.FunctionDef):
            yield from (
                (node.name, each) for each in ast.walk(node) if isinstance(each, ast.Return | ast.Yield)
            )
        elif isinstance(node, ast.Assign | ast.AnnAssign | ast.NamedExpr | ast.AugAssign | ast.For):
            value = None if isinstance(node, ast.AugAssign | ast.For) else node.value
            for target in node.targets if isinstance(node, ast.Assign) else [node.target]:
                yield from ((each.id, value) for each in ast.walk(target) if isinstance(each, ast.Name))
        elif isinstance(node, ast.Attribute) and isinstance(node.value, ast.Name):
            yield node.value.id, None  # A method may fill it.


def _is_computed(expression: ast.AST, computed: set[str], functions: set[str]) -> bool:
    """It is more than a value that the author wrote down. `functions` are the program's own."""
    nodes = [expression]
    while nodes:
        node = nodes.pop()
        if isinstance(node, ast.Call) and (name := getattr(node.func, "id", "")) not in _ONLY_SHOW:
            # One of its own that returns a constant is a constant, whatever it is given.
            if name not in functions or name in computed:
                return True
        elif isinstance(node, ast.BinOp | ast.comprehension) or getattr(node, "id", "") in computed:
            return True
        else:
            nodes += ast.iter_child_nodes(node)
    return False


def _tests(tree: ast.AST) -> Iterator[ast.AST]:
    for node in ast.walk(tree):
        if isinstance(node, ast.Assert | ast.If | ast.IfExp):
            yield node.test
        elif isinstance(node, ast.Compare) or getattr(getattr(node, "func", None), "id", "") in (
            "all",
            "any",
        ):
            yield node


def decides_something(program: str) -> bool:
    """A floor that needs no model: some assertion, branch or comparison depends on a computed value."""
    try:
        tree = ast.parse(program)
    except (SyntaxError, ValueError, RecursionError, MemoryError):
        return True  # It will fail when it is run, with Python's own words for why.
    functions = {node.name for node in ast.walk(tree) if isinstance(node, ast.FunctionDef)}
    computed: set[str] = set()
    bindings = list(_bindings(tree))
    for _ in range(PASSES):
        for name, value in bindings:
            if name not in computed and (value is None or _is_computed(value, computed, functions)):
                computed.add(name)
    return any(_is_computed(test, computed, functions) for test in _tests(tree))


def run_all(asker: Asker, role: Role, computations: Sequence[Computation]) -> tuple[Computation, ...]:
    """Each with its run. A lane runs one program once, however many versions of a text hold it."""

    def run(each: Computation) -> Computation:
        ended = Execution(code=each.program, reason=DECIDES_NOTHING)
        if decides_something(each.program):
            # In hexadecimal, since a fingerprint ignores spacing and Python does not.
            key = f"computation-{fingerprint(each.program.encode(errors='replace').hex())}"
            ended = asker.execute(key, role, each.program)
        return each.model_copy(update={"run": ended})

    return tuple(together(*(partial(run, each) for each in computations)))


def failure(computation: Computation) -> str | None:
    """Why it is no evidence, in words for its author. None if it succeeded or has not been tried."""
    if (run := computation.run) is None or (run.ran and run.exit_code == 0 and not run.limit):
        return None
    named = f'The computation "{computation.name}"'
    if not run.ran:
        return f"{named} was not run: {run.reason}"
    how = f"was stopped at its {run.limit} limit" if run.limit else f"ended with exit code {run.exit_code}"
    output = run.stdout + run.stderr
    return paragraphs(f"{named} {how}.", output and fenced(output))
