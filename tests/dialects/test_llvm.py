"""Effects, branches and member types. syntax_samples/llvm.mlir has the syntax."""

import pytest

from mlir_lens.interfaces.control_flow import incoming
from op_fixtures import effects, find

ANYWHERE = [("write", None), ("read", None)]


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ("%a = llvm.load %p : !llvm.ptr -> f32", [("read", 0)]),
        ("%a = llvm.load volatile %p : !llvm.ptr -> f32", [("read", 0), *ANYWHERE]),
        ("%a = llvm.load %p atomic unordered {alignment = 4} : !llvm.ptr -> f32", [("read", 0)]),
        ("%a = llvm.load %p atomic monotonic {alignment = 4} : !llvm.ptr -> f32", [("read", 0), *ANYWHERE]),
        ('%a = "llvm.load"(%p) <{ordering = 0}> : (!llvm.ptr) -> f32', [("read", 0)]),
        ('%a = "llvm.load"(%p) <{ordering = 4}> : (!llvm.ptr) -> f32', [("read", 0), *ANYWHERE]),
        ("llvm.store %p, %p : !llvm.ptr, !llvm.ptr", [("write", 1)]),
        ("llvm.store volatile %x, %p : f32, !llvm.ptr", [("write", 1), *ANYWHERE]),
        ('llvm.store %x, %p atomic syncscope("s") release : f32, !llvm.ptr', [("write", 1), *ANYWHERE]),
        ('llvm.inline_asm "nop", "" : () -> ()', []),
        ('llvm.inline_asm has_side_effects "nop", "" : () -> ()', ANYWHERE),
    ],
)
def test_effects(text, expected):
    assert effects(find(text)) == expected


@pytest.mark.parametrize(
    "branch",
    [
        "llvm.br ^to(%j : index)",
        "llvm.cond_br %c, ^other(%i : index), ^to(%j : index)",
        "llvm.switch %n : i32, ^other(%i : index) [0: ^other(%i : index), 1: ^to(%j : index)]",
        "llvm.indirectbr %p : !llvm.ptr, [^other(%i : index), ^to(%j : index)]",
        "llvm.invoke @g(%i) to ^other(%i : index) unwind ^to(%j : index) : (index) -> ()",
    ],
)
def test_branches_pass_operands_to_blocks(branch):
    op = find(f"{branch}\n^other(%a: index):\n  return\n^to(%b: index):\n  return")
    [argument] = op.block.region.block_named("^to").arguments
    assert [use.name for use in incoming(argument)] == ["%j"]


def test_a_member_that_the_type_does_not_show_has_no_type():
    op = find('%a = llvm.extractvalue %s[0] : !llvm.struct<"elsewhere">')
    assert (op.shape.problem, op.results[0].type) == (None, None)


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("%a = llvm.extractvalue %s[2] : !llvm.array<2 x i8>", "!llvm.array<2 x i8> has no member 2"),
        ("%a = llvm.extractvalue %s[0, 0] : !llvm.struct<(i8)>", "i8 has no member 0"),
        ("llvm.call @g(%n) : () -> ()", "1 operands are given 0 types"),
        ("%a = llvm.icmp eq %n, %n : i32", "expected a predicate in quotes, not 'eq'"),
    ],
)
def test_mistakes(text, message):
    assert find(text).shape.problem.message == message
