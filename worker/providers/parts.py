"""The typed parts of a message, text and images, in each vendor's words."""

from collections.abc import Callable
from dataclasses import dataclass

from models.exchange import Message
from models.frozen import Json
from worker.providers.base import Attempt, CallFailed, Remedy

PNG = "image/png"
DETAIL = "high"  # Left to itself, a server may shrink an image until its subscripts are lost.


@dataclass(frozen=True)
class Parts:
    """One wire format's way to write the parts of a message."""

    text_type: str
    image: Callable[[str], Json]  # From a PNG in base64.

    def text(self, text: str) -> Json:
        return {"type": self.text_type, "text": text}

    def pictures(self, attempt: Attempt, message: Message) -> list[Json]:
        """Each of the message's pictures after its caption, which some servers join to the text before it."""
        return [
            part
            for picture in message.pictures
            for part in (self.text(f"\n\n{picture.caption}"), self.image(attempt.picture(picture.id)))
        ]

    def content(self, attempt: Attempt, message: Message) -> str | list[Json]:
        """A message's text, and then any pictures. Claude refuses a part that is only white space."""
        if not message.pictures:
            return message.content
        text = [self.text(message.content)] if message.content.strip() else []
        return text + self.pictures(attempt, message)


def _url(encoded: str) -> str:
    return f"data:{PNG};base64,{encoded}"


CHAT = Parts("text", lambda png: {"type": "image_url", "image_url": {"url": _url(png), "detail": DETAIL}})
RESPONSES = Parts("input_text", lambda png: {"type": "input_image", "image_url": _url(png), "detail": DETAIL})
ANTHROPIC = Parts(
    "text", lambda png: {"type": "image", "source": {"type": "base64", "media_type": PNG, "data": png}}
)


def check_pictures(attempt: Attempt) -> None:
    """Refuses a request whose pictures would not reach the model."""
    model, request = attempt.model, attempt.request
    if not request.pictures:
        return
    if not model.vision or model.program:
        raise CallFailed(
            f"A request has images, and {model.alias} is not known to take them. If it does, set "
            "`vision = true` for it in proofmill.toml, and resume.",
            Remedy.PAUSE,
            unbilled=True,
        )
    if request.forced_thinking is not None:  # Its prompt is sent as one text.
        raise CallFailed("A thinking budget cannot be forced with images.", Remedy.GIVE_UP, unbilled=True)
