"""LaTeX's `\\label`, to which cleveref adds an optional argument."""

import re

LABEL_COMMAND = r"\\label\s*(?:\[\w*\])?"  # All that stands before the name's brace.
LABEL = re.compile(LABEL_COMMAND + r"\{([^{}]*)\}")
