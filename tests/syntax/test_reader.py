"""Reading never fails, and does not depend on how the text is laid out."""

import re

import pytest

from mlir_lens.ide.facts import op_records
from mlir_lens.ir.nodes import walk
from mlir_lens.workspace.document import Document
from support import mlir_opt
from support.tensor_programs import tensor_program


def check(text, *wanted):
    """Each op as `name`, with `!` if it has a syntax error and `?` for each name that is not defined."""
    ops = [op for chunk in Document(text).chunks for op in walk(chunk.statements)]
    marks = [
        op.name + "!" * bool(op.parsed.problem) + "?" * sum(not use.value for use in op.operands)
        for op in ops
    ]
    assert marks == [*wanted]


def in_function(body):
    return f"func.func @f(%x: f32, %p: i1) {{\n{body}\n  %z = math.exp %x : f32\n  return\n}}\n"


@pytest.mark.parametrize(
    ("body", "ops"),
    [
        ("  %y = arith.addf %x, : f32", ["arith.addf!"]),
        ("  %y =", ["!"]),
        ("  %y = tensor.empty() : tensor<4x", ["tensor.empty!"]),
        ('  "open', ["!"]),
        ("  %y = arith.addf %x, %gone : f32", ["arith.addf?"]),
        ("  scf.if %p oops {\n    %y = math.sin %x : f32\n  }", ["scf.if!", "math.sin"]),
        ("  %y = my.op %x with <1> {\n    %w = math.sin %x : f32\n  }", ["my.op", "math.sin"]),
    ],
)
def test_a_broken_or_unknown_op_costs_that_op_alone(body, ops):
    check(in_function(body), "func.func", *ops, "math.exp", "func.return")


@pytest.mark.parametrize(("body", "ops", "column"), [("  scf.if %p {", ["scf.if"], 12), ("  }", [], 2)])
def test_an_unbalanced_brace_is_placed_by_indentation(body, ops, column):
    text = in_function(body) * 2
    check(text, *["func.func", *ops, "math.exp", "func.return"] * 2)
    assert [(fault.row, fault.column) for fault in Document(text).chunks[0].brace_faults] == [
        (1, column),
        (6, column),
    ]


def test_chunks_share_nothing():
    check(
        "%a = arith.constant 1 : i8\n// -----\n%b = arith.addi %a, %a : i8", "arith.constant", "arith.addi??"
    )


def test_locations_and_resources_are_passed_over():
    check(
        '#l = loc("a":1:2)\n%c = arith.constant dense_resource<w> : tensor<1xi8> loc(fused[#l, "{"])\n'
        '{-#\n  dialect_resources: {\n    builtin: {\n      w: "0x0100000007"\n    }\n  }\n#-}',
        "", "arith.constant", "",
    )  # fmt: skip


def test_a_name_in_a_string_or_a_comment_is_not_a_use():
    text = in_function('  cf.assert %p, "%x" // %y\n  cf.assert %p, "%p" // %y')
    asserts = [op for op in walk(Document(text).chunks[0].statements) if op.name == "cf.assert"]
    assert [(op.attributes["msg"].value, len(op.operands)) for op in asserts] == [("%x", 1), ("%p", 1)]


def facts(text):
    keep = ("type", "reads", "writes", "in_place", "copies", "buffer_type")
    return [
        (
            op["name"],
            [[item.get(key) for key in keep] for part in ("operands", "results") for item in op[part]],
        )
        for op in op_records(Document(text))
    ]


@pytest.mark.parametrize("seed", range(4))
def test_layout_changes_no_fact(seed):
    text = tensor_program(seed, size=6)
    assert facts(" ".join(text.split())) == facts(text)
    assert facts(re.sub(r" (:|->|outs|into) ", r"\n    // why not\n\t\1 ", text)) == facts(text)


@pytest.mark.needs_mlir
@pytest.mark.parametrize("seed", range(4))
def test_the_generic_form_gives_the_same_decisions(seed):
    def decisions(text):
        return sorted(
            str(fact) for fact in facts(text) if "tensor<" in str(fact) and fact[0] != "vector.yield"
        )

    text = tensor_program(seed, size=6)
    assert decisions(mlir_opt(text, "--mlir-print-op-generic").stdout) == decisions(text)


def test_a_list_of_results_may_wrap():
    body = "  %a,\n  %b = arith.addui_extended %p, %p : i1, i1\n  %c = arith.addi %a, %b : i1"
    check(in_function(body), "func.func", "arith.addui_extended", "arith.addi", "math.exp", "func.return")
