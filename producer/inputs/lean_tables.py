"""Reads a table of Lean statements, in the forms in which miniF2F and PutnamBench are handed round."""

import re
from pathlib import Path

from producer.inputs.records import FileRow, stream_records
from worker.tools.lean.module_names import module_name
from worker.tools.lean.setup import Module
from worker.tools.lean.sources import code_of, imports, normalized

STATEMENT = ("formal_statement", "lean4_statement", "lean4_code")
NAME = ("name", "problem_id", "id")
MAX_NAME_BYTES = 200

_UNFINISHED = re.compile(r":=(?:\s*by)?$")


def _source(row: FileRow) -> str:
    """The row as a file. No other column is read, since some hold the solution."""
    texts = [normalized(row.get(name)) for name in STATEMENT]
    if not (whole := next(filter(imports, texts), None)):
        parts = row.get("header"), "", row.get("informal_prefix"), row.need(*STATEMENT)
        whole = normalized("\n".join(parts)).strip()
    return whole + "\n  sorry" * bool(_UNFINISHED.search(code_of(whole).rstrip())) + "\n"


def _file_name(text: str) -> str:
    return re.sub(r"[^\w-]", "_", text).encode()[:MAX_NAME_BYTES].decode(errors="ignore")


def read_statements(path: Path) -> list[Module]:
    """A file for each row, named after it, in a folder for its `split` if it has one."""
    found: dict[str, Module] = {}
    for number, row in enumerate(stream_records(path, "table of statements", [STATEMENT]), 1):
        name = row.get(*NAME) or f"statement_{number}"
        pieces = [_file_name(each) for each in (row.get("split"), name) if each]
        module = Module(name=module_name(pieces), path="/".join(pieces) + ".lean", raw=_source(row))
        if found.setdefault(module.path.casefold(), module) is not module:
            raise row.fault(f"an earlier row is also named {name!r}. Give each its own name.")
    return list(found.values())
