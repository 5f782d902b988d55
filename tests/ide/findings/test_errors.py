"""Each case in faults/ says above a line which error it has: `// code «text» part of the message`."""

import re
from pathlib import Path

import pytest

from mlir_lens.analysis.verify import functions
from mlir_lens.ide.findings.collect import all_diagnostics
from mlir_lens.text.positions import Position, Span
from mlir_lens.workspace.document import Document
from mlir_lens.workspace.project import load_project
from mlir_lens.workspace.rules import RULES
from mlir_lens.workspace.settings import Settings
from support import ROOT, mlir_opt
from support.jobs import pauses_in

FAULTS = Path(__file__).with_name("faults")
CASES = {
    f"{file.stem}-{number}": text
    for file in sorted(FAULTS.glob("*.mlir"))
    for number, text in enumerate(file.read_text(encoding="utf-8").split("// -----\n"))
}
MARK = re.compile(r"// ([a-z-]+) «(.*)» ?(.*)")
each_case = pytest.mark.parametrize("text", CASES.values(), ids=CASES)


def found_in(document, severities=("error",)):
    return [found for found in all_diagnostics(document) if found.severity in severities]


def check(text, severities=("error",)):
    document = Document(text)
    wanted = [
        (n, *mark.groups()) for n, line in enumerate(text.splitlines(), 1) if (mark := MARK.search(line))
    ]
    found = found_in(document, severities)
    assert [(it.span.start.line, it.code, document.buffer.slice(it.span)) for it in found] == [
        it[:3] for it in wanted
    ]
    for diagnostic, (*_, words) in zip(found, wanted, strict=True):
        assert words in diagnostic.message


def replace(document, old, new):
    line = next(number for number, text in enumerate(document.buffer.lines) if old in text)
    column = document.buffer.lines[line].index(old)
    document.edit(Span(Position(line, column), Position(line, column + len(old))), new)


@each_case
def test_errors_are_at_their_place(text, caplog):
    check(text)
    assert not caplog.records


def test_line_ends_and_a_byte_order_mark_change_nothing():
    check("\ufeff" + "// -----\n".join(CASES.values()).replace("\n", "\r\n").rstrip())


@pytest.mark.needs_mlir
@each_case
def test_mlir_rejects_the_same_cases(text):
    assert (mlir_opt(text).returncode != 0) == bool(MARK.search(text))


@each_case
def test_an_edited_document_has_the_diagnostics_of_a_fresh_one(text):
    document = Document(text)
    for number, line in enumerate(text.splitlines(keepends=True)):
        start = Position(number, 0)
        for span, new in ((Span(start, Position(number + 1, 0)), ""), (Span(start, start), line)):
            document.edit(span, new)
            assert all_diagnostics(document) == all_diagnostics(Document(document.buffer.text))


def test_unknown_dialects_give_no_error():
    check("""
        hw.module @counter(in %clock: !seq.clock, out count: i8) {
          %next = arith.addi %count, %count : i8
          %count = seq.compreg %next, %clock : i8
          sv.always posedge %clock { my.case 1 label %anything }
          func.call @from_elsewhere() : () -> ()
          hw.output %count : i8
        }
        func.func @f(%t: !torch.vtensor<[4],#dtype>) {
          my.for_each %element from %t {
            %twice = arith.addf %element, %element : f32
          }
          torch.return
        }
    """)


def test_an_op_declared_without_ods_may_be_anything(tmp_path):
    (tmp_path / "mlir-lens.toml").write_text('[ops."my.end"]\nreads = [0]\n[ops."my.loop"]\nreads = [0]')
    text = """
        func.func @f(%x: i32) {
          my.loop %x each %i {
            %a = arith.addi %b, %i : i32
            %b = arith.constant 1 : i32
          }
          my.and %x : i32
          my.end %x : i32
        }
    """
    project = load_project(tmp_path / "mlir-lens.toml", Settings())
    assert found_in(Document(text, project=project), ("error", "warning")) == []


