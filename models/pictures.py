"""Images that go with a prompt, and the tokens that they take."""

import hashlib
import struct
from math import ceil

from pydantic import Field, PositiveInt

from models.frozen import Frozen

PNG_START = b"\x89PNG\r\n\x1a\n\0\0\0\rIHDR"  # The width and the height follow.
# Pixels along the side of the square that makes one token. GPT takes 32, and bills 1.2 tokens for it.
USUAL_PATCH, SMALLEST_PATCH = 28, 16  # Claude's and Qwen's, and Pixtral's.
# Tokens of models that scale every image to a size of their own: Gemini's, and more than Llama's or LLaVA's.
USUAL_FIXED, LARGEST_FIXED = 1120, 8192
MARKER_TOKENS = 128  # Ample room for what a chat template wraps around an image.


class Picture(Frozen):
    """A PNG image. A run stores its bytes once, and its jobs hold only this."""

    id: str  # A hash of the bytes.
    caption: str = Field(pattern=r"\S")  # Such as "Page 3". It is sent just before the image.
    width: PositiveInt
    height: PositiveInt

    @classmethod
    def of(cls, png: bytes, caption: str) -> "Picture":
        """The record of those bytes. Raises `ValueError` if they are no PNG."""
        if not png.startswith(PNG_START) or len(png) < len(PNG_START) + 8:
            raise ValueError("the image is not a PNG")
        width, height = struct.unpack_from(">II", png, len(PNG_START))
        return cls(id=hashlib.sha256(png).hexdigest()[:32], caption=caption, width=width, height=height)


def usual_tokens(picture: Picture) -> int:
    """About the tokens that a picture takes at the dearer vendors, for estimates and to fit a context."""
    return max(USUAL_FIXED, ceil(picture.width / USUAL_PATCH) * ceil(picture.height / USUAL_PATCH))


def max_tokens(picture: Picture) -> int:
    """An upper bound on the tokens of a picture and its caption. A token may end each row of patches."""
    patches = (ceil(picture.width / SMALLEST_PATCH) + 1) * ceil(picture.height / SMALLEST_PATCH)
    return max(LARGEST_FIXED, patches) + len(picture.caption.encode()) + MARKER_TOKENS
