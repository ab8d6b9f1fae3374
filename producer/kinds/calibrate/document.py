"""A calibration as rows of text, and as Markdown."""

from dataclasses import dataclass

from models.store.stored_run import StoredRun
from producer.kinds.calibrate.figures import Figures, accepts, figures, is_read
from producer.text.terminal import SIMULATED, one_line, plain
from worker.kinds.calibrate.planner import AuditedProof, CalibrationParams, audited_proofs
from worker.proof.markdown import bullets, paragraphs, titled
from worker.proof.roles.cast import Role
from worker.proof.state.records import Verdict

HEADER = ("Passes", "False accepts", "False rejects", "Unread", "Cost")
UNCONFIRMED = "No objection stands, but no auditor passed it outright."


@dataclass(frozen=True)
class Calibration:
    params: CalibrationParams
    audited: list[AuditedProof]
    figures: list[Figures]

    @classmethod
    def of(cls, run: StoredRun) -> "Calibration":
        params, audited = CalibrationParams.model_validate(run.spec.params), [*audited_proofs(run).values()]
        return cls(params, audited, figures(params, audited, run.totals_by("route")))

    @property
    def auditors(self) -> list[str]:
        """The model and effort of each pass."""
        parts = (self.params.cast.part(Role.FINAL_AUDITOR, seat) for seat in range(self.params.passes))
        return [f"{part.model} at effort {part.effort}" for part in parts]

    @property
    def progress(self) -> str:
        auditors = " and ".join(dict.fromkeys(self.auditors))
        unread = self.figures[-1].unread
        left_out = f" For {unread} of them, an audit could not be read." if unread else ""
        return f"{len(self.audited)} of {self.params.proofs} proofs audited by {auditors}.{left_out}"

    @property
    def legend(self) -> str:
        return (
            f"A proof rated {self.params.pass_mark} or more counts as correct, and is accepted only if "
            "every pass accepts it. Brackets hold 95% Wilson intervals. Unread proofs had an audit that "
            "could not be read, and are in neither rate. Cost is for all the proofs."
        )

    def rows(self) -> list[tuple[str, ...]]:
        return [
            tuple(map(str, (row.passes, row.false_accepts, row.false_rejects, row.unread, row.cost)))
            for row in self.figures
        ]

    def no_mistakes(self, *, accepted: bool) -> str:
        """What stands in place of an empty list of mistakes."""
        share = self.figures[-1].false_accepts if accepted else self.figures[-1].false_rejects
        kind = "flawed" if accepted else "correct"
        return "None." if share.of else f"Not measured: no {kind} proof has a readable audit from every pass."

    def misjudged(self, proof: AuditedProof, *, accepted: bool) -> bool:
        """Whether the full panel wrongly accepted it, or wrongly rejected it."""
        passes, correct = self.params.passes, proof.rating >= self.params.pass_mark
        return is_read(proof, passes) and accepts(proof, passes) == accepted != correct

    def mistakes(self, *, accepted: bool) -> list[AuditedProof]:
        return [each for each in self.audited if self.misjudged(each, accepted=accepted)]


def _listed(found: Calibration, *, accepted: bool) -> str:
    def line(proof: AuditedProof) -> str:
        said = [audit.objections[0].text for audit in proof.audits if audit.objections]
        said += (f"Doubted: {name}" for audit in proof.audits for name in audit.doubted)
        said += (UNCONFIRMED for audit in proof.audits if audit.verdict is Verdict.UNCONFIRMED)
        return one_line(f"{proof.name}, rated {proof.rating:g}. {next(filter(None, said), '')}", 600)

    return bullets(map(line, found.mistakes(accepted=accepted))) or found.no_mistakes(accepted=accepted)


def markdown(run: StoredRun) -> str:
    found = Calibration.of(run)
    table = [HEADER, ("---",) * len(HEADER), *found.rows()]
    text = paragraphs(
        "# Calibration of the final audit",
        f"> {SIMULATED}" if run.simulated else None,
        found.progress,
        # Unescaped, two dollar signs would enclose a formula.
        "\n".join(f"| {' | '.join(row)} |" for row in table).replace("$", "\\$"),
        found.legend,
        titled("## Flawed proofs that every pass accepted", _listed(found, accepted=True)),
        titled("## Correct proofs that some pass did not accept", _listed(found, accepted=False)),
    )
    return plain(text) + "\n"
