"""A list of real searches with a library, on the real engine, through to its overview."""

import csv
import json
from decimal import Decimal

from models.config.file import Config
from producer.context import Context
from producer.inputs.problem_lists import read_problems
from producer.kinds.contract import hooks_of
from producer.kinds.list.drafting import draft_list
from producer.kinds.roles.casting import choose
from producer.kinds.search.drafting import SearchFlags, drafts
from producer.run_options import Endpoint, RunOptions
from producer.runs import deletion, launch
from producer.runs.results import write_results
from producer.runs.status import exit_code
from producer.simulator.search import script
from tests.engine.rig import Rig
from tests.support.needs import ROOT

NAME = "=1+1 <img src=x>"


def test_a_list_with_a_library_runs_resumes_and_is_reported(tmp_path, request):
    request.addfinalizer((rig := Rig(f"sqlite:///{tmp_path / 'proofmill.db'}")).close)
    server = rig.serve(script)
    rig.node(), rig.node()
    entry = {"api": "deepseek", "base_url": server.url, "price": {"hit": "0.1", "miss": "1", "output": "2"}}
    settings = rig.settings.model_copy(update={"results_dir": tmp_path / "results"})
    context = Context(settings, Config.model_validate({"models": {"mine": entry}}))
    starter = (ROOT / "examples" / "starter_problem.md").read_text()
    rows = [{"id": "starter", "problem": starter, "solution": "SECRET"}, {"id": NAME, "problem": "Prove P."}]
    (table := tmp_path / "t.jsonl").write_text("\n".join(map(json.dumps, rows)))
    (book := tmp_path / "book.md").write_text("Filler.\n\n" * 40_000 + "Prove it by widgets.")

    flags = SearchFlags(table, references=[book], baseline=True, final_auditors=1, experiments=0)
    problems = read_problems([table], None, None)
    members = drafts(context, flags, choose(context, model="mine"), Endpoint(), problems)
    draft = draft_list([table], members, Decimal(10), Decimal("0.01"))
    run = rig.stopped(launch.start(context, draft, RunOptions(detach=True)).id)
    assert (exit_code(run), server.requests) == (4, [])

    revision = hooks_of(run.kind).revise(context, run, {"budget_each": Decimal(5)})
    run = rig.stopped(launch.resume(context, run, revision, RunOptions(detach=True)).id)
    sent = json.dumps(server.requests)
    assert exit_code(run) == 3 and "by widgets" in sent and "SECRET" not in sent
    [(holder,)] = rig.sql("SELECT DISTINCT run_id FROM run_documents WHERE name LIKE 'items/library%'")
    assert holder == run.id

    folder = write_results(context, run)
    summary, page = json.loads((folder / "run.json").read_text()), (folder / "report.html").read_text()
    listed = summary["problems"]
    assert [(each["outcome"], each["evidence"]) for each in listed] == [
        ("proved", ["audited-by-models"]),
        ("unresolved", []),
    ]
    assert sum(Decimal(each["usd"]) for each in listed) == Decimal(summary["usd"]) > 0
    assert summary["calls"] == len(server.requests)
    assert all((folder / each["report"]).exists() and f'href="{each["report"]}"' in page for each in listed)
    assert "<img src=x>" not in page
    with (folder / "problems.csv").open() as file:
        assert [row["name"] for row in csv.DictReader(file)] == ["starter", f"'{NAME}"]

    deletion.delete(context, run)
    assert not any(folder.parent.iterdir()) and run.totals().calls == summary["calls"]
