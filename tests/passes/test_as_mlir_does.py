"""`cse` and `eliminate_empty_tensors` leave what MLIR 22's passes leave."""

import re

import pytest

from mlir_lens.passes.cse import cse
from mlir_lens.passes.eliminate_empty_tensors import eliminate_empty_tensors
from mlir_lens.rewrite.edits import rewritten_pieces
from mlir_lens.rewrite.rewriter import Rewriter
from mlir_lens.workspace.document import Document
from support import LONG, SHARED
from support.compiled import through_mlir
from support.programs import functions, loops, mixed, patterns

pytestmark = pytest.mark.needs_mlir

PASSES = {"--cse": cse, "--eliminate-empty-tensors": eliminate_empty_tensors}
SPELLINGS = """\
func.func @f(%m: memref<2xf32>, %i: index, %p: i1) -> (f32, f32, tensor<2xf32>, tensor<2xf32>, f32) {
  %one = arith.constant 1.0 : f32
  %same = arith.constant 0x3F800000 : f32
  %ones = arith.constant dense<1.0> : tensor<2xf32>
  %listed = arith.constant dense<[1.000000e+00, 1.0]> : tensor<2xf32>
  %a = memref.load %m[%i] : memref<2xf32>
  %b = memref.load %m[%i] : memref<2xf32>
  %sum = arith.addf %a, %one : f32
  %unused = memref.alloc() : memref<2xf32>
  memref.store %sum, %m[%i] : memref<2xf32>
  %c = memref.load %m[%i] : memref<2xf32>
  cf.cond_br %p, ^left, ^right
^left:
  %swapped = arith.addf %same, %b fastmath<none> : f32
  %only = arith.mulf %c, %c : f32
  return %swapped, %c, %ones, %listed, %only : f32, f32, tensor<2xf32>, tensor<2xf32>, f32
^right:
  %again = arith.mulf %c, %c : f32
  return %sum, %c, %ones, %listed, %again : f32, f32, tensor<2xf32>, tensor<2xf32>, f32
}
"""


def check_agreement(flag, texts):
    """Returns how many of the texts the pass changes."""
    ours = []
    for text in texts:
        document = Document(text)
        rewriter = Rewriter(document.buffer, document.rewritten)
        PASSES[flag](rewriter, document.chunks[0].module)
        ours.append("".join(rewritten_pieces(rewriter)))
    for text, got, wanted in zip(texts, through_mlir(ours), through_mlir(texts, flag), strict=True):
        assert wanted is None or got == wanted, text
    return sum(map(str.__ne__, ours, texts))


def test_cse_looks_through_spellings_and_minds_writes_and_dominance():
    assert check_agreement("--cse", [SPELLINGS]) == 1


@pytest.mark.parametrize("flag", PASSES)
def test_random_programs(flag):
    makers = [mixed.mixed_program, functions.memref_functions, loops.memref_loop]
    makers += [patterns.patterns("insert", "store", "update")]
    assert check_agreement(flag, [make(seed) for make in makers for seed in range(200 if LONG else 5)]) >= 4


@pytest.mark.needs_shared
@pytest.mark.parametrize("flag", PASSES)
def test_the_corpus(flag):
    files = sorted((SHARED / "corpus" / "upstream" / "Bufferization").rglob("*empty-tensor*.mlir"))
    files += sorted((SHARED / "cases" / "eliminate-empty").glob("*.mlir"))
    parts = [part for path in files for part in re.split(r"(?m)^// -----$", path.read_text())]
    parts += (SHARED / "corpus" / "generated" / "conflicts-1.mlir").read_text().split("// -----")[:20]
    valid = [part for part, it in zip(parts, through_mlir(parts), strict=True) if it]
    assert check_agreement(flag, valid) >= 5
