"""Pages of real papers and real replies, in Chromium."""

import json
import re
from itertools import cycle
from pathlib import Path

import pytest
from markupsafe import Markup
from playwright.sync_api import expect

from models.store.stored_run import StoredRun
from producer.inputs.documents import read_document
from producer.kinds.search.stored import state_of
from producer.report.margins import text_tools
from producer.report.page import standalone_page, write_report
from producer.report.rendering import TEMPLATES
from producer.report.typeset import Typesetter
from producer.simulator.script import passage
from tests.papers.conftest import desk, desk_with  # noqa: F401
from tests.papers.writing import claim, latex, proof
from tests.report import real
from tests.report.test_browser import dead_links
from tests.report.test_formulas import LONG
from worker.proof.state.records import OutsideResult

on_sqlite = pytest.mark.parametrize("database_url", ["sqlite"], indirect=True)
LISTED = "Two things:\n\n1. **First**, $x_1 > 0$ fails.\n2. Then $y^2$ is negative."


def audited(desk, name, text, faulty):  # noqa: F811
    """The report of a paper whose auditors write as real ones did, and object to each line with `faulty`."""
    readings, objections = cycle(real.said("reading")), cycle(real.said("objection"))

    def auditor(asked):
        lines = re.findall(rf"^(\d+)\| .*{re.escape(faulty)}", passage("TEXT", asked.prompt), re.M)
        fields = "kind: error\nseverity: serious\nobjection"
        gaps = "".join(
            f"<gap>lines: {line}\n{fields}: {next(objections)}\n\n{LISTED}</gap>" for line in lines
        )
        return f"<reading>{next(readings)}</reading>{gaps}<verdict>{'FAIL' if gaps else 'PASS'}</verdict>"

    desk.replies["audit a written"] = auditor
    return write_report(desk.audit(text, name=name, final_auditors=1), Path("out").absolute())


def test_no_real_text_keeps_any_tex(tmp_path):
    kept = {}
    for name, text in real.papers().items():
        (tmp_path / name).write_text(text)
        typesetter, text = Typesetter(), read_document(tmp_path / name, "paper").text
        typesetter.learn(text, name)
        kept[name] = "".join(each.html for each in typesetter.passages(text, range(0, 2000, 7)))
    kept |= {text: Typesetter().phrase(text) for text in (*real.said("reading"), *real.said("objection"))}
    assert len(kept) > 130 and [name for name, html in kept.items() if "Shown as its source" in html] == []
    words = {name: re.sub(r"(?s)<(code|pre)\b.*?</\1>|<[^>]*>", "", html) for name, html in kept.items()}
    # That paper has Markdown's stars in its LaTeX, and so has its PDF.
    assert [name for name, text in words.items() if real.RAW.search(text)] == ["BKKKZ26.tex"]


@on_sqlite
@pytest.mark.parametrize(
    ("name", "faulty"), [("HodgeBundle.tex", r"\item"), ("question_6_2.md", "Therefore")]
)
def test_a_real_paper_reads_on_a_screen_a_phone_and_paper(desk, visit, name, faulty):  # noqa: F811
    page = visit(audited(desk, name, real.papers()[name], faulty))
    assert page.locator("#text math").count() > 50 and page.locator(".findings .t-item").count() >= 2
    assert real.raw_tex(page) == [] and not dead_links(page)
    sheets = real.printed(page)
    assert real.lost_in_print(page, sheets) == []
    assert page.locator("#results .prose").count() > 1 and "Auditor (" not in "".join(sheets)
    assert real.width_on_a_phone(page) <= real.PHONE


@on_sqlite
def test_findings_come_first_and_each_is_one_click_from_its_line(desk, visit):  # noqa: F811
    filler = "Some words.\n\n" * 40
    text = (
        claim("lone", "Lone.")
        + proof("WRONG here.")
        + claim("lem:base", "Base.")
        + proof(f"{filler}So WRONG.")
    )
    text += "".join(claim(f"use{n}", "More.") + proof(r"By Lemma~\ref{lem:base}.") for n in range(13))
    page = visit(audited(desk, "p.tex", latex(text), "WRONG"))
    first, second = page.locator(".findings > li").all()
    expect(first.locator("a").first).to_contain_text("Lemma 2, p.tex:")  # More falls with it.
    expect(second.locator("a").first).to_contain_text("Lemma 1, p.tex:")
    assert first.locator(".soft a").all_text_contents() == [f"Lemma {n}" for n in range(3, 16)]

    pointed = page.locator(".passage:has(.pointed)")
    for link in (first.locator("a").first, page.locator("#graph svg:visible a", has_text="Lemma 2")):
        page.evaluate("scrollTo(0, 0)")
        link.click()
        expect(pointed.locator(".prose")).to_contain_text("So WRONG.")
        expect(pointed.locator(".prose")).to_be_in_viewport()
        expect(pointed.locator("aside .note")).to_be_in_viewport()
    first.get_by_role("link", name="Lemma 15").click()
    expect(pointed).to_contain_text(re.compile(r"Lemma 15\. More.*unsupported.*Rests on Lemma 2", re.S))
    page.locator("#text .prose a", has_text=re.compile("^2$")).last.click()
    expect(pointed.locator(".prose")).to_contain_text("Lemma 2. Base.")


def test_a_search_typesets_its_names_objections_and_readings(stored, visit, tmp_path, monkeypatch):
    run, results = stored.run("unresolved"), StoredRun.results
    state = state_of(run)
    audits = [audit for played in state.drafts for audit in state.audits_of(played)]
    swaps = {route.family.name: r"The **spectral** bound $\|A\|_2$" for route in state.routes.values()}
    swaps |= {route.gap: f"${LONG}$ is open.\n\n{LISTED}" for route in state.routes.values()}
    swaps |= zip((audit.reading for audit in audits), real.said("reading"), strict=False)
    swaps |= {
        gap.text: f"{real.said('objection')[0]} $${LONG}$$\n\n{LISTED}"
        for audit in audits
        for gap in audit.gaps
    }

    def swapped(run, keys=None):
        text = json.dumps(results(run, keys))
        for old, new in swaps.items():
            text = text.replace(json.dumps(old), json.dumps(new)) if old else text
        return json.loads(text)

    monkeypatch.setattr(StoredRun, "results", swapped)
    page = visit(write_report(run, tmp_path))
    assert page.locator("#route-map strong").count() and page.locator("#routes aside .t-item").count()
    assert real.raw_tex(page) == []
    assert real.lost_in_print(page, real.printed(page)) == []
    assert real.width_on_a_phone(page) <= real.PHONE


def test_a_long_formula_widens_no_card_and_no_table(visit, tmp_path):
    wide = rf"$\left({LONG}\right)$ and $$\left({LONG}\right)$$"
    body = TEMPLATES.from_string(
        """{% import "proof.html.j2" as proof with context %}
        <div class="card"><ul><li>{{ phrase(wide) }}</ul>{{ proof.outside(results) }}</div>
        <table><tr><td>Cell<td>{{ phrase(wide) }}</table>
        {% for text in samples %}<div class="prose">{{ prose(text) }}</div>{% endfor %}"""
    ).render(
        text_tools(Typesetter()),
        wide=wide,
        results=[OutsideResult(name="A", statement=wide)],
        samples=real.samples(),
    )
    (report := tmp_path / "page.html").write_text(standalone_page("T", "", Markup(body), simulated=False))
    page = visit(report, real.PHONE, ready="math")
    assert real.width_on_a_phone(page) <= real.PHONE
    assert page.locator(".display.more-right").count() >= 6
