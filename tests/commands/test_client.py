"""The Python client, `import proofmill`."""

import os
import signal
import subprocess
import sys
import threading
from decimal import Decimal
from fractions import Fraction
from pathlib import Path

import click
import nbformat
import numpy
import pandas
import pytest
from nbclient import NotebookClient

import proofmill
from producer.cli.keywords import command_line, options_of
from producer.cli.main import COMMANDS, producer
from producer.simulator.script import ScriptedReply
from producer.text.terminal import SIMULATED
from proofmill import flags, summary
from proofmill.inputs import table_file
from tests.support.cli import Running
from tests.support.needs import wait_for

ROOT = Path(__file__).parents[2]
KEYWORDS = {
    "submit": flags.SubmitFlags,
    "sweep": flags.SweepFlags,
    "solve": flags.SolveFlags,
    "audit": flags.AuditFlags,
    "write": flags.WriteFlags,
    "calibrate": flags.CalibrateFlags,
    "fill": flags.FillFlags,
    "optimize": flags.OptimizeFlags,
    "import": flags.ImportFlags,
    "resume": flags.ResumeFlags,
    "retry": flags.RetryFlags,
    "answer": flags.RetryFlags,
    "repair": flags.RetryFlags,
}


def command(name):
    return producer.get_command(click.Context(producer), name)


@pytest.mark.parametrize("name", KEYWORDS)
def test_the_typed_keywords_are_the_flags(name):
    named = {"like"} if name == "solve" else set()  # It takes a `Run`, which the flags cannot name.
    assert set(KEYWORDS[name].__annotations__) | named == set(options_of(command(name)))


def test_every_command_that_spends_has_a_function():
    assert {name for name in COMMANDS if "budget" in options_of(command(name))} <= set(KEYWORDS)


def test_keywords_reach_the_command_as_they_were_meant():
    keywords = {"role": {"auditor": ["a", "b"]}, "hint": ["--json", "x, y"], "off_peak": False, "from_": "1f"}
    keywords |= {"price": [0.1, 1, 2], "lean": False, "label": None, "budget": 2.5}
    name, *words = command_line("submit", ["-odd.md"], keywords)
    read = command(name).make_context(name, words).params
    assert read["roles"] == ("auditor=a,b",)
    assert read["hints"] == ("--json", "x, y")
    assert (read["off_peak"], read["lean"], read["label"], read["earlier"]) == (False, False, None, "1f")
    assert (read["price"], read["budget"], read["paths"]) == ("0.1,1,2", Decimal("2.5"), (Path("-odd.md"),))
    assert read["detach"] and read["as_json"]


def test_rows_may_hold_what_a_data_frame_does(tmp_path):
    rows = [{"a": numpy.int64(1), "b": float("nan")}, {"a": 2, "b": Fraction(1, 2)}]
    for given in (rows, iter(rows), pandas.DataFrame(rows)):
        assert table_file(given, tmp_path / "spare").read_text() == '{"a": 1}\n{"a": 2, "b": "1/2"}\n'
    with pytest.raises(proofmill.UsageError, match="Each row must be a dict"):
        table_file(["2 + 2?"], tmp_path / "spare")


def test_a_solve_takes_texts_and_the_sweep_to_be_like(here, serve):
    serve(lambda asked: ScriptedReply("#### 4"))
    swept = proofmill.import_samples(
        [{"id": n, "gold": n, "reply": str(n), "model": "mine"} for n in range(10)]
    )
    with pytest.warns(proofmill.ProofmillWarning, match="is an import"):
        run = proofmill.solve(["2 + 2?", "1 + 3?"], like=swept, model="mine").wait()
    answers = pandas.DataFrame(run.answers())
    assert answers[["id", "answer", "reliability"]].values.tolist() == [[n, "4", 10.5 / 11] for n in "12"]
    assert answers["usd"].sum() == pytest.approx(float(run.usd))


