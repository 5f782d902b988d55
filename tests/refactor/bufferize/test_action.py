"""The code action on one function or on a module."""

import pytest

from support.bufferize import PLAIN
from support.refactoring import applied, check_declined, check_not_offered, check_verifies, offers

KIND = "refactor.rewrite.bufferize"
PAIR = """\
{0}module {{
  {1}func.func @callee(%t: tensor<f32>, %x: f32) -> tensor<f32> {{
    %new = tensor.insert %x into %t[] : tensor<f32>
    return %new : tensor<f32>
  }}
  {2}func.func @caller(%x: f32) -> tensor<f32> {{
    %one = arith.constant dense<1.0> : tensor<f32>
    %r = call @callee(%one, %x) : (tensor<f32>, f32) -> tensor<f32>
    return %r : tensor<f32>
  }}
}}
"""
ON_MODULE, ON_CALLEE, ON_CALLER = (PAIR.format(*["$0" * (n == at) for n in range(3)]) for at in range(3))


def test_a_module_is_rewritten_whole():
    assert "tensor" not in applied(KIND, ON_MODULE, options=PLAIN)


def test_a_called_function_takes_along_its_callers_and_no_other():
    assert [offer.title for offer in offers(KIND, ON_CALLEE)] == [
        "Bufferize @callee with its callers and callees"
    ]
    other = "  func.func @other(%t: tensor<f32>) {\n    return\n  }\n}\n"
    rewritten = applied(KIND, ON_CALLEE.removesuffix("}\n") + other, options=PLAIN)
    assert rewritten.endswith(other)
    assert "tensor" not in rewritten.removesuffix(other)


@pytest.mark.needs_mlir
@pytest.mark.parametrize("text", [ON_MODULE, ON_CALLEE, ON_CALLER], ids=["module", "callee", "caller"])
def test_the_result_verifies(text):
    check_verifies(applied(KIND, text))


def test_the_action_rewrites_under_a_run_line_that_only_analyses():
    assert "tensor" not in applied(KIND, ON_MODULE, options=f"{PLAIN} test-analysis-only")


def test_a_refusal_is_explained():
    text = ON_MODULE.replace(
        "%new = tensor.insert %x into %t[] : tensor<f32>", "%new = math.exp %t : tensor<f32>"
    )
    check_declined(
        KIND, text, "line 3: math.exp has no bufferization model", options="bufferize-function-boundaries"
    )


def test_it_needs_tensors():
    check_not_offered(KIND, "$0func.func @f(%m: memref<f32>) {\n  return\n}\n")


def test_elements_that_a_memref_may_not_hold():
    text = "$0func.func @f(%t: tensor<4x!foo.bar>) -> tensor<4x!foo.bar> {\n  return %t : tensor<4x!foo.bar>\n}\n"
    check_declined(KIND, text, "!foo.bar")
