"""Reports of real runs, in Chromium."""

import json
import re
from pathlib import Path
from xml.etree import ElementTree

import pypdfium2
from playwright.sync_api import expect

from producer.report.page import write_report
from producer.text.terminal import SIMULATED
from tests.report.samples import HOSTILE
from tests.report.stored import HOSTILE_REPLY

PHONE = 390


def assert_plots(folder, *names):
    assert {path.stem for path in (folder / "plots").iterdir()} == set(names)
    for name in names:
        assert SIMULATED in ElementTree.parse(folder / f"plots/{name}.svg").getroot().itertext()
        assert (folder / f"plots/{name}.png").read_bytes().startswith(b"\x89PNG")


def off_screen(page, selector):
    """The text of each such element that is shown, and is cut off at the side."""
    return page.eval_on_selector_all(
        selector,
        """all => all.filter(each => each.checkVisibility()).filter(each => {
          const box = each.getBoundingClientRect();
          return box.left < 0 || box.right > innerWidth;
        }).map(each => each.textContent)""",
    )


def dead_links(page):
    return page.eval_on_selector_all(
        "a[href^='#']",
        """all => all.map(link => link.getAttribute("href").slice(1))
          .filter(id => !/^(call|item)-/.test(id) &&
            document.querySelectorAll(`[id="${id}"]`).length !== 1)""",
    )


def column(table, heading):
    headings = table.locator("th").all_text_contents()
    return [
        cell.strip()
        for cell in table.locator(f"td:nth-child({headings.index(heading) + 1})").all_text_contents()
    ]


def test_a_search_is_rebuilt_and_reads_from_outcome_to_calls(stored, visit, tmp_path):
    report = write_report(stored.run("proved"), tmp_path)
    assert report.read_bytes() == stored.report("proved").read_bytes()
    assert_plots(tmp_path, "routes")
    assert SIMULATED in (tmp_path / "proof.tex").read_text()

    page = visit(report)
    expect(page.locator(".simulated")).to_have_text(SIMULATED)
    expect(page.locator("h2").first).to_have_text("Proved")
    expect(page.locator("#outcome .card")).to_contain_text("Audited by models")
    assert page.locator("#proof math").count() > 10 and page.locator(".tex").count() == 0
    assert not dead_links(page)

    page.click("#route-B-1 > summary")
    disputed = page.locator("#route-B-1 .marked")
    line, gap = disputed.locator(".prose"), disputed.locator("aside")
    expect(line).to_contain_text("orthonormal basis")
    expect(gap).to_contain_text("Only a normal matrix")
    assert line.bounding_box()["y"] == gap.bounding_box()["y"]

    page.click("#route-B-1 [data-calls]")
    assert all("route/1/B/" in row for row in page.locator("#calls tbody tr").all_inner_texts())
    page.locator("#calls tbody tr").first.click()
    expect(page.locator("dialog summary").last).to_contain_text("Reply")
    expect(page.locator("dialog")).to_contain_text("numerical radius")
    page.keyboard.press("Escape")

    page.set_viewport_size({"width": PHONE, "height": 800})
    page.evaluate("document.querySelectorAll('details').forEach(fold => fold.open = true); fit()")
    assert page.evaluate("document.documentElement.scrollWidth") <= PHONE
    assert not off_screen(page, "#route-map .box, #cost td, #calls td")


def test_a_click_on_cost_sorts_all_the_calls(stored, visit):
    page = visit(stored.report("unresolved"))
    calls = page.locator("#calls table")
    costs = sorted(each.call.cost / 1e12 for each in stored.run("unresolved").transcript())
    assert len(costs) > 25
    for expected in (costs[::-1], costs):
        calls.get_by_role("button", name="Cost").click()
        shown = [float(cell.lstrip("$")) for cell in column(calls, "Cost")]
        assert [round(cost, 4) for cost in shown] == [round(cost, 4) for cost in expected[:25]]


def test_a_call_or_a_route_has_an_address_and_back_closes_it(stored, visit):
    page = visit(stored.report("unresolved"))
    plain, addresses = page.url, {}
    for opener, opened in (("#route-A-1 > summary", "#route-A-1[open]"), ("#calls tbody a", "dialog[open]")):
        page.locator(opener).first.click()
        addresses[page.url] = opened, page.locator(opened).text_content()
        page.go_back()
        expect(page.locator(opened)).to_have_count(0)
        assert page.url == plain
    assert len(addresses) == 2
    for address, (opened, text) in addresses.items():
        expect(visit(address).locator(opened)).to_be_in_viewport()
        assert page.locator(opened).text_content() == text


