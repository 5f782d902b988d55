"""The shared edits keep comments, locations, indentation and line ends."""

import pytest

from mlir_lens.refactor.toolkit import editing, results
from mlir_lens.refactor.toolkit.motion import Motion
from mlir_lens.refactor.toolkit.names import Names, is_defined_once
from mlir_lens.text.edits import apply_edits, merged
from support.refactoring import at_cursor, fixture


def check(edit, before, after):
    for line_end in ("\n", "\r\n"):
        document, op = at_cursor(fixture(before).replace("\n", line_end))
        edits = edit(document, op)
        edited = apply_edits(document.buffer, merged(edits if isinstance(edits, list) else [edits]))
        assert edited == fixture(after).replace("\n", line_end)


@pytest.mark.parametrize(
    ("insert", "before", "after"),
    [
        (editing.insert_before, "\t// why\n\t$0t.a\n", "\tt.new\n\t// why\n\tt.a\n"),
        (editing.insert_before, "module { $0t.a }", "module { t.new t.a }"),
        (editing.insert_after, "  $0t.a // why\n  t.b\n", "  t.a // why\n  t.new\n  t.b\n"),
        (editing.insert_after, "t.b\n$0t.a", "t.b\nt.a\nt.new"),
        (editing.insert_after, 'module { $0"t.a"() : () -> () }', 'module { "t.a"() : () -> () t.new }'),
    ],
)
def test_insertion(insert, before, after):
    check(lambda document, op: insert(document, op, ["t.new"]), before, after)


def test_insertion_into_an_empty_block():
    check(
        lambda document, op: editing.insert_at_start(document, op.regions[0].blocks[0], ["t.new"]),
        "$0affine.for %i = 0 to 4 {\n}\n",
        "affine.for %i = 0 to 4 {\n  t.new\n}\n",
    )


@pytest.mark.parametrize(
    ("before", "after"),
    [
        ("t.a\n  %x = $0arith.constant 1 : i8 loc(unknown)\nt.b\n", "t.a\nt.b\n"),
        ("  // above\n  %x = $0arith.constant 1 : i8 // beside\n", "  // above\n  // beside\n"),
        ("  %x = $0arith.constant // inside\n    1 : i8\n", "  // inside\n"),
        ("module { %x = $0arith.constant 1 : i8 }", "module { }"),
        ("module { %x = $0arith.constant 1 : i8\n}", "module {\n}"),
    ],
)
def test_removal_keeps_comments(before, after):
    check(editing.remove, before, after)


def test_a_moved_op_takes_its_comments_along():
    def move_out(document, op):
        motion = Motion(document, op)
        return [editing.insert_before(document, op.parent, [motion.take(op)]), *motion.edits()]

    check(
        move_out,
        """
        affine.for %i = 0 to 4 {
          // above
          %x = $0arith.constant
            1 : i8 loc("f":1:1) // beside
        }
        """,
        """
        // above
        %x = arith.constant
          1 : i8 loc("f":1:1) // beside
        affine.for %i = 0 to 4 {
        }
        """,
    )


@pytest.mark.parametrize(
    ("before", "after"),
    [
        ("%r = $0t.a\nt.use %r\n", "%r:2 = t.a\nt.use %r#0\n"),
        ("%r:2 = $0t.a\nt.use %r#1\n", "%r:3 = t.a\nt.use %r#1\n"),
        ("%a, %b =\n  $0t.a\n", "%a, %b, %a_1 =\n  t.a\n"),
        ("$0t.a\n", "%a = t.a\n"),
    ],
)
def test_adding_a_result(before, after):
    check(lambda document, op: results.add_results(document, op, Names(op), ["a"])[1], before, after)


@pytest.mark.parametrize(
    ("before", "after"),
    [
        ("%r:2 = $0t.a\nt.use %r#1\n", "%r = t.a\nt.use %r\n"),
        ("%r:3 = $0t.a\nt.use %r#2\n", "%r:2 = t.a\nt.use %r#1\n"),
        ("%a, %b = $0t.a\n", "%b = t.a\n"),
        ("%a = $0t.a\n", "t.a\n"),
        ("%a = // why\n  $0t.a\n", "// why\n  t.a\n"),
        ("%a, // why\n%b =\n$0t.a\n", "// why\n%b =\nt.a\n"),
    ],
)
def test_dropping_the_first_result(before, after):
    def drop(document, op):
        spelled = results.names_after_dropping(op, [0])
        renamed = [edit for pair in spelled.items() for edit in editing.replace_uses(*pair)]
        return results.drop_result_names(document, op, [0]) + renamed

    check(drop, before, after)


def test_names_avoid_outer_nested_and_later_ones():
    _, op = at_cursor(
        """
        %x = t.outer
        func.func @f() {
          %0 = $0t.a
          affine.for %x_1 = 0 to 4 {
          }
          affine.for %x_1 = 0 to 4 {
          }
          %x_2 = t.later
        }
        """
    )
    names = Names(op)
    assert [names.fresh("x"), names.fresh("x"), names.derived(op.results[0], "out")] == [
        "%x_3",
        "%x_4",
        "%out",
    ]
    assert is_defined_once(op.results[0])
    assert not is_defined_once(op.block.ops[1].arguments[0])
