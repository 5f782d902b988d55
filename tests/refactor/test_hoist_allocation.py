from textwrap import dedent

import pytest

from mlir_lens.passes.loops.allocations import allocations_in, hoist, loop_hoists
from support.refactoring import applied, check, check_declined, check_not_offered, rewritten

KIND = "refactor.rewrite.hoistAllocation"
LOOP = "scf.for %i = %a to %n step %a {"
T = "memref<4xf32>"
ALLOC = f"%t = $0memref.alloc() : {T}"


def function(*lines):
    head = f"func.func @f(%a: index, %n: index, %p: i1, %m: {T}, %table: memref<{T}>, %d: memref<?xf32>) {{"
    tail = [f"func.func private @external({T})"]
    if any("@frees" in line for line in lines):
        tail.append(f"func.func @frees(%x: {T}) {{ memref.dealloc %x : {T} return }}")
    return "\n".join([head, *lines, "return", "}", *tail, ""])


def test_sizes_come_along():
    sizes = ["%c0 = arith.constant 0 : index", "%size = memref.dim %d, %c0 : memref<?xf32>"]
    alloc = "%t = $0memref.alloc(%size) : memref<?xf32> loc(unknown) // scratch"
    check(KIND, function(LOOP, *sizes, alloc, "}"), function(*sizes, alloc.replace("$0", ""), LOOP, "}"))


def test_it_stops_inside_the_loop_that_gives_the_size():
    outer, alloc = "affine.for %j = 0 to 4 {", "%t = $0memref.alloc(%j) : memref<?xf32>"
    check(
        KIND, function(outer, LOOP, alloc, "}", "}"), function(outer, alloc.replace("$0", ""), LOOP, "}", "}")
    )


def test_it_stops_inside_a_parallel_loop():
    outer = "scf.forall (%j) in (4) {"
    check(
        KIND, function(outer, LOOP, ALLOC, "}", "}"), function(outer, ALLOC.replace("$0", ""), LOOP, "}", "}")
    )


def test_from_under_an_if_alone():
    free = f"memref.dealloc %t : {T}"
    check(
        KIND,
        function("scf.if %p {", ALLOC, free, "}"),
        function(ALLOC.replace("$0", ""), "scf.if %p {", "}", free),
    )


def test_frees_of_casts_in_two_branches_become_one():
    cast, free = f"%c = memref.cast %t : {T} to memref<?xf32>", "memref.dealloc %c : memref<?xf32>"
    check(
        KIND,
        function(LOOP, ALLOC, cast, "scf.if %p {", free, "} else {", free, "}", "}"),
        function(
            ALLOC.replace("$0", ""),
            LOOP,
            cast,
            "scf.if %p {",
            "} else {",
            "}",
            "}",
            f"memref.dealloc %t : {T}",
        ),
    )


def test_a_name_that_would_clash_changes():
    later = "%t = arith.constant 1 : index"
    check(
        KIND,
        function(LOOP, ALLOC, f"memref.copy %m, %t : {T} to {T}", "}", later),
        function(f"%t_1 = memref.alloc() : {T}", LOOP, f"memref.copy %m, %t_1 : {T} to {T}", "}", later),
    )


def test_generic_ops_move_as_they_are():
    alloc = f'%t = $0"memref.alloc"() <{{operandSegmentSizes = array<i32: 0, 0>}}> : () -> {T}'
    free = f'"memref.dealloc"(%t) : ({T}) -> ()'
    check(KIND, function(LOOP, alloc, free, "}"), function(alloc.replace("$0", ""), LOOP, "}", free))


def test_on_a_loop_all_that_can_leave_do():
    first, second = f"%t = memref.alloc() : {T}", f"%u = memref.alloca() : {T}"
    stays = "%v = memref.alloc(%i) : memref<?xf32>"
    check(KIND, function("$0" + LOOP, first, stays, second, "}"), function(first, second, LOOP, stays, "}"))


