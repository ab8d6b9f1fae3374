"""The viewer in Chromium."""

import json
import signal
from pathlib import Path

from playwright.sync_api import expect

from producer.simulator.search import script
from tests.report.stored import HOSTILE_NAME, STARTER
from tests.support.needs import wait_for
from tests.support.served import Turnstile


def test_a_running_search_stays_current_and_keeps_the_readers_place(cli, serve, view, visit):
    viewer = view(cli.settings)
    page = visit(viewer.url, ready="text=No runs yet")
    turnstile = Turnstile(script, free=1)
    serve(turnstile)
    running = cli.start(
        "submit", STARTER, "--model", "mine", "--no-direct", "--explorers", 2, "--concurrency", 1, "--json"
    )
    wait_for(lambda: turnstile.held)
    page.get_by_role("link", name=STARTER.name).click()

    expect(page.locator("#in-flight tbody tr")).to_have_count(1)
    expect(page.locator("#held")).to_contain_text("at most $")
    expect(page.locator("#remarks")).to_contain_text("Waiting:")
    expect(page.locator("#commands")).to_contain_text("producer pause")
    expect(page.locator("#map-A")).to_contain_text("under way")
    page.locator("#in-flight a").first.click()
    expect(page.locator("dialog")).to_contain_text("numerical radius")
    page.go_back()

    fold = page.locator("details", has_text="exactly as the models got it")
    fold.locator("summary").click()
    page.locator("#calls").get_by_role("button", name="Output").click()
    page.fill("#calls input", "explorer")
    page.locator("#calls").evaluate("calls => { calls.style.minHeight = '100vh'; calls.scrollIntoView(); }")
    top = page.locator("#calls h2").bounding_box()["y"]

    turnstile.open()
    assert running.wait().json["outcome"] == "proved"
    expect(page.locator("#outcome h2")).to_have_text("Proved")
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
