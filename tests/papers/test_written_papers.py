"""`producer write`: a paper on a search's result, or else the accepted text."""

from pathlib import Path

import pypdfium2
import pytest

import proofmill
from models.errors import UserError
from models.resources import PROMPTS
from producer.kinds.audit.hooks import HOOKS
from producer.kinds.audit.paper import responding
from producer.kinds.audit.written.bibliography import Bibliography
from producer.kinds.audit.written.drafting import WriteFlags, draft_writing
from producer.kinds.roles.casting import choose
from producer.kinds.search.drafting import SearchFlags, draft
from producer.run_options import Endpoint
from producer.simulator import search, writing
from producer.simulator.script import ScriptedReply, passage
from tests.papers.desk import Desk, standing
from tests.support import needs
from tests.verify.scripts import PASS, fail
from worker.kinds.audit.paper.commission import Commission
from worker.kinds.audit.paper.typesetting import CONDITIONAL, PARTIAL, SECTIONS, pieces_of, typeset
from worker.proof.replies.sections import parse, quote
from worker.proof.state.records import (
    Candidate,
    Claim,
    Computation,
    Execution,
    OutsideResult,
    Panel,
    Source,
    Sourcing,
    Traced,
)
from worker.stop import Stop
from worker.tools import latex
from worker.tools.literature.records import Access, Work

STARTER = PROMPTS.parent / "examples" / "starter_problem.md"
MAIN = "<theorem>label: main\nIt holds.</theorem>"
FRAME = f"<title>T</title><abstract>A.</abstract><section>One</section>{MAIN}<section>Two</section>"
PLAIN = Commission(search="s", problem="P", accepted=Candidate(text="Proof."))


@pytest.fixture
def pdflatex():
    if why := latex.missing():
        needs.lacking(why)


class Study(Desk):
    """The simulator's search and paper, with `drafts` in place of its writer's first replies."""

    drafts = ()
    match = None

    def _reply(self, asked):
        self.asked.append(asked)
        if self.drafts and "# Your task: write the paper" in asked.prompt:
            return ScriptedReply(self.drafts.pop(0))
        if self.match and "# Your task: audit" in asked.prompt and "\\maketitle" in asked.prompt:
            return ScriptedReply(self.match if passage("ACCEPTED TEXT", asked.prompt) else PASS)
        return writing.script(asked) or search.script(asked)

    def search(self, problem=STARTER):
        flags = SearchFlags(problem, baseline=True, final_auditors=1)
        return self.run(draft(self.context, flags, choose(self.context, model="mine"), Endpoint()))

    def write(self, found, *drafts, **flags):
        self.drafts = list(drafts)
        return self.run(
            draft_writing(self.context, found, WriteFlags(**flags), choose(self.context), Endpoint())
        )


@pytest.fixture
def study(desk_with, rig, pdflatex):
    return Study(rig)


def files(run):
    (folder := Path("out")).mkdir(exist_ok=True)
    HOOKS.write(run, folder)
    return {each.name: each for each in folder.iterdir()}


def printed(pdf):
    return "\n".join(page.get_textpage().get_text_range() for page in pypdfium2.PdfDocument(pdf))


def setting(body, commission=PLAIN):
    return typeset(commission, pieces_of(parse(body, SECTIONS)))


def test_a_paper_is_written_from_python_with_no_key(cli, pdflatex, monkeypatch):
    found = cli(
        "submit", STARTER, "--model", "simulator", "--baseline", "--final-auditors", "1", "--json"
    ).json
    monkeypatch.chdir(cli.folder)
    run = proofmill.write(found["run"]).wait()
    assert (run.outcome, run.fields["paper"], run.fields["search"]) == ("passed", "paper.tex", found["run"])
    audited, paper = ((run.folder / name).read_text() for name in ("draft.tex", "paper.tex"))
    assert paper.startswith(audited.removesuffix("\\end{document}\n") + "\n\n\\section*{Statement of AI use}")
    text = " ".join(printed(run.folder / "paper.pdf").split())
    assert "Proof of Theorem 2" in text and "??" not in text and text.count("SIMULATED") == 2
    assert f"made {found['calls']} calls" in text and f"made {run.fields['calls']} calls" in text


def test_a_planted_error_brings_the_fallback_until_the_user_overrules_it(study):
    run = study.write(study.search(), writing.PAPER.replace("y\\|^2 = 8", "y\\|^2 = 4"))
    left = files(run)
    assert (run.outcome, HOOKS.exit_code(run)) == ("rejected", 3)
    assert not {"paper.tex", "paper.pdf"} & left.keys()
    assert "and the constant 2 is sharp." in left["proof.tex"].read_text()
    assert "Lemma 3 (upper) is rejected." in HOOKS.fields(run)["why_not"]
    gap = HOOKS.fields(run)["gaps"][0]
    assert "= 4" in left["draft.tex"].read_text().split("\n")[gap["lines"][0] - 1]
    with pytest.raises(UserError, match="wrote its own paper"):
        responding.ask_for_repair(run, gap["id"])
    run = responding.set_aside(run, ",".join(standing(run)))
    assert "only after the user had set aside" in files(run)["paper.tex"].read_text()


def test_a_sound_paper_on_another_result_does_not_pass(study):
    found = study.search()
    study.match = fail(1, "The accepted result also says that the constants are sharp.")
    run = study.write(found, writing.PAPER.replace("Neither constant can", "Perhaps a constant can"))
    assert HOOKS.fields(run)["why_not"] == ["The match with the accepted result is rejected."]
    assert "paper.tex" not in files(run)


