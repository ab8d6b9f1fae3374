"""Takes out the thinking that some servers, and some prompts, leave in a reply."""

import re

_NAMES = r"(?:seed:|mm:)?(?:inner_|internal_)?"
_NAMES += (
    r"(?:think(?:ing)?|thoughts?|reason(?:ing)?|reflection|scratch_?pad|analysis|monologue)(?:_process)?"
)
_TAG = re.compile(
    rf"[<\[◁]\|?(?P<closes>/)?{_NAMES}(?: \w+=\"[^\"]{{0,40}}\")?\|?[>\]▷]"
    r"|<\|(?:begin_of_thought|start_thinking|channel\|>analysis<\|message)\|>|<\|channel>thought"
    r"|(?P<ends><\|(?:end_of_thought|end_thinking|channel\|>final<\|message)\|>|<channel\|>|assistantfinal)",
    re.I,
)


def final_text(reply: str) -> str:
    """The reply without its thoughts. One may lack its opening tag, which templates supply, or never end."""
    kept: list[str] = []
    start, thinking = 0, False
    for tag in _TAG.finditer(reply):
        if tag["closes"] or tag["ends"]:
            if not thinking:
                kept.clear()
            start, thinking = tag.end(), False
        elif not thinking and not (tag[0].startswith("[") and not tag[0].isupper()):  # [Analysis] is a title.
            kept.append(reply[start : tag.start()])
            thinking = True
    return "\n".join([*kept, "" if thinking else reply[start:]]).strip()