def test_an_op_that_is_no_slip_is_only_information():
    text = """
        // unknown-op «linalg.brand_new» not checked
        linalg.brand_new
        // unknown-op «math.exp3» not checked
        math.exp3
        // unknown-op «nvvm.addf» newer than MLIR 22
        nvvm.addf
        // unknown-op «artih.constant» did you mean 'arith.constant'?
        artih.constant
    """
    check(text, ("error", "information"))


def test_an_old_spelling_is_a_hint():
    text = """
        func.func @f(%m: memref<4xf32>) {
          // outdated-op «bufferization.to_tensor» up to MLIR 19
          %t = bufferization.to_tensor %m restrict : memref<4xf32>
          return
        }
    """
    check(text, ("error", "hint"))


def test_related_places_point_at_the_definition_and_the_other_uses():
    document = Document("func.func @f(%x: f32) {\n  arith.addi %x, %x : i32\n  return\n}")
    (error,) = found_in(document)
    assert [(span.start, text) for span, text in error.related] == [
        ((0, 13), "defined as f32 here"),
        ((1, 17), "also used here"),
    ]


TWO_FUNCTIONS = """
func.func @first(%x: i32) -> i32 {
  return %x : i32
}
func.func @second(%x: i32) -> i32 {
  %y = call @first(%x) : (i32) -> i32
  return %z : i32
}
"""


def test_only_the_edited_function_and_its_calls_are_checked_again(monkeypatch):
    document = Document(TWO_FUNCTIONS)
    assert [it.span.start.line for it in found_in(document)] == [6]
    walked = set()
    monkeypatch.setattr(
        functions, "suspect_uses", lambda op, real=functions.suspect_uses: walked.add(op.name) or real(op)
    )
    replace(document, "@first(%x: i32) -> i32 {", "@first(%x: i32, %w: i32) -> i32 {\n")
    assert [(it.span.start.line, it.code) for it in found_in(document)] == [
        (6, "call-mismatch"),
        (7, "undefined-value"),
    ]
    assert walked == {"func.call", "func.return"}


def test_a_failure_is_logged_and_costs_only_its_function(monkeypatch, caplog):
    real = functions.suspects_in
    monkeypatch.setattr(functions, "suspects_in", lambda op: 1 / (op.symbol != "first") and real(op))
    assert [it.code for it in found_in(Document(TWO_FUNCTIONS))] == ["undefined-value"]
    assert "ZeroDivisionError" in caplog.text


def test_a_rule_can_be_turned_off():
    assert all_diagnostics(Document(TWO_FUNCTIONS, Settings(disabled_rules=("undefined-value",)))) == []


def test_a_refusal_to_bufferize_is_only_for_valid_functions():
    text = """
        func.func @f(%n: index, %t: tensor<4xf32>, %u: tensor<4xf32>) -> tensor<4xf32> {
          %r = scf.for %i = %n to %n step %n iter_args(%x = %t) -> tensor<4xf32> {
            scf.yield %u : tensor<4xf32>
          }
          return %r : tensor<4xf32>
        }
    """
    broken = text.replace("@f", "@g").replace("return", "arith.addi %n, %n : i32\n return")
    found = found_in(Document(text + broken), ("error", "warning", "information"))
    assert [it.code for it in found] == ["bufferization-failed", "type-mismatch"]


def test_a_long_function_has_pauses():
    body = "".join(f"  %v{n + 1} = arith.addi %v{n}, %v{n} : i32\n" for n in range(200))
    assert (
        pauses_in(lambda: all_diagnostics(Document(f"func.func @f(%v0: i32) {{\n{body}  return\n}}"))) > 200
    )


def test_deep_nesting_is_checked():
    text = (
        "func.func @f(%c: i1) {\n" + "scf.if %c {\n" * 900 + 'cf.assert %d, ""\n' + "}\n" * 900 + "return\n}"
    )
    assert [it.code for it in found_in(Document(text))] == ["undefined-value"]


def test_every_rule_is_in_the_manual():
    manual = (ROOT / "docs/rules.md").read_text(encoding="utf-8")
    assert [code for code in RULES if f"`{code}`" not in manual] == []
