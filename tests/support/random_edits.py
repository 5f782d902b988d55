"""Checks that random edits leave a document with the answers of a fresh one."""

from random import Random

from mlir_lens.text.positions import span_on_line
from mlir_lens.workspace.document import Document


def check_edited_equals_fresh(text, ask, swaps, count, seed):
    """Each edit makes one of the `swaps` somewhere. `ask` comes first, so that its results could go stale."""
    random, document = Random(seed), Document(text)
    for _ in range(count):
        ask(document)
        old, new = random.choice(swaps)
        places = [(n, line.find(old)) for n, line in enumerate(document.buffer.lines) if old in line]
        for line, column in random.sample(places, min(1, len(places))):
            document.edit(span_on_line(line, column, column + len(old)), new)
        assert ask(document) == ask(Document(document.buffer.text))
