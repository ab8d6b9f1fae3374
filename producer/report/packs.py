"""Bulk data inside the page. A browser skips over it when opening, and the script unpacks it on demand."""

import base64
import json
import zlib

from markupsafe import Markup

from producer.report.markdown import FORMULA_MARK


def pack(name: str, value: object) -> Markup:
    """No text in `value` can close the element. Chromium reads a template faster than a data script."""
    text = json.dumps(value, separators=(",", ":"))
    packed = base64.b64encode(zlib.compress(text.encode(), level=1))
    formulas = (
        f" data-has={FORMULA_MARK}" if FORMULA_MARK in text else ""
    )  # So the page brings its typesetter.
    return Markup(f'<template{formulas} data-pack="{name}">{packed.decode()}</template>\n')
