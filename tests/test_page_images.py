"""A PDF's pages as images."""

import random
from io import BytesIO

import pytest
from PIL import Image

from models.errors import UserError
from models.pictures import Picture
from tests.test_projects import pdf
from worker.documents import pdf as reader
from worker.documents.png import as_png

GREY, RGB = 0, 2


def drawing(*pages, box="0 0 600 800"):
    """A PDF whose pages hold those drawing commands and no text."""
    data = pdf(*([f") ' ET {commands} BT ("] for commands in pages))
    return data.replace(b"0 0 600 800", box.encode())


def pixels(png):
    return Image.open(BytesIO(png)).tobytes()


def test_a_pages_image_depends_on_that_page_alone():
    one = list(reader.page_images(pdf(["x = 1"], ["y = 2"], []), "It"))
    other = list(reader.page_images(pdf(["Something else."], ["y = 2"], ["y = 3"]), "It"))
    assert [page.picture.caption for page in one] == ["Page 1", "Page 2", "Page 3"]
    assert one[1] == other[1] and one[1].picture == Picture.of(one[1].png, "Page 2")
    assert len({page.picture.id for page in one + other}) == 5
    assert [page.blank for page in one] == [False, False, True]


def test_colour_is_kept_only_where_there_is_some():
    black, red = reader.page_images(drawing("100 100 50 50 re f", "1 0 0 rg 100 100 50 50 re f"), "It")
    assert (black.png[25], red.png[25]) == (GREY, RGB)
    assert b"\xff\0\0" * 100 in pixels(red.png)


@pytest.mark.parametrize("box", ["0 0 600 800", "0 0 14400 14400", "0 0 842 595", "0 0 20 20", "0 0 9000 20"])
def test_ink_in_the_corners_is_kept_within_the_largest_size(box):
    width, height = map(int, box.split()[2:])
    (page,) = reader.page_images(drawing(f"0 0 9 9 re {width - 9} {height - 9} 9 9 re f", box=box), "It")
    assert max(page.picture.width, page.picture.height) == reader.IMAGE_SIDE


def test_the_worst_image_is_within_every_vendors_limit():
    noise = random.Random(0)
    page = Image.frombytes("RGB", (reader.IMAGE_SIDE,) * 2, noise.randbytes(3 * reader.IMAGE_SIDE**2))
    assert len(as_png(page)) * 4 / 3 < 5_000_000


def test_a_scan_has_no_text_and_its_inked_pages_are_known():
    scan = drawing("", "0.01 w 100 100 m 103 100 l S", "1 g 0 0 600 800 re f", "100 100 50 50 re f")
    assert reader.pdf_pages(scan, "It", 1000) == [""] * 4
    assert reader.inked_pages(scan, "It", [1, 2, 3]) == [2]
    assert [page.blank for page in reader.page_images(scan, "It")] == [True, False, True, False]


def test_damage_and_excess_are_refused_plainly(monkeypatch):
    with pytest.raises(UserError, match="It is a PDF that is damaged"):
        list(reader.page_images(b"%PDF-1.7 no more", "It"))
    with pytest.raises(UserError, match="1,000 pages"):
        list(reader.page_images(pdf(*[[]] * 1001), "It"))
    monkeypatch.setattr(reader, "MAX_IMAGE_BYTES", 100)
    with pytest.raises(UserError, match="100 bytes of page images"):
        list(reader.page_images(pdf(["A line."]), "It"))
