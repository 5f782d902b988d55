"""Reads the docstring that opens each refactoring's file.

It has a title line, a paragraph, and one or more examples: a line `Before:` and a line `After:`, each
followed by indented MLIR. `$0` marks the cursor, and the example shows the first action offered there.
"""

import re
from collections.abc import Iterator
from textwrap import dedent
from typing import NamedTuple

from mlir_lens.refactor.catalog import REFACTORINGS, module_of


class Example(NamedTuple):
    before: str
    after: str


class Entry(NamedTuple):
    kind: str
    title: str
    description: str
    examples: list[Example]


def entry_of(kind: str) -> Entry:
    prose, *listings = re.split(r"^(?:Before|After):\n", module_of(kind).__doc__ or "", flags=re.MULTILINE)
    title, _, description = prose.partition("\n")
    texts = [dedent(listing).strip("\n") + "\n" for listing in listings]
    examples = [Example(*pair) for pair in zip(texts[::2], texts[1::2], strict=True)]
    return Entry(kind, title.removesuffix("."), description.strip(), examples)


def entries() -> Iterator[Entry]:
    return map(entry_of, REFACTORINGS)
