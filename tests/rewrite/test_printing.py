"""Changes to the IR keep the comments, locations, names, indentation and line ends around them."""

import pytest

from mlir_lens.ir.attributes import UNIT, IntegerAttr
from mlir_lens.ir.types import I32, INDEX
from mlir_lens.rewrite import ops
from support.refactoring import fixture, rewritten

NEW = "%c1 = arith.constant 1 : index"
ONE = "arith.constant 1 : i8"


def check(rewrite, before, after):
    for line_end in ("\n", "\r\n"):
        assert rewritten(fixture(before).replace("\n", line_end), rewrite) == fixture(after).replace(
            "\n", line_end
        )


@pytest.mark.parametrize(
    ("side", "before", "after"),
    [
        ("before", "\t// why\n\t$0t.a\n", f"\t{NEW}\n\t// why\n\tt.a\n"),
        ("before", "// RUN: tool\n$0t.a\n", f"// RUN: tool\n{NEW}\nt.a\n"),
        ("before", "module { $0t.a }", f"module {{ {NEW} t.a }}"),
        ("after", "  $0t.a // why\n  t.b\n", f"  t.a // why\n  {NEW}\n  t.b\n"),
        ("after", "t.b\n$0t.a", f"t.b\nt.a\n{NEW}"),
        ("after", 'module { $0"t.a"() : () -> () }', f'module {{ "t.a"() : () -> () {NEW} }}'),
        ("before", '$0func.return loc("f":1:2)\n', f'{NEW} loc("f":1:2)\nfunc.return loc("f":1:2)\n'),
    ],
)
def test_insertion(side, before, after):
    check(lambda rewriter, op: ops.index(getattr(rewriter, side)(op), 1), before, after)


@pytest.mark.parametrize(
    ("before", "after"),
    [
        ("$0affine.for %i = 0 to 4 {\n}\n", f"affine.for %i = 0 to 4 {{\n  {NEW}\n}}\n"),
        ("$0module {}", f"module {{ {NEW} }}"),
    ],
)
def test_insertion_into_an_empty_region(before, after):
    check(
        lambda rewriter, op: ops.index(rewriter.at_start(rewriter.entry_block(op.regions[0])), 1),
        before,
        after,
    )


@pytest.mark.parametrize(
    ("before", "after"),
    [
        (f"t.a\n  %x = $0{ONE} loc(unknown)\nt.b\n", "t.a\nt.b\n"),
        (f"  // above\n  %x = $0{ONE} // beside\n", "  // above\n  // beside\n"),
        ("  %x = $0arith.constant // inside\n    1 : i8\n", "  // inside\n"),
        (f"module {{ %x = $0{ONE} }}", "module { }"),
        (f"module {{ %x = $0{ONE}\n}}", "module {\n}"),
    ],
)
def test_erasing_keeps_comments(before, after):
    check(lambda rewriter, op: rewriter.erase(op), before, after)


def test_a_replacement_takes_the_place_and_the_name():
    def replace(rewriter, op):
        with rewriter.together():
            rewriter.replace(op, [ops.constant(rewriter.before(op), IntegerAttr(2, I32), op.results[0].name)])

    text = "// above\n%x = $0arith.constant {} : i32 // beside\nt.use %x\n"
    check(replace, text.format(1), text.format(2).replace("$0", ""))


def move_out(rewriter, op):
    rewriter.before(op.parent).put(op)


def test_a_moved_op_takes_its_comments_and_its_body_along():
    check(
        move_out,
        """
        affine.for %i = 0 to 4 {
          // above
          $0affine.for %j = 0
              to 4 {
            t.a // within

            t.b
          } loc("f":1:1) // beside
        }
        """,
        """
        // above
        affine.for %j = 0
            to 4 {
          t.a // within

          t.b
        } loc("f":1:1) // beside
        affine.for %i = 0 to 4 {
        }
        """,
    )


def test_a_moved_value_is_renamed_only_where_it_would_clash():
    loop = "affine.for %i = 0 to 4 {{\n{}}}\n"
    own, other = f"  %x = $0{ONE}\n  t.use %x\n", loop.format(f"  %x = {ONE}\n")
    moved = f"%x = {ONE}\n" + loop.format("  t.use %x\n")
    check(move_out, other + loop.format(own), other + moved)
    check(move_out, loop.format(own) + other, moved.replace("%x", "%x_1") + other)


