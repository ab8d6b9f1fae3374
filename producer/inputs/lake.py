"""Reads the modules of a Lake project, and the files of a folder that is none."""

import os
import tempfile
from collections.abc import Iterable, Iterator, Mapping, Sequence
from pathlib import Path
from typing import Any

from models.errors import UserError
from models.textfile import decode, read_bytes, read_toml
from worker.tools.lean.module_names import module_name, module_path, parts
from worker.tools.lean.setup import Module
from worker.tools.lean.toolchain import is_project, option_text, translate_lakefile

MAX_SOURCE_BYTES = 5_000_000  # Several times the longest file in Mathlib.
MAX_MODULES = 20_000  # Mathlib has about 8,000,
MAX_PROJECT_BYTES = 200_000_000  # and half of this.

Table = Mapping[str, Any]


def read_source(path: Path, what: str = "Lean file") -> str:
    """A Lean file as it was saved."""
    data = read_bytes(path, what, MAX_SOURCE_BYTES)
    decode(data, f"The {what} {path}")
    return data.decode()


def lean_files(folder: Path) -> Iterator[Path]:
    """The Lean files at any depth, but for hidden ones and those of another Lake project."""
    for parent, folders, names in os.walk(folder):
        folders[:] = sorted(each for each in folders if each[0] != "." and not is_project(Path(parent, each)))
        yield from (Path(parent, name) for name in sorted(names) if name.endswith(".lean") and name[0] != ".")


def _config(folder: Path) -> Table:
    if not (folder / "lakefile.lean").is_file():  # Lake prefers that one.
        return read_toml(folder / "lakefile.toml", "lakefile")
    with tempfile.TemporaryDirectory() as scratch:
        translate_lakefile(folder, translated := Path(scratch, "lakefile.toml"))
        return read_toml(translated, "translated lakefile")


def _flattened(table: Table, prefix: str = "") -> Iterator[tuple[str, str]]:
    for key, value in table.items():
        if isinstance(value, dict):
            yield from _flattened(value, f"{prefix}{key}.")
        else:
            yield prefix + key, option_text(value)


def _options(table: Table) -> dict[str, str]:
    given = table.get("leanOptions", {})
    if isinstance(given, list):
        given = {each["name"]: each["value"] for each in given}
    flags = (each[2:].partition("=") for each in table.get("moreLeanArgs", ()) if each.startswith("-D"))
    return {name: value for name, _, value in flags if value} | dict(_flattened(given))


def _library(sources: Path, library: Table) -> Iterator[Path]:
    """The files that Lake can build as part of a library."""
    roots = library.get("roots", [library["name"]])
    globs = library.get("globs", roots)
    for glob in [globs] if isinstance(globs, str) else globs:
        name = glob.removesuffix(".+").removesuffix(".*")
        if not glob.endswith(".+") and (sources / module_path(name)).is_file():
            yield sources / module_path(name)
        if name != glob or parts(name) in map(parts, roots):
            yield from lean_files(sources / module_path(name, ""))


def _targets(folder: Path, config: Table) -> Iterator[tuple[str, Path, dict[str, str]]]:
    """The name, the file and the options of each module."""
    libraries = config.get("lean_lib", [])
    for target in (*libraries, *config.get("lean_exe", ())):
        sources = folder / config.get("srcDir", ".") / target.get("srcDir", ".")
        root = sources / module_path(target.get("root", target["name"]))
        options = _options(config) | _options(target)
        for file in _library(sources, target) if target in libraries else filter(Path.is_file, [root]):
            yield module_name(file.relative_to(sources).with_suffix("").parts), file, options


def _read(folder: Path, found: Iterable[tuple[str, Path, dict[str, str]]]) -> list[Module]:
    modules: dict[str, Module] = {}
    size = 0
    for name, file, options in found:
        if name in modules:
            continue
        path, raw = os.path.relpath(file, folder), read_source(file)
        if path.startswith("../"):
            raise UserError(f"The module {name} lies outside {folder}. Move it into the project.")
        modules[name] = Module(name=name, path=path, raw=raw, options=tuple(options.items()))
        size += file.stat().st_size
        if len(modules) > MAX_MODULES or size > MAX_PROJECT_BYTES:
            raise UserError(
                f"{folder} is over the limit of {MAX_MODULES:,} Lean files or {MAX_PROJECT_BYTES:,} bytes. "
                "Name a smaller folder."
            )
    if not modules:
        raise UserError(f"{folder} has no Lean files, or none that its lakefile names. Name another folder.")
    return sorted(modules.values(), key=lambda module: module.path)


def read_project(folder: Path) -> list[Module]:
    """The modules of the root package's libraries and executables. This runs a `lakefile.lean`."""
    try:
        return _read(folder, _targets(folder, _config(folder)))
    except (KeyError, TypeError, AttributeError, ValueError) as error:
        raise UserError(
            f"Cannot read the lakefile of {folder} ({error!r}). Run `lake build` there."
        ) from None


def read_separate(folder: Path) -> list[Module]:
    """The Lean files of a folder that is no project, each named after its path."""
    files = lean_files(folder)
    return _read(
        folder, ((module_name(file.relative_to(folder).with_suffix("").parts), file, {}) for file in files)
    )


def chosen(names: Iterable[str], modules: Sequence[Module], folder: Path) -> tuple[list[str], list[str]]:
    """The paths of the modules that `--only` names, and the names that are no module, file or folder."""
    paths: set[str] = set()
    others = []
    for name in filter(None, (each.strip() for given in names for each in given.split(","))):
        places = {
            os.path.normpath(name),
            os.path.relpath(Path(name).expanduser().resolve(), folder.resolve()),
        }
        files, spelt = places | {f"{place}.lean" for place in places}, module_name(parts(name))
        inside = tuple("" if place == "." else f"{place}/" for place in places)
        found = {
            each.path
            for each in modules
            if each.name == spelt or each.path in files or each.path.startswith(inside)
        }
        # A dotted name may be a folder's too, as `Proj.Algebra` is.
        found = found or {each.path for each in modules if each.name.startswith(f"{spelt}.")}
        paths |= found
        if not found:
            others.append(name)
    return [each.path for each in modules if each.path in paths], others
