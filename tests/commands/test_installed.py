"""The product as users get it: from the README's commands, and from a wheel."""

import re
import shlex
import shutil
import subprocess
import sys
from pathlib import Path

import pytest

from producer.cli.main import COMMANDS, producer
from tests.support.cli import Running
from tests.support.needs import ROOT, lacking, wait_for

PAGES = [ROOT / "README.md", *sorted(ROOT.glob("docs/*.md")), *ROOT.glob("skills/*/SKILL.md")]


def commands_in(page):
    text = page.read_text().replace("\\\n", " ")
    return [
        found.strip()
        for found in re.findall(r"(?:^|`)(?:\./run|producer) ([a-z][^`\n]*)", text, re.MULTILINE)
    ]


def test_the_readmes_commands_work(cli):
    """Those on the examples. One that names a paid model is run dry."""
    (cli.folder / "examples").symlink_to(ROOT / "examples")
    readme = (ROOT / "README.md").read_text()
    lines = re.findall(r"(?:^|`)\./run ((?:submit|audit) examples/[^`\n]*)", readme, re.MULTILINE)
    assert len(lines) == 3
    for line in lines:
        words = shlex.split(line, comments=True)
        result = cli(*words, *["--dry-run"] * ("simulator" not in words))
        assert result.code == (3 if words[0] == "audit" else 0), (
            f"{line}: {result.err}"
        )  # The paper has a gap.


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)
def test_the_manual_names_only_commands_options_and_pages_that_exist(page):
    for line in commands_in(page):
        name = line.split()[0]
        if name in COMMANDS:
            known = {opt for param in producer.get_command(None, name).params for opt in param.opts}
            assert set(re.findall(r"(?<!\S)--[a-z-]+", line.partition("#")[0])) <= known | {"--help"}, line
    for target in re.findall(r"\]\((?!http)([^)#]+)", page.read_text()):
        assert (page.parent / target).exists(), target


def test_help_loads_no_heavy_library():
    script = """import sys
from producer.cli.main import producer
producer.main(["--help"], standalone_mode=False)
print({"pydantic", "rich", "sqlalchemy", "celery", "requests", "jinja2"} & set(sys.modules))"""
    assert subprocess.check_output([sys.executable, "-c", script], text=True).endswith("set()\n")


def test_the_shell_completes_commands(cli):
    env = {"_PRODUCER_COMPLETE": "bash_complete", "COMP_WORDS": "producer su", "COMP_CWORD": "1"}
    assert cli(env=env).out == "plain,submit\n"


OURS = ("models", "worker", "producer")
GRADER = """import json, sys
import models, worker
print(int(models.MINE and worker.MINE and bool(json.load(sys.stdin))))
"""


def plant(folder, *files):
    """A user's own modules, of names that we or our libraries use."""
    for file in files:
        (folder / file).parent.mkdir(exist_ok=True)
        (folder / file).write_text("MINE = True")


def test_a_users_modules_serve_their_grader_and_displace_none_of_ours(cli):
    """Without Redis on the path, the stack also starts an interpreter for its broker."""
    plant(cli.folder, *(f"{name}.py" for name in (*OURS, "celery", "flower", "fakeredis", "sympy")))
    (cli.folder / "tools").mkdir()
    (cli.folder / "tools/grader.py").write_text(GRADER)
    (cli.folder / "items.csv").write_text("question,answer\nWhat is 1 / 2?,\\frac{1}{2}\n")
    cli.env |= {"PYTHONPATH": ".", "PATH": str(Path(sys.executable).parent)}
    sweep = ("sweep", "--suite", "custom", "--data", "items.csv", "--arms", "offx1", "--model", "simulator")

    started = cli(*sweep, "--grader", "python tools/grader.py", "--detach", "--json").json
    wait_for((cli.folder / "results" / started["run"] / "report.html").exists)  # By a process of its own.

    assert cli("status", "--json").json["arms"][0]["accuracy"] == 1
    assert cli("rescore", "--answers", "latex", "--json").json["arms"][0]["missing"] == 0
    wait_for(cli.stack_is_gone)
    assert "Nothing is running here" in cli("flower").err


def test_the_wheel_runs_the_main_job_beside_a_users_own_packages(cli, tmp_path_factory):
    uv = (
        shutil.which("uv")
        or shutil.which("uv", path=ROOT / ".tools" / "bin")
        or lacking("uv is not installed")
    )
    home = tmp_path_factory.mktemp("installed")
    env = cli.env | {"UV_TOOL_DIR": str(home / "tools"), "UV_TOOL_BIN_DIR": str(home / "bin")}
    subprocess.run([uv, "build", "--quiet", "--wheel", "--out-dir", home, ROOT], check=True)
    (wheel,) = home.glob("*.whl")
    pinned = ["--python", sys.executable, "--constraints", ROOT / "constraints.txt"]
    subprocess.run([uv, "tool", "install", "--quiet", *pinned, wheel], check=True, env=env, cwd=home)
    plant(cli.folder, *(f"{name}/__init__.py" for name in OURS))
    problem = shutil.copy(ROOT / "examples" / "starter_problem.md", cli.folder)

    command = [home / "bin" / "producer", "submit", problem, "--model", "simulator", "--json"]
    summary = Running(command, cwd=cli.folder, env=env | {"PYTHONPATH": "."}).wait().json

    assert summary["outcome"] == "proved"
    assert "temml" in (cli.folder / "results" / summary["run"] / "report.html").read_text()
