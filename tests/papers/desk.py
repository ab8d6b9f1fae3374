"""A paper's audit on the real engine, with a server whose models read the capitals in the text."""

import re
from pathlib import Path

from models.config.file import Config
from producer.context import Context
from producer.kinds.audit.hooks import HOOKS
from producer.kinds.audit.paper.drafting import draft_paper
from producer.kinds.audit.referees import RefereeFlags, engage
from producer.kinds.roles.casting import choose
from producer.run_options import Endpoint, RunOptions
from producer.runs import launch
from producer.simulator.script import ScriptedReply, passage
from tests.papers.writing import claim, latex, proof
from tests.verify.scripts import FATAL, NOTHING_FOUND, PASS, fail
from worker.kinds.audit.referees import PAPER_ROLES

DISMISSED = "<reason>It is right.</reason><ruling>DISMISSED</ruling>"
DEFINITION = "\\begin{definition}\\label{thin} A set is \\emph{thin} if it is finite. \\end{definition}\n"
PAPER = latex(
    "Throughout, sets are countable.\n\n"
    + DEFINITION
    + claim("main", "Main.", "theorem")
    + claim("base", "No thin set is large.")
    + proof("Easy.")
    + claim("step", r"Step in $\R$.")
    + proof("By Lemma~\\ref{base}.\n% A comment.\nWRONG")
    + claim("apart", "Apart.")
    + proof("Easy too.")
    + proof(r"By Lemma~\ref{step}.", r"[Proof of Theorem~\ref{main}]"),
    r"\newcommand{\R}{\mathbb R}",
)
REST = "The rest of the paper"


def task_of(prompt):
    return re.search(r"^# Your task: (\w+(?: an? \w+)?)", prompt, re.M)[1]


def key_of(label, prompt):
    return re.search(rf"^(@\d+): .*\[{label}\]", prompt, re.M)[1]


def auditor(asked):
    text = passage("TEXT", asked.prompt)
    if wrong := re.search(r"^(\d+)\| .*WRONG", text, re.M):
        return fail(wrong[1], f"See line {wrong[1]}. <script>")
    if "MUMBLE" in text and asked.repeat == 0 and "Keep to this form" not in asked.prompt:
        return "Hm."
    said = {"relied": "RELIES", "borrowed": "BORROWS"}
    named = (
        f"<{tag}>{key_of(label, asked.prompt)}</{tag}>"
        for tag, word in said.items()
        for label in re.findall(rf"{word} (\w+)", text)
    )
    status = (f"<status>{word}</status>" for word in re.findall(r"STATUS (\w+)", text))
    return "".join((*named, *status)) + "<doubted>Smith's bound</doubted>" * ("SMITH" in text) + PASS


USUAL = {
    "audit a written": auditor,
    "hunt": NOTHING_FOUND,
    "check an objection": FATAL,
    "map": "<statement>NONE</statement>",
    "say": "<reason>Nothing.</reason><affected>NONE</affected>",
    "write": "<summary>A summary.</summary><recommendation>MAJOR</recommendation>",
}


class Desk:
    def __init__(self, rig, **model):
        self.rig, self.replies, self.asked = rig, dict(USUAL), []
        self.server = rig.serve(self._reply)
        entry = {"api": "deepseek", "base_url": self.server.url, "free": True} | model
        self.context = Context(rig.settings, Config.model_validate({"models": {"mine": entry}}))
        rig.node()

    def _reply(self, asked):
        """`replies` has a text for each task, or a function that gives one."""
        self.asked.append(asked)
        reply = self.replies[task_of(asked.prompt)]
        reply = reply(asked) if callable(reply) else reply
        return reply if isinstance(reply, ScriptedReply) else ScriptedReply(reply)

    def prompts(self, task):
        return [each.prompt for each in self.asked if task_of(each.prompt) == task]

    def referees(self, **flags):
        choices = choose(self.context, model="mine")
        return engage(self.context, RefereeFlags(**flags), choices, Endpoint(), PAPER_ROLES)

    def draft(self, text, label=None, earlier=None, name="p.tex", **flags):
        Path(name).write_bytes(text if isinstance(text, bytes) else text.encode())
        return draft_paper(self.context, self.referees(**flags), Path(name), label, earlier)

    def start(self, draft):
        self.asked.clear()
        return launch.start(self.context, draft, RunOptions(detach=True))

    def run(self, draft):
        return self.rig.stopped(self.start(draft).id)

    def audit(self, *arguments, **options):
        return self.run(self.draft(*arguments, **options))

    def resume(self, run, **options):
        self.asked.clear()
        return self.rig.resume(run.id, **options)


def results(run, name="results"):
    return {each["label"]: each for each in HOOKS.fields(run)[name]}


def outcomes(run, name="results"):
    return {label: each["outcome"] for label, each in results(run, name).items()}


def bought(run):
    return set(run.totals_by("route")) - {None, "map", "report"}


def standing(run):
    return list(dict.fromkeys(gap["id"] for gap in HOOKS.fields(run)["gaps"] if gap["stands"]))


def written(run, name):
    (folder := Path("out")).mkdir(exist_ok=True)
    HOOKS.write(run, folder)
    return (folder / name).read_bytes().decode()
