"""However an editor saved a file, it has the same facts, and edits keep its line ends."""

import io
import re

import pytest

from mlir_lens.ide.code_actions import code_actions
from mlir_lens.ide.facts import op_records
from mlir_lens.ide.findings.collect import all_diagnostics
from mlir_lens.ir.nodes import walk
from mlir_lens.refactor.bufferize.files import bufferized
from mlir_lens.syntax.layout import name_span
from mlir_lens.text.edits import apply_edits
from mlir_lens.text.files import decode_lines
from mlir_lens.workspace.document import Document
from support import ROOT

RUN = '// RUN: mlir-opt --one-shot-bufferize="bufferize-function-boundaries function-boundary-type-conversion=identity-layout-map"\n'
CLEAN = RUN + (ROOT / "examples/tour.mlir").read_text() + '// -----\n"t.note"() {text = "plain"} : () -> ()\n'
FORMS = {
    "BOM": lambda text: "\ufeff" + text,
    "CRLF": lambda text: text.replace("\n", "\r\n"),
    "lone CR": lambda text: text.replace("\n", "\r"),
    "tabs": lambda text: re.sub(r"(?m)^ +| (?=[:=] )", lambda found: "\t" * len(found[0]), text),
    "no final newline": str.rstrip,
    "outside ASCII": lambda text: text.replace("plain", "é😀\u2028").replace(
        "// Both", "// é😀\u2028\x0c\x85 Both"
    ),
}


def knowledge(document):
    """Columns aside, which a BOM in an editor's text moves on its line."""
    findings = [(found.span.start.line, found.code, found.message) for found in all_diagnostics(document)]
    return [*op_records(document)], findings


@pytest.mark.parametrize("form", FORMS)
@pytest.mark.parametrize(
    "read", [str, lambda text: decode_lines(io.BytesIO(text.encode()))], ids=["editor", "disk"]
)
def test_the_same_facts(form, read):
    assert knowledge(Document(read(FORMS[form](CLEAN)))) == knowledge(Document(CLEAN))


def edited_texts(text):
    document = Document(text)
    cursors = [name_span(op).start for op in walk(document.chunks[0].statements)]
    actions = [action for cursor in cursors for action in code_actions(document, cursor, None, build=True)]
    texts = [apply_edits(document.buffer, action.edits) for action in actions if action.edits]
    return [*texts, bufferized(document).text]


@pytest.mark.parametrize("form", ["BOM", "CRLF", "lone CR"])
def test_edits_keep_the_form(form):
    expected = [*map(FORMS[form], edited_texts(CLEAN))]
    assert len(expected) > 3
    assert edited_texts(FORMS[form](CLEAN)) == expected
