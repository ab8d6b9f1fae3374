"""A search in memory, with replies that a test can replace role by role."""

import re

from models.exchange import Finish, Reply
from models.jobs import Call
from models.spec import Kind, RunSpec
from producer.inputs.subjects import load_subject
from producer.kinds.search.drafting import roles_for
from tests.support.inline import InlineRun
from worker.kinds.search.params import SearchParams
from worker.kinds.search.planner import SearchPlanner
from worker.kinds.search.records import Family
from worker.kinds.search.state import fold
from worker.planning.templates import Templates, load_prompts
from worker.proof.roles.cast import Cast, Role, RoleSettings
from worker.proof.roles.choices import Choices

PROMPTS = load_prompts()
TEMPLATES = Templates(PROMPTS)
SUBJECT = load_subject(None)
FAMILIES = tuple(Family(name=each.name, idea=each.idea) for each in SUBJECT.families)
ANSWERS = "<answers>Repaired.</answers>"
GIVES_UP = f"<open>The step.</open>{ANSWERS}<claim>PARTIAL</claim>"
PASS = "<reading>Checked.</reading><verdict>PASS</verdict>"
UPHELD = "<reason>It is right.</reason><ruling>UPHELD</ruling>"
FATAL = "<reason>The step is false.</reason><ruling>FATAL</ruling>"
REPAIRABLE = "<reason>A case is missing.</reason><repair>Treat 0 apart.</repair><ruling>REPAIRABLE</ruling>"
DISMISSED = "<reason>Line 1 settles it.</reason><ruling>DISMISSED</ruling>"
VALID = "<reason>It tests the claim.</reason><ruling>VALID</ruling>"
INVALID = "<reason>It tests another claim.</reason><ruling>INVALID</ruling>"
PROGRAM = "n = 4\nassert n % 2 == 0\nprint('REFUTED')"
RAN = {"ran": True, "reason": None, "exit_code": 0, "stdout": "REFUTED\n", "stderr": "", "limit": None}
NO_SANDBOX = RAN | {"ran": False, "reason": "no sandbox", "exit_code": None, "stdout": ""}


def cast(*, context=1_000_000, deep=False, **models):
    def parts(role):
        names = models.get(role.name.lower(), ["m"])
        return tuple(
            RoleSettings(model=name, effort="high", light_effort="off", max_tokens=1000, context=context)
            for name in names
        )

    return Cast(parts={role: parts(role) for role in Role if deep or role is not Role.DEEP_EXPLORER})


def steps(done):
    return [step(job) for job in done.calls()]


def prompt(job):
    """The first turn of the job's conversation."""
    return job.request.messages[0].content


def last_turn(job):
    """The newest turn, which the job's reply answers."""
    return job.request.messages[-1].content


def cut(text, finish=Finish.LENGTH, reasoning=""):
    return Reply(text=text, finish=finish, reasoning=reasoning)


def crash(error):
    return RAN | {"exit_code": 1, "stdout": "", "stderr": f"Traceback (most recent call last):\n{error}\n"}


def fail(objection="It does not follow.", kind="error", lines="1", more=""):
    gap = f"<gap>lines: {lines}\nkind: {kind}\nseverity: serious\nobjection: {objection}</gap>"
    return f"{gap}{more}<verdict>FAIL</verdict>"


def says(word):
    """The answer to a question for one word."""
    return lambda job: re.sub(">.*<", f">{word}<", last_turn(job).strip().rpartition("\n")[2])


def attack(target, program=PROGRAM):
    body = f"target: {target}\nargument: Take 4.\nprogram:\n```python\n{program}\n```"
    return f"<counterexample>{body}</counterexample>"


def secret(route, number):
    return f"secret-{route}-{number}"


def lemma(job, uses=""):
    text = secret(job.route, job.round)
    body = f"name: {job.route}{job.round}.1\nuses: {uses}\nstatement: {text} holds.\nproof: By {text}."
    return f"<lemma>{body}</lemma>"


def partial(job, uses=""):
    return f"{lemma(job, uses)}<open>The rest.</open>{ANSWERS}<claim>PARTIAL</claim>"


def proof(job):
    return f"<argument>By {secret(job.route, job.round)}.</argument>{ANSWERS}<claim>PROOF</claim>"


def directions(**routes):
    return "".join(f"<route>name: {name}\n{said}</route>" for name, said in routes.items())


def step(job):
    """The name by which a test replaces a job's reply."""
    if not isinstance(job, Call):
        if job.tool == "literature":
            return "literature"
        return "survey" if job.arguments.get("survey") else "python"
    if (last := job.key.split("/")[-1]) in ("reformat", "wrap-up"):
        return last.replace("-", "_")
    if last.startswith(("word-", "summary-")):
        return last.partition("-")[0]
    if job.key.startswith("look"):
        return "look"
    if job.key.startswith("recheck"):
        return "recheck"
    if job.role == Role.CHECKER:
        return "objection" if "/objection" in job.key else "certificate"
    if job.role in (Role.DIRECT, Role.EXPLORER, Role.DEEP_EXPLORER):
        return re.match("[a-z]+", job.key)[0]
    if job.role == Role.FINAL_AUDITOR and job.from_reserve and job.route is None:
        return "partial_auditor"
    return job.role.replace("-", "_")


