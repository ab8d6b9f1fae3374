"""Text with nothing in it that a terminal or TeX would act on unseen."""

import re

# Control characters other than newline and tab, undecodable bytes, and the marks that reorder a line.
_UNPRINTABLE = re.compile("[\x00-\x08\x0b-\x1f\x7f-\x9f\ud800-\udfff\u202a-\u202e\u2066-\u2069]")


def plain(text: str) -> str:
    return _UNPRINTABLE.sub("\ufffd", text)