def test_a_whole_function():
    text = """\
        func.func @f(%p: i1) {
          affine.for %i = 0 to 4 {
            %t = memref.alloc() : memref<f32>
            memref.dealloc %t : memref<f32>
          }
          affine.for %i = 0 to 4 {
            %u = memref.alloc() : memref<f32>
          }
          scf.if %p {
            %v = memref.alloc() : memref<f32>
          }
          return
        }"""
    assert rewritten(
        dedent(text).lstrip(), lambda rewriter, op: hoist(rewriter, loop_hoists(allocations_in(op)))
    ) == dedent("""\
        func.func @f(%p: i1) {
          %t = memref.alloc() : memref<f32>
          affine.for %i = 0 to 4 {
          }
          memref.dealloc %t : memref<f32>
          %u = memref.alloc() : memref<f32>
          affine.for %i = 0 to 4 {
          }
          scf.if %p {
            %v = memref.alloc() : memref<f32>
          }
          return
        }""")


@pytest.mark.parametrize(
    ("use", "reason"),
    [
        (f"memref.store %t, %table[] : memref<{T}>", "is stored by"),
        (f"%x = memref.extract_aligned_pointer_as_index %t : {T} -> index", "turned into"),
        (f"%x = bufferization.to_tensor %t : {T} to tensor<4xf32>", "turned into"),
        (f"func.call @external(%t) : ({T}) -> ()", "may keep it"),
        (f'"other.op"(%t) : ({T}) -> ()', "may keep it"),
        (f"%x = async.execute {{ memref.copy %t, %m : {T} to {T} async.yield }}", "may keep it"),
        (f"func.call @frees(%t) : ({T}) -> ()", "cannot move with it"),
        (f"%x = memref.realloc %t : {T} to memref<8xf32>", "cannot move with it"),
        (f"%x = arith.select %p, %t, %m : {T}\nmemref.dealloc %x : {T}", "or another buffer"),
    ],
)
def test_a_buffer_that_gets_away_stays(use, reason):
    check_declined(KIND, function(LOOP, ALLOC, use, "}"), reason)


@pytest.mark.parametrize(
    ("lines", "reason"),
    [
        (["scf.forall (%j) in (4) {", "scf.if %p {", ALLOC, "}", "}"], "in parallel"),
        (["affine.for %j = 0 to 0 {", ALLOC, "}"], "never runs"),
        ([LOOP, '"other.region"() ({', ALLOC, "}) : () -> ()", "}"], "Nothing tells"),
        ([LOOP, "%t = $0memref.alloc(%i) : memref<?xf32>", "}"], "depends on %i"),
        ([LOOP, "%s = arith.divui %a, %n : index", "%t = $0memref.alloc(%s) : memref<?xf32>", "}"], "depends on %s"),
        (["%far = arith.constant 1000000000000 : index", LOOP, "%t = $0memref.alloc(%far) : memref<?xf32>", "}"], "bad size"),
        ([LOOP, "scf.if %p {", "%t = $0memref.alloc(%n) : memref<?xf32>", "}", "}"], "bad size"),
        ([LOOP, "%t = $0memref.alloca(%n) : memref<?xf32>", "}"], "overflowing the stack"),
        ([LOOP, "memref.alloca_scope {", f"%t = $0memref.alloca() : {T}", "}", "}"], "on the stack"),
        (
            [LOOP, "scf.execute_region {", f"cf.br ^again(%m : {T})", f"^again(%last: {T}):", ALLOC,
             f"cf.cond_br %p, ^again(%t : {T}), ^done", "^done:", "scf.yield", "}", "}"],
            "passed on as %last",
        ),
    ],
)  # fmt: skip
def test_a_region_that_cannot_be_left(lines, reason):
    check_declined(KIND, function(*lines), reason)


