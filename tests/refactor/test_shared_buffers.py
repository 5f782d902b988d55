"""Edits that make values share a buffer mind the sharing that no memory effect shows."""

import pytest

from support import mlir_opt
from support.refactoring import BUFFERIZE, applied, check_declined

ELIMINATE = "refactor.rewrite.eliminateEmpty"
T, M = "tensor<4xf32>", "memref<4xf32>"
EMPTY = f"%e = $0tensor.empty() : {T}"
FILL = f"%f = linalg.fill ins(%x : f32) outs(%e : {T}) -> {T}"
INSERT = f"%r = tensor.insert_slice %f into %d[0] [4] [1] : {T} into {T}"
STORE = f"bufferization.materialize_in_destination %f in restrict writable %m : ({T}, {M}) -> ()"


def function(*lines, parameters=f"%t: {T}, %u: {T}, %m: {M}, %other: {M}"):
    return "\n".join([f"func.func @f({parameters}, %x: f32, %i: index) {{", *lines, "return", "}", ""])


def materialize(result, source, destination):
    return (
        f"{result} = bufferization.materialize_in_destination {source} in {destination} : ({T}, {T}) -> {T}"
    )


def as_tensor(memref):
    return f"%v = bufferization.to_tensor {memref} restrict : {M} to {T}"


def read(tensor):
    return f"%y = tensor.extract {tensor}[%i] : {T}"


def test_a_materialization_is_not_sent_into_a_tensor_that_is_still_read():
    text = function(EMPTY, materialize("%f", "%u", "%e"), read("%t"), materialize("%r", "%f", "%t"))
    check_declined(ELIMINATE, text, "has to write %t in place")


def test_a_result_is_not_dropped_if_its_copy_is_materialized_in():
    text = f"$0func.func private @same(%t: {T}) -> {T} {{\nreturn %t : {T}\n}}\n" + function(
        f"%c = arith.constant dense<1.0> : {T}",
        f"%s = call @same(%c) : ({T}) -> {T}",
        materialize("%r", "%t", "%s"),
    )
    check_declined("refactor.rewrite.dropEquivalentResults", text, "%c is a constant")


def test_two_returns_are_not_materialized_in_one_out_param():
    text = f"""
        $0func.func @f(%p: i1, %x: f32) -> {T} {{
          %t = tensor.splat %x : {T}
          cf.cond_br %p, ^one, ^two
        ^one:
          return %t : {T}
        ^two:
          return %t : {T}
        }}
        """
    check_declined("refactor.rewrite.outParams", text, "several returns")


def test_a_memref_is_not_filled_early_while_it_is_read_as_a_tensor():
    check_declined(
        ELIMINATE, function(as_tensor("%m"), EMPTY, FILL, read("%v"), STORE), "%v, which may be %m"
    )


def test_a_store_stays_in_a_loop_that_reads_its_memref_as_a_tensor():
    text = function(
        as_tensor("%m"),
        "$0scf.for %n = %i to %i step %i {",
        f"%old = memref.load %m[%i] : {M}",
        f"memref.store %x, %m[%i] : {M}",
        read("%v"),
        "}",
    )
    check_declined("refactor.rewrite.hoistToIterArgs", text, "%v, which may be %m")


def test_a_destination_is_not_updated_ahead_of_a_read_of_its_old_contents():
    text = function(EMPTY, FILL, read("%t"), f"%d = tensor.insert %x into %t[%i] : {T}", INSERT)
    check_declined(ELIMINATE, text, "has to write %t after")


def test_an_offset_is_not_read_ahead_of_a_store_to_its_memref():
    text = function(
        "%v = bufferization.to_tensor %m restrict : memref<index> to tensor<index>",
        EMPTY,
        FILL,
        "memref.store %i, %m[] : memref<index>",
        "%at = tensor.extract %v[] : tensor<index>",
        f"%r = tensor.insert_slice %f into %d[%at] [4] [1] : {T} into tensor<8xf32>",
        parameters="%m: memref<index>, %d: tensor<8xf32>",
    )
    check_declined(ELIMINATE, text, "may write %m in between")


@pytest.mark.needs_mlir
@pytest.mark.parametrize(
    ("lines", "taken"),
    [
        ([as_tensor("%other"), EMPTY, FILL, read("%v"), STORE], "to_tensor %m"),
        ([EMPTY, FILL, f"%new = memref.alloc() : {M}", STORE.replace("%m", "%new")], "to_tensor %new"),
        ([EMPTY, FILL, f"%d = tensor.insert %x into %t[%i] : {T}", INSERT], "extract_slice %d"),
        ([EMPTY, FILL, f"%d = bufferization.alloc_tensor() : {T}", INSERT], "extract_slice %d"),
    ],
)
def test_a_destination_that_is_free_or_made_later_is_computed_into(lines, taken):
    after = applied(ELIMINATE, function(*lines))
    assert after.index(taken) < after.index("linalg.fill")
    done = mlir_opt(after, BUFFERIZE)
    assert done.returncode == 0, done.stderr
