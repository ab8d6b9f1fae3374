"""Images that go with a prompt."""

from pydantic import PositiveInt

from models.frozen import Frozen


class Picture(Frozen):
    """A PNG image. A run stores its bytes once, and its jobs hold only this."""

    id: str  # A hash of the bytes.
    caption: str  # Such as "Page 3". It is sent just before the image.
    width: PositiveInt
    height: PositiveInt
