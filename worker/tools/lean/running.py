"""A Lean that stays running for one header, and the states of it that are worth keeping.

The requests are explained in lean/Workbench/Serve.lean.
"""

import json
import time
from collections import OrderedDict
from collections.abc import Sequence
from contextlib import suppress
from functools import cached_property

from pydantic import ValidationError

from models.frozen import Frozen
from worker.stop import Stop
from worker.tools.lean.names import Names
from worker.tools.lean.reports import Command, Fault, Step
from worker.tools.lean.starting import LOG_CHARACTERS, Files, Lean
from worker.tools.sandbox.limits import LimitKind
from worker.tools.sandbox.resident import Resident
from worker.tools.sandbox.runner import Ended

MAX_FILES = 64  # In which the state after each command is kept. Those share most of their memory.
MAX_STEPS = 200  # States after steps, each with its own proofs.
SIGNATURE_CHARACTERS = 600  # Of one in a list.
_END, _SPOILT = "\n#end\n", "\n#spoilt\n"


class Failed(Exception):
    """Lean could not do what it was asked. The message is its own."""


class Lost(Failed):
    """Lean crashed or met a limit, and has been ended."""

    @property
    def in_a_file(self) -> str:
        """The message for the user, if it was their own text."""
        return f"Lean did not get through the file. {self} --lean-seconds and --lean-memory raise its limits."


class TimedOut(Lost):
    pass


class Gaps(Frozen):
    """What a survey has left out, which carries over to the modules that import the file."""

    missing: tuple[str, ...] = ()
    blocker: str | None = None


class Signature(Frozen):
    name: str
    text: str
    module: str | None
    lines: tuple[int, int] | None


class Reply(Frozen):
    failure: str | None = None
    state: int = 0
    states: tuple[tuple[int, int], ...] = ()  # Each after its offset.
    commands: tuple[Command, ...] = ()
    faults: tuple[Fault, ...] = ()
    gaps: Gaps = Gaps()
    own: tuple[str, ...] = ()
    imported: tuple[tuple[str, tuple[str, ...]], ...] = ()
    signatures: tuple[tuple[Signature, ...], ...] = ()


def _death(ended: Ended, seconds: float) -> Lost:
    if ended.limit == LimitKind.TIME:
        return TimedOut(f"Lean was stopped after {round(seconds)} seconds.")
    if ended.limit:
        return Lost(f"Lean was stopped: it passed the {ended.limit} limit.")
    last_words = ended.stderr.strip()[-LOG_CHARACTERS // 4 :]
    return Lost(f"Lean crashed with exit code {ended.exit_code}. {last_words}".strip())


class RunningLean:
    """Used by one thread at a time, which holds its slot and sets `stop`. Raises `Failed`."""

    def __init__(self, lean: Lean, header: str, files: Files) -> None:
        began = time.monotonic()
        self.stop: Stop = lean.stop
        self._seconds = lean.limits.seconds
        self._screened = lean.toolchain.kernel_bugs
        self._own = lean.own
        self._spoilt = False
        self._files: OrderedDict[tuple[str, str], dict[int, int]] = OrderedDict()  # States by offset.
        self._steps: OrderedDict[tuple[int, Step, int | None], Reply] = OrderedDict()
        self._resident = Resident(lean.workbench_program("serve"), files)
        try:
            self._ask("load", header=header, own=sorted(lean.own))
        except BaseException:
            self.close()
            raise
        self.start_seconds = time.monotonic() - began

    def close(self) -> None:
        self._resident.close()

    def is_fit(self) -> bool:
        """Whether it may serve another trial. Code of a model's that has run may have changed anything."""
        return not (self._spoilt or self._resident.has_ended() or self._resident.has_grown())

    def _ask(self, kind: str, seconds: float | None = None, **fields: object) -> Reply:
        request = json.dumps({kind: fields} if fields else kind, ensure_ascii=False)
        ended = self._resident.ask(
            f"{request}\n".encode(errors="replace"), _END.encode(), seconds or self._seconds, self.stop
        )
        self._spoilt |= _SPOILT in ended.stdout
        if self._resident.alive:
            line = ended.stdout.partition(_END)[0].rpartition("\n")[2]
            with suppress(ValidationError):
                reply = Reply.model_validate_json(line.replace("\\u0000", "\ufffd"))
                if reply.failure is not None:
                    raise Failed(reply.failure[:LOG_CHARACTERS])
                return reply
            self.close()
            raise Lost("Lean's answer could not be read.")
        raise _death(ended, seconds or self._seconds)

    def _enter(self, lean: Lean, source: str) -> tuple[int, int]:
        return self._ask("enter", text=source, module=lean.module, options=lean.options).states[0]

    def survey(self, lean: Lean, source: str, gaps: Gaps) -> Reply:
        start, state = self._enter(lean, source)
        reply = self._ask("survey", after=state, text=source, start=start, gaps=gaps.stored())
        self._ask("forget", states=[state])
        return reply

    def state_at(self, lean: Lean, source: str, offset: int) -> int:
        """The state after the file up to there, reached from the nearest that is known."""
        self._trim()
        key = lean.module, source
        states = self._files[key] = self._files.pop(key, {}) or dict([self._enter(lean, source)])
        start = max((each for each in states if each <= offset), default=min(states))
        if start < offset:
            known = states[start]
            reached = self._ask("advance", after=known, text=source[:offset], start=start).states
            states.update(reached)
            states.setdefault(offset, reached[-1][1] if reached else known)
        return states[max(start, offset)]

    def _trim(self) -> None:
        files = (self._files.popitem(last=False)[1] for _ in range(len(self._files) - MAX_FILES))
        old = [state for states in files for state in states.values()]
        old += [self._steps.popitem(last=False)[1].state for _ in range(len(self._steps) - MAX_STEPS)]
        if old:
            self._ask("forget", states=old)

    def step(self, after: int, step: Step, heartbeats: int | None, seconds: float) -> Reply:
        """The step's commands, and the state after them."""
        key = after, step, heartbeats
        if key not in self._steps:
            self._steps[key] = self._ask(
                "step", seconds, after=after, heartbeats=heartbeats, screened=self._screened, **step.stored()
            )
        self._steps.move_to_end(key)
        return self._steps[key]

    @cached_property
    def imported(self) -> Names:
        return Names(self._ask("modules").imported, self._own)

    def own_names(self, state: int) -> tuple[str, ...]:
        return self._ask("names", after=state).own

    def signatures(self, state: int, names: Sequence[str], *, exact: bool = True) -> list[Signature]:
        """Of full names, or else of all that they mean in that state."""
        found = self._ask("signatures", after=state, names=names, exact=exact).signatures
        return [signature for meanings in found for signature in meanings]

    def near(self, state: int, unknown: str) -> tuple[str, ...]:
        """The signatures of the names most like one that does not exist."""
        like = self.imported.like(unknown, self.own_names(state))
        return tuple(each.text[:SIGNATURE_CHARACTERS] for each in self.signatures(state, like))
