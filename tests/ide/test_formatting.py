import re

import pytest

from mlir_lens.ide.formatting.document import format_lines
from mlir_lens.ide.formatting.indentation import Style
from mlir_lens.text.edits import apply_edits
from mlir_lens.workspace.document import Document
from support.cursor import open_at, tidy
from support.nested_program import PROGRAM


def formatted(text, style=Style(), first=0, last=1000):  # noqa: B008
    document = open_at("")[0].with_text(text)
    return apply_edits(document.buffer, format_lines(document, style, first, last).edits)


@pytest.mark.parametrize("margin", ["", "\t", "       "])
@pytest.mark.parametrize("line_end", ["\n", "\r\n"])
def test_formatting_restores_indentation(margin, line_end):
    text = tidy(PROGRAM).replace("\n", line_end)
    assert formatted(re.sub(r"(?m)^ *(?=\S)(?!// -----)", margin, text)) == text


@pytest.mark.parametrize(
    "text",
    [
        "func.func @f(%a: i32,\n             %b: i32) {\n// CHECK: return\n  return\n \n}",
        "func.func @f() {\n      t.op {\nreturn\n}\n",
        "t.op\n  // -----\nt.op\n",
        't.op\n{-#\n  dialect_resources: {\n    builtin: {\n      a: "0x00"\n    }\n  }\n#-}\n',
        "%m = linalg.map outs(%o : tensor<f32>)\n  (%x: f32) {\n    linalg.yield %x : f32\n  }\n",
        "func.func @f(\n  %a: i32) {\n  return }\n",
        "\ufefft.op\n",
        "",
    ],
)
def test_formatting_leaves_alone(text):
    assert formatted(text) == text


def test_formatting_moves_continued_lines_along():
    assert formatted("module {\nt.op %a,\n     %b\n}") == "module {\n  t.op %a,\n       %b\n}"
    assert formatted("module {\nt.op %a,\n     %b\n}", Style(4, True)) == "module {\n\tt.op %a,\n\t\t %b\n}"


def test_range_formatting():
    assert formatted("module {\nt.a\nt.b\nt.c\n }", first=2, last=2) == "module {\nt.a\n  t.b\nt.c\n }"


PRINTED = """\
#map = affine_map<(d0, d1) -> (d0, d1)>
func.func @f(%t: tensor<4x?xf32>, %i: index, %m: memref<4xf32, strided<[1], offset: ?>>) -> (f32, f32) {
  %c = arith.constant dense<[1, 2]> : vector<2xi32>
  %x = memref.load %m[%i] {a = array<i32: 1, 2>, s = "a  ,b"} : memref<4xf32, strided<[1], offset: ?>>
  %f = linalg.fill ins(%x : f32) outs(%t : tensor<4x?xf32>) -> tensor<4x?xf32>
  %r:2 = scf.for %k = %i to %i step %i iter_args(%a = %x, %b = %x) -> (f32, f32) {
    scf.yield %b, %a : f32, f32
  }
  %s = "arith.addf"(%x, %x) <{fastmath = #arith.fastmath<none>}> : (f32, f32) -> f32
  cf.br ^exit(%r#1 : f32)
^exit(%e: f32):
  return %e, %s : f32, f32
}
"""


def outside_strings(pattern, replacement):
    return re.sub(rf'("[^"]*"|#arith\S*)|{pattern}', lambda it: it[1] or it.expand(replacement), PRINTED)


@pytest.mark.parametrize(
    ("pattern", "replacement"),
    [
        (r"(?<=\S) ", " \t "),
        (r"(,|->|[=:](?= )|[()\[\]])(?<!\"\()(?<!%m\[)", r"  \2  "),
        (r" ?(,|->|=|:) ?(?=[^-])", r"\2"),
        (r"(?<=[4?])(x)", r" \2 "),
        (r"(?<!:)\n", "  \n"),
    ],
)
def test_blanks_within_an_op_become_those_that_mlir_prints(pattern, replacement):
    untidy = outside_strings(pattern, replacement)
    assert untidy != PRINTED
    assert formatted(untidy) == PRINTED


@pytest.mark.parametrize(
    "statement",
    [
        '"t.op"() {a = #t.text<one  ,two\n       three  >} : () -> ()',
        '"t.op"() : () -> !t.list<a,\nb>',
        "t.op #t.text<one\n   two>,  %a",
        "%c = arith.constant dense<[1,\n 2]> : vector<2xi32>",
    ],
)
def test_the_blanks_in_an_attribute_stay(statement):
    assert formatted(f"module {{\n{statement}\n}}\n") == f"module {{\n  {statement}\n}}\n"


@pytest.mark.parametrize(
    ("text", "reason"),
    [
        ("module {\nt.op {\n}\n", "The file was not formatted, because its braces do not match (line 1:"),
        ("t.op\n// -----\n//--- run.py\nif x:\n    y.z()\n", "The part from line 2 was not formatted"),
    ],
)
def test_it_says_why_it_declines(text, reason):
    edits, declined = format_lines(Document(text), Style(), 0, 100)
    assert (edits, declined[: len(reason)]) == ([], reason)
