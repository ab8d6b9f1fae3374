"""What decides an arm's answer, besides its samples."""

from dataclasses import dataclass

from worker.kinds.sweep.design import Select, StopRule, Sweep, Ties


@dataclass(frozen=True)
class Rules:
    stop: StopRule
    ties: Ties
    select: Select = Select.VOTE

    @classmethod
    def of(cls, sweep: Sweep) -> "Rules":
        return cls(sweep.stop_in_force, sweep.ties, sweep.select)

    @property
    def name(self) -> str:
        return "best score" if self.select is Select.SCORE else f"{self.stop}, {self.ties}"

    @property
    def flags(self) -> str:
        return "--select score" if self.select is Select.SCORE else f"--stop {self.stop} --ties {self.ties}"
