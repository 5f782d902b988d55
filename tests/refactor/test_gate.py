"""What the gate stops, whichever refactoring it comes from."""

import pytest

from mlir_lens.refactor.gate import Gate
from mlir_lens.rewrite import ops
from mlir_lens.rewrite.declined import Declined
from mlir_lens.rewrite.edits import text_edits
from support.refactoring import applied, at_cursor, check_declined

M, T = "memref<4xi32>", "tensor<4xi32>"


def function(*lines):
    return "\n".join([f"func.func @f(%t: {T}, %x: i32, %i: index) {{", *lines, "return", "}"])


def move_up(rewriter, op):
    rewriter.before(op.block.ops[0]).put(op)


def free_first(rewriter, op):
    ops.dealloc(rewriter.before(op), op.operands[0].value)


def yield_the_argument(rewriter, op):
    rewriter.set_operand(op.operands[0], op.parent.block.arguments[0])


@pytest.mark.parametrize(
    ("rewrite", "lines", "reason"),
    [
        (move_up, ["%a = arith.addi %x, %x : i32", "%b = $0arith.addi %a, %x : i32"], "would not be valid"),
        (free_first, [f"%m = memref.alloc() : {M}", f"$0memref.dealloc %m : {M}"], "add a memory error"),
        (
            yield_the_argument,
            [f"%s = tensor.splat %x : {T}", f"%r = scf.for %j = %i to %i step %i iter_args(%a = %s) -> {T} {{", f"$0scf.yield %a : {T}", "}"],
            "One-Shot Bufferize would then stop",
        ),
    ],
)  # fmt: skip
def test_a_bad_rewrite_is_declined_and_taken_back(rewrite, lines, reason):
    document, op = at_cursor(function(*lines))
    gate = Gate(document)
    with pytest.raises(Declined, match=reason), gate.proving():
        rewrite(gate.rewriter, op)
    assert text_edits(gate.rewriter) == []


def test_a_finding_that_was_there_before_does_not_count():
    lines = [f"%m = memref.alloc() : {M}", *[f"memref.dealloc %m : {M}"] * 2, f"%e = $0tensor.empty() : {T}"]
    assert "alloc_tensor" in applied("refactor.rewrite.emptyToAllocTensor", function(*lines))


def test_only_the_culprit_of_a_batch_is_left_out():
    document, first = at_cursor(
        function(
            *[f"%v{n} = {'$0' * (not n)}arith.addi %x, {'%v4' if n == 5 else '%x'} : i32" for n in range(8)]
        )
    )
    gate, rest = Gate(document), first.block.ops[1:-1]

    def rewrite(some):
        for op in some:
            gate.rewriter.before(first.block.ops[0]).put(op)
        return [op.results[0].name for op in some]

    def alone(op):
        try:
            with gate.proving():
                return rewrite([op])
        except Declined:
            return []

    assert gate.each(rest, rewrite, alone) == ["%v1", "%v2", "%v3", "%v4", "%v6", "%v7"]


def test_a_write_that_mlir_would_get_wrong():
    text = """
        func.func @f(%c0: index, %n: index, %row: vector<2xi32>, %one: i32) {
          %first = arith.constant 0 : index
          %t = tensor.splat %one : tensor<2x2xi32>
          $0scf.for %i = %c0 to %n step %n {
            %u = vector.transfer_write %row, %t[%first, %first] : vector<2xi32>, tensor<2x2xi32>
            %x = tensor.extract %u[%i, %i] : tensor<2x2xi32>
            vector.print %x : i32
          }
          return
        }
        """
    check_declined("refactor.rewrite.addIterArg", text, "would then miscompile", key="%t")


def test_a_write_that_a_memref_would_come_to_see():
    lines = [
        f"%m = memref.alloc() : {M}",
        f"%u = bufferization.to_tensor %m restrict writable : {M} to {T}",
        f"%new = $0tensor.insert %x into %u[%i] : {T}",
        f"%old = tensor.extract %u[%i] : {T}",
    ]
    check_declined(
        "quickfix.removeCopy",
        function(*lines),
        "would then write the memory that the bufferization.to_tensor",
    )


def test_a_write_that_reaches_a_memref_from_a_callee():
    callee = f"""
        func.func private @peek(%t: {T}) -> memref<4xi32, strided<[?], offset: ?>> {{
          %m = bufferization.to_buffer %t read_only : {T} to memref<4xi32, strided<[?], offset: ?>>
          return %m : memref<4xi32, strided<[?], offset: ?>>
        }}"""
    lines = [
        f"%m = func.call @peek(%t) : ({T}) -> memref<4xi32, strided<[?], offset: ?>>",
        f"%new = $0tensor.insert %x into %t[%i] : {T}",
        f"%old = tensor.extract %t[%i] : {T}",
    ]
    check_declined("quickfix.removeCopy", function(*lines) + callee, "the memory that the func.call")