def test_a_gap_in_the_map_or_under_open_gaps_leads_to_the_disputed_line(stored, visit):
    page = visit(stored.report("unresolved"))
    for link in ("#map-A a.box", "#gap-of-A a"):
        page.click(link)
        disputed = page.locator(".passage.marked.pointed")
        expect(disputed).to_be_in_viewport()
        expect(disputed.locator("aside")).to_contain_text("One vector shows only")
        page.go_back()
        expect(disputed).to_be_hidden()


def test_an_unresolved_search_names_the_furthest_route_and_links_its_lemmas(stored, visit):
    page = visit(stored.report("unresolved"))
    expect(page.locator(".furthest")).to_have_text(
        re.compile(r"Route A .* got furthest: 2 audited lemmas".replace(" ", r"\s+"))
    )
    page.locator(".furthest").get_by_role("link", name="A1.2").click()
    lemma = page.locator("details.pointed[open]")
    expect(lemma).to_be_in_viewport()
    expect(lemma).to_contain_text(re.compile(r"A1\.2\s+audited.*route A, round 1.*Proof\.", re.DOTALL))
    assert page.locator("#route-A-1 .prose a[href='#lemma-A1.1']").count()
    assert not dead_links(page)


def test_a_filter_finds_an_arms_wrong_items_and_a_click_a_votes_reply(stored, visit):
    page = visit(stored.report("sweep"))
    grid = page.locator("#items table")
    accuracy = next(arm["accuracy"] for arm in stored.json["sweep"]["arms"] if arm["arm"] == "lowx4")
    page.select_option("#items select", label="Wrong in lowx4")
    marks = column(grid, "lowx4")
    assert len(marks) == round(40 * (1 - accuracy)) > 0 and set(marks) <= {"✗", "∅"}

    grid.get_by_role("button", name="lowx4: wrong").first.click()
    vote = page.locator("dialog details[open] tr").nth(1)
    expect(vote).to_contain_text("Sample 1")
    answer, tokens = vote.locator("td").all_text_contents()[1::2]
    vote.get_by_role("link").click()
    expect(page.locator("dialog .soft")).to_contain_text(re.compile(rf"/low/1 .* {tokens.split()[0]} out"))
    expect(page.locator("dialog pre").last).to_contain_text(answer)


def test_the_grid_agrees_with_the_table_that_it_names(stored, visit):
    page = visit(stored.report("sweep"))
    expect(page.locator("#items > p")).to_contain_text("The grid is as drawn")
    expect(page.locator("#tables h3").first).to_contain_text("As drawn")
    right = page.evaluate(
        """grids.get("items").contents.then(({ arms, items }) =>
          arms.map((_, at) => items.filter(item => isRight(item.arms[at][0])).length))"""
    )
    assert column(page.locator("#tables table").first, "right") == [f"{2.5 * n:.1f}" for n in right]


def test_an_imported_reply_opens_from_its_vote(cli, visit, view):
    replies = ["<think>\nHalf of $2$.\n</think>\nSo \\boxed{1}.", "<img src=x> \\boxed{3}"]
    rows = [
        {"question": f"What is $\\frac{{{2 * n}}}{{2}}$?", "answer": n, "replies": replies} for n in (1, 2)
    ]
    (cli.folder / "rows.jsonl").write_text("\n".join(map(json.dumps, rows)))
    done = cli("import", "rows.jsonl", "--arms", "x2", "--json").json
    served = view(cli.settings).url.replace("/?", f"/runs/{done['run']}?")
    for where in (Path(done["folder"]) / "report.html", served):
        page = visit(where, ready="#items tbody tr")
        expect(page.locator("#items tbody math")).to_have_count(2)
        page.locator("#items tbody a").last.click()
        for number, reply in enumerate(replies):
            page.get_by_role("link", name=f"Sample {number}").click()
            expect(page.locator("dialog h2")).to_have_text("An imported reply")
            assert page.locator("dialog pre").text_content() == reply
            page.go_back()


def test_a_printed_sweep_has_every_item(stored, visit):
    page = visit(stored.report("sweep"), PHONE)  # Where the screen has a card for each row.
    names = page.evaluate("grids.get('items').contents.then(({ items }) => items.map(item => item.preview))")
    assert len(names) == 40
    with pypdfium2.PdfDocument(page.pdf()) as document:
        printed = " ".join(sheet.get_textpage().get_text_range() for sheet in document)
    assert [name for name in names if name not in printed] == []
    assert printed.count("Item offx1") > 1 and "The list of calls is not printed" in printed
    expect(page.locator("#items tbody tr")).to_have_count(25)


def test_a_phone_shows_whole_plots_and_every_column(stored, visit):
    report = stored.report("sweep")
    assert_plots(report.parent, "pareto", "effort", "sampling", "tokens", "anatomy")
    page = visit(report, PHONE)
    assert page.evaluate("document.documentElement.scrollWidth") <= PHONE
    assert not off_screen(page, "svg, svg text, td, th")
    labels = page.locator("#result svg:visible text")
    arms = {arm["arm"] for arm in stored.json["sweep"]["arms"]}
    assert len(arms) == 11 and arms <= set(" ".join(labels.all_text_contents()).split())
    assert "Too crowded" not in page.locator("#result").text_content()
    assert min(labels.evaluate_all("all => all.map(label => label.getBoundingClientRect().height)")) >= 9
    expect(page.locator("#calls td[data-label='Cost']").first).to_be_visible()


