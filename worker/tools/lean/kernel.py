"""Which versions of Lean have a kernel with published bugs that prove `False`."""

import re

FIXED_IN = "4.33.1"
_FIXED_ON = "2026-08-21"  # The day of that release. A nightly bears the number of a release still to come.
_FIRST_BRANCH_AFTER = (4, 35, 0)  # The candidates for 4.34.0 were branched before the fixes.

_VERSION = re.compile(r"(\d+)\.(\d+)\.(\d+)(?:-(?:(rc\d+)|nightly-(\d{4}-\d\d-\d\d)))?")


def _numbers(version: str) -> tuple[int, ...]:
    return tuple(map(int, version.partition("-")[0].split(".")))


def may_have_kernel_bugs(version: str | None) -> bool:
    """True unless what `lean --short-version` printed shows that this Lean has the fixes."""
    if not (read := _VERSION.fullmatch(version or "")):
        return True
    numbers, candidate, nightly = _numbers(read[0]), read[4], read[5]
    if nightly:
        return numbers < _FIRST_BRANCH_AFTER or nightly <= _FIXED_ON
    return numbers < (_FIRST_BRANCH_AFTER if candidate else _numbers(FIXED_IN))
