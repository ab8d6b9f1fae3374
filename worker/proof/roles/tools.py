"""The tools that a model may ask for in a conversation, and which role has which.

A model asks in a section with the tool's tag. The prompts TAG_offer and TAG_result speak for it.
"""

from collections.abc import Callable
from dataclasses import dataclass

from models.frozen import Json
from worker.proof.roles.asker import Asker
from worker.proof.roles.cast import Role
from worker.proof.roles.library import LOOKUPS, MAX_QUERIES
from worker.proof.roles.literature import USES
from worker.proof.state.records import Execution
from worker.tools.literature.records import Read, Searched

PASSAGES = 8  # Turns in which a reader of a book may ask for more of it.


@dataclass(frozen=True)
class ToolCall:
    asker: Asker
    role: Role
    key: str  # For its job.
    request: str  # What stood in the section.
    room: int  # The bytes of prompt that the model takes.


@dataclass(frozen=True)
class ToolResult:
    values: Json  # For its prompt.
    available: bool  # If not, it is not offered again in this conversation.
    program: Execution | None = None  # Kept with the answer, for the report.
    consulted: tuple[Searched | Read, ...] = ()  # So is this.


@dataclass(frozen=True)
class Tool:
    tag: str
    allowance: Callable[[Asker], int]  # How often one conversation may use it.
    describe: Callable[[Asker, Role], Json]  # The values for its offer.
    use: Callable[[ToolCall], ToolResult]


def _experiment(call: ToolCall) -> ToolResult:
    run = call.asker.execute(call.key, call.role, call.request)
    return ToolResult({"run": run}, run.ran, run)


def _catalogue(asker: Asker, role: Role) -> Json:
    library = asker.library(role)
    return {"library": library and library.catalogue(asker.problem)}


def _look_up(call: ToolCall) -> ToolResult:
    library = call.asker.library(call.role)
    found = library.look_up(call.request, call.room) if library else None
    return ToolResult({"found": found}, found is not None)


def _read_passages(call: ToolCall) -> ToolResult:
    find = call.asker.opening and call.asker.opening.passages
    return ToolResult({"found": find(call.request) if find else ()}, available=True)


def _consult(call: ToolCall) -> ToolResult:
    answers = call.asker.literature(call.role).consult(call.key, call.request, call.room)
    return ToolResult({"answers": answers}, available=True, consulted=tuple(answers))


EXPERIMENT = Tool(
    "experiment",
    lambda asker: asker.setup.lab.experiments,
    lambda asker, role: asker.sandbox(role, survey=True),
    _experiment,
)
LOOKUP = Tool("lookup", lambda asker: LOOKUPS if asker.setup.shelves else 0, _catalogue, _look_up)
PASSAGE = Tool(
    "passage",
    lambda asker: PASSAGES if asker.opening and asker.opening.passages else 0,
    lambda asker, role: {},
    _read_passages,
)
LITERATURE = Tool(
    "literature",
    lambda asker: USES if asker.setup.web else 0,
    lambda asker, role: {"requests": MAX_QUERIES},
    _consult,
)

# A role that may look references up also reads those that are shown whole.
TOOLS: dict[Role, tuple[Tool, ...]] = {
    Role.DIRECT: (EXPERIMENT, LOOKUP, LITERATURE),
    Role.EXPLORER: (EXPERIMENT, LOOKUP, LITERATURE),
    Role.DEEP_EXPLORER: (LOOKUP, LITERATURE),  # It runs programs by itself.
    Role.HUNTER: (EXPERIMENT, LOOKUP, PASSAGE, LITERATURE),
    Role.AUDITOR: (EXPERIMENT, LOOKUP, LITERATURE),
    Role.FINAL_AUDITOR: (EXPERIMENT, LOOKUP, PASSAGE, LITERATURE),
    Role.CHECKER: (EXPERIMENT, LOOKUP, PASSAGE, LITERATURE),
    Role.REPAIRER: (EXPERIMENT, LOOKUP, PASSAGE, LITERATURE),
}
