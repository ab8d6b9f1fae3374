"""Reports of real runs, in Chromium."""

import json
import shutil
from pathlib import Path
from xml.etree import ElementTree

from playwright.sync_api import expect

from producer.simulator.script import ScriptedReply
from producer.text.terminal import SIMULATED
from tests.report.samples import HOSTILE
from tests.support.needs import ROOT

STARTER = ROOT / "examples/starter_problem.md"


def report_of(result):
    return Path(result.json["folder"]) / "report.html"


def assert_plots(folder, *names):
    assert {path.stem for path in (folder / "plots").iterdir()} == set(names)
    for name in names:
        assert SIMULATED in ElementTree.parse(folder / f"plots/{name}.svg").getroot().itertext()
        assert (folder / f"plots/{name}.png").read_bytes().startswith(b"\x89PNG")


def assert_fits_a_phone(page):
    page.set_viewport_size({"width": 360, "height": 700})
    page.evaluate("dispatchEvent(new Event('beforeprint'))")
    assert page.locator("main details:not([open])").count() == 0
    assert page.evaluate("document.documentElement.scrollWidth") <= 360


def test_a_search_is_rebuilt_and_reads_from_outcome_to_calls(cli, visit):
    first = report_of(cli("submit", STARTER, "--model", "simulator", "--json"))
    written = first.read_bytes()
    shutil.rmtree(first.parent)
    report = Path(cli("report", "--json").json["report"])
    assert report.read_bytes() == written
    assert_plots(report.parent, "routes")
    assert SIMULATED in (report.parent / "proof.tex").read_text()

    page = visit(report)
    expect(page.locator(".simulated")).to_have_text(SIMULATED)
    expect(page.locator("h2").first).to_have_text("Proved")
    expect(page.locator("#outcome .card")).to_contain_text("Audited by models")
    assert page.locator("#proof math").count() > 10 and page.locator(".tex").count() == 0

    page.click("#route-B-1 > summary")
    disputed = page.locator("#route-B-1 .marked")
    line, gap = disputed.locator(".prose"), disputed.locator("aside")
    expect(line).to_contain_text("orthonormal basis")
    expect(gap).to_contain_text("Only a normal matrix")
    assert line.bounding_box()["y"] == gap.bounding_box()["y"]

    page.click("#route-B-1 [data-calls]")
    assert all("route/1/B/" in row for row in page.locator("#calls tbody tr").all_inner_texts())
    page.locator("#calls tbody tr").first.click()
    expect(page.locator("dialog summary").last).to_have_text("Reply")
    expect(page.locator("dialog")).to_contain_text("numerical radius")
    page.keyboard.press("Escape")
    assert_fits_a_phone(page)


def test_a_sweeps_grid_opens_to_votes_and_calls(cli, visit):
    arms = "offx1,lowx1,lowx4"
    result = cli(
        "sweep", "--suite", "countdown5", "--n", 30, "--arms", arms, "--model", "simulator", "--json"
    )
    report = report_of(result)
    assert_plots(report.parent, "pareto", "effort", "sampling", "tokens", "anatomy")

    page = visit(report)
    expect(page.locator("#calls [role=status]")).to_have_text(f"1–25 of {result.json['calls']}")
    right = page.locator("#items td:nth-child(2) .good")
    expect(page.locator("#items tbody tr")).to_have_count(25)
    shown = right.count()
    page.click("#items >> text=Next")
    assert shown + right.count() == round(30 * result.json["arms"][0]["accuracy"])

    page.locator("#items td:nth-child(4) button").first.click()
    votes = page.locator("dialog details[open] tr").count()
    page.click("dialog >> text=Show its calls")
    expect(page.locator("#calls tbody tr")).to_have_count(votes + 1)  # And the one at effort off.
    assert_fits_a_phone(page)


def test_hostile_text_runs_and_loads_nothing(cli, serve, visit):
    text = "\n\n".join(HOSTILE)
    reply = f"<reading>{text}</reading><gap>lines: 3\nobjection: {HOSTILE[0]}</gap><verdict>FAIL</verdict>"
    serve(lambda asked: ScriptedReply(reply, reasoning=text))
    proof = cli.folder / "<img src=x>.md"
    proof.write_text(text)
    page = visit(report_of(cli("audit", proof, proof, "--model", "mine", "--json")))

    expect(page.locator("#verdict h2")).to_contain_text("Rejected")
    expect(page.locator("#text .marked .prose")).to_have_text(HOSTILE[1])
    expect(page.locator("#text .marked aside").first).to_contain_text(HOSTILE[0])
    page.locator("#calls tbody tr", has_text="final-auditor").first.click()
    assert page.locator("dialog pre").last.text_content() == reply
    assert page.locator("body :is(img, style, iframe, a:not([href^='#']))").count() == 0
    assert page.evaluate("window.hacked") is None and not page.troubles

    # Even a script that got into the page would not run.
    page.evaluate("document.body.append(make('script', {}, 'window.hacked = 1'))")
    assert page.evaluate("window.hacked") is None
    assert "Content Security Policy" in page.troubles.pop()


def test_a_calibration_lists_the_auditors_mistakes(cli, serve, visit):
    serve(lambda asked: ScriptedReply("<reading>Fine.</reading><verdict>PASS</verdict>"))
    rows = [
        {"id": f"p{rating}", "problem": "1 < 2", "proof": f"By {rating}.", "rating": rating}
        for rating in (0, 7)
    ]
    (cli.folder / "graded.jsonl").write_text("\n".join(map(json.dumps, rows)))
    page = visit(report_of(cli("calibrate", "graded.jsonl", "--model", "mine", "--json")))
    expect(page.locator("#rates td").nth(1)).to_contain_text("1/1")
    expect(page.locator("#accepts summary")).to_contain_text("p0, rated 0")
    expect(page.locator("#rejects p")).to_have_text("None.")
