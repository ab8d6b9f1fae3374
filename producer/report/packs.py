"""Bulk data inside the page. A browser skips over it when opening, and the script unpacks it on demand."""

import base64
import json
import zlib

from markupsafe import Markup

from worker.proof.printing.markdown import FORMULA_MARK


def pack(name: str, value: object) -> Markup:
    """`value` in a template element, which no text can close and Chromium reads faster than a script."""
    text = json.dumps(value, separators=(",", ":"))
    packed = base64.b64encode(zlib.compress(text.encode(), level=1))
    # The mark makes the page bring its typesetter.
    formulas = f" data-has={FORMULA_MARK}" if FORMULA_MARK in text else ""
    return Markup(f'<template{formulas} data-pack="{name}">{packed.decode()}</template>\n')
