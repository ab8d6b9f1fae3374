"""A sweep's recommendation, as the settings of a solve."""

import shlex
from collections.abc import Iterator
from dataclasses import dataclass
from decimal import Decimal

from models.errors import UserError
from models.exchange import SERVER_DEFAULT
from models.frozen import Json
from models.sampling import SETTINGS
from models.spec import ModelSpec
from models.store.runs import RunState
from models.store.stored_run import StoredRun
from producer.context import Context
from producer.kinds.solve.like import Like
from producer.kinds.sweep.analysis.pipeline import analyse
from producer.kinds.sweep.analysis.sweep_result import SweepResult
from producer.kinds.sweep.options.choices import USUAL_TEMPERATURE
from producer.kinds.sweep.results.findings import Ranking, Unit
from producer.kinds.sweep.results.rules import Rules
from producer.kinds.sweep.scoring.reliability import by_degree, reliability
from producer.run_options import Endpoint
from worker.kinds.sweep.design import Answers, Arm, Sweep

# Giving one of these flags sets aside the settings that it would clash with.
_REPLACES = {"tier": ("max_tokens",), "scorer": ("stop", "select"), "select": ("stop",)}


def _ranking(run: StoredRun, number: int | None) -> Ranking:
    rankings = analyse(run).comparisons
    if len(rankings) > 1 and not number:
        listed = "; ".join(f"{at} for {ranking.title}" for at, ranking in enumerate(rankings, 1))
        raise UserError(f"Run {run.id} has several recommendations. Give --recommendation {listed}.")
    if (number or 1) > len(rankings):
        raise UserError(f"Run {run.id} has no recommendation {number}. Give at most {len(rankings)}.")
    return rankings[(number or 1) - 1]


def _bare(name: str) -> str:
    """A model's name without its provider or owner."""
    return name.rpartition("/")[2].casefold()


