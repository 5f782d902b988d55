"""One slip gives one error, which names it."""

import pytest

from mlir_lens.ide.findings.collect import all_diagnostics
from mlir_lens.workspace.document import Document

FUNCTION = """func.func @f(%a: f32, %i: index, %c: i1, %t: tensor<8xf32>) -> f32 {
  LINES
  return %a : f32
}
"""
GENERIC = """%r = linalg.generic {indexing_maps = [affine_map<(i) -> (i)>], iterator_types = ["parallel"]}
      outs(%t : tensor<8xf32>) {
  ^bb0(%o: f32):
    linalg.yield %o : f32
  } -> tensor<8xf32>"""


def within(lines):
    return FUNCTION.replace("LINES", lines)


def errors(text):
    found = all_diagnostics(Document(text))
    return [(it.span.start.line + 1, it.message) for it in found if it.severity == "error"]


@pytest.mark.parametrize(
    ("text", "line", "words"),
    [
        (within("%x = arith.constant 300 : i8"), 2, "300 does not fit in i8, which holds -128 to 255"),
        (within("%x = arith.constant -129 : i8"), 2, "does not fit"),
        (within('"t.op"() {v = -1 : ui8} : () -> ()'), 2, "holds 0 to 255"),
        (within('"t.op"() {v = 128 : si8} : () -> ()'), 2, "holds -128 to 127"),
        (within('"t.op"() {v = array<i8: 300>} : () -> ()'), 2, "does not fit"),
        (within("%x = arith.constant dense<300> : tensor<2xi8>"), 2, "does not fit"),
        (within("%x = arith.constant dense<[1, 2, 3]> : tensor<2xi8>"), 2, "this list has 3"),
        (within("%x = arith.constant dense<1> : tensor<2xf32>"), 2, "needs a point"),
        (within("%x = arith.constant dense<1.0> : tensor<2xi32>"), 2, "expected an integer"),
        (within(r'cf.assert %c, "a\qb"'), 2, r"'\q' is no escape"),
        (within('t.op "oops'), 2, "string is never closed"),
        (within('"t.op"() {s = "oops} : () -> ()'), 2, "string is never closed"),
        (within('%x = arith.addf %a, %a : f32 loc("a)'), 2, "string is never closed"),
        (within(GENERIC.replace('"parallel"', '"parallel')), 2, "string is never closed"),
        (within(GENERIC.replace("parallel", "paralel")), 2, 'iterator type "paralel"'),
        (within(GENERIC.replace("iterator_types", "iterator_type")), 2, "attribute 'iterator_types'"),
        (within(GENERIC.replace(">) {", ">)")), 3, "'{' is missing"),
        (within("scf.for %k = %i to %i step %i\n    %z = arith.addf %a, %a : f32\n  }"), 2, "'{' is missing"),
        (within("scf.if %c {\n  } else\n    %z = arith.addf %a, %a : f32\n  }"), 3, "'{' is missing"),
        (within("%z = arith.addf %a, %a : f32").replace(" {", ""), 1, "'{' is missing"),
        (within("%z = arith.addf %a,\n      %a : f32\n  }"), 4, "'}' closes nothing"),
        (within("%b = acme.twist %a : f32").replace("return", "retrun"), 3, "did you mean 'return'"),
    ],
)
def test_one_error_names_the_slip(text, line, words):
    [(found_line, message)] = errors(text)
    assert found_line == line
    assert words in message


@pytest.mark.parametrize(
    "lines",
    [
        "%x = arith.constant 255 : i8",
        "%x = arith.constant -1 : i1",
        "%x = arith.constant dense<[[0xFF800000, -1.0]]> : tensor<1x2xf32>",
        "%x = arith.constant dense<[true, false]> : vector<2xi1>",
        r'cf.assert %c, "a\0Ab\n\\q\"" // "',
        GENERIC,
    ],
)
def test_what_mlir_accepts_is_no_error(lines):
    assert errors(within(lines)) == []
