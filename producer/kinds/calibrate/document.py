"""A calibration as rows of text, and as Markdown."""

from collections.abc import Iterable
from dataclasses import dataclass

from models.store.stored_run import StoredRun
from producer.kinds.calibrate.figures import Figures, accepts, figures
from producer.text.terminal import SIMULATED, one_line, plain
from worker.kinds.calibrate.planner import AuditedProof, CalibrationParams, audited_proofs
from worker.proof.markdown import bullets, paragraphs, titled
from worker.proof.roles.cast import Role

HEADER = ("Passes", "False accepts", "False rejects", "Unread", "Cost")


@dataclass(frozen=True)
class Calibration:
    params: CalibrationParams
    audited: list[AuditedProof]
    figures: list[Figures]

    @classmethod
    def of(cls, run: StoredRun) -> "Calibration":
        params, audited = CalibrationParams.model_validate(run.spec.params), audited_proofs(run)
        return cls(params, audited, figures(params, audited, run.totals_by("route")))

    @property
    def auditors(self) -> list[str]:
        """The model and effort of each pass."""
        parts = (self.params.cast.part(Role.FINAL_AUDITOR, seat) for seat in range(self.params.passes))
        return [f"{part.model} at effort {part.effort}" for part in parts]

    @property
    def progress(self) -> str:
        auditors = " and ".join(dict.fromkeys(self.auditors))
        return f"{len(self.audited)} of {self.params.proofs} proofs audited by {auditors}."

    @property
    def legend(self) -> str:
        return (
            f"A proof rated {self.params.pass_mark} or more counts as correct, and is accepted only if "
            "every pass accepts it. Brackets hold 95% Wilson intervals. Unread proofs were held back only "
            "by an unreadable audit, and count as rejected. Cost is for all the proofs."
        )

    def rows(self) -> list[tuple[str, ...]]:
        return [
            tuple(map(str, (row.passes, row.false_accepts, row.false_rejects, row.unread, row.cost)))
            for row in self.figures
        ]

    def mistakes(self, *, accepted: bool) -> list[AuditedProof]:
        """The proofs that the full panel wrongly accepted, or wrongly rejected."""
        params = self.params
        return [
            each
            for each in self.audited
            if accepts(params, each, params.passes) == accepted != (each.rating >= params.pass_mark)
        ]


def _listed(mistakes: Iterable[AuditedProof]) -> str:
    def line(proof: AuditedProof) -> str:
        said = [audit.objections[0].text if audit.objections else audit.fault for audit in proof.audits]
        said += (f"Doubted: {name}" for audit in proof.audits for name in audit.doubted)
        return one_line(f"{proof.name}, rated {proof.rating:g}. {next(filter(None, said), '')}", 600)

    return bullets(map(line, mistakes))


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
        titled("## Flawed proofs that every pass accepted", _listed(found.mistakes(accepted=True))),
        titled("## Correct proofs that some pass did not accept", _listed(found.mistakes(accepted=False))),
    )
    return plain(text) + "\n"
