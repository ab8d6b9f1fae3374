"""One text from a LaTeX file and the files that it inputs."""

import re
from collections.abc import Callable
from pathlib import Path

from models.errors import UserError

MAX_DEPTH = 10  # Papers nest two or three deep.
MAX_INPUTS = 1000  # Empty files that input each other many times would slip under the size limit.

# Every branch that can run far also ends at the end of the text, so the scan stays linear.
_TOKEN = re.compile(
    r"""
      \\begin\{(?P<verbatim>verbatim\*?|lstlisting)\} .*? (?:\\end\{(?P=verbatim)\}|\Z)
    | \\verb\*?(?P<fence>[^a-zA-Z\s]) [^\n]*? (?:(?P=fence)|$)
    | \\(?:url|href)\{[^{}\n]*\}
    | (?P<unseen>
          ^[ \t]*%[^\n]*\n? | %[^\n]*
        | \\begin\{comment\} .*? (?:\\end\{comment\}|\Z)
        | ^[ \t]*\\iffalse\b (?:(?!\\else\b|\\if(?!f\b)).)*? \\fi\b
        | ^[ \t]*\\endinput\b .*
      )
    | \\(?:input|include|subfile)\s*\{(?P<braced>[^{}#]*)\}
    | \\input[ \t]+(?P<bare>[\w./-]+)
    | \\usepackage\s*(?:\[[^][]*\])?\s*\{(?P<packages>[^{}]*)\}
    | \\.
    """,
    re.VERBOSE | re.DOTALL | re.MULTILINE,
)


def _locate(name: str, folder: Path, source: Path) -> Path:
    """As in TeX, a name is relative to the main file. What is read is sent to a provider, hence the fence."""
    suffixed = folder / f"{name}.tex"
    path = suffixed if suffixed.is_file() else folder / name
    if not path.is_file():
        raise UserError(f"{source} inputs {name}, which is not in {folder}. Add it, or drop that line.")
    path = path.resolve()
    if not path.is_relative_to(folder):
        raise UserError(f"{source} inputs {name}, which is outside {folder}. Copy it into that folder.")
    if any(part.startswith(".") for part in path.relative_to(folder).parts):
        raise UserError(f"{source} inputs {name}, which is a hidden file. Rename it, or drop that line.")
    return path


def expand_inputs(main: Path, read: Callable[[Path], str], max_bytes: int, *, packages: bool) -> str:
    """Comments are left out. With `packages`, the `.sty` files beside `main` count as inputs too."""
    folder = main.parent.resolve()
    sizes: list[int] = []

    def expand(path: Path, parents: tuple[Path, ...]) -> str:
        if path.resolve() in parents:
            raise UserError(f"{path} inputs itself, by way of {parents[-1].name}. Break the cycle.")
        if len(parents) > MAX_DEPTH:
            raise UserError(f"{main} nests inputs more than {MAX_DEPTH} deep. Flatten it.")
        text = read(path)
        sizes.append(len(text.encode()))
        if sum(sizes) > max_bytes or len(sizes) > MAX_INPUTS:
            raise UserError(
                f"{main} with its inputs is over the limit of {max_bytes:,} bytes or {MAX_INPUTS:,} files. "
                "Leave some inputs out."
            )

        def included(name: str) -> str:
            return expand(_locate(name, folder, path), (*parents, path.resolve()))

        def replace(token: re.Match[str]) -> str:
            if name := token["braced"] or token["bare"]:
                return included(name.strip().strip('"'))
            if packages and token["packages"]:
                styles = (f"{name.strip()}.sty" for name in token["packages"].split(","))
                return "".join(included(style) for style in styles if (folder / style).is_file())
            return "" if token["unseen"] else token[0]

        return _TOKEN.sub(replace, text)

    return expand(main, ())
