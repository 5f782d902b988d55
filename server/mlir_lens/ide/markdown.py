"""Markdown in which the file's own text stays text."""

import re
from collections.abc import Sequence
from urllib.parse import quote

from mlir_lens.text.display import abridged, printable, shortened

# The last three would make a link of a bare address.
MOST_ROWS = 24
_SPECIAL = re.compile(r"[\\`*_\[\]<>|&~$!#]|:(?=//)|(?<=www)\.|(?<=\w)@")
_ESCAPED = re.compile(
    r"^(```+)mlir\n(?P<block>(?s:.*?))\n\1$|(`+) ?(?P<code>.*?) ?\3|\\(?P<escaped>.)"
    r"|\[(?P<link>[\w ]+)\]\([^()\s]*\)|\*\*|^\|[-:|]+\|\n",
    re.MULTILINE,
)
# What reads better as code in a sentence, and references to lines.
_NOTABLE = re.compile(
    r"(?P<line>\bline \d+)|[%@][\w$.#-]*[\w$]|\b(?:tensor|memref)<(?:[^<>]|<[^<>]*>)*>"
    r"|\b[a-z_]+(?:\.[a-z_0-9]+)+\b|\b[a-z]+(?:-[a-z]+){2,}(?:=[\w-]+)?"
)


def escape(text: str) -> str:
    return _SPECIAL.sub(r"\\\g<0>", printable(abridged(text)))


def _fence(text: str, shortest: int) -> str:
    return "`" * max([shortest, *(len(run) + 1 for run in re.findall("`+", text))])


def code(text: str) -> str:
    """Inline code. Safe in a table only through `table`."""
    text = printable(shortened(text))
    fence = _fence(text, 1)
    return f"{fence} {text} {fence}" if "`" in text else f"{fence}{text}{fence}"


def code_block(text: str) -> str:
    body = "\n".join(printable(shortened(line.expandtabs(2))) for line in text.splitlines()[:30])
    return f"{_fence(body, 3)}mlir\n{body}\n{_fence(body, 3)}"


def line_link(uri: str, line: int) -> str:
    """`line` counts from 0. Only a file can be linked to."""
    if not uri.startswith("file:"):
        return f"line {line + 1}"
    return f"[line {line + 1}]({quote(uri, safe='/:%')}#L{line + 1})"


def prose(sentence: str, uri: str) -> str:
    """A plain sentence, with its names as code and each "line N" as a link."""
    pieces, done, sentence = [], 0, abridged(sentence)
    for found in _NOTABLE.finditer(sentence):
        shown = line_link(uri, int(found[0][5:14]) - 1) if found["line"] else code(found[0])
        pieces += [escape(sentence[done : found.start()]), shown]
        done = found.end()
    return "".join([*pieces, escape(sentence[done:])])


def table(header: Sequence[str], rows: Sequence[Sequence[str]]) -> str:
    """The cells are Markdown already. A long table ends with the count of the rows left out."""
    rows, left_out = rows[:MOST_ROWS], len(rows) - MOST_ROWS
    lines = [
        "| " + " | ".join(re.sub(r"(?<!\\)\|", r"\\|", cell) for cell in row) + " |"
        for row in (header, *rows)
    ]
    return "\n".join([lines[0], "|" + "---|" * len(header), *lines[1:]]) + (
        f"\n\n… and {left_out:,} more." * (left_out > 0)
    )


def to_plain(markdown: str) -> str:
    """For clients that show no Markdown."""
    return _ESCAPED.sub(lambda found: "".join(found.groupdict("").values()), markdown)
