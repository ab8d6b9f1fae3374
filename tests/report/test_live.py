"""The viewer in Chromium."""

import json
import signal
import threading
from pathlib import Path

from playwright.sync_api import expect

from producer.simulator.search import script
from producer.viewer import findings
from producer.viewer.findings import latest_findings
from tests.report.stored import HOSTILE_NAME, STARTER
from tests.support.needs import wait_for
from tests.support.served import Turnstile


def test_a_running_search_stays_current_and_keeps_the_readers_place(cli, serve, view, visit):
    viewer = view(cli.settings)
    page = visit(viewer.url, ready="text=No runs yet")
    turnstile = Turnstile(script, free=1)
    serve(turnstile)
    options = ("--model", "mine", "--no-direct", "--explorers", 2, "--concurrency", 1, "--confirm", "--json")
    run = cli("submit", STARTER, *options).json["run"]
    page.get_by_role("link", name=STARTER.name).click()
    expect(page.locator("#remarks code")).to_have_text(f"producer resume {run} --approve")
    go_on = page.locator("#commands div", has_text="Go on").locator("code").text_content()
    running = cli.start(*go_on.split()[1:], "--json")
    wait_for(lambda: turnstile.held)
    page.evaluate("tryRefresh()")

    expect(page.locator("#in-flight tbody tr")).to_have_count(1)
    expect(page.locator("#held")).to_contain_text("at most $")
    expect(page.locator("#remarks")).to_contain_text("Waiting:")
    expect(page.locator("#commands")).to_contain_text("producer pause")
    expect(page.locator("#map-A")).to_contain_text("under way")
    page.locator("#in-flight a").first.click()
    expect(page.locator("dialog")).to_contain_text("numerical radius")
    page.go_back()
    flying = page.locator("#in-flight a").first.get_attribute("href")

    fold = page.locator("details", has_text="exactly as the models got it")
    fold.locator("summary").click()
    page.locator("#calls").get_by_role("button", name="Output").click()
    page.fill("#calls input", "explorer")
    page.locator("#calls").evaluate("calls => { calls.style.minHeight = '100vh'; calls.scrollIntoView(); }")
    top = page.locator("#calls h2").bounding_box()["y"]

    page.evaluate("address => location.hash = address", flying)
    expect(page.locator("dialog .soft").first).to_contain_text("in flight")
    page.locator("dialog summary", has_text="Prompt").click()

    turnstile.open()
    assert running.wait().json["outcome"] == "proved"
    expect(page.locator("#outcome h2")).to_have_text("Proved")
    expect(page.locator("dialog summary").last).to_contain_text("Reply")
    expect(page.locator("dialog .soft").first).not_to_contain_text("in flight")
    expect(page.locator("dialog details[open] > :focus")).to_have_text("Prompt")
    page.keyboard.press("Escape")
    expect(page.locator("dialog")).to_be_hidden()
    expect(page.locator("#lemma-A1\\.1 math").first).to_be_attached()
    expect(page.locator("#in-flight, .box.busy")).to_have_count(0)
    assert abs(page.locator("#calls h2").bounding_box()["y"] - top) < 2
    expect(fold).to_have_attribute("open", "")
    expect(page.locator("#calls input")).to_be_focused()
    expect(page.locator("#calls td:nth-child(2)")).to_have_text(
        ["explorer"] * min(25, cli.sql("SELECT count(*) FROM calls WHERE role = 'explorer'")[0][0])
    )
    outputs = [
        int(cell.replace(",", "")) for cell in page.locator("#calls td:nth-child(6)").all_text_contents()
    ]
    assert outputs == sorted(outputs, reverse=True)

    # All those changes add up to the page that a newcomer gets.
    expect(page.locator("#behind, [data-moving]")).to_have_count(0)
    patched = page.locator("#findings").text_content()
    assert visit(page.url).locator("#findings").text_content() == patched

    viewer.stop()
    page.evaluate("tryRefresh()")
    expect(page.locator("#offline")).to_contain_text("The viewer does not answer")
    page.goto("about:blank")
    page.troubles[:] = [each for each in page.troubles if "ERR_CONNECTION" not in str(each)]


STATE = """() => ({
  folds: [...document.querySelectorAll("main details[open] > summary")].map(each => each.textContent),
  tables: [...document.querySelectorAll("#cost tbody, #calls tbody, .pager")].map(each => each.textContent),
  focus: document.activeElement.textContent,
  top: Math.round(document.querySelector("#route-B-1").getBoundingClientRect().top),
})"""


