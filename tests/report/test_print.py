"""What is printed lacks nothing that the screen has."""

import re

import pypdfium2
import pytest

from producer.report.page import standalone_page
from producer.report.rendering import TEMPLATES
from producer.report.typeset import Typesetter
from producer.text.terminal import SIMULATED

ROWS, COLUMNS = 70, 10
HEADER = [f"Heading{column}x" for column in range(COLUMNS)]
CELLS = [[f"unbreakable{row}and{column}x" for column in range(COLUMNS)] for row in range(ROWS)]


def sheets(page):
    """The text that lies within each sheet of paper, without its spaces."""
    with pypdfium2.PdfDocument(page.pdf(format="A4")) as document:
        return ["".join(sheet.get_textpage().get_text_bounded().split()) for sheet in document]


def tables():
    """One of our own, and one that a model wrote, beside an objection."""
    ours = TEMPLATES.get_template("table.html.j2").module.table(
        {"title": "Ours", "header": HEADER, "rows": CELLS, "legend": "", "detail": True}
    )
    theirs = Typesetter().prose("\n".join("|".join(row) for row in [HEADER, ["-"] * COLUMNS, *CELLS]))
    beside = TEMPLATES.from_string(
        '<div class="annotated"><div class="passage"><span class="line">1</span>'
        '<div class="prose">{{ theirs }}</div><aside>Wrong.</aside></div></div>'
    )
    return ours, type(ours)(beside.render(theirs=theirs))


@pytest.mark.parametrize(("whose", "width"), [(0, 390), (1, 1280)])
def test_a_wide_and_long_table_keeps_every_cell_and_repeats_its_headings(visit, tmp_path, whose, width):
    (file := tmp_path / "page.html").write_text(standalone_page("T", "", tables()[whose], simulated=False))
    page = visit(file, width, ready="h1")
    page.evaluate("document.querySelectorAll('details').forEach(fold => fold.open = true); fit()")
    assert page.evaluate("document.documentElement.scrollWidth") <= width
    printed = [sheet for sheet in sheets(page) if "unbreakable" in sheet]
    assert re.findall(r"unbreakable\d+and\d+x", "".join(printed)) == [cell for row in CELLS for cell in row]
    assert len(printed) > 1 and all("".join(HEADER) in sheet for sheet in printed)


def test_an_open_call_is_printed_whole_in_the_place_of_the_page(stored, visit):
    call = next(each for each in stored.run("proved").transcript() if each.job.key.endswith("/continue-1"))
    page = visit(f"{stored.report('proved').as_uri()}#call-{call.job.id}", ready="dialog[open]")
    page.get_by_label("Show the exact text").check()
    printed = sheets(page)
    text = "".join(printed)
    for said in (*(each.content for each in call.request.messages), call.reply.text, SIMULATED):
        assert [word for word in re.findall("[A-Za-z]{4,}", said) if word not in text] == []
    assert len(printed) > 1 and stored.run("proved").id in printed[0] and "Inputfromcache" not in text
    assert not page.locator("dialog details").first.evaluate("fold => fold.open")
