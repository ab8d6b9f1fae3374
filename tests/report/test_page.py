import base64
import json
import re
import zlib
from dataclasses import replace
from types import SimpleNamespace
from xml.etree import ElementTree

import pytest

from producer.kinds.search.progress import gap_anchor
from producer.kinds.search.stored import state_of
from producer.report import calls
from producer.report.html import Link
from producer.report.margins import margins, text_tools
from producer.report.page import write_report
from producer.report.rendering import TEMPLATES, figure
from producer.report.svg import Drawing, Scale
from producer.report.typeset import Typesetter
from producer.runs import call_records
from worker.kinds.search.records import RouteRound
from worker.proof.state.formalizer_records import Formalization
from worker.proof.state.records import Audit, Gap


@pytest.fixture
def run(stored):
    """A search that ends with no proof."""
    return stored.run("unresolved")


def unpacked(packs, name):
    bodies = re.findall(f'data-pack="{name}">([^<]*)<', "".join(packs))
    return [json.loads(zlib.decompress(base64.b64decode(body))) for body in bodies]


def test_an_unresolved_search_shows_its_gaps_and_exports_only_its_partial_result(run, tmp_path):
    page = write_report(run, tmp_path).read_text()
    assert "<h2>Unresolved</h2>" in page and "<h2>Open gaps</h2>" in page
    assert 'class="card good"' not in page
    assert (
        'id="partial"' in page and "It does not settle the problem." in (tmp_path / "proof.tex").read_text()
    )


def test_a_gap_leads_to_the_last_round_that_has_a_text(run):
    state = state_of(run)
    route = state.routes["A"]
    empty = RouteRound(assignment=route.last.assignment.model_copy(update={"round": 2}), fault="No reply.")
    assert gap_anchor(state, replace(route, rounds=(*route.rounds, empty))) == "route-A-1-gap"


def test_only_a_lemmas_own_name_in_prose_is_a_link():
    html = Typesetter(links={"A1.2": Link("lemma")}).prose(
        "By A1.2. Not A1.21, BA1.2, A1.2.3, `A1.2` or $A1.2$."
    )
    assert html.count("<a ") == 1 and 'By <a href="#lemma">A1.2</a>. Not' in html


def test_a_fault_in_the_findings_is_told_and_leaves_the_rest(run, tmp_path, monkeypatch, caplog):
    monkeypatch.setattr("producer.kinds.search.page.findings", lambda run, folder: 1 / 0)
    page = write_report(run, tmp_path).read_text()
    assert "ZeroDivisionError" in page and "ZeroDivisionError" in caplog.text
    assert len(unpacked([page], "calls")[0]) == run.totals().calls


def test_past_the_size_limit_calls_keep_their_rows(run, monkeypatch):
    for name, limit in {"TEXTS_PER_PACK": 20_000, "ROWS_PER_PACK": 7, "MAX_TEXT_BYTES": 12_000}.items():
        monkeypatch.setattr(calls, name, limit)
    packs = list(calls.packed_calls(run.transcript()))
    rows, texts = [row for some in unpacked(packs, "calls") for row in some], unpacked(packs, "texts")
    for row, exchange in zip(rows, run.transcript(), strict=True):
        if "at" in row:
            assert dict(texts[row["at"][0]][row["at"][1]])["Reply"] == exchange.reply.text
    assert len(texts) > 2 and "at" in rows[0] and "at" not in rows[-1]


def test_a_large_runs_calls_are_written_beside_and_the_later_ones_have_no_texts(
    stored, run, tmp_path, monkeypatch
):
    def written(name):
        with call_records.call_records(stored.cli.settings, run, tmp_path / name) as packs:
            return "".join(packs), (tmp_path / name / "calls.csv").read_text()

    here = written("here")
    with monkeypatch.context() as patched:
        patched.setattr(call_records, "MANY_CALLS", 1)
        patched.setattr(call_records, "packs_of", None)  # So only the other process can make them.
        assert written("beside") == here
    monkeypatch.setattr(calls, "MAX_CALLS_WITH_TEXTS", 3)
    rows, whole = (sum(unpacked([page], "calls"), []) for page in (written("cut")[0], here[0]))  # noqa: RUF017
    assert rows == whole[:3] + [
        {name: row[name] for name in row.keys() - {"at", "answers"}} for row in whole[3:]
    ]


def test_an_unsettled_call_never_looks_free(run):
    exchange = next(iter(run.transcript()))
    lost = {"state": "unsettled", "cost": 0, "at_most": 250_000_000_000, "finish": None}
    call = SimpleNamespace(**exchange.call._asdict() | lost)
    [[shown]] = unpacked(calls.packed_calls([replace(exchange, call=call, reply=None)]), "calls")
    assert (shown["cost"], shown["trouble"]) == ("at most $0.25", "unsettled")


def test_every_gap_is_shown_once_at_its_first_line():
    wide, whole = Gap(text="wide", lines=(2, 3)), Gap(text="whole")
    dismissed = Gap(text="dismissed", lines=(4, 4), ruling="dismissed")
    audit = Audit(
        verdict="fail", gaps=(wide, whole), replaces=Audit(verdict="unconfirmed", gaps=(dismissed,))
    )
    rows = margins(Typesetter(), "a\nb\nc\nd", [audit, audit])
    assert [(row.passage and row.passage.lines.start, row.gaps, row.disputed) for row in rows] == [
        (None, [whole], False),
        (1, [], False),
        (2, [wide], True),
        (4, [dismissed], False),
    ]


@pytest.mark.parametrize(
    ("status", "said"), [("checked", "kernel accepted"), ("not-proved", "not formalised")]
)
def test_the_lean_statement_is_always_shown(status, said):
    lean = Formalization(status=status, statement="def Goal := 1 < 2", lean_version="Lean 4.9", reason="Why.")
    html = TEMPLATES.get_template("proof.html.j2").make_module(text_tools(Typesetter())).lean(lean)
    assert said in html and "def Goal := 1 &lt; 2" in html and "Lean 4.9" in html


@pytest.mark.parametrize(
    ("low", "high", "ticks"),
    [(0, 1100, [0, 200, 400, 600, 800, 1000]), (0.0004, 0.003, [0.0005, 0.001, 0.002])],
)
def test_axes_have_round_ticks(low, high, ticks):
    assert Scale(low, high, 0, 1, log=low > 0).ticks() == pytest.approx(ticks)


def test_a_command_in_a_message_is_set_as_code():
    assert TEMPLATES.filters["code"]("Run `a <b>`.") == "Run <code>a &lt;b&gt;</code>."


def test_any_label_makes_a_valid_plot(tmp_path):
    drawing = Drawing("plot", "Title", 50, simulated=False)
    drawing.text(0, 0, "</text>&\ud800\uffff")
    figure(drawing, tmp_path, "")
    texts = ElementTree.parse(tmp_path / "plots/plot.svg").getroot().itertext()
    assert list(texts) == ["Title", "</text>&\ufffd"]
