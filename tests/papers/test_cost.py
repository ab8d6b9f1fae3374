import json
from dataclasses import replace
from decimal import Decimal

import pytest

from models.billing.terms import Terms
from models.config.file import Config
from models.spec import Kind, RunSpec
from models.store.database import Database
from models.store.history import PastCall
from producer.cli.views.dry_run import print_dry_run
from producer.context import Context
from producer.kinds.audit.paper.cost import Work, paper_estimate
from producer.kinds.audit.paper.habits import ENOUGH, Habit, History
from producer.kinds.contract import Draft
from producer.kinds.roles.casting import build_cast
from producer.kinds.roles.estimate import estimate
from producer.run_options import Endpoint
from tests.support.needs import ROOT
from worker.kinds.audit.referees import ROLES
from worker.proof.roles.cast import Role
from worker.proof.roles.choices import Choices

CLAUDE = "claude-opus-5-5"


def paper(size=100_000, parts=12):
    readers = [(Role.HUNTER, 0), *((Role.FINAL_AUDITOR, seat) for seat in range(3))]
    return [Work(role, seat, size, 4_000) for role, seat in readers] * parts


def engaged(cli, model):
    settings = cli.settings.model_copy(update={"config": cli.folder / "proofmill.toml"})
    cli.configure("")
    context = Context(settings, Config.load(settings))
    return context, *build_cast(context, Choices(model=(model,)), ROLES, Endpoint())


@pytest.mark.parametrize("model", [CLAUDE, "deepseek-v4-pro", "gpt-6.2-sol"])
@pytest.mark.parametrize("size", [5_000, 200_000])
def test_with_no_ledger_the_range_is_narrow_and_nothing_is_created(cli, model, size):
    context, cast, models = engaged(cli, model)
    found = paper_estimate(context, cast, models, paper(size), ["Mine."])
    low, high = found.usd
    assert low < found.likely < high
    assert 3 < high / low < (10 if model.startswith("deepseek") else 8)  # Its peak hours cost double.
    assert found.notes[0].startswith("Assumed") and found.notes[-1] == "Mine."
    assert found.calls["final-auditor"][0] == 36 and found.calls["checker"][0] == 0
    assert (
        found.reservations == estimate(cast, models, dict.fromkeys(ROLES, (1, 1)), size + 4_000).reservations
    )
    assert not context.settings.results.exists()


def test_each_prefix_is_written_once_and_pictures_are_reserved_for(cli):
    context, cast, models = engaged(cli, CLAUDE)
    rates = models[CLAUDE].tariff.periods[-1].rates
    one = Work(Role.HUNTER, 0, 90_000, 0)
    shared, apart, seeing, nothing = (
        paper_estimate(context, cast, models, work)
        for work in ([one, one], [one, replace(one, prefix=1)], [replace(one, max_picture_tokens=9_000)], [])
    )
    assert apart.likely - shared.likely == 30_000 * (rates.cache_write - rates.hit) / 10**6
    assert seeing.dearest_call - shared.dearest_call == rates.worst_case(9_000, 0)
    assert (nothing.likely, nothing.usd, nothing.calls) == (0, (0, 0), {})


def test_the_likely_cost_follows_real_calls_and_no_others(cli, serve):
    serve()
    before = paper_estimate(*engaged(cli, "mine"), paper())
    cli("audit", ROOT / "examples/paper.tex", "--model", "mine", "--final-auditors", 5)

    def after(*changes):
        database = Database(cli.settings)
        with database.write() as tx:
            for change in changes:
                tx.run(change)
        database.engine.dispose()
        return paper_estimate(*engaged(cli, "mine"), paper())

    assert after("UPDATE runs SET simulated = TRUE").likely == before.likely
    brief = after("UPDATE runs SET simulated = FALSE", "UPDATE calls SET simulated = FALSE, output = 1000")
    wordy = after("UPDATE calls SET output = 30000")
    assert brief.likely < before.likely < wordy.likely
    assert "From your ledger: mine at effort high writes 30,000 tokens" in wordy.notes[0]
    assert wordy.notes[1].startswith("From your ledger")
    assert after("UPDATE calls SET effort = 'low'").likely == before.likely


def test_history_joins_turns_and_prefers_the_same_role():
    first = PastCall("run", "audit", "done", 0, "audit", "final-auditor", "m", "high", 3_000)
    again = first._replace(key="audit/reformat", effort="off", output=1_000)
    check = first._replace(key="audit/objection-1", role="checker", output=8_000)
    calls = [call._replace(lane=lane) for lane in range(ENOUGH) for call in (again, first, check)]
    assert History(calls).habit(Role.FINAL_AUDITOR, "m", "high") == Habit(2_000, 2, measured=True)
    assert History(calls).habit(Role.HUNTER, "m", "high") == Habit(4_000, 1.5, measured=True)
    assert (History(calls).checks("m", "high"), History(calls[3:]).checks("m", "high")) == (1, None)
    assert not History(calls[:3]).habit(Role.FINAL_AUDITOR, "m", "high").measured


def test_a_dry_run_prints_the_likely_cost(cli, capsys):
    context, cast, models = engaged(cli, CLAUDE)
    found = paper_estimate(context, cast, models, paper())
    draft = Draft("paper", RunSpec(kind=Kind.AUDIT, models=dict(models), params={}), found)

    def printed(budget, seconds=None, *, as_json=False):
        print_dry_run(
            draft,
            Terms(round(budget, 2), Decimal(0), None, 8, False, False, False, None),
            [],
            seconds,
            as_json=as_json,
        )
        return " ".join(capsys.readouterr().out.split())

    assert f"likely about ${found.likely:.2f}, from $" in printed(found.usd[1] + 1)
    assert "reached" not in printed(found.usd[1] + 1)
    assert "may be reached" in printed(found.likely + 1)
    assert "probably be reached" in printed(found.likely - 1)
    usd = json.loads(printed(found.likely, 86_400, as_json=True))["estimate"]["usd"]
    assert Decimal(usd["low"]) < Decimal(usd["likely"]) == round(found.likely / 2, 4) < Decimal(usd["high"])
