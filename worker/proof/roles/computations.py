"""Runs the programs on which a text relies. Whether they prove what is claimed is for the auditors."""

import ast
from collections.abc import Iterator, Sequence
from functools import partial

from worker.planning.steps import together
from worker.proof.markdown import fenced, paragraphs
from worker.proof.replies.sections import fingerprint
from worker.proof.roles.asker import Asker
from worker.proof.roles.cast import Role
from worker.proof.roles.certificates import run_to_end, unfinished
from worker.proof.state.records import Computation, Execution

DECIDES_NOTHING = "it tests no value that it computes. It must assert what it establishes."
PASSES = 8  # Over a program's names, since one may be used above the line that gives it its value.
_EXITS = {"exit", "quit", "sys.exit", "os._exit"}
_ONLY_SHOW = {"print", "str", "repr", "format", "bool", "int"}


def _bindings(tree: ast.AST) -> Iterator[tuple[str, ast.AST | None]]:
    """Each name with the expression that it is given, or with None if it varies as the program runs."""
    for node in ast.walk(tree):
        if isinstance(node, ast.arg):
            yield node.arg, None
        elif isinstance(node, ast.comprehension):
            yield from ((each.id, None) for each in ast.walk(node.target) if isinstance(each, ast.Name))
        elif isinstance(node, ast.FunctionDef):
            results = (each for each in ast.walk(node) if isinstance(each, ast.Return | ast.Yield))
            yield from ((node.name, each) for each in results)
        elif isinstance(node, ast.Assign | ast.AnnAssign | ast.NamedExpr | ast.AugAssign | ast.For):
            value = None if isinstance(node, ast.AugAssign | ast.For) else node.value
            for target in node.targets if isinstance(node, ast.Assign) else [node.target]:
                yield from ((each.id, value) for each in ast.walk(target) if isinstance(each, ast.Name))
        elif isinstance(node, ast.Attribute) and isinstance(node.value, ast.Name):
            yield node.value.id, None  # A method may fill it.


def _is_computed(expression: ast.AST, computed: set[str], functions: set[str]) -> bool:
    """Whether it is more than a value that the author wrote down. `functions` are the program's own."""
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
        elif isinstance(node, ast.Compare) or (
            isinstance(node, ast.Call) and getattr(node.func, "id", "") in ("all", "any")
        ):
            yield node


def _leaves(statement: ast.AST) -> bool:
    call = statement.value if isinstance(statement, ast.Expr) else None
    exits = isinstance(call, ast.Call) and ast.unparse(call.func) in _EXITS
    return exits or isinstance(statement, ast.Return | ast.Raise | ast.Break | ast.Continue)


def _drop_dead_code(tree: ast.Module) -> None:
    """Takes out what plainly never runs: a branch that a constant shuts, all that follows an exit, and a
    function that nothing names."""
    for node in ast.walk(tree):
        if isinstance(node, ast.If | ast.While) and isinstance(node.test, ast.Constant):
            (node.orelse if node.test.value else node.body).clear()
        for block in (getattr(node, name, None) for name in ("body", "orelse")):
            if isinstance(block, list):
                del block[next((at + 1 for at, each in enumerate(block) if _leaves(each)), len(block)) :]
    idle = [each for each in tree.body if isinstance(each, ast.FunctionDef) and not each.decorator_list]
    reached = [each for each in tree.body if each not in idle]
    by_name = {each.name: each for each in idle}
    for statement in reached:
        names = (node.id for node in ast.walk(statement) if isinstance(node, ast.Name))
        reached.extend([by_name.pop(name) for name in names if name in by_name])
    tree.body = reached


def decides_something(program: str) -> bool:
    """Whether some assertion, branch or comparison that can run depends on a computed value. It is a floor
    that needs no model."""
    try:
        _drop_dead_code(tree := ast.parse(program))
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


def run_all(
    asker: Asker, role: Role, computations: Sequence[Computation], *, owed: bool = False
) -> tuple[Computation, ...]:
    """The computations, each with its run. A lane runs a program once, however many texts hold it.

    With `owed`, one that could not end is an unfinished check, which `producer retry` makes again.
    """

    def run(each: Computation) -> Computation:
        ended = Execution(code=each.program, reason=DECIDES_NOTHING)
        if decides_something(each.program):
            # In hexadecimal, since a fingerprint ignores spacing and Python does not.
            key = f"computation-{fingerprint(each.program.encode(errors='replace').hex())}"
            ended = (partial(run_to_end, asker) if owed else asker.execute)(key, role, each.program)
        return each.model_copy(update={"run": ended})

    return tuple(together(*(partial(run, each) for each in computations)))


def cut_short(computations: Sequence[Computation]) -> bool:
    """Whether some failed, and only because they met a limit or could not run. That shows nothing wrong."""
    failed = [each.run for each in computations if each.run and failure(each)]
    return bool(failed) and all(unfinished(run) and run.reason != DECIDES_NOTHING for run in failed)


def failure(computation: Computation) -> str | None:
    """Why it is no evidence, in words for its author. None if it succeeded or has not been tried."""
    if (run := computation.run) is None or (run.ran and run.exit_code == 0 and not run.limit):
        return None
    named = f'The computation "{computation.name}"'
    if not run.ran:
        return f"{named} was not run: {run.reason}"
    how = f"was stopped at its {run.limit} limit" if run.limit else f"ended with exit code {run.exit_code}"
    return paragraphs(f"{named} {how}.", run.output and fenced(run.output))
