"""The subprocess in which answers are read as mathematics. It reads a JSON line for each, and writes one.

An answer such as 9^9^9^9 cannot be interrupted from Python, so the kernel ends the process instead.
"""

import gc
import json
import logging
import re
import resource
import signal
import sys
from typing import Any

from sympy.parsing import sympy_parser

from worker.kinds.sweep import structure

MEMORY_BYTES = 2 << 30

_parse_expr = sympy_parser.parse_expr


def _atoms_only(text: str, *arguments: Any, **options: Any) -> Any:
    """sympy's parser, for only a number or a lone name. The real one hands any string to `eval`."""
    if not re.fullmatch(r"[-+]?[\d.]+([eE][-+]?\d+)?|[A-Za-z]\w*", text):
        raise ValueError("neither a number nor a name")
    return _parse_expr(text, *arguments, **options)


def main() -> None:
    logging.disable()
    gc.freeze()
    gc.set_threshold(100_000)  # The parser's tables only grow, so looking there for garbage is in vain.
    sympy_parser.parse_expr = _atoms_only
    if sys.platform == "linux":
        resource.setrlimit(resource.RLIMIT_AS, (MEMORY_BYTES, MEMORY_BYTES))
    for line in sys.stdin:
        answer, cpu_seconds = json.loads(line)
        signal.setitimer(signal.ITIMER_PROF, cpu_seconds)
        try:
            form = vars(structure.read(answer))
        except Exception:  # sympy raises every kind of error on input that makes no sense.
            form = None
        print(json.dumps(form), flush=True)


if __name__ == "__main__":
    main()
