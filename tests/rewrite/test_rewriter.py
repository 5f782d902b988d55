"""A rewritten tree is the tree of its printed text, to every analysis, and can be taken back."""

import pytest

from mlir_lens.analysis.costs import costs_of
from mlir_lens.ir.attributes import IntegerAttr
from mlir_lens.ir.nodes import walk
from mlir_lens.ir.types import I32
from mlir_lens.refactor.catalog import REFACTORINGS, flaw_around, offers_at
from mlir_lens.rewrite import ops
from mlir_lens.rewrite.declined import Declined
from mlir_lens.rewrite.driver import apply_patterns
from mlir_lens.rewrite.edits import rewritten_pieces, text_edits
from mlir_lens.rewrite.rewriter import Rewriter
from mlir_lens.workspace.document import Document
from support import ROOT
from support.refactoring import at_cursor, rewritten
from support.tensor_programs import tensor_program

SAMPLES = [path for path in sorted((ROOT / "tests").rglob("*.mlir")) if "faults" not in path.parts]
CORE = {"affine", "arith", "bufferization", "cf", "func", "linalg", "math", "memref", "scf", "tensor"}


def all_ops(document):
    return [op for op in walk(op for chunk in document.chunks for op in chunk.statements) if op.name]


def facts(document):
    """Without names, which the printer checks, or lines."""
    numbers = {
        value: n
        for n, value in enumerate(v for op in all_ops(document) for v in (*op.results, *op.arguments))
    }
    return [
        (
            op.name,
            [(use.name, numbers.get(use.value)) for use in op.operands],
            [(value.name, value.type, len(value.uses)) for value in (*op.results, *op.arguments)],
            [(cost.transfer.kind, cost.size.amount) for cost in costs_of(document.analysis_of(op), op)],
        )
        for op in all_ops(document)
    ]


@pytest.mark.parametrize("seed", range(4))
def test_analyses_follow_each_rewrite_and_its_undoing(seed):
    document = Document(tensor_program(seed, size=8))
    rewriter, before, applied = Rewriter(document.buffer, document.rewritten), facts(document), 0
    for op, kind in [(op, kind) for op in all_ops(document)[::-1] for kind in REFACTORINGS]:
        offers = () if rewriter.is_erased(op) or flaw_around(op) else offers_at(document, op, kind)
        if offer := next((offer for offer in offers if offer.rewrite), None):
            try:
                with rewriter.attempt():
                    offer.rewrite(rewriter)
            except Declined:
                continue
            applied += 1
            assert facts(document) == facts(Document("".join(rewritten_pieces(rewriter)))), offer.title
    assert applied
    rewriter.undo()
    assert (facts(document), text_edits(rewriter)) == (before, [])


def test_an_op_that_is_printed_again_says_the_same():
    printed = 0
    for path in SAMPLES:
        document = Document(path.read_text())
        rewriter = Rewriter(document.buffer, document.rewritten)
        for op in all_ops(document):
            definition, said = op.parsed.definition, (op.name, {**op.attributes})
            if (
                definition
                and op.name.partition(".")[0] in CORE
                and not definition.last_release
                and not flaw_around(op)
            ):
                try:
                    rewriter.update(op, respell=True)
                except Declined:
                    continue
                printed += 1
                said[1].pop("operandSegmentSizes", None)
                assert (
                    op.name,
                    {k: v for k, v in op.attributes.items() if k != "operandSegmentSizes"},
                ) == said
        assert facts(document) == facts(Document("".join(rewritten_pieces(rewriter)))), path
    assert printed > 200


def test_a_value_that_is_still_used_cannot_go():
    with pytest.raises(AssertionError, match="still uses it"):
        rewritten("%x = $0arith.constant 1 : i8\nt.use %x\n", lambda rewriter, op: rewriter.erase(op))


def test_any_number_of_ops_fit_at_one_place():
    document, op = at_cursor("$0t.a\nt.b\n")
    rewriter = Rewriter(document.buffer, document.rewritten)
    made = [ops.index(rewriter.after(op), number).op for number in range(200)]
    assert op.block.ops[1:-1] == made[::-1] == sorted(made, key=lambda it: it.order)


def test_patterns_apply_until_none_does():
    def fold(rewriter, op):
        terms = [use.value.op.attributes.get("value") for use in op.operands]
        if op.name == "arith.addi" and all(terms):
            total = IntegerAttr(sum(term.value for term in terms), I32)
            with rewriter.together():
                rewriter.replace(op, [ops.constant(rewriter.before(op), total, op.results[0].name)])

    def erase_unused(rewriter, op):
        if op.has("ConstantLike") and not op.results[0].uses:
            rewriter.erase(op)

    text = (
        "%a = arith.constant 1 : i32\n%b = arith.addi %a, %a : i32\n%c = arith.addi %b, %a : i32\nt.use %c\n"
    )
    after = rewritten(
        text, lambda rewriter, op: apply_patterns(rewriter, op.block.ops[::-1], [fold, erase_unused])
    )
    assert after == "%c = arith.constant 3 : i32\nt.use %c\n"
