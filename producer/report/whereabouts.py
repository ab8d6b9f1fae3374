"""Takes out of a report what tells where its run was made: folders, machines and the addresses of servers.

They are learnt from our own records of the run. No pattern is guessed at in a proof, where a slash divides.
"""

import re
from collections.abc import Iterator, Mapping
from pathlib import Path

from markupsafe import Markup, escape

from models.store import whereabouts
from models.store.stored_run import StoredRun

ADDRESS, MACHINE = "[address]", "[machine]"
PATH_FIELDS = ("file", "project")  # Of a run's settings and material, as are the next.
MESSAGE_FIELDS = ("warnings", "grader", "scorer")

_STARTS = r"(?<![\w/.<+~-])"  # Not within a word, a longer path, an HTML tag or base64.
_FOLDER_NAME = r"[^\s/:;,\"]{1,255}(?: [^\s/:;,\"]{1,255}){0,3}"
_FOLDER = re.compile(rf"{_STARTS}(?<!:)(?:~|\.\.)?/(?:{_FOLDER_NAME}/){{1,40}}")
_ORIGIN = re.compile(r"\b[a-z][a-z0-9+]{1,20}://[^\s/'\"<>]*[^\s/'\"<>.,:;)]")
_REST_OF_URL = r"(?:[^\s'\"<>]*[^\s'\"<>.,:;)])?"
# Where a worker keeps its Python, as a program's traceback shows it.
_PYTHON_HOME = re.compile(r"(?:(?<=File \")|(?<=File &#34;))/[^\n]{0,400}?/(?=lib(?:64)?/python\d)")


def _fields(value: object, names: tuple[str, ...], wanted: bool = False) -> Iterator[str]:
    """The texts under these names, at any depth of some JSON."""
    if isinstance(value, dict):
        for name, each in value.items():
            yield from _fields(each, names, name in names)
    elif isinstance(value, list):
        for each in value:
            yield from _fields(each, names, wanted)
    elif wanted and isinstance(value, str):
        yield value


def _folders(run: StoredRun, messages: list[str]) -> set[str]:
    """The folders to leave out. The files of one paper keep the names that tell them apart."""
    stored = [run.spec.params, run.material()]
    paths = (path for path in _fields(stored, PATH_FIELDS) if path.startswith(("/", "../", "~/")))
    parents = {f"{Path(path).parent}/" for path in paths} - {"//", "../"}
    tops = {each for each in parents if not any(each != top and each.startswith(top) for top in parents)}
    told = {each for text in (*messages, *_fields(stored, MESSAGE_FIELDS)) for each in _FOLDER.findall(text)}
    return tops | {each for each in told if not each.startswith(tuple(tops))}


def _stand_ins(run: StoredRun) -> Mapping[str, tuple[str, str]]:
    """For each telling text: a pattern for what goes with it on its right, and what takes its place."""
    with run.database.read() as tx:
        messages, workers = whereabouts.messages(tx, run.id), whereabouts.workers(tx, run.id)
        models = [*whereabouts.served_models(tx, run.id), *run.spec.models]
    addresses = (*messages, *(model.base_url or "" for model in run.spec.models.values()))
    origins = {origin for text in addresses for origin in _ORIGIN.findall(text)}
    found = dict.fromkeys(origins, (_REST_OF_URL, ADDRESS))
    found |= dict.fromkeys(_folders(run, messages + models), ("", ""))
    hosts = {origin.rpartition("@")[2].rpartition("/")[2].partition(":")[0] for origin in origins}
    hosts |= {worker.rpartition("-")[0] for worker in workers}
    # A name of letters alone may be a word of the proof as well.
    named = (host for host in hosts if re.search(r"\w[.-]\w", host))
    found |= dict.fromkeys((*filter(None, workers), *named), (r"\b", MACHINE))
    if (home := Path("~").expanduser()).name:
        found[str(home)] = r"(?![\w-])", "~"
    return found


class WithoutWhereabouts:
    """Does that to the texts of one run."""

    def __init__(self, run: StoredRun) -> None:
        plain = _stand_ins(run)
        both = {str(escape(text)): each for text, each in plain.items()} | dict(plain)
        self._rules = [
            (text, re.compile(f"{_STARTS}{re.escape(text)}{rest}"), stand_in)
            for text, (rest, stand_in) in sorted(both.items(), key=lambda each: -len(each[0]))
        ]

    def __call__(self, text: str) -> str:
        if "/python" in text:
            text = _PYTHON_HOME.sub("", text)
        for telling, pattern, stand_in in self._rules:
            if telling in text:  # Many times quicker than the pattern.
                text = pattern.sub(stand_in, text)
        return text

    def html(self, html: Markup) -> Markup:
        return Markup(self(str(html)))