def test_an_op_that_names_an_operand_twice():
    def use_the_other(rewriter, op):
        rewriter.set_operand(op.operands[1], op.block.arguments[2])

    text = "func.func @f(%m: memref<4x4xf32>, %i: index, %k: index) {{\n%a = $0affine.load %m[{0}, {0} + 1] : memref<4x4xf32>\n}}"
    check(use_the_other, text.format("%i"), text.format("%k").replace("$0", ""))


def call(count):
    return f"func.call @f() : () -> ({', '.join(['index'] * count)})".replace("(index)", "index")


@pytest.mark.parametrize(
    ("count", "before", "after"),
    [
        (1, "%r = $0{}\nt.use %r\n", "%r:2 = {}\nt.use %r#0\n"),
        (2, "%r:2 = $0{}\nt.use %r#1\n", "%r:3 = {}\nt.use %r#1\n"),
        (2, "%a, %b =\n  $0{}\n", "%a, %b, %a_1 =\n  {}\n"),
        (0, "$0{}\n", "%a = {}\n"),
        (2, "$0{}\n", "%unused:2, %a = {}\n"),
    ],
)
def test_adding_a_result(count, before, after):
    def add(rewriter, op):
        rewriter.update(op, results=[*op.results, rewriter.before(op).argument(INDEX, "a")])

    check(add, before.format(call(count)), after.format(call(count + 1)))


@pytest.mark.parametrize(
    ("count", "before", "after"),
    [
        (2, "%r:2 = $0{}\nt.use %r#1\n", "%r = {}\nt.use %r\n"),
        (3, "%r:3 = $0{}\nt.use %r#2\n", "%r:2 = {}\nt.use %r#1\n"),
        (2, "%a, %b = $0{}\n", "%b = {}\n"),
        (1, "%a = $0{}\n", "{}\n"),
        (1, "%a = // why\n  $0{}\n", "// why\n  {}\n"),
        (2, "%a, // why\n%b =\n$0{}\n", "// why\n%b =\n{}\n"),
    ],
)
def test_dropping_the_first_result(count, before, after):
    def drop(rewriter, op):
        rewriter.update(op, results=op.results[1:])

    check(drop, before.format(call(count)), after.format(call(count - 1)))


@pytest.mark.parametrize(
    ("before", "after"),
    [
        ("", " {mark}"),
        (" {old = 0x10}", " {old = 0x10, mark}"),
        (" {gone, // why\n old = 0x10}", " { // why\n old = 0x10, mark}"),
    ],
)
def test_other_attributes_stay_as_they_are_written(before, after):
    def mark(rewriter, op):
        rewriter.update(op, attributes={"mark": UNIT, "gone": None})

    check(mark, f"%m = $0memref.alloc(){before} : memref<f32>", f"%m = memref.alloc(){after} : memref<f32>")


def test_a_new_region_and_a_new_block():
    def grow(rewriter, op):
        choice = op.regions[0].blocks[0].ops[0]
        otherwise = rewriter.before(choice).region()
        rewriter.update(choice, regions=[*choice.regions, otherwise])
        ops.index(rewriter.at_end(otherwise.blocks[0]), 1)
        block = rewriter.append_block(op.regions[0])
        rewriter.update(op, arguments={block: [rewriter.before(op).argument(I32, "k")]})
        rewriter.at_end(block).create("func.return")

    check(
        grow,
        """
        $0func.func @f(%p: i1) {
          scf.if %p {
            t.a
          }
          return
        }
        """,
        f"""
        func.func @f(%p: i1) {{
          scf.if %p {{
            t.a
          }} else {{
            {NEW}
          }}
          return
        ^bb1(%k: i32):
          func.return
        }}
        """,
    )


def test_an_identity_layout_with_a_symbol_is_not_left_out():
    def free(rewriter, op):
        ops.dealloc(rewriter.after(op), op.results[0])

    type_ = "memref<4xf32, affine_map<(d0)[s0] -> (d0)>>"
    assert f"memref.dealloc %m : {type_}" in rewritten(f"%m = $0memref.alloc() : {type_}\n", free)
