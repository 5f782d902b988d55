"""The fixes for a copy, and for a yield that is not its iter_arg."""

import pytest

from mlir_lens.refactor.catalog import actions_at
from mlir_lens.text.positions import Position, Span
from support import mlir_opt
from support.refactoring import applied, at_cursor, check_declined, check_not_offered, offers

COPY, YIELD = "quickfix.removeCopy", "quickfix.materializeYield"
INSERT = "%new = $0tensor.insert %x into %row[%i] : !row"
READ = "%old = tensor.extract %row[%i] : !row"
KEEP = "%kept = tensor.extract %new[%i] : !row"


def function(*lines):
    head = "func.func @f(%row: !row, %b: !row, %m: memref<8xf32>, %x: f32, %i: index, %p: i1) {"
    numbers = [f"%c{number} = arith.constant {number} : index" for number in (0, 2, 4, 8)]
    body = "".join(f"  {line}\n" for line in [*numbers, *lines, "return"])
    return f"!row = tensor<8xf32>\n!any = tensor<?xf32>\n{head}\n{body}}}\n"


def titles(text):
    return [offer.title for offer in offers(COPY, text) if offer.build]


def test_all_late_reads_move_with_what_they_need():
    reads = [
        READ,
        "// The next one.",
        "%j = arith.addi %i, %c2 : index",
        "%y = tensor.extract %row[%j] : !row",
    ]
    assert applied(COPY, function(INSERT, KEEP, *reads)) == function(*reads, INSERT, KEEP).replace("$0", "")


def test_a_moved_read_takes_a_name_that_is_free():
    between = ["scf.if %p {", "  %old = arith.negf %x : f32", "}"]
    after = applied(COPY, function(INSERT, *between, READ, "vector.print %old : f32"))
    assert "%old_1 = tensor.extract" in after and "vector.print %old_1" in after


@pytest.mark.parametrize(
    ("lines", "reason"),
    [
        (['"some.op"() : () -> ()', READ], "some.op on line 9 may be what guards"),
        (['cf.assert %p, "in bounds"', READ], "may be what guards"),
        (["scf.if %p {", READ, "vector.print %old : f32", "}"], "has effects on memory or output"),
        (
            [
                KEEP,
                "%n = arith.fptosi %kept : f32 to i32",
                "%j = arith.index_cast %n : i32 to index",
                READ.replace("%i", "%j"),
            ],
            "depends on the tensor.insert",
        ),
    ],
)
def test_reads_that_cannot_move(lines, reason):
    check_declined(COPY, function(INSERT, *lines), reason)


def test_a_read_does_not_pass_a_write_to_the_memref_behind_it():
    view = "%t = bufferization.to_tensor %m restrict writable : memref<8xf32> to !row"
    store = "memref.store %x, %m[%i] : memref<8xf32>"
    lines = [line.replace("%row", "%t") for line in (view, INSERT, store, READ)]
    check_declined(COPY, function(*lines), "may write %m")


def test_a_fix_that_moves_the_copy_to_a_caller_is_not_offered():
    caller = """\
func.func @g(%row: !row, %m: memref<8xf32>, %x: f32, %i: index, %p: i1) -> !row {
  call @f(%row, %row, %m, %x, %i, %p) : (!row, !row, memref<8xf32>, f32, index, i1) -> ()
  return %row : !row
}"""
    assert titles(function(INSERT, READ)) == ["Read %row before the tensor.insert on line 8 (1 copy → 0)"]
    check_declined(COPY, function(INSERT, READ) + caller, "fewer bytes")


def test_a_fill_outside_a_loop_moves_in_with_its_sizes():
    loop = "scf.for %n = %c0 to %c8 step %c2 {"
    before = function(
        "%e = tensor.empty(%i) : !any",
        "%z = linalg.fill ins(%x : f32) outs(%e : !any) -> !any",
        loop,
        "  %new = $0tensor.insert %x into %z[%n] : !any",
        "}",
    )
    assert applied(COPY, before) == function(
        loop,
        "  %new_empty = tensor.empty(%i) : !any",
        "  %new_z = linalg.fill ins(%x : f32) outs(%new_empty : !any) -> !any",
        "  %new = tensor.insert %x into %new_z[%n] : !any",
        "}",
    )


def test_a_constant_of_one_number_becomes_a_fill():
    after = applied(COPY, function("%z = arith.constant dense<1.5> : !row", INSERT.replace("%row", "%z")))
    assert "%new_start = arith.constant 1.5 : f32" in after


def test_a_fill_is_not_followed_through_a_change_of_element():
    lines = [
        "%z = arith.constant dense<300> : tensor<8xindex>",
        "%n = arith.index_cast %z : tensor<8xindex> to tensor<8xi8>",
        "%k = arith.constant 1 : i8",
        "%a = $0tensor.insert %k into %n[%i] : tensor<8xi8>",
        "%o = tensor.insert %k into %n[%c0] : tensor<8xi8>",
    ]
    check_declined(COPY, function(*lines), "no other destination")


def test_another_memory_space_is_kept():
    lines = [
        "%e = bufferization.alloc_tensor() {memory_space = 1 : i64} : !row",
        "%z = linalg.fill ins(%x : f32) outs(%e : !row) -> !row",
        INSERT.replace("%row", "%z"),
        "%other = tensor.insert %x into %z[%c0] : !row",
    ]
    check_declined(COPY, function(*lines), "memory space")


