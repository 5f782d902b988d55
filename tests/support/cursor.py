"""Fixtures in which `$0` is the cursor and `«…»` marks the text that a test expects."""

import re
from textwrap import dedent

from mlir_lens.text.buffer import split_lines
from mlir_lens.text.edits import apply_edits, insert
from mlir_lens.text.positions import Position
from mlir_lens.workspace.document import Document
from mlir_lens.workspace.settings import Settings


def tidy(fixture):
    return dedent(fixture).lstrip("\n")


def without_cursor(text):
    """The text, and the cursor's position if there is one."""
    before, cursor, after = text.partition("$0")
    lines = split_lines(before)
    return before + after, Position(len(lines) - 1, len(lines[-1])) if cursor else None


def open_at(fixture, path=None, line_end="\n", **settings):
    """The document, and the cursor's position if there is one."""
    text, position = without_cursor(re.sub("[«»]", "", tidy(fixture)).replace("\n", line_end))
    return Document(text, Settings(**settings), path=path), position


def check_marked(fixture, find, **settings):
    """`find(document, position)` gives just the marked spans, with either kind of line end."""
    for line_end in ("\n", "\r\n"):
        document, position = open_at(fixture, line_end=line_end, **settings)
        marks = [
            insert(at, mark) for span in find(document, position) for at, mark in zip(span, "«»", strict=True)
        ]
        assert apply_edits(document.buffer, marks).replace(line_end, "\n") == tidy(fixture).replace("$0", "")
