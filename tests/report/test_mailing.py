"""A report is meant to be mailed, so it holds no reference, and nothing of where its run was made."""

import base64
import re
import zlib

import pytest
from markupsafe import escape

from models.spec import Kind, RunSpec
from producer.report.references import WithoutReferences
from producer.report.whereabouts import WithoutWhereabouts
from producer.simulator.script import ScriptedReply
from tests.commands.test_upgrade import restore
from tests.papers.writing import claim, latex, proof
from tests.proof.stage import USUAL
from tests.support.wire import wire  # noqa: F401 - a fixture
from tests.verify.scripts import FATAL, NOTHING_FOUND, PASS, fail
from worker.proof.replies.sections import quote

QUOTED = "Every thin widget is small."
NOTES = f"# UNPUBLISHED title\n\nUNPUBLISHED setting.\n\n{QUOTED}\n\nUNPUBLISHED proof.\n"
WORK = f"""<outside>name: Widget theorem\nstatement: Widgets are small.\nsource: {QUOTED}</outside>
<argument>By the Widget theorem, a /b/ c is small.</argument><claim>PROOF</claim>"""


def everything_in(report):
    page = report.read_text()
    packs = re.findall(r'data-pack="[\w-]+">([^<]*)<', page)
    return page + "".join(zlib.decompress(base64.b64decode(each)).decode() for each in packs)


def reader(asked):
    task = re.search("^# Your task: (.+)", asked.prompt, re.M)[1]
    if "\n<lookup" in asked.prompt and "# Result of your look-up" not in asked.prompt:
        return ScriptedReply("<lookup>thin widget</lookup>")
    if "| WRONG" in asked.prompt and task.startswith("audit"):
        return ScriptedReply(fail(2))
    replies = {"hunt": NOTHING_FOUND, "check an": FATAL, "check the": USUAL["statement"], "solve": WORK}
    return ScriptedReply(next((text for name, text in replies.items() if task.startswith(name)), PASS))


@pytest.fixture
def theirs(cli):
    """A folder whose name tells whose it is."""
    (folder := cli.folder / "alice o'neil" / "drafts").mkdir(parents=True)
    (folder / "shelf").mkdir()
    (folder / "shelf" / "notes, old.md").write_text(NOTES)
    (folder / "shelf" / "scan.docx").write_text("PK")
    (folder / "paper.tex").write_text(latex(claim("a", "Thin widgets are small.") + proof("WRONG")))
    for name in ("one", "two"):
        (folder / f"{name}.md").write_text(f"Show that {name} thin widget is small.")
    return folder


@pytest.mark.parametrize("library", [False, True])
@pytest.mark.parametrize("command", ["submit one.md two.md", "audit paper.tex"])
def test_the_references_names_stand_in_their_place(cli, serve, theirs, command, library):
    server = serve(reader)
    if library:
        (theirs / "shelf" / "book.md").write_text("UNPUBLISHED filler.\n" * 16_000)
    verb, *files = command.split()
    options = ("--reference", theirs / "shelf", "--model", "mine", "--final-auditors", 1, "--json")
    done = cli(verb, *(theirs / name for name in files), *options).json
    assert done["state"] == "done" and "UNPUBLISHED proof" in str(server.requests)
    reports = "".join(map(everything_in, cli.folder.glob("results/*/report.html")))
    assert re.search(r"Left out of this report: notes, old\.md", reports)
    assert re.findall("UNPUBLISHED|alice|pytest-", reports) == []
    assert ("a /b/ c" if verb == "submit" else ">paper.tex:") in reports
    [(job,)] = cli.sql("SELECT max(job_id) FROM calls WHERE role = 'hunter'")
    assert "UNPUBLISHED proof" in cli("show", job).out


@pytest.mark.parametrize(("rows", "name"), [("0002-unverified", "unverified"), ("0005", "audit")])
def test_so_they_do_for_a_run_of_an_earlier_release(cli, rows, name):
    run = restore(rows, cli, cli.settings.database)["names"][name]
    assert cli("report", run).code == 0
    report = everything_in(cli.folder / "results" / run / "report.html")
    assert "Left out of this report: notes.md" in report and "UNPUBLISHED" not in report


def test_and_in_a_prompt_of_the_users_own():
    whole, found = quote("notes.md", NOTES), quote("HIT", "[#1.2, of 9 passages] book.pdf, A title\n\nText.")
    shown = WithoutReferences(RunSpec(kind=Kind.SEARCH, models={}, params={"added_references": [whole]}))
    left = shown(f"Read {quote('SOURCES', whole)} and {found}, then {quote('TEXT', 'My proof.')}")
    assert re.findall(r"\[Left out of this report: (.*)\]", left) == ["notes.md", "book.pdf #1.2"]
    assert "UNPUBLISHED" not in left and "Text." not in left and left.endswith(quote("TEXT", "My proof."))


def test_an_error_names_no_address_folder_or_machine(cli, theirs, wire):  # noqa: F811
    server = wire("deepseek")

    def refuse(handler):
        [(worker,)] = cli.sql("SELECT id FROM workers")  # On a fleet, a run's reason names its workers.
        said = f"See {server.url}/TOKEN/log?key=SECRET on {worker}, and /home/bob smith/keys/a.txt."
        handler.whole(401, {"error": {"message": said}})

    server.respond = refuse
    model = ("--model", "/srv/bob/weights.gguf", "--base-url", f"{server.url}/TOKEN", "--key-env", "MY_KEY")
    options = (*model, "--api", "deepseek", "--free", "--baseline", "--json")
    done = cli("submit", theirs / "one.md", *options, env={"MY_KEY": "a-long-key"}).json
    [(worker,)] = cli.sql("SELECT DISTINCT worker FROM calls")
    assert "TOKEN" in done["reason"] and worker in done["reason"]
    report = everything_in(cli.folder / "results" / done["run"] / "report.html")
    assert re.findall(f"TOKEN|SECRET|bob|127.0.0.1|{worker}", report) == []
    assert report.count("See [address] on [machine], and a.txt.") == 2


def test_a_traceback_does_not_tell_where_a_worker_keeps_its_python(stored):
    shown = WithoutWhereabouts(stored.run("unresolved"))
    line = 'File "{}lib/python3.11/site-packages/sympy/core/basic.py", line 3'
    assert shown(line.format("/home/bob smith/.venv/")) == line.format("")
    assert shown.html(escape(line.format("/home/bob/.venv/"))) == escape(line.format(""))