def test_the_op_that_overwrites_gets_its_own_empty():
    fill = "%full = linalg.fill ins(%x : f32) outs(%row : !row) -> !row"
    assert "Give the linalg.fill on line 9 its own tensor.empty (1 copy → 0)" in titles(
        function(INSERT, fill, KEEP)
    )


def tiled(step="%c4", read="%n", size="4", type_="tensor<4xf32>", setup=()):
    return function(
        f"%r = $0scf.for %n = %c0 to %c8 step {step} iter_args(%acc = %row) -> !row {{",
        *setup,
        f"%part = tensor.extract_slice %row[{read}] [{size}] [1] : !row to {type_}",
        f"%set = tensor.insert %x into %part[%c0] : {type_}",
        f"%next = tensor.insert_slice %set into %acc[%n] [{size}] [1] : {type_} into !row",
        "scf.yield %next : !row",
        "}",
    )


@pytest.mark.parametrize(
    "text",
    [
        tiled(),
        tiled(step="%i", size="%i", type_="!any"),
        tiled(size="%s", type_="!any", setup=["%s = affine.min affine_map<(n) -> (4, 8 - n)>(%n)"]),
    ],
)
def test_slices_that_no_earlier_iteration_wrote(text):
    assert applied(COPY, text) == text.replace("$0", "").replace("slice %row", "slice %acc")


@pytest.mark.parametrize(
    "text",
    [
        tiled(step="%c2"),
        tiled(step="%i"),
        tiled(read="0"),
        tiled(read="%back", setup=["%back = arith.subi %n, %c2 : index"]),
    ],
)
def test_slices_that_an_earlier_iteration_may_have_written(text):
    check_declined(COPY, text, "Another iteration")


def test_a_long_function_is_promised_the_local_gain_and_checked_later():
    text = function(INSERT, READ, *["// filler"] * 200)
    assert titles(text) == ["Read %row before the tensor.insert on line 8 (1 copy → 0 here)"]
    assert applied(COPY, text).index("%old") < applied(COPY, text).index("%new")


def test_trials_leave_the_document_alone_and_follow_its_edits():
    document, op = at_cursor(function(INSERT, READ))
    text = document.buffer.text
    assert all(offer.build() for _, offer in actions_at(document, op, [COPY]))
    assert (document.buffer.text, document.revision) == (text, 0)
    document.edit(
        Span(Position(7, 0), Position(7, 0)), "  %a = bufferization.alloc_tensor() copy(%b) : !row\n"
    )
    document.edit(Span(Position(8, 0), Position(8, 0)), "  %v = tensor.extract %a[%i] : !row\n")
    ((_, offer),) = actions_at(document, document.op_at(Position(9, 10)), [COPY])
    assert offer.title.endswith("line 10 (2 copies → 1)")


def test_an_op_that_does_not_copy_has_no_fix():
    check_not_offered(COPY, function(INSERT))


def loop(*body, carried="%u = %row", types="!row"):
    count = carried.count("=")
    return f"%r:{count} = scf.for %n = %c0 to %c8 step %c2 iter_args({carried}) -> ({types}) {{", *body, "}"


def sized(size):
    body = ["%d = tensor.dim %u, %c0 : !any", f"%t = tensor.splat %x[{size}] : !any", "$0scf.yield %t : !any"]
    return ["%s = tensor.splat %x[%i] : !any", *loop(*body, carried="%u = %s", types="!any")]


@pytest.mark.needs_mlir
@pytest.mark.parametrize(
    "lines",
    [
        loop("$0scf.yield %b : !row"),
        loop("$0scf.yield %v, %u : !row, !row", carried="%u = %row, %v = %b", types="!row, !row"),
        sized("%i"),
        sized("%d"),
        [
            "%r = scf.while (%u = %row) : (!row) -> !row {",
            "  $0scf.condition(%p) %b : !row",
            "} do {",
            "^bb0(%v: !row):",
            "  %t = tensor.splat %x : !row",
            "  scf.yield %t : !row",
            "}",
        ],
    ],
)
def test_the_materialized_loop_bufferizes(lines):
    text, flag = function(*lines), "--one-shot-bufferize=bufferize-function-boundaries"
    assert "not equivalent" in mlir_opt(text.replace("$0", ""), flag).stderr
    assert mlir_opt(applied(YIELD, text), flag).stderr == ""


def test_a_size_that_changes_is_a_near_miss():
    check_declined(YIELD, function(*sized("%n")), "Dimension 0 of %t may differ")


def test_the_inner_loop_comes_first():
    inner = "%w = scf.for %k = %c0 to %c8 step %c2 iter_args(%v = %u) -> !row { scf.yield %b : !row }"
    check_declined(YIELD, function(*loop(inner, "$0scf.yield %w : !row")), "has to be fixed first")


def test_a_yield_that_the_options_allow_has_no_fix():
    options = "bufferize-function-boundaries allow-return-allocs-from-loops"
    check_not_offered(YIELD, function(*loop("$0scf.yield %b : !row")), options=options)


def test_a_copy_lists_the_elimination_that_removes_it():
    lines = [
        "%e = tensor.empty() : tensor<2xf32>",
        "%part = linalg.fill ins(%x : f32) outs(%e : tensor<2xf32>) -> tensor<2xf32>",
        "%new = $0tensor.insert_slice %part into %row[0] [2] [1] : tensor<2xf32> into !row",
    ]
    assert titles(function(*lines)) == ["Eliminate %e by computing into %row (1 copy → 0)"]
    assert "%e = tensor.extract_slice %row[0] [2] [1]" in applied(COPY, function(*lines))
