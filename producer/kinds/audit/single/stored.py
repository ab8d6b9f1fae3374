"""The audit of one proof, as SQL has it."""

from models.frozen import Json
from models.store.stored_run import StoredRun
from producer.kinds.audit.findings import AuditFindings
from producer.kinds.audit.wording import headline
from worker.documents.origins import Origins
from worker.kinds.audit.single import AuditParams, outcome_of, scrutiny_of
from worker.proof.state.scrutiny import AuditOutcome


class ProofFindings(AuditFindings):
    """The findings on a text that is the whole of its run."""

    @property
    def outcome(self) -> AuditOutcome | None:
        return outcome_of(self.scrutiny)

    @property
    def headline(self) -> str:
        return headline(self.outcome, conditional=self.scrutiny.conditional)

    @property
    def conditions(self) -> list[str]:
        return self.scrutiny.doubted if self.scrutiny.conditional else []

    def summary(self) -> list[str]:
        owed = f"Nobody confirmed {', '.join(self.conditions)}. Give the sources with `--reference`."
        return super().summary() + ([owed] if self.conditions else [])

    def fields(self) -> Json:
        return super().fields() | {"conditional": [{"name": name} for name in self.conditions]}


def params_of(run: StoredRun) -> AuditParams:
    return AuditParams.model_validate(run.spec.params)


def findings_of(run: StoredRun) -> ProofFindings:
    return ProofFindings(Origins.model_validate(run.material()), scrutiny_of(run))
