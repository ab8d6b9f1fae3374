"""What both forms of an audit take from their options: the models, the checklist, prompts and references."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from pathlib import Path

from models.spec import Kind, ModelSpec, RunSpec
from producer.context import Context
from producer.inputs.references import Arranged, read_references
from producer.inputs.subjects import load_subject
from producer.kinds.roles.casting import build_cast
from producer.kinds.roles.estimate import Calls, fitting_bytes
from producer.kinds.roles.lab import lab_for
from producer.kinds.roles.prompts import checked_prompts
from producer.run_options import Endpoint
from worker.documents.documents import Document
from worker.kinds.audit.referees import ROLES, RefereeParams
from worker.proof.roles.cast import Role
from worker.proof.roles.choices import Choices
from worker.proof.roles.hunter import MAX_CERTIFICATES
from worker.proof.roles.judge import MAX_CHECKS, PANEL_SIZE
from worker.proof.roles.library import LOOKUPS
from worker.proof.roles.literature import USES


@dataclass(frozen=True)
class RefereeFlags:
    references: Sequence[Path] = ()
    final_auditors: int | None = None
    experiments: int | None = None
    program_seconds: int | None = None
    web: bool = False
    subject: str | None = None
    prompts: Path | None = None
    judged: Path | None = None


@dataclass(frozen=True)
class Engaged:
    params: RefereeParams
    models: Mapping[str, ModelSpec]
    prompts: Mapping[str, str]
    warnings: Sequence[str]  # About the references.
    library: Arranged

    @property
    def room(self) -> int:
        """The bytes that a prompt has beside the references, for the model that has fewest."""
        rooms = (part.room for parts in self.params.cast.parts.values() for part in parts)
        return min(rooms) - len(self.params.references.encode())

    def with_book(self, book: Document | None) -> "Engaged":
        library = self.library.with_book(book)
        return replace(
            self, library=library, params=self.params.model_copy(update={"shelves": library.shelves})
        )

    def spec(self, params: RefereeParams) -> RunSpec:
        """The run's spec, given the `params` of one form of audit."""
        models, prompts, tools = dict(self.models), dict(self.prompts), (*params.tools, *self.library.tools)
        return RunSpec(kind=Kind.AUDIT, models=models, prompts=prompts, tools=tools, params=params.stored())

    def calls(self) -> Calls:
        """The fewest and most calls by role. A seat whose objections are all dismissed takes one more."""
        seats = self.params.final_auditors
        each = ((1, 1), (seats, 2 * seats), (0, MAX_CERTIFICATES + seats * MAX_CHECKS))
        asked = 1 + self.params.lab.experiments + (LOOKUPS if self.params.shelves else 0)
        asked += USES if self.params.web else 0
        return {role: (low, asked * high) for role, (low, high) in zip(ROLES, each, strict=True)}

    def prompt_bytes(self, problem: str, proof: str, name: str) -> int:
        return fitting_bytes(self.params.cast, problem + self.params.references, proof, name)


def engage(
    context: Context, flags: RefereeFlags, choices: Choices, endpoint: Endpoint, roles: Sequence[Role] = ROLES
) -> Engaged:
    cast, models = build_cast(context, choices, roles, endpoint)
    given = read_references(flags.references, flags.judged)
    references = given.arranged(min(part.room for parts in cast.parts.values() for part in parts) // 2)
    params = RefereeParams(
        cast=cast,
        checklist=load_subject(flags.subject).checklist,
        references=references.text,
        shelves=references.shelves,
        final_auditors=flags.final_auditors or PANEL_SIZE,
        web=flags.web,
        lab=lab_for(flags.experiments, flags.program_seconds),
    )
    return Engaged(params, models, checked_prompts(flags.prompts), given.warnings, references)