USUAL = {
    "statement": "<restatement>The same.</restatement><soundness>CLEAR</soundness>",
    "plan": lambda job: f"Use {secret(job.route, job.round)}.",
    "construct": partial,
    "solve": proof,
    "attempt": proof,
    "repair": GIVES_UP,
    "recheck": DISMISSED,
    "survey": RAN | {"stdout": "sympy"},
    "review": "<critique>Fine.</critique><unchanged>yes</unchanged>",
    "hunter": "<report>Nothing found.</report>",
    "auditor": PASS,
    "final_auditor": PASS,
    "partial_auditor": PASS,
    "objection": FATAL,
    "certificate": VALID,
    "python": RAN,
    "manager": directions(A=""),
    "writer": "Unresolved.",
    "look": "<paper>NONE</paper>",
    "reformat": "NOTHING",
    "wrap_up": "NOTHING",
    "word": "NOTHING",
    "summary": "So far, nothing.",
}
# What `--baseline` sets, and lets no other flag change.
BASELINE = {"baseline": True, "direct": False, "explorers": 1, "rounds": 1, "repairs": 0}


def submitted(**settings):
    """The params of `producer submit`, with the settings of its flags. It refuses what no flags yield."""
    subject = {"subject": SUBJECT.name, "families": FAMILIES, "checklist": SUBJECT.checklist}
    implied = BASELINE if settings.get("baseline") else {}
    assert settings.keys() <= SearchParams.model_fields.keys(), "there is no such setting"
    params = SearchParams(**{"problem": "Prove P.", "cast": cast()} | subject | implied | settings)
    assert all(getattr(params, name) == value for name, value in implied.items())
    assert params.direct or not params.draft
    assert not (params.baseline and (params.awaits_approval or params.inheritance))
    roles = roles_for(Choices(), baseline=params.baseline, direct=params.direct, lean=bool(params.lean))
    roles += [] if params.baseline else [Role.DEEP_EXPLORER]
    parts = {role: seats for role, seats in params.cast.parts.items() if role in roles}
    return params.model_copy(update={"cast": Cast(parts=parts)})


class Search:
    """`replies` maps a step to its reply, or to a function of the job; None means the usual reply."""

    def __init__(self, replies=None, *, seed=0, **settings):
        self.replies = replies or {}
        self.params = submitted(**settings)
        self.models = {}
        self.inline = InlineRun(None, self._answer, seed=seed)

    def _answer(self, job):
        for source in (self.replies, USUAL):
            reply = source.get(step(job))
            if (reply := reply(job) if callable(reply) else reply) is not None:
                return reply

    def run(self, **changes):
        self.params = submitted(**dict(self.params) | changes)
        spec = RunSpec(kind=Kind.SEARCH, models=self.models, prompts=PROMPTS, params=self.params.stored())
        self.inline.planner = SearchPlanner(spec)
        self.inline.planner._askers._templates = TEMPLATES  # Compiling them takes longer than a whole search.
        self.end = self.inline.run()
        self.outcome, self.result = self.end.outcome, self.end.result
        self.search_state = fold(self.params, self.inline)
        return self

    def retry(self, *, checks=True, **replies):
        """As `producer retry`: failed jobs and unfinished checks are asked again, and lanes replayed.

        Without `checks`, as a resume with more money, which only revives jobs.
        """
        self.replies = self.replies | replies
        for key, jobs in self.inline.done.items():
            lane = self.inline.lanes[key]
            unfinished = self.inline.planner.unfinished_checks(lane, jobs) if checks else ()
            if unfinished or any(job.failure for job in jobs.values()):
                jobs |= {name: jobs[name].model_copy(update={"superseded": True}) for name in unfinished}
                self.inline.done[key] = {name: job for name, job in jobs.items() if not job.failure}
                self.inline.play([lane])
        return self.run()

    def jobs(self, *steps, **where):
        return [
            job
            for _, job in self.inline.asked
            if (not steps or step(job) in steps) and all(getattr(job, k) == v for k, v in where.items())
        ]

    def calls(self, *steps, **where):
        return [job for job in self.jobs(*steps, **where) if isinstance(job, Call)]

    def seated(self, number):
        rounds = (played.assignment for played in self.search_state.rounds)
        return {each.route: each for each in rounds if each.round == number}

    def standings(self):
        return {name: each.standing for name, each in self.search_state.bank.items()}


def exploring(replies=None, **settings):
    """A search with `--no-direct`, not yet run."""
    return Search(replies, **{"direct": False} | settings)


def search(replies=None, **settings):
    return exploring(replies, **settings).run()


def solo(replies=None, **settings):
    """No first attempt, one explorer, one round, and a proof on offer."""
    return search({"construct": proof} | (replies or {}), **{"explorers": 1, "rounds": 1} | settings)


def direct(replies=None, **settings):
    """One explorer and one round, after a first attempt that offers a proof."""
    return Search(replies, **{"explorers": 1, "rounds": 1} | settings).run()


def in_turn(*replies):
    """One reply for each job, and the usual one after that."""
    left = iter(replies)
    return lambda job: next(left, None)


def work(argument, before=""):
    return f"{before}<argument>{argument}</argument>{ANSWERS}<claim>PROOF</claim>"


def computation(program, name="the table"):
    body = f"name: {name}\nestablishes: All cases hold.\nprogram:\n```python\n{program}\n```"
    return f"<computation>{body}</computation>"


def when(reply, **where):
    """`reply` for the jobs with these attributes, and the usual one for the rest."""

    def answer(job):
        if all(getattr(job, name) == value for name, value in where.items()):
            return reply(job) if callable(reply) else reply

    return answer
