"""Small images, and what a server finds of them in a request's body."""

import random
from base64 import b64decode, b64encode

from PIL import Image

from models.pictures import Picture
from worker.documents.png import as_png

PNGS = [
    as_png(Image.frombytes("L", (300, 400), random.Random(seed).randbytes(300) * 400)) for seed in range(3)
]
PAGES = tuple(Picture.of(png, f"Page {number}") for number, png in enumerate(PNGS, 1))
BY_ID = {page.id: png for page, png in zip(PAGES, PNGS, strict=True)}


def in_base64(picture_id):
    return b64encode(BY_ID[picture_id]).decode()


def _part(part):
    match part:
        case {"type": "text" | "input_text", "text": text}:
            return text.strip()
        case {"type": "image", "source": {"type": "base64", "media_type": "image/png", "data": data}}:
            return b64decode(data, validate=True)
        case {"type": "image_url", "image_url": {"url": url}} | {"type": "input_image", "image_url": url}:
            assert url.startswith("data:image/png;base64,")
            return b64decode(url.partition(",")[2], validate=True)
    raise AssertionError(part)


def seen_in(body):
    """The texts and the PNGs of a body in any format, in order."""
    found = []
    for message in body.get("messages") or body["input"]:
        content = message["content"]
        if isinstance(content, str):
            found += [content.removesuffix("\n[img]"), *map(b64decode, message.get("images", ()))]
        else:
            found += map(_part, content)
    return found
