"""After any edit, broken ones included, a document knows just what a fresh one does.

MLIR_LENS_LONG=1 runs many more.
"""

import re
from random import Random

import pytest

from mlir_lens.ide.costs.hints import inlay_hints
from mlir_lens.ide.facts import op_records
from mlir_lens.ide.findings.collect import all_diagnostics
from mlir_lens.ide.hovers.hover import hover
from mlir_lens.ir.nodes import walk
from mlir_lens.text.positions import Position, Span
from mlir_lens.workspace.document import Document
from support import LONG, ROOT
from support.tensor_programs import HALF, ROW, tensor_program

SNIPPETS = [
    "{", "}", "(", ")", "<", ">", '"', "%", "^bb1:", "\n", " ", "//", ",", "%a", "0", "\r\n", "\n// -----\n",
    "\n  scf.if %p {\n", "\n  } else {\n", "\n  %half = tensor.ins", "\n  foo.bar %a {\n    foo.yield\n  }\n",
    "\n!row = tensor<?xi32>\n", "\n!half = !row\n", "\nmodule {\n", "\n  %a = tensor.empty() : !row\n",
]  # fmt: skip
RUN_LINES = [
    "",
    "",
    "bufferize-function-boundaries analysis-heuristic=bottom-up-from-terminators",
    "allow-unknown-ops",
]


def starting_text(random):
    text = tensor_program(random.getrandbits(32), size=4) + (ROOT / "examples/tour.mlir").read_text() * (
        random.random() < 0.2
    )
    if random.random() < 0.4:
        text = f"!row = {ROW}\n!half = {HALF}\n" + text.replace(ROW, "!row").replace(HALF, "!half")
    options = random.choice(RUN_LINES)
    return f'// RUN: mlir-opt --one-shot-bufferize="{options}"\n' * bool(options) + text


def random_edit(random, lines):
    line = random.randrange(len(lines))
    start, below = Position(line, 0), Position(line + 1, 0)
    here = Position(line, random.randint(0, len(lines[line])))
    kind = random.randrange(8)
    words = [*re.finditer(r"%\w+|\b\d\b|@f\d", lines[line])]
    if kind < 3 and words:
        word = random.choice(words)
        others = re.findall(
            r"%\w+" if word[0][0] == "%" else r"@f\d" if word[0][0] == "@" else r"\b\d\b", "".join(lines)
        )
        return Span(Position(line, word.start()), Position(line, word.end())), random.choice(others)
    if kind == 3:
        return Span(start, Position(line + random.choice([1, 1, 1, 3]), 0)), ""
    if kind == 4:
        return Span(below, below), re.sub(
            r"%v\d+ =", f"%new{random.randrange(3)} =", lines[max(line - random.randrange(3), 0)]
        )
    if kind == 5:
        return Span(here, Position(line, here.column + random.choice([1, 1, 5, 100]))), ""
    return Span(here, here), random.choice(SNIPPETS)


def knowledge(document):
    tree = [
        (
            op.name,
            op.span,
            [region.span for region in op.regions],
            [use.value and use.value.op.span for use in op.operands],
        )
        for chunk in document.chunks
        for op in walk(chunk.statements)
    ]
    hints = inlay_hints(document, Span(Position(0, 0), document.buffer.end))
    return {
        "tree": tree,
        "facts": [*op_records(document)],
        "diagnostics": all_diagnostics(document),
        "hints": hints,
    }


@pytest.mark.parametrize("seed", range(1500 if LONG else 25))
def test_an_edited_document_equals_a_fresh_one(seed, caplog):
    random = Random(seed)
    document = Document(starting_text(random))
    for _ in range(12):
        before = document.buffer.text
        span, text = random_edit(random, document.buffer.lines)
        document.edit(span, text)
        hover(document, span.start)
        # Sometimes edits pile up with only part of the file analysed between them.
        if random.random() < 0.7:
            ours, fresh = knowledge(document), knowledge(Document(document.buffer.text))
            for key in fresh:
                assert ours[key] == fresh[key], f"{key} after {text!r} at {span}"
        if random.random() < 0.6:
            document.edit(None, before)
    assert not caplog.records
