"""What a command exits with. Scripts depend on these; click itself exits with 2 for wrong usage."""

from enum import IntEnum


class Exit(IntEnum):
    OK = 0
    ERROR = 1
    NOT_PROVED = 3
    PAUSED = 4
    INTERRUPTED = 130
