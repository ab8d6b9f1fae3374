"""Bulk data inside the page. A browser skips over it when opening, and the script unpacks it on demand."""

import base64
import json
import zlib

from markupsafe import Markup


def pack(name: str, value: object) -> Markup:
    """Base64 also means that no text in `value` can close the element."""
    packed = base64.b64encode(zlib.compress(json.dumps(value, separators=(",", ":")).encode(), level=1))
    return Markup(f'<script type="application/octet-stream" data-pack="{name}">{packed.decode()}</script>\n')