def test_a_summary_keeps_text_as_text_and_hides_no_dollar():
    fields = {"run": "r", "kind": "search", "state": "done", "outcome": "unresolved", "simulated": True}
    fields |= {
        "title": "<script>",
        "calls": 3,
        "usd": "0.00043",
        "budget": "5",
        "reason": None,
        "folder": None,
    }
    fields |= {"unsettled": {"calls": 1, "usd_at_most": "1.5"}, "waiting": [], "failures": {}}
    page = summary.page(fields | {"routes": [{"route": "A", "gap": "<img src=x>"}]})
    assert "<script" not in page and "<img" not in page and "&lt;img src=x&gt;" in page
    assert SIMULATED in page
    assert "$0.00043 of $5.00, and at most $1.50 for 1 not settled" in summary.line(fields)


def test_errors_are_exceptions_with_the_commands_message(here, cli):
    with pytest.raises(proofmill.UsageError, match=r"no keyword budgte for submit\. Did you mean budget"):
        proofmill.submit(Path("x.md"), budgte=1)
    with pytest.raises(proofmill.Error) as raised:
        proofmill.submit(cli.folder / "absent.md", model="simulator", dry_run=True)
    assert (
        str(raised.value)
        == cli("submit", cli.folder / "absent.md", "--model=simulator", "--dry-run", "--json").json["error"]
    )


def test_importing_loads_no_engine_and_changes_nothing():
    script = """import os, signal, sys
def state(): return dict(os.environ), list(sys.path), [signal.getsignal(n) for n in signal.valid_signals()]
before, loaded = state(), set(sys.modules)
import proofmill
assert state() == before
print(*sorted({name.split(".")[0] for name in set(sys.modules) - loaded} - sys.stdlib_module_names))"""
    printed = subprocess.run([sys.executable, "-c", script], capture_output=True, text=True, check=True)
    assert printed.stdout.split() == ["proofmill", "proofmill_launcher"]


def test_a_run_outlives_an_interrupt_and_its_kernel(here, cli, serve, tmp_path_factory):
    answer = threading.Event()
    server = serve(lambda *_: answer.wait(100) and ScriptedReply("The answer is \\boxed{4}."))
    (cli.folder / "models.py").write_text("raise ImportError('mine')")
    (cli.folder / "worker").mkdir()
    (cli.folder / "worker" / "__init__.py").write_text("raise ImportError('mine')")
    script = """import proofmill, signal
signal.signal(signal.SIGINT, signal.default_int_handler)
run = proofmill.sweep(data=[{"question": "2 + 2?", "answer": 4}], arms="offx1", model="mine")
print("waiting", flush=True)
run.wait()"""
    environment = cli.env | {"PYTHONPATH": "."}
    kernel = Running([sys.executable, "-c", script], cwd=cli.folder, env=environment, start_new_session=True)
    wait_for(lambda: "waiting" in kernel.out and cli.sql("SELECT 1 FROM calls"))
    os.killpg(kernel.process.pid, signal.SIGINT)
    last_words = kernel.wait().err

    run = proofmill.open()
    assert f"proofmill.open({run.id!r})" in last_words
    os.chdir(tmp_path_factory.mktemp("elsewhere"))
    with pytest.raises(TimeoutError, match="goes on"):
        run.wait(timeout=0)
    assert run.pause().state == "paused"
    answer.set()
    with pytest.warns(proofmill.ProofmillWarning, match="is paused"):
        run.wait()
    assert run.resume(budget=1).wait().state == "done"
    [sample] = run.samples()
    assert "2 + 2?" in sample["prompt"] and sample["reply"].endswith("{4}.") and sample["verdict"] == "right"
    assert sample["usd"] == float(run.usd) > 0
    assert len(server.requests) == 1


def test_runs_are_compared_where_they_began(here, tmp_path_factory):
    sweeps = [proofmill.sweep(suite="countdown5", n=2, arms="offx1", model="simulator").wait() for _ in "ab"]
    compared = proofmill.compare(*sweeps)
    os.chdir(tmp_path_factory.mktemp("elsewhere"))
    assert proofmill.compare(*sweeps) == compared


def test_the_example_notebook_runs(here, cli):
    notebook = nbformat.read(ROOT / "examples" / "tour.ipynb", as_version=4)
    NotebookClient(notebook, timeout=150).execute(cwd=cli.folder, env=cli.env)
    shown = "".join(
        output["data"].get("text/html", output["data"]["text/plain"])
        for cell in notebook.cells
        for output in cell.get("outputs", [])
        if "data" in output
    )
    assert all(word in shown for word in ("dry run", "offx4", "<th>reply</th>", "disproved", SIMULATED))
