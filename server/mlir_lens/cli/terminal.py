"""Colour, on a terminal only, where no character of a file may act as a command."""

import os
import re
import sys
from collections.abc import Iterable

from mlir_lens.text.display import printable

_CODES = {"bold": "1", "dim": "2", "red": "1;31", "green": "32", "yellow": "33", "blue": "34", "cyan": "36"}


def styled(text: str, style: str = "") -> str:
    """One line of output, with any control characters from the file escaped."""
    text = printable(text)
    coloured = style and sys.stdout.isatty() and not os.environ.get("NO_COLOR")
    return f"\033[{_CODES[style]}m{text}\033[0m" if coloured else text


def write_source(pieces: Iterable[str]) -> None:
    """Text of a file: exactly as it is, except to a terminal."""
    if sys.stdout.isatty():
        pieces = (re.sub(r"[^\t\r\n -~]+", lambda found: printable(found[0]), piece) for piece in pieces)
    sys.stdout.buffer.writelines(piece.encode(errors="surrogateescape") for piece in pieces)