def test_the_grid_takes_a_few_tabs_and_focus_follows_the_view(stored, visit):
    page = visit(stored.report("sweep"))
    focus, rows = page.locator(":focus"), page.locator("#items tbody tr")
    page.focus("#items select")
    for key in ("Tab", "ArrowDown", "ArrowDown", "ArrowRight", "Enter"):
        page.keyboard.press(key)
    expect(page.locator("dialog :focus")).to_have_text("Close")
    page.keyboard.press("Escape")
    expect(rows.nth(1).locator("button").first).to_be_focused()
    page.keyboard.press("Tab")
    expect(focus).to_have_text("Next")
    page.keyboard.press("Enter")
    expect(page.locator("#items [role=status]")).to_have_text("26–40 of 40")
    expect(rows.first.locator("a")).to_be_focused()
    expect(focus).to_be_in_viewport()


def test_a_closed_panel_gives_the_focus_back_and_the_bar_hides_no_row(stored, visit):
    page = visit(f"{stored.report('sweep').as_uri()}#calls")
    link = page.locator("#calls tbody a").nth(20)
    for opens in (lambda: link.press("Enter"), page.locator("#calls tbody tr").nth(20).click):
        opens()
        expect(page.locator("dialog :focus")).to_have_text("Close")
        page.keyboard.press("Escape")
        expect(link).to_be_focused()
        expect(link).to_be_in_viewport()

    page.locator("#items tbody a").last.focus()
    page.evaluate("document.activeElement.scrollIntoView(); scrollBy(0, -80)")
    for _ in range(5):
        page.keyboard.press("ArrowUp")
        assert page.evaluate(
            "document.activeElement.getBoundingClientRect().top >= document.querySelector('nav').offsetHeight"
        )


def test_the_tables_explain_their_terms_and_round_alike(stored, visit):
    page = visit(stored.report("sweep"))
    legends = " ".join(page.locator(".scroll + .soft:visible").all_text_contents())
    assert re.search(r"\w+x(\d) takes up to \1 samples", legends)
    for term in ("usd/point is", "CI is", "cover, ", "tie, ", "cut, ", "invalid, ", "pass@k, ", "* is"):
        assert term in legends
    table = page.locator("#tables table").first
    exact = [f"{round(40 * arm['accuracy']) * 2.5:.1f}" for arm in stored.json["sweep"]["arms"]]
    assert column(table, "right") == exact and any(share.endswith(".5") for share in exact)
    shares = re.findall(r"[\d.]+%", " ".join(page.locator("td").all_text_contents()))
    assert shares and all(re.fullmatch(r"\d+\.\d%", share) for share in shares)


def test_a_calibration_without_a_flawed_proof_measures_no_false_accepts(stored, visit):
    page = visit(stored.report("calibration"))
    rates = page.locator("#rates table").first
    assert set(column(rates, "False accepts")) == {"not measured"}
    expect(page.locator("#accepts p")).to_contain_text("Not measured")
    assert column(rates, "False rejects")[0].startswith("1/2")
    page.get_by_text("disliked, rated 7").click()
    expect(page.locator("#rejects .prose").first).to_have_text("1 < 2")
    expect(page.locator("#rejects .passage .prose")).to_have_text([re.compile(r"One\.\s+Two\."), "Three."])
    expect(page.locator("#rejects .marked aside").first).to_contain_text(HOSTILE[0])


def test_hostile_text_runs_and_loads_nothing(stored, visit, view):
    served = view(stored.cli.settings).url.replace("/?", f"/runs/{stored.json['hostile']['run']}?")
    for where in (stored.report("hostile"), served):
        page = visit(where)
        expect(page.locator("#verdict h2")).to_contain_text("Rejected")
        expect(page.locator("#text .marked .prose")).to_have_text(HOSTILE[1])
        expect(page.locator("#text .marked aside").first).to_contain_text(HOSTILE[0])
        page.locator("#calls tbody tr", has_text="final-auditor").first.click()
        assert page.locator("dialog pre").last.text_content() == HOSTILE_REPLY
        assert page.locator("body :is(img, style, iframe, a:not([href^='#'], [href='/']))").count() == 0
        assert page.evaluate("window.hacked") is None and not page.troubles

        # Even a script that got into the page would not run.
        page.evaluate("document.body.append(make('script', {}, 'window.hacked = 1'))")
        assert page.evaluate("window.hacked") is None
        assert "Content Security Policy" in page.troubles.pop()