@dataclass(frozen=True)
class Advised:
    run: StoredRun
    result: SweepResult
    label: str
    arm: Arm
    rules: Rules

    @classmethod
    def of(cls, run: StoredRun, number: int | None) -> "Advised":
        if run.state is RunState.RUNNING:
            raise UserError(f"Run {run.id} is still running, so its advice may change. Wait, or pause it.")
        ranking = _ranking(run, number)
        advice = ranking.recommendation
        if not (pick := advice.pick) or not pick.estimate.accuracy:
            raise UserError(
                f"Run {run.id} has no advice to follow. {' '.join(advice.sentences)} "
                "Without --like, you choose the model and the arm."
            )
        result = analyse(run).sweeps[pick.standing.sweep]
        if result.sweep.grader.answers is Answers.COUNTDOWN:
            raise UserError(
                f"Run {run.id} is on Countdown, whose prompt takes no question. Sweep problems like yours."
            )
        arm = next(arm for arm in result.sweep.arms if arm.name == pick.standing.arm.arm)
        return cls(run, result, pick.label, arm, pick.rules)

    @property
    def sweep(self) -> Sweep:
        return self.result.sweep

    @property
    def template(self) -> str | None:
        """The sweep's prompt. An import has none."""
        return self.run.spec.prompts.get(self.sweep.source.key)

    @property
    def cap(self) -> int:
        """The arm's output cap; if that adapted, the highest."""
        return self.sweep.cap_for(self.arm, max(trial["cap"] for trial in self.result.items.trials))

    def model(self, context: Context, alias: str | None, endpoint: Endpoint) -> ModelSpec:
        """The sweep's model as a resume would take it, unless the flags name another or another server."""
        stored = self.run.spec.models.get(self.sweep.model)
        if stored and alias in (None, stored.alias) and endpoint == Endpoint():
            model = context.current(stored).model_copy(update={"patience": 0, "soft_cap": context.soft_cap})
        elif alias or stored:
            model = context.model(alias or self.sweep.model, endpoint)
        else:
            raise UserError(
                f"Run {self.run.id} is an import, and recommends {self.label} with no way to call it. Name "
                f"a model with --model, such as --model {shlex.quote(self.sweep.model)} with its --base-url."
            )
        if self.run.simulated and not model.simulated:
            raise UserError(
                f"Run {self.run.id} is simulated, so its advice says nothing of {model.alias}. Sweep that "
                "model first, or leave out --like and give --arms."
            )
        return model

    def _arm_on(self, model: ModelSpec) -> Arm:
        unknown = self.arm.budget or self.arm.effort == SERVER_DEFAULT
        return self.arm.model_copy(update={"effort": model.default_effort}) if unknown else self.arm

    def flags(self, model: ModelSpec, given: Json) -> Json:
        """The flags of a sweep that would do as advised, and over them those that were `given`."""
        sweep = self.sweep
        flags = {"arms": self._arm_on(model).name, "scorer": shlex.join(sweep.scorer), **vars(self.rules)}
        if not sweep.imported:
            flags |= sweep.model_dump(include={"system", "seed", *SETTINGS})
            flags["max_tokens"] = min(self.cap, model.max_output)
        if flags.get("temperature") == USUAL_TEMPERATURE:  # As a flag, it would count as typed.
            del flags["temperature"]
        replaced = {name for flag in given for name in _REPLACES.get(flag, ())}
        return {
            name: value for name, value in flags.items() if value not in (None, "") and name not in replaced
        } | given

    def _changed(self, solve: Sweep, model: ModelSpec, given: Json) -> Iterator[str]:
        """The flags by which a solve departs from the advice. An import does not tell how it was asked."""
        sweep, stored = self.sweep, self.run.spec.models.get(self.sweep.model)
        rules = Rules.of(solve) if self.arm.samples > 1 else self.rules
        same = {
            "model": _bare(stored.name if stored else sweep.model) in map(_bare, (model.name, model.alias)),
            "arms": solve.arms == (self._arm_on(model),),
            **{name: value == getattr(rules, name) for name, value in vars(self.rules).items()},
            "scorer": solve.scorer == sweep.scorer,
            "answers": solve.grader.answers is sweep.grader.answers,
        }
        if not sweep.imported:
            same |= {name: getattr(solve, name) == getattr(sweep, name) for name in ("system", *SETTINGS)}
            same["prompt"] = "prompt" not in given or solve.source.prompt_sha256 == sweep.source.prompt_sha256
            same |= {"few_shot": solve.shots == sweep.shots, "max_tokens": solve.guard.cap == self.cap}
        return (f"--{name.replace('_', '-')}" for name, is_same in same.items() if not is_same)

    def like(self, solve: Sweep, model: ModelSpec, given: Json) -> Like:
        changed, estimator = tuple(self._changed(solve, model, given)), self.result.estimator
        return Like(
            run=self.run.id,
            label=self.label,
            items=len(self.result.items),
            imported=self.sweep.imported,
            served=tuple(self.result.served_models),
            changed=changed,
            reliability=reliability(by_degree(estimator, self.arm, self.rules))
            if estimator and not changed
            else {},
        )

    def likely_usd(self, solve: Sweep) -> Decimal | None:
        """What the solve costs if its questions take as many tokens as the sweep's items did."""
        if self.result.unit is Unit.CALLS:
            return None
        each = self.result.by_rules[self.arm.name][self.rules].costs(Unit.USD, solve.rates).mean()
        return Decimal(f"{each * solve.items:.3g}")

    def warnings(self, like: Like) -> Iterator[str]:
        if like.items < self.sweep.items:
            yield (
                f"Run {like.run} is unfinished, so its advice rests on {like.items:,} of its "
                f"{self.sweep.items:,} items."
            )
        if like.changed:
            yield (
                f"Run {like.run} recommends {like.label} on {self.sweep.model}, and this differs in "
                f"{', '.join(like.changed)}. So no answer says how often that run was right."
            )
        elif like.imported:
            yield (
                f"Run {like.run} is an import, which does not tell its prompt, sampling or cap. How often it "
                "was right holds only as far as those were like this run's."
            )
