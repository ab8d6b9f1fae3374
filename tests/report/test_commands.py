"""Each command that a page offers works as it stands, and each file that it names can be had."""

import html
import re
import shlex
from decimal import Decimal

import pytest
from markupsafe import Markup

from producer.cli.commands.resume import resume
from producer.kinds.contract import hooks_of
from producer.report.page import naming_the_run
from producer.runs import launch
from producer.viewer.pages import Pages
from tests.lists.test_engine import context, dear, one_database, start  # noqa: F401 - `context` is a fixture


def go_on(rig, context, run_id):  # noqa: F811
    """Does what the run's page offers under "Go on". Returns its options, and the run afterwards."""
    page = Pages(rig.settings).run(run_id, "")
    words = shlex.split(html.unescape(re.search("<dt>Go on[^<]*</dt><dd><code>([^<]*)", page)[1]))
    assert words[:2] == ["producer", "resume"]
    given = resume.make_context("resume", words[2:]).params
    run, each = rig.run(given["run"]), given["budget_each"]
    revision = each and hooks_of(run.kind).revise(context, run, {"budget_each": each})
    options = launch.RunOptions(detach=True, budget=given["budget"], soft_cap=given["soft_cap"])
    launch.resume(context, run, revision, options)
    return [word for word in words if word.startswith("--")], rig.stopped(run.row.parent or run.id)


@one_database
@pytest.mark.parametrize(
    ("caps", "page_of", "options"),
    [
        ({"each": Decimal("1.1")}, "", ["--budget-each"]),
        ({"each": Decimal("1.1")}, ".1", ["--budget"]),
        ({"each": Decimal("1.1"), "budget": Decimal("2.1")}, "", ["--budget", "--budget-each"]),
        ({"budget": Decimal("1.1")}, "", ["--budget"]),
    ],
)
def test_go_on_raises_the_cap_that_stopped_a_list(rig, context, caps, page_of, options):  # noqa: F811
    rig.node()
    run = rig.stopped(start(context, rig.model(rig.serve(dear)), [3, 3], **caps))
    calls = run.totals().calls
    offered, run = go_on(rig, context, run.id + page_of)
    assert offered == options and run.totals().calls > calls


@one_database
def test_go_on_pays_for_a_call_that_twice_the_cap_would_not(rig, context):  # noqa: F811
    rig.node()
    terms = {"budget": Decimal("0.01"), "reserve": Decimal(5)}
    run = rig.stopped(rig.submit(rig.model(rig.serve()), terms, lanes=1))
    assert run.state == "paused" and go_on(rig, context, run.id)[1].state == "done"


@one_database
def test_a_call_that_nothing_bounds_is_offered_the_soft_cap_with_its_risk(rig):
    rig.node()
    model = rig.model(rig.serve(), api="codex", program="sh", efforts=["off"])
    run = rig.stopped(rig.submit(model, lanes=1))
    offer = f"may pass the cap</dt><dd><code>producer resume {run.id} --soft-cap</code>"
    assert offer in Pages(rig.settings).run(run.id, "")


def test_a_command_in_a_sentence_names_its_run(stored):
    run = stored.run("unresolved")
    said = (
        "<code>producer retry{}</code>, <code>producer resume{} --n 9</code>, <code>producer retry 7</code>"
    )
    assert naming_the_run(Markup(said.format("", "")), run) == said.format(f" {run.id}", f" {run.id}")
    assert f"<code>producer resume {run.id} --rounds 2</code>" in stored.report("unresolved").read_text()


def test_the_viewer_makes_the_files_that_a_page_links_to(stored, view):
    viewer = view(stored.cli.settings)
    for name, file in (("proved", "proof.tex"), ("sweep", "items.csv")):
        files = f"/runs/{stored.json[name]['run']}/files"
        answer = viewer.get(f"{files}/{file}")
        assert answer.content == stored.report(name).with_name(file).read_bytes()
        assert answer.headers["Content-Disposition"] == "attachment"
    files = f"/runs/{stored.json['proved']['run']}/files"
    for missing in ("items.csv", "plots", "..%2Fproofmill.db"):
        assert viewer.get(f"{files}/{missing}").status_code == 404
