"""`mlir-lens optimize`."""

import pytest

from support.command_line import mlir_lens

T = "tensor<64x64xf32>"
TEXT = f"""\
// Two layers.
func.func @f(%x: {T}, %z: f32) -> tensor<66x64xf32> {{
  %e = tensor.empty() : {T}
  %zeros = linalg.fill ins(%z : f32) outs(%e : {T}) -> {T}
  %a = linalg.matmul ins(%x, %x : {T}, {T}) outs(%zeros : {T}) -> {T}
  %b = linalg.matmul ins(%a, %x : {T}, {T}) outs(%zeros : {T}) -> {T}
  %c = linalg.matmul ins(%b, %a : {T}, {T}) outs(%zeros : {T}) -> {T}
  %row = tensor.extract_slice %x[0, 0] [2, 64] [1, 1] : {T} to tensor<2x64xf32>
  %r = tensor.concat dim(0) %c, %row : ({T}, tensor<2x64xf32>) -> tensor<66x64xf32>
  return %r : tensor<66x64xf32>
}}
"""


def optimize(*flags, text=TEXT):
    return mlir_lens("optimize", *flags, "-", given=text.encode())


def test_the_program_goes_to_the_output_and_the_report_beside_it():
    status, output, errors = optimize()
    assert (status, output.count("memref.copy"), output.count("memref.dealloc")) == (0, 1, 2)
    assert output.startswith("// Two layers.\n")
    figures, left = errors.splitlines()
    assert figures.startswith("-:2: @f: 4 → 1 copies, 48.5 KiB → 512 B copied")
    assert left.startswith("-:9:3: note: a copy of 512 B is left: %row")


def test_tensors_stay_tensors_and_line_ends_stay_as_they_are():
    plain, saved = optimize("--tensors").output, optimize("--tensors", text=TEXT.replace("\n", "\r\n")).output
    assert "memref" not in plain
    assert plain.count("linalg.fill") == 3
    assert saved == plain.replace("\n", "\r\n")


@pytest.mark.parametrize(("flag", "allocations"), [("--arena", 2), ("--arena-from-caller", 1)])
def test_arenas(flag, allocations):
    _, output, errors = optimize(flag)
    assert (output.count("memref.alloc("), output.count("memref.view")) == (allocations, 2)
    assert "2 buffers in an arena of 32 KiB" in errors


def test_invalid_ir_and_bad_calls_print_no_program():
    assert optimize(text=TEXT.replace("return %r", "return %s"))[:2] == (1, "")
    assert optimize("--tensors", "--arena")[:2] == optimize("--survive-cse")[:2] == (2, "")
