"""The names of Lean modules, and the paths that they stand for."""

import re
from collections.abc import Iterable
from pathlib import Path, PurePosixPath

from worker.tools.lean.sources import imports

_PART = re.compile(r"«([^»]*)»|([^.]+)")
_PLAIN = re.compile(r"[A-Za-z_][\w']*", re.ASCII)


def parts(name: str) -> list[str]:
    return [quoted or plain for quoted, plain in _PART.findall(name)]


def module_name(pieces: Iterable[str]) -> str:
    """The one spelling by which modules are compared, such as `Problems.«10»`."""
    return ".".join(piece if _PLAIN.fullmatch(piece) else f"«{piece}»" for piece in pieces)


def module_path(name: str, suffix: str = ".lean") -> PurePosixPath:
    return PurePosixPath("/".join(parts(name)) + suffix)


def modules_in(folder: Path, suffix: str) -> list[str]:
    """The modules that have a file with this suffix under a folder."""
    return [
        module_name(path.relative_to(folder).with_suffix("").parts) for path in folder.rglob(f"*{suffix}")
    ]


def imported(source: str) -> list[str]:
    return [module_name(parts(name)) for name in imports(source)]
