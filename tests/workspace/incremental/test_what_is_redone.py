"""An edit re-reads about the ops that it touches, and re-analyses only what it can affect."""

import pytest

from mlir_lens.ide.facts import op_records
from mlir_lens.ide.hovers.hover import hover
from mlir_lens.ir.nodes import walk
from mlir_lens.text.positions import Position, Span
from mlir_lens.workspace.document import Document

T = "tensor<4xf32>"
CHAINS = "".join(
    f"  %e{n} = tensor.empty() : {T}\n  %r{n} = tensor.insert %x into %e{n}[%i] : {T}\n" for n in range(50)
)
TEXT = f"""\
!wide = tensor<8xf32>
func.func @callee(%t: {T}, %x: f32, %i: index) -> {T} {{
  %unused = arith.addf %x, %x : f32
  %u = tensor.insert %x into %t[%i] : {T}
  return %u : {T}
}}
func.func @caller(%t: {T}, %x: f32, %i: index, %p: i1) {{
  %called = func.call @callee(%t, %x, %i) : ({T}, f32, index) -> {T}
  %wide = tensor.empty() : !wide
  scf.if %p {{
    %inner = arith.addf %x, %x : f32
  }}
{CHAINS}  return
}}
"""


def work_after(old, new):
    """How many statements are read and groups solved after replacing text, once all is asked for again."""
    document = Document(TEXT)
    [*op_records(document)]
    chunk = document.chunks[0]
    reader, decisions = chunk.reader, document.analysis(chunk).decisions
    read, solved = reader.statements_read, decisions.groups_solved
    line = next(number for number, text in enumerate(document.buffer.lines) if old in text)
    column = document.buffer.lines[line].index(old)
    document.edit(Span(Position(line, column), Position(line, column + len(old))), new)
    assert [*op_records(document)] == [*op_records(Document(document.buffer.text))]
    return reader.statements_read - read, decisions.groups_solved - solved


@pytest.mark.parametrize(
    ("old", "new", "statements", "groups"),
    [
        pytest.param("%r7 = ", "%seven = ", 1, 1, id="one op"),
        pytest.param("  %e7 = ", "  // note\n\n  %e7 = ", 0, 0, id="shifted lines"),
        pytest.param("  %e7 = ", "  %half = tensor.ins\n  %e7 = ", 1, 0, id="half-typed op"),
        pytest.param("  %e7 = ", "  scf.if %p {\n  %e7 = ", 1, 0, id="unclosed brace"),
        pytest.param("  %e7 = ", "  }\n  %e7 = ", 0, 0, id="stray brace"),
        pytest.param("tensor<8xf32>", "tensor<9xf32>", 2, 1, id="changed alias"),
        pytest.param("scf.if %p", "scf.if  %p", 1, 0, id="header of a region"),
        pytest.param("%p: i1", "%p: i1, %extra: i8", 1, 52, id="signature"),
        pytest.param("%unused", "%idle", 1, 1, id="callee"),
        pytest.param("%u = ", "%v = ", 1, 2, id="tensor op of a callee"),
    ],
)
def test_work(old, new, statements, groups):
    assert work_after(old, new) == (statements, groups)


def test_a_hover_reads_only_its_function_and_callees():
    other = "func.func @other() {\n  return\n}\n"
    document = Document(TEXT + other)
    assert "memref<4xf32" in hover(document, Position(7, 4)).markdown
    assert [op.symbol for op in document.chunks[0].statements if not op.is_read] == ["other"]


def test_an_edit_in_one_chunk_keeps_the_ops_of_the_others():
    document = Document(f"{TEXT}// -----\n{TEXT}")
    before = [*walk(document.chunks[1].statements)]
    line = before[0].line
    document.edit(Span(Position(0, 0), Position(0, 0)), "// -----\n")
    assert [*walk(document.chunks[2].statements)] == before
    assert before[0].line == line + 1
