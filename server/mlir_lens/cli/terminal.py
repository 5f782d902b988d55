"""Colour, on a terminal only."""

import os
import sys

from mlir_lens.text.display import printable

_CODES = {"bold": "1", "dim": "2", "red": "1;31", "green": "32", "yellow": "33", "blue": "34", "cyan": "36"}


def styled(text: str, style: str = "") -> str:
    """One line of output, with any control characters from the file escaped."""
    text = printable(text)
    coloured = style and sys.stdout.isatty() and not os.environ.get("NO_COLOR")
    return f"\033[{_CODES[style]}m{text}\033[0m" if coloured else text
