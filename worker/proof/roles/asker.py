"""What every conversation and tool run of one lane works with."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass

from pydantic import ValidationError

from models.frozen import Json
from models.jobs import Finished, ToolRun
from models.pictures import Picture
from models.spec import RunSpec
from worker.planning.steps import Steps
from worker.planning.templates import Templates
from worker.proof.roles.cast import Role
from worker.proof.roles.library import Library
from worker.proof.roles.literature import Literature
from worker.proof.roles.setup import RoleSetup
from worker.proof.state.records import Execution
from worker.tools.sandbox.libraries import ALWAYS, OPTIONAL, SECONDS

MAX_SHOWN = 4_000  # Characters of a program's output that a model is shown.


@dataclass(frozen=True)
class Opening:
    """A paper, which takes the problem's place at the start of a prompt."""

    paper: Json  # The values of the prompt that all its readers share.
    part: Callable[[], Json] | None = None  # Those of the one that follows, on the part that is at issue.
    passages: Callable[[str], Sequence[object]] | None = None  # Answers requests, if not all of it is shown.


@dataclass(frozen=True)
class Asker:
    steps: Steps
    templates: Templates
    setup: RoleSetup
    problem: str = ""
    route: str | None = None
    round: int | None = None
    from_reserve: bool = False
    opening: Opening | None = None
    pictures: tuple[Picture, ...] = ()

    def library(self, role: Role) -> Library | None:
        shelves = self.setup.shelves
        return Library(self.steps, shelves, role, self.route, self.round) if shelves else None

    def literature(self, role: Role) -> Literature:
        assert self.setup.web, "nothing may leave without the user's word"
        return Literature(self.steps, role, self.route, self.round)

    def execute(self, key: str, role: Role, program: str, *, wide: bool = False) -> Execution:
        """Runs a program in the sandbox, and with `wide` under its wider limits."""
        arguments: Json = {"code": program, "wide": True} if wide else {"code": program}
        if self.setup.lab.seconds != SECONDS:
            arguments["seconds"] = self.setup.lab.seconds
        ended = self._run_python(key, role, arguments)
        if ended.failure:
            return Execution(code=program, reason=ended.failure)
        try:
            run = Execution.model_validate(ended.value | {"code": program})
        except ValidationError:
            return Execution(code=program, reason="the sandbox's answer could not be read.")
        return run.model_copy(update={"stdout": run.stdout[-MAX_SHOWN:], "stderr": run.stderr[-MAX_SHOWN:]})

    def sandbox(self, role: Role, *, survey: bool) -> Json:
        """What a prompt says of the sandbox. With `survey`, a worker is asked what it really has."""
        names = list(ALWAYS)
        if survey:
            found = self._run_python("libraries", role, {"code": "", "survey": True}).value
            names += (name for name in OPTIONAL if name in str(found.get("stdout")).split())
            names = [] if found.get("ran") is False else names
        libraries = [(ALWAYS | OPTIONAL)[name] for name in names]
        return {"python_libraries": libraries, "time_limit": self.setup.lab.seconds}

    def _run_python(self, key: str, role: Role, arguments: Json) -> Finished:
        def job(key: str) -> ToolRun:
            route, number = self.route, self.round
            return ToolRun(key=key, role=role, route=route, round=number, tool="python", arguments=arguments)

        return self.steps.need(key, job)


class Askers:
    """Makes the `Asker` of each lane of a run."""

    def __init__(self, spec: RunSpec, setup: RoleSetup) -> None:
        self.setup = setup.model_copy(update={"cast": setup.cast.within(spec.models)})
        self._templates = Templates(spec.prompts)

    def __call__(self, steps: Steps, problem: str = "", route: str | None = None) -> Asker:
        return Asker(steps, self._templates, self.setup, problem, route)