def test_nothing_to_leave_or_to_hoist():
    check_not_offered(KIND, function(ALLOC))
    check_not_offered(KIND, function("$0" + LOOP, "}"))


@pytest.mark.parametrize(
    "lines",
    [
        [
            "scf.if %p {",
            f"%size = memref.dim %m, %c0 : {T}",
            "%t = $0memref.alloc(%size) : memref<?xf32>",
            "}",
        ],
        [f"%b = scf.if %p -> {T} {{", ALLOC, f"scf.yield %t : {T}", "} else {", f"scf.yield %m : {T}", "}"],
    ],
    ids=["a size is never negative", "yielded within the iteration"],
)
def test_what_leaves_a_branch_and_its_loop(lines):
    after = applied(KIND, function("%c0 = arith.constant 0 : index", LOOP, *lines, "}"))
    assert after.index("memref.alloc") < after.index("scf.for")


def test_a_buffer_that_a_branch_hands_to_the_next_iteration_stays():
    text = function(
        f"%r = scf.for %i = %n to %n step %n iter_args(%last = %m) -> {T} {{",
        *[f"%b = scf.execute_region -> {T} {{", ALLOC, f"scf.yield %t : {T}", "}"],
        *[f"scf.yield %b : {T}", "}"],
    )
    check_declined(KIND, text, "lives on after its region")


def test_a_size_is_not_read_from_a_tensor_ahead_of_a_loop_that_may_not_run():
    text = function(
        "%sizes = arith.constant dense<4> : tensor<2xindex>",
        *[
            LOOP,
            "%s = tensor.extract %sizes[%n] : tensor<2xindex>",
            "%t = $0memref.alloc(%s) : memref<?xf32>",
            "}",
        ],
    )
    check_declined(KIND, text, "depends on %s")


@pytest.mark.parametrize(
    "size",
    [
        "%s = arith.divui %n, %k : index",
        "%s = arith.remui %n, %k : index",
        "%s = affine.min affine_map<(d) -> (d, 4)>(%n)",
        "%s = affine.apply affine_map<()[s] -> (s ceildiv 4)>()[%n]",
    ],
)
def test_a_size_that_cannot_trap_comes_along(size):
    lines = ["%k = arith.constant 4 : index", LOOP, size, "%t = $0memref.alloc(%s) : memref<?xf32>", "}"]
    after = applied(KIND, function(*lines))
    assert after.index(size) < after.index("memref.alloc") < after.index("scf.for")


@pytest.mark.parametrize(
    "size",
    [
        *(f"%s = {name} %a, %n : index" for name in ("arith.remui", "arith.remsi", "arith.floordivsi")),
        "%s = index.remu %a, %n",
        "%k = arith.constant -1 : index %s = arith.divsi %a, %k : index",
        "%s = affine.apply affine_map<()[a, b] -> (a mod b)>()[%a, %n]",
        "%s = affine.min affine_map<()[a, b] -> (4, a floordiv b)>()[%a, %n]",
    ],
)
def test_a_size_that_may_trap_stays(size):
    check_declined(
        KIND, function(LOOP, size, "%t = $0memref.alloc(%s) : memref<?xf32>", "}"), "depends on %s"
    )


@pytest.mark.parametrize("guard", [LOOP, "scf.if %p {"])
def test_a_large_alloca_stays_under_its_guard(guard):
    check_declined(KIND, function(guard, "%t = $0memref.alloca() : memref<4096x4096xf32>", "}"), "the stack")
    assert applied(KIND, function(guard, "%t = $0memref.alloca() : memref<4xf32>", "}"))


def test_a_buffer_that_might_not_have_been_made_is_freed():
    other = ["%o = memref.alloc() : memref<f32>", "memref.dealloc %o : memref<f32>"]
    assert f"memref.dealloc %t : {T}" in applied(KIND, function(*other, LOOP, ALLOC, "}"))
    assert "dealloc" not in applied(KIND, function(LOOP, ALLOC, "}"))
