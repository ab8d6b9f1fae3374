"""Finds the files that a fill works on, and the modules of the project that its workers will need."""

from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, field
from graphlib import CycleError, TopologicalSorter
from pathlib import Path

from models.errors import UserError
from producer.inputs.lake import chosen, read_project, read_separate, read_source
from producer.inputs.lean import project_of
from producer.inputs.lean_tables import read_statements
from producer.inputs.problem_lists import is_table
from worker.kinds.fill.params import FillFile, Layout
from worker.tools.lean.module_names import imported
from worker.tools.lean.setup import Module
from worker.tools.lean.sources import normalized
from worker.tools.lean.toolchain import is_project

Graph = Mapping[str, Sequence[str]]  # What each module imports of the project's own.


@dataclass(frozen=True)
class Gathered:
    layout: Layout
    project: str | None
    files: Sequence[FillFile]
    only: Sequence[str] = ()  # Names of declarations.
    modules: Sequence[Module] = field(default_factory=tuple)


def _graph(modules: Sequence[Module]) -> Graph:
    """The modules, each after those that it imports."""
    names = {each.name for each in modules}
    graph = {each.name: [it for it in imported(normalized(each.raw)) if it in names] for each in modules}
    try:
        return {name: graph[name] for name in TopologicalSorter(graph).static_order()}
    except CycleError as error:
        raise UserError(
            f"{' imports '.join(reversed(error.args[1]))}. Remove one of those imports."
        ) from None


def _under(graph: Graph, names: Iterable[str]) -> set[str]:
    """These modules, and all that they import."""
    found = set(names)
    for name in reversed([*graph]):
        found.update(graph[name] if name in found else ())
    return found


def _groups(graph: Graph) -> dict[str, int]:
    """For each module, a number that it shares with all to which imports connect it."""
    neighbours = {name: [*imports] for name, imports in graph.items()}
    for name, imports in graph.items():
        for each in imports:
            neighbours[each].append(name)
    groups: dict[str, int] = {}
    for number, first in enumerate(graph):
        waiting = [first]
        while waiting:
            if (name := waiting.pop()) not in groups:
                groups[name] = number
                waiting += neighbours[name]
    return groups


def _selected(
    only: Sequence[str], modules: Sequence[Module], folder: Path
) -> tuple[dict[str, bool], list[str]]:
    """Whether each file that may matter is wanted whole, by its path, and the names of declarations."""
    paths, others = chosen(only, modules, folder)
    whole = {*paths} if paths or others else {each.path for each in modules}
    words = [name.rpartition(".")[2] for name in others]
    wanted = (each for each in modules if each.path in whole or any(word in each.raw for word in words))
    return {each.path: each.path in whole for each in wanted}, others


def _of_project(folder: Path, only: Sequence[str]) -> Gathered:
    modules = {each.name: each for each in read_project(folder)}
    graph, (wanted, names) = _graph([*modules.values()]), _selected(only, [*modules.values()], folder)
    needed = _under(graph, (name for name, each in modules.items() if each.path in wanted))
    groups = _groups(graph := {name: imports for name, imports in graph.items() if name in needed})
    files = (
        FillFile(name=each.path, raw=each.raw, module=name, group=groups[name], whole=wanted[each.path])
        for name in graph
        if (each := modules[name]).path in wanted
    )
    ordered = sorted(files, key=lambda each: each.group)
    return Gathered(Layout.PROJECT, str(folder.resolve()), ordered, names, [modules[name] for name in graph])


def _standing_alone(
    layout: Layout, path: Path, found: Sequence[Module], only: Sequence[str], project: str | None
) -> Gathered:
    """Files that are each checked alone. One that is a module of the project is read as that."""
    folder = path if path.is_dir() else path.parent
    wanted, names = _selected(only, found, folder)
    inside = project and not is_table(path) and folder.resolve().is_relative_to(project)
    own = (
        {Path(project, each.path).resolve(): each for each in read_project(Path(project))}
        if project and inside
        else {}
    )
    files = [
        FillFile(
            name=each.path, raw=each.raw, module=module and module.name, group=at, whole=wanted[each.path]
        )
        for at, each in enumerate(found)
        if each.path in wanted
        for module in [own.get((folder / each.path).resolve())]
    ]
    needed = _under(_graph([*own.values()]), (each.module for each in files if each.module))
    return Gathered(layout, project, files, names, [each for each in own.values() if each.name in needed])


def _lone_file(path: Path) -> Module:
    raw = read_source(path)
    if not normalized(raw).strip():
        raise UserError(f"The Lean file {path} is empty. Name another file.")
    if "\r" in raw and "\n" not in raw:
        raise UserError(f"The lines of {path} end in CR alone, which Lean cannot read. Save it with LF.")
    return Module(name=path.stem, path=path.name, raw=raw)


def gather(path: Path, lean_project: Path | None, only: Sequence[str], results: Path) -> Gathered:
    """What `path` holds. `results` is the folder of the runs, whose filled copies are no input."""
    if path.is_dir() and is_project(path):
        if lean_project and lean_project.expanduser().resolve() != path.resolve():
            raise UserError(f"{path} is a Lake project of its own. Leave out --lean-project.")
        return _of_project(path, only)
    project = project_of(path, lean_project)
    if path.is_dir():
        apart = results if results.is_relative_to(path.resolve()) else None
        found = [
            it
            for it in read_separate(path)
            if not (apart and (path / it.path).resolve().is_relative_to(apart))
        ]
        return _standing_alone(Layout.STATEMENTS, path, found, only, project)
    if is_table(path):
        return _standing_alone(Layout.STATEMENTS, path, read_statements(path), only, project)
    return _standing_alone(Layout.FILE, path, [_lone_file(path)], only, project)
