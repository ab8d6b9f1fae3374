"""Bulk data inside the page. A browser skips over it when opening, and the script unpacks it on demand."""

import base64
import json
import zlib

from markupsafe import Markup


def pack(name: str, value: object) -> Markup:
    """No text in `value` can close the element. Chromium reads a template faster than a data script."""
    packed = base64.b64encode(zlib.compress(json.dumps(value, separators=(",", ":")).encode(), level=1))
    return Markup(f'<template data-pack="{name}">{packed.decode()}</template>\n')
