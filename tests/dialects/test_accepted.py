"""Text that MLIR, one of its later releases or an extension accepts, so that it is no error."""

import pytest

from mlir_lens.ide.findings.collect import all_diagnostics
from mlir_lens.workspace.document import Document


def errors(text):
    return [found.message for found in all_diagnostics(Document(text)) if found.severity == "error"]


def in_sequence(text):
    return f"transform.sequence failures(propagate) {{\n^bb0(%h: !transform.any_op):\n  {text}\n}}"


@pytest.mark.parametrize(
    "text",
    [
        in_sequence("%0 = my_extension %h : (!transform.any_op) -> !transform.any_op\n  print %0 : !transform.any_op"),
        "%0 = bufferization.alloc_tensor() : !my.tensor<[4], f64>",
        "%0 = spirv.Constant 1.0 : f32\n%1 = spirv.GL.NMax %0, %0 : f32\n%2 = spirv.GL.Atan2 %0, %1 : f32",
        'wasmssa.import_global "g" from "m" as @g nested : i32',
        "%0 = wasmssa.global_get @elsewhere : i32",
        "%0 = arith.constant 1 : index\n"
        "%1 = scf.for %i = %0 to %0 step %0 iter_args(%a loc(unknown) = %0) -> index { scf.yield %a : index }",
    ],
)  # fmt: skip
def test_no_error(text):
    assert errors(text) == []


def test_a_slip_in_a_bare_name_is_still_an_error():
    assert errors(in_sequence("prnit %h : !transform.any_op")) == [
        "'prnit' is not an op here; did you mean 'print'?"
    ]