def test_a_partial_conditional_result_keeps_its_program_and_its_sources(study, monkeypatch):
    Path("notes.md").write_text("# Widgets\nEvery widget is round.")
    program = Computation(name="c", establishes="Small.", program="print(6 * 7)")
    ran = program.model_copy(update={"run": Execution(code=program.program, ran=True, stdout="42")})
    outside = (
        OutsideResult(name="Roundness", source=Source.REFERENCE, quotation="Every widget is round."),
        OutsideResult(name="Smith's bound", statement="Few."),
    )
    text = Candidate(text="Half of it.", claim=Claim.PARTIAL, computations=(ran,), outside=outside)
    panel = Panel(candidate=text, audits=())
    monkeypatch.setattr("producer.kinds.audit.written.drafting.accepted", lambda state: panel)
    found, study.match = study.search(), PASS
    rest = "<assumption>Few.</assumption><computation>number: 1\nSmall, as in [@work1].</computation>"
    run = study.write(found, writing.PAPER + rest, references=[Path("notes.md")])
    assert all(
        words in study.asked[0].prompt for words in ("print(6 * 7)", "Smith's bound: Few.", "[@work1]")
    )
    assert "its real output" in study.asked[-1].prompt
    assert [each["name"] for each in HOOKS.fields(run)["results"]][-1] == "Computation 5"
    paper = " ".join(printed(files(run)["paper.pdf"]).split())
    assert f"{PARTIAL} {CONDITIONAL}" in paper and "print(6 * 7) Its output: 42" in paper
    assert "nobody could confirm it: Smith" in paper and "[1] Widgets, notes.md" in paper


def test_a_faulty_draft_goes_back_once_and_is_never_audited(study):
    uncompilable, cites = (writing.PAPER.replace("Introduction", word) for word in ("定", "[@smith]"))
    run = study.write(study.search(), uncompilable, cites)
    assert "It does not compile: ! LaTeX Error: Unicode character" in study.asked[1].prompt
    assert (run.outcome, len(study.asked), files(run).keys()) == ("inconclusive", 2, {"proof.tex"})
    assert "[@smith] is neither" in HOOKS.fields(run)["why_not"][0]
    assert study.resume(run, retry_failed=True).outcome == "passed"


def test_nothing_is_bought_without_a_result_or_without_pdflatex(study, monkeypatch):
    Path("open.md").write_text("Prove the Riemann hypothesis.")
    with pytest.raises(UserError, match="nothing to write up"):
        study.write(study.search(Path("open.md")))
    found = study.search()
    monkeypatch.setattr("shutil.which", lambda name: None)
    assert "there is no pdflatex" in latex.missing.__wrapped__()
    assert (
        "latex"
        in draft_writing(study.context, found, WriteFlags(), choose(study.context), Endpoint()).spec.tools
    )


@pytest.mark.parametrize(
    "piece",
    [
        r"<text>\input{other}</text>",
        r"<text>$\input{other}$</text>",
        r"<text>$^^5cinput{other}$</text>",
        r"<text>By \cite{smith}.</text>",
        "<text>By [@smith].</text>",
        "<lemma>label: a}\\input{other\nTrue.</lemma>",
        "<lemma>label: main\nTrue.</lemma>",
        "<text>```\nprint('A program that never ran')\n```</text>",
        "<computation>number: 1\nIt never ran.</computation>",
        "<assumption>What is to be proved.</assumption>",
    ],
)
def test_what_is_not_plain_text_or_not_the_searchs_is_refused(piece):
    assert not setting(FRAME).faults
    assert setting(FRAME + piece).faults


def test_code_writes_the_bibliography_the_programs_and_the_caveats(pdflatex):
    work = Work(
        paper="2401.00001v2", access=Access.OPEN, title="On $L^2$ & 定", authors=("A. Erdős",), year=2024
    )
    checked = Sourcing(finding=Traced.CONFIRMED, work=work, place="Theorem 3", quotation="All is well.")
    outside = [
        OutsideResult(name="Read", source=Source.LITERATURE, checked=checked),
        OutsideResult(name="Given", source=Source.REFERENCE, quotation="Every widget is round."),
        OutsideResult(name="Known", source=Source.STANDARD, citation="Euclid"),
        OutsideResult(name="Doubted", checked=checked.model_copy(update={"finding": Traced.DIFFERS})),
    ]
    notes = quote("my_notes.md", "# Widgets\nEvery widget is round.")
    references = quote("other.md", "Nothing.") + "\n\n" + notes
    works = Bibliography(outside, references, {})
    assert [each.entry for each in works.outside] == ["work1", "work2", "", ""]
    program = "for n in range(3):\n    assert n >> 2 == 0, '--'  # \\end{flushleft}\\input{other}"
    run = Execution(code=program, ran=True, stdout="7" * 200)
    computation = Computation(name="c", establishes="Small.", program=program, run=run)
    accepted = Candidate(text="Proof.", claim=Claim.PARTIAL, computations=(computation,))
    commission = Commission(
        search="s", problem="P", accepted=accepted, outside=works.outside, entries=works.entries
    )
    assert len(setting(FRAME, commission).faults) == 4  # Two citations, the program and the assumption.

    rest = "<assumption>So.</assumption>"
    rest += "<computation>number: 1\nSmall, by [@work1, Theorem 3] and [@work2].</computation>"
    paper = setting(FRAME + rest, commission)
    assert not paper.faults
    text = " ".join(printed(latex.compiled(paper.source, Stop()).pdf).split())
    for expected in (
        PARTIAL,
        CONDITIONAL,
        "by [1, Theorem 3] and [2]",
        "arXiv:2401.00001v2, 2024",
        "my_notes.md",
    ):
        assert expected in text
    assert " ".join(program.split()) in text and text.count("7") >= 200
    assert "other.md" not in text and "Euclid" not in text
