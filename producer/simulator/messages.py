"""A chat message as the simulator takes it: a text, or parts that are texts and PNG images."""

from base64 import b64decode
from typing import Annotated, Literal

from pydantic import BaseModel, BeforeValidator, Field

from models.pictures import Picture, usual_tokens
from producer.simulator.cache import BYTES_PER_TOKEN

DATA_URL = "data:image/png;base64,"


def _png(url: object) -> bytes:
    if not (isinstance(url, str) and url.startswith(DATA_URL)):
        raise ValueError("an image must be a PNG in a data URL")
    Picture.of(png := b64decode(url.removeprefix(DATA_URL), validate=True), "Image")
    return png


class _Text(BaseModel):
    type: Literal["text"]
    text: str

    @property
    def billed(self) -> str:
        return self.text


class _Address(BaseModel):
    png: Annotated[bytes, BeforeValidator(_png)] = Field(alias="url")


class _Image(BaseModel):
    type: Literal["image_url"]
    image_url: _Address

    @property
    def billed(self) -> str:
        picture = Picture.of(self.image_url.png, "Image")
        return picture.id.ljust(usual_tokens(picture) * BYTES_PER_TOKEN)


class ChatMessage(BaseModel):
    role: str
    content: str | list[_Text | _Image]

    @property
    def text(self) -> str:
        if isinstance(self.content, str):
            return self.content
        return "".join(part.text for part in self.content if isinstance(part, _Text))

    @property
    def billed(self) -> str:
        """The text that is counted and cached, in which each image stands as a text of as many tokens."""
        return (
            self.content if isinstance(self.content, str) else "".join(part.billed for part in self.content)
        )

    @property
    def pngs(self) -> list[bytes]:
        parts = [] if isinstance(self.content, str) else self.content
        return [part.image_url.png for part in parts if isinstance(part, _Image)]