def test_a_reload_a_restart_and_a_new_tab_keep_the_readers_place(stored, view, visit, monkeypatch):
    viewer, path = view(stored.cli.settings), f"/runs/{stored.json['proved']['run']}?"
    page = visit(viewer.url.replace("/?", path))
    expect(page.locator("#proof .soft a")).to_have_attribute("href", f"{path[:-1]}/files/proof.tex")
    page.locator("#cost").get_by_role("button", name="Role").click()
    page.locator("#calls").get_by_role("button", name="Output").click()
    page.fill("#calls input", "r")
    page.get_by_role("button", name="Next").click()
    expect(page.locator(".pager")).to_contain_text("26–")
    for fold in ("#route-A-1", "#route-B-1", "#route-C-1", "#route-B-1 > details >> nth=-1"):
        page.locator(fold).locator("> summary").click()
    page.evaluate("scrollBy(0, 137)")
    state = page.evaluate(STATE)

    def as_it_was():
        expect(page.locator("#behind")).to_have_count(0)
        page.wait_for_function("() => !toRestore && document.readyState === 'complete'")
        assert page.evaluate(STATE) == state

    page.reload()
    as_it_was()

    # The new viewer has no findings yet, first for the page that stayed open and then for one that is opened.
    viewer.stop()
    latest_findings.cache_clear()
    ready, make = threading.Event(), findings.findings_of
    monkeypatch.setattr(findings, "PATIENCE_SECONDS", 0)
    monkeypatch.setattr(findings, "findings_of", lambda *given: ready.wait(60) and make(*given))
    viewer = view(stored.cli.settings, port=viewer.port)
    page.request.get(viewer.url)
    page.evaluate("refresh()")
    as_it_was()
    page.goto("about:blank")
    page.goto(viewer.url.replace("/?", path))
    expect(page.locator("#behind")).to_be_visible()
    ready.set()
    as_it_was()
    page.troubles[:] = [each for each in page.troubles if "Failed to load resource" not in str(each)]


def test_runs_sort_by_date_and_a_refresh_keeps_the_order_and_the_focus(stored, view, visit):
    page = visit(view(stored.cli.settings).url, ready="#runs")
    oldest_first = [run for (run,) in stored.cli.sql("SELECT id FROM runs ORDER BY created_at")]
    for expected in (oldest_first[::-1], oldest_first):
        page.get_by_role("button", name="Started").click()
        (link := page.locator("#runs tbody a").nth(2)).focus()
        page.evaluate("refresh()")
        expect(page.locator("#runs .whole")).to_have_text(expected)
        expect(link).to_be_focused()
    days = ["2026-12-31", "2027-01-02", "2027-01-10", "2027-02-01"]
    page.evaluate(
        """days => document.querySelector("#spend tbody").replaceChildren(
          ...days.map(day => make("tr", {}, cell(day))))""",
        days[2:] + days[:2],
    )
    page.get_by_role("button", name="Day").click()
    expect(page.locator("#spend td")).to_have_text(days[::-1])


def test_open_signs_the_browser_in_with_no_token_on_its_command_line(cli, one_tab):
    (browser := cli.folder / "browser").write_text('#!/bin/sh\necho "$@"\n')
    browser.chmod(0o700)
    running = cli.start("view", "--port", 0, "--open", "--json", env={"BROWSER": str(browser)})
    printed, opened = wait_for(lambda: running.out.count("\n") == 2 and running.out.splitlines())
    address, token = json.loads(printed)["url"].split("?token=")
    file = Path(opened.removeprefix("file://"))
    assert token not in opened and file.stat().st_mode & 0o077 == 0
    one_tab.goto(opened, wait_until="commit")
    expect(one_tab).to_have_url(address)
    one_tab.reload()
    expect(one_tab.locator("main")).to_contain_text("No runs yet")
    one_tab.context.clear_cookies()  # As when the viewer is started again.
    one_tab.evaluate("tryRefresh()")
    expect(one_tab.locator("#offline")).to_contain_text("Open the whole address")
    one_tab.goto("about:blank")
    running.send(signal.SIGINT)
    assert running.wait().code == 130 and not file.exists()


def test_the_list_has_each_run_and_the_spend_and_fits_a_phone(stored, view, visit):
    page = visit(view(stored.cli.settings).url, 390, ready="#runs")
    for run in stored.json.values():
        row = page.locator(f"#run-{run['run']}")
        expect(row).to_contain_text([run["outcome"] or "done"])
        expect(row).to_contain_text(f"${float(run['usd']):.4f}")
    expect(page.locator("#runs")).to_contain_text(HOSTILE_NAME)
    calls = page.locator("#spend td:nth-child(3)").all_text_contents()
    assert sum(int(cell.replace(",", "")) for cell in calls) == sum(
        run["calls"] for run in stored.json.values()
    )
    expect(page.locator("#spend dd").first).to_have_text("$0.00")  # All of it was play money.
    assert page.evaluate("document.documentElement.scrollWidth") <= 390
    assert page.locator("main .more-right").count() == 0
