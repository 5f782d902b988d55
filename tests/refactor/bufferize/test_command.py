"""`mlir-lens bufferize`, run as a user runs it."""

import subprocess
import sys

COPYING = """\
func.func @f(%t: tensor<f32>) -> tensor<f32> {
  %c = bufferization.alloc_tensor() copy(%t) : tensor<f32>
  return %c : tensor<f32>
}
"""


def bufferize(text, *arguments):
    command = [sys.executable, "-m", "mlir_lens", "bufferize", "-", *arguments]
    done = subprocess.run(command, input=text.encode(), capture_output=True, timeout=60)
    return done.returncode, done.stdout.decode(), done.stderr.decode()


def test_the_copy_op_and_line_ends():
    status, text, errors = bufferize(COPYING.replace("\n", "\r\n"), "--copy-op", "linalg.copy")
    assert (status, errors) == (0, "")
    assert "linalg.copy ins(%t : memref<f32, strided<[], offset: ?>>) outs(%c : memref<f32>)\r\n" in text
    assert text.count("\n") == text.count("\r\n")


def test_a_refusal_prints_its_cause_and_no_output():
    status, text, errors = bufferize(
        f"{COPYING}// -----\n{COPYING.replace(' copy(%t)', '')}", "--options=must-infer-memory-space"
    )
    assert (status, text) == (1, "")
    assert "-:7:8: error: nothing tells the memory space" in errors


def test_invalid_ir_is_not_rewritten():
    status, text, errors = bufferize(COPYING.replace("return %c : tensor<f32>", "return"))
    assert (status, text) == (1, "")
    assert errors.startswith("-:3:3: error: ")


def test_a_nested_module_that_the_pass_skips_is_pointed_out():
    nested = f"module {{\nmodule @inner {{\n{COPYING}}}\n}}\n"
    status, text, errors = bufferize(nested)
    assert (status, text) == (0, nested)
    assert errors.startswith("-:2:1: note: ")


def test_an_unknown_option_is_a_bad_call():
    assert bufferize(COPYING, "--options=in-place")[:2] == (2, "")
