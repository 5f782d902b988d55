"""Inputs that fuzzing and probing found, and faults of ours that have to stay in one function."""

import pytest

from mlir_lens.analysis.buffer_types import RewriteView
from mlir_lens.ide.costs import explanation, hints
from mlir_lens.ide.facts import op_records
from mlir_lens.ide.findings import bufferization as bufferization_diagnostics
from mlir_lens.ide.findings.collect import all_diagnostics
from mlir_lens.ide.hovers.hover import hover
from mlir_lens.ide.outline import outline
from mlir_lens.ide.selection import selections
from mlir_lens.ide.typing_help.completion import completions
from mlir_lens.refactor.bufferize.files import bufferized
from mlir_lens.syntax import statements
from mlir_lens.text.positions import Position, Span
from mlir_lens.workspace.document import Document
from support.extreme_files import T, chained_blocks, nested_loops


@pytest.mark.parametrize(
    "text",
    [
        "func.func private @f() func.func @g() {\n  return\n}\n",
        "func.func private @f() -> i1 module {\n  return\n}\n",
        "func.func @f() {\n} func.func @g() {\n  return\n}\n",
    ],
)
def test_an_op_that_starts_on_a_functions_first_or_last_line(text):
    assert len([*op_records(Document(text))]) == 3


def test_text_between_a_signature_and_its_body_is_an_error():
    document = Document("func.func private @f(i1)^-> i1 {\n  return\n}\n")
    assert [found.code for found in all_diagnostics(document) if found.span.start.line == 0] == ["syntax"]


def test_an_op_in_an_old_form_before_a_stray_region():
    document = Document('gpu.printf "%d" %n : index\n  else {\n    gpu.return\n  }\n')
    assert "outdated-op" in [found.code for found in all_diagnostics(document)]


@pytest.mark.parametrize("make", [chained_blocks, nested_loops])
def test_predicting_types_takes_linear_work(make, monkeypatch):
    calls, made = [], RewriteView.made

    def counted(view, value):
        calls.append(value)
        assert len(calls) < 100 * 50
        return made(view, value)

    monkeypatch.setattr(RewriteView, "made", counted)
    document = Document(make(100))
    values = [value for op in op_records(document) for value in op["arguments"] if value["type"] == T]
    assert len([value for value in values if "buffer_type" in value]) > 100
    assert all_diagnostics(document) == []


def test_the_type_at_the_end_of_a_long_chain_of_blocks():
    document = Document(chained_blocks(6000))
    assert "memref<4xf32" in hover(document, Position(document.buffer.end.line - 2, 10)).markdown


def test_a_fault_in_one_function_is_logged_and_costs_no_other(monkeypatch, caplog):
    function = f"func.func @NAME(%t: {T}, %x: f32, %i: index) -> ({T}, {T}) {{\n  %u = tensor.insert %x into %t[%i] : {T}\n  return %t, %u : {T}, {T}\n}}\n"
    document, real = Document(function.replace("NAME", "f") + function.replace("NAME", "g")), hints.costs_of
    for module in (hints, bufferization_diagnostics, explanation):
        monkeypatch.setattr(
            module, "costs_of", lambda analysis, op: 1 / 0 if op.line == 1 else real(analysis, op)
        )
    assert [found.span.start.line for found in all_diagnostics(document)] == [5]
    shown = hints.inlay_hints(document, Span(Position(0, 0), document.buffer.end))
    assert [hint.position.line for hint in shown] == [5]
    assert [report.function.symbol for report in explanation.explain_chunk(document, document.chunks[0])] == [
        "g"
    ]
    assert [record.exc_info[0] for record in caplog.records] == [ZeroDivisionError] * 3


def test_a_fault_in_reading_one_op_is_logged_and_is_no_error(monkeypatch, caplog):
    real = statements.read_format
    monkeypatch.setattr(statements, "read_format", lambda parser: 1 / 0 if parser.row == 0 else real(parser))
    document = Document(f"%a = tensor.empty() : {T}\n%b = tensor.cast %a : {T} to tensor<?xf32>\n")
    assert ["operands" in op for op in op_records(document)] == [False, True]
    assert "error" not in [found.severity for found in all_diagnostics(document)]
    assert {record.exc_info[0] for record in caplog.records} == {ZeroDivisionError}


def test_the_tokens_of_an_op_whose_region_is_never_closed():
    document = Document("func.func @f() {\n" + "scf.if %p {\n" * 30)
    assert selections(document, Position(29, 3))


def test_the_outline_of_a_signature_on_several_lines():
    (entry,) = outline(Document("func.func @f(%a: i1,\n    %b: i8) { // {\n  return\n}\n"))
    assert entry.detail == "(%a: i1, %b: i8)"


def test_bufferizing_around_an_unknown_op_with_a_broken_type():
    text = f"func.func @f(%t: {T}) {{\n  t.use %t : tensor<1.5xf32>\n  return\n}}\n"
    assert "t.use %t" in bufferized(Document(text)).text


def test_completion_in_an_op_with_a_region_on_its_line(caplog):
    text = "func.func @f(%x: f32) {\n  %sum = gpu.all_reduce add %x uniform {} : (f32) -> f32\n  return\n}\n"
    assert [found.text for found in completions(Document(text), Position(1, 29))[1]] == ["%x"]
    assert not caplog.records
