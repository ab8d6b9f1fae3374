"""LaTeX files as text, in the encoding that their paper declares."""

import re

from models.errors import UserError
from models.textfile import decode

_DECLARED = re.compile(
    rb"^[^%\n]*?\\(?:usepackage\s*\[\s*([\w-]+)\s*\]\s*\{inputenc\}|inputencoding\s*\{([\w-]+)\})",
    re.MULTILINE,
)
# The names of the inputenc package that Python lacks or reads differently.
_CODECS = {"latin1": "cp1252", "ansinew": "cp1252", "applemac": "mac-roman", "macce": "mac-latin2"}


def declared_encoding(data: bytes) -> str | None:
    found = _DECLARED.search(data)
    return found and (found[1] or found[2]).decode()


def decode_tex(data: bytes, name: str, declared: str | None) -> str:
    """The text of a LaTeX file. Valid UTF-8 wins, since editors save anew and leave the declaration."""
    try:
        return decode(data, name)
    except UserError as not_utf8:
        try:
            return decode(data.decode(_CODECS.get(declared or "", declared or "utf-8")).encode(), name)
        except (LookupError, UnicodeError):
            raise not_utf8 from None
