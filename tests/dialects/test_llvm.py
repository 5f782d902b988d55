"""Effects, branches and member types. syntax_samples/llvm.mlir has the syntax."""

import pytest

from mlir_lens.dialects.common.enums import enum_case
from mlir_lens.ide.findings.collect import all_diagnostics
from mlir_lens.ide.typing_help.signatures import signature_at
from mlir_lens.interfaces.control_flow import incoming
from mlir_lens.text.positions import Position
from mlir_lens.workspace.document import Document
from support.op_fixtures import effects, find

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
    assert (op.parsed.problem, op.results[0].type) == (None, None)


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
    assert find(text).parsed.problem.message == message


@pytest.mark.parametrize(
    "text",
    ['%a = llvm.icmp "slt" %n, %n : i32', '%a = "llvm.icmp"(%n, %n) <{predicate = 2}> : (i32, i32) -> i1'],
)
def test_an_enum_has_its_keyword_in_either_form(text):
    assert enum_case(find(text), "predicate") == "slt"


def calling_printf(arguments, types):
    call = f"llvm.call @printf({arguments}) vararg(!llvm.func<i32 (ptr, ...)>) : ({types}) -> i32"
    head = "llvm.func @printf(!llvm.ptr, ...) -> i32\nllvm.func @f(%p: !llvm.ptr, %n: i32) {"
    return Document(f"{head}\n%r = {call}\nllvm.return\n}}")


def test_a_variadic_call_is_checked_up_to_the_dots():
    assert not [*all_diagnostics(calling_printf("%p, %n, %n", "!llvm.ptr, i32, i32"))]
    assert [found.code for found in all_diagnostics(calling_printf("%n, %p", "i32, !llvm.ptr"))] == [
        "call-mismatch"
    ]
    assert [found.code for found in all_diagnostics(calling_printf("", ""))] == ["call-mismatch"]


def test_a_variadic_function_shows_its_signature():
    signature = signature_at(calling_printf("%p", "!llvm.ptr"), Position(2, len("%r = llvm.call @printf(")))
    assert [parameter.label for parameter in signature.parameters] == ["!llvm.ptr", "..."]
