"""Any text is read and analysed, and after an edit the document knows just what a fresh one does."""

import re
from collections.abc import Iterator
from random import Random

from harness import fuzz


def knowledge(document: object) -> object:
    from mlir_lens.ide.facts import op_records
    from mlir_lens.ide.findings.collect import all_diagnostics

    return [*op_records(document)], all_diagnostics(document)


def check(text: str, random: Random) -> None:
    from mlir_lens.ide.hovers.hover import hover
    from mlir_lens.text.positions import Position
    from mlir_lens.workspace.document import Document
    from support.mutations import mutated

    document = Document(text)
    knowledge(document)
    edited = mutated(text, random)
    document.edit(None, edited)
    hover(document, document.buffer.clamp(Position(random.randrange(30), random.randrange(60))))
    assert knowledge(document) == knowledge(Document(edited)), f"after the edit to {edited!r}"


def seeds() -> Iterator[str]:
    from support.mutations import sample_files

    for text in sample_files():
        yield from (part for part in re.split(r"(?m)(?<=^\}\n)", text) if len(part) < 3000)


if __name__ == "__main__":
    fuzz(check, seeds)
