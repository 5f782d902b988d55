"""Tensors that `optimize` computes straight into the place where they end up."""

import pytest

from support.optimize import optimized

S, T = "tensor<4xf32>", "tensor<8xf32>"
INSERT = f"%r = tensor.insert_slice %s into %t[2] [4] [1] : {S} into {T}"
BODIES = {
    "a splat": f"%s = tensor.splat %x : {S}\n{INSERT}",
    "a constant of one number": f"%s = arith.constant dense<2.0> : {S}\n{INSERT}",
    "a memref behind a reshape": f"""%e = tensor.empty() : tensor<2x4xf32>
        %g = linalg.fill ins(%x : f32) outs(%e : tensor<2x4xf32>) -> tensor<2x4xf32>
        %s = tensor.collapse_shape %g [[0, 1]] : tensor<2x4xf32> into {T}
        bufferization.materialize_in_destination %s in restrict writable %m : ({T}, memref<8xf32>) -> ()
        %r = linalg.fill ins(%x : f32) outs(%t : {T}) -> {T}""",
    "listed elements": f"%s = tensor.from_elements %x, %x, %x, %x : {S}\n{INSERT}",
    "either branch": f"""%e = tensor.empty() : {S}
        %s = scf.if %p -> {S} {{
          %g = linalg.fill ins(%x : f32) outs(%e : {S}) -> {S}
          scf.yield %g : {S}
        }} else {{
          %g = linalg.exp ins(%small : {S}) outs(%e : {S}) -> {S}
          scf.yield %g : {S}
        }}
        {INSERT}""",
    "a linalg.copy": f"""%e = tensor.empty() : {T}
        %s = linalg.exp ins(%a : {T}) outs(%e : {T}) -> {T}
        %r = linalg.copy ins(%s : {T}) outs(%t : {T}) -> {T}""",
    "the next round of a loop": f"""%r = scf.for %i = %n to %n step %n iter_args(%old = %t) -> {T} {{
          %e = tensor.empty() : {T}
          %s = linalg.exp ins(%old : {T}) outs(%e : {T}) -> {T}
          scf.yield %s : {T}
        }}""",
}


@pytest.mark.parametrize("name", BODIES)
def test_no_buffer_is_left(name):
    arguments = f"%t: {T}, %a: {T}, %small: {S}, %x: f32, %p: i1, %n: index, %m: memref<8xf32>"
    text, _ = optimized(f"func.func @f({arguments}) -> {T} {{\n{BODIES[name]}\nreturn %r : {T}\n}}")
    assert "tensor<" not in text
    assert "memref.alloc" not in text
    assert "linalg.copy" not in text
    assert "memref.global" not in text
