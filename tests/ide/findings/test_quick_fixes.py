from pathlib import Path

import pytest

from mlir_lens.ide.code_actions import built_action, code_actions
from mlir_lens.ide.findings.collect import all_diagnostics
from mlir_lens.text.edits import apply_edits
from mlir_lens.workspace.document import Document
from support import mlir_opt
from support.cursor import without_cursor

EXPECT = "quickfix.expectDiagnostic"


def fixed(kind, document, cursor):
    listed = code_actions(document, cursor, [kind])
    action = built_action(document, cursor, listed[0].key) if listed else None
    return apply_edits(document.buffer, action.edits) if action else None


def check(kind, before, after):
    """`after` is `None` where nothing is offered."""
    text, cursor = without_cursor(before)
    assert fixed(kind, Document(text), cursor) == after


@pytest.mark.parametrize(
    ("typo", "name"), [("arith.adid", "arith.addi"), ("addi", "arith.addi"), ("airth.addi", "arith.addi")]
)
def test_a_name_is_corrected_among_other_errors(typo, name):
    text = "func.func @f() {\n  %a = NAME %b, %b : i32\n  arith.muli %a\n}"
    check("quickfix.opName", text.replace("NAME", f"$0{typo}"), text.replace("NAME", name))


def test_a_generic_name_keeps_its_quotes():
    check("quickfix.opName", '$0"cf.asert"() : () -> ()', '"cf.assert"() : () -> ()')


def test_an_unknown_dialect_gets_no_new_name():
    check("quickfix.opName", "$0torch.aten.add", None)


def test_a_spelling_is_updated_among_other_errors():
    text = "func.func @f() {\n  %t = $0bufferization.to_tensor %none : memref<4xf32>\n}"
    check("quickfix.updateSpelling", text, text.replace("$0", "").replace("f32>", "f32> to tensor<4xf32>"))


def test_an_expectation_takes_the_indentation_and_the_line_end():
    text = "func.func @f() -> i32 {\r\n\t$0return %x : i32\r\n}"
    check(
        EXPECT,
        text,
        text.replace("$0", "// expected-error @below {{use of undeclared SSA value name}}\r\n\t"),
    )


def test_other_expectations_keep_their_targets():
    text = "// expected-remark @+3 {{a}}\nfunc.func @f() -> i32 {\n$0return %x : i32\n} // expected-remark @-2 {{b}}"
    after = text.replace("$0", "// expected-error @below {{use of undeclared SSA value name}}\n")
    check(EXPECT, text, after.replace("+3", "+4").replace("-2", "-3"))


def test_what_is_expected_already_gets_no_offer():
    check(EXPECT, "func.func @f() -> i32 {\n$0return %x : i32 // expected-error {{x}}\n}", None)


@pytest.mark.needs_mlir
@pytest.mark.parametrize(
    "name",
    [
        "redefined", "too_early", "one_path", "other_type", "no_block", "two_blocks", "no_symbol", "twice", "no_alias",
        "returns", "yields", "no_terminator", "early_return", "return_in_a_loop", "channels", "broken", "no_else",
    ],
)  # fmt: skip
def test_mlir_accepts_the_expectation(name):
    files = Path(__file__).with_name("faults").glob("*.mlir")
    cases = [case for file in files for case in file.read_text(encoding="utf-8").split("// -----\n")]
    document = Document(next(case for case in cases if f"@{name}(" in case))
    text = fixed(EXPECT, document, all_diagnostics(document)[0].span.start)
    done = mlir_opt(text, "--verify-diagnostics")
    assert done.returncode == 0, done.stderr
    assert [found.severity for found in all_diagnostics(Document(text))] == ["hint"]
