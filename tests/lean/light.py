"""The header of a Lean file that needs little. Lean then starts in a quarter of the time."""

LIGHT = "prelude\nimport Init.Core\n"
