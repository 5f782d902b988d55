import pytest

from support.refactoring import applied, check, check_declined, check_not_offered, check_verifies, offers

KIND = "refactor.rewrite.hoistToIterArgs"
M, T = "memref<8xf32>", "tensor<8xf32>"
BOUNDS = "%i = %c0 to %c4 step %c4"


def function(*lines):
    return "\n".join([
        f"memref.global @g : {M}",
        "func.func private @external()",
        f"func.func @reads_global() {{ %g = memref.get_global @g : {M} %v = affine.load %g[0] : {M} return }}",
        f"func.func @f(%m: {M}, %o: {M}, %s: {T}, %n: index, %x: f32, %p: i1, %mask: vector<4xi1>) {{",
        "%c0 = arith.constant 0 : index",
        "%c4 = arith.constant 4 : index",
        f"%own = memref.alloca() : {M}",
        *lines, "return", "}", "",
    ])  # fmt: skip


def accumulate(*between, buffer="%m", index="%c0", bounds=BOUNDS):
    where = f"{buffer}[{index}] : {M}"
    update = [f"%old = memref.load {where}", "%new = math.exp %old : f32", f"memref.store %new, {where}"]
    return [f"$0scf.for {bounds} {{", *update, *between, "}"]


def test_a_loop_that_may_not_run_is_guarded():
    bounds = "%i = %c0 to %n step %c4"
    check(
        KIND,
        function(*accumulate(bounds=bounds)),
        function(
            "%runs = arith.cmpi slt, %c0, %n : index",
            "%old_init = scf.if %runs -> (f32) {",
            f"  %old_loaded = memref.load %m[%c0] : {M}",
            "  scf.yield %old_loaded : f32",
            "} else {",
            "  %unused = ub.poison : f32",
            "  scf.yield %unused : f32",
            "}",
            f"%new_final = scf.for {bounds} iter_args(%old = %old_init) -> (f32) {{",
            "%new = math.exp %old : f32",
            "scf.yield %new : f32",
            "}",
            "scf.if %runs {",
            f"  memref.store %new_final, %m[%c0] : {M}",
            "}",
        ),
    )


@pytest.mark.parametrize(
    "loop",
    ["unsigned %i = %minus to %three step %three : i8", "%i = %three to %wraps step %three : i8"],
)
def test_bounds_are_read_as_the_loop_compares_them(loop):
    numbers = [
        f"{name} = arith.constant {n} : i8" for name, n in (("%minus", -1), ("%three", 3), ("%wraps", 200))
    ]
    assert "scf.if %runs" in applied(KIND, function(*numbers, *accumulate(bounds=loop)))


def test_later_loads_take_the_stored_value():
    again = ["scf.if %p {", f"%seen = memref.load %m[%c0] : {M}", "vector.print %seen : f32", "}"]
    assert "scf.if %p {\nvector.print %new : f32\n}" in applied(KIND, function(*accumulate(*again)))


def test_the_address_comes_along():
    index = "%j = arith.addi %n, %c4 : index"
    loop, *body = accumulate(index="%j")
    assert f"{index}\n%old_init = memref.load %m[%j]" in applied(KIND, function(loop, index, *body))


def test_on_the_load_only_its_place_is_offered():
    loop, *body = accumulate(f"%other = memref.load %m[%c4] : {M}", f"memref.store %x, %m[%c4] : {M}")
    assert [offer.key for offer in offers(KIND, function(loop, *body))] == ["", "%other"]
    text = function(loop.replace("$0", ""), *body).replace("%other = ", "%other = $0")
    assert [offer.title for offer in offers(KIND, text)] == ["Carry %other in iter_args, not in %m"]


def slices(*more, bounds=BOUNDS, offset="4", yielded="%u"):
    return [
        f"%r = $0scf.for {bounds} iter_args(%t = %s) -> ({T}) {{",
        f"%old = tensor.extract_slice %t[{offset}] [4] [1] : {T} to tensor<4xf32>",
        "%new = tensor.insert %x into %old[%c0] : tensor<4xf32>",
        f"%u = tensor.insert_slice %new into %t[{offset}] [4] [1] : tensor<4xf32> into {T}",
        *more,
        f"scf.yield {yielded} : {T}",
        "}",
        f"%use = math.exp %r : {T}",
    ]


def test_a_slice_takes_the_place_of_its_tensor():
    check(
        KIND,
        function(*slices()),
        function(
            f"%old_init = tensor.extract_slice %s[4] [4] [1] : {T} to tensor<4xf32>",
            f"%r = scf.for {BOUNDS} iter_args(%old = %old_init) -> (tensor<4xf32>) {{",
            "%new = tensor.insert %x into %old[%c0] : tensor<4xf32>",
            "scf.yield %new : tensor<4xf32>",
            "}",
            f"%s_updated = tensor.insert_slice %r into %s[4] [4] [1] : tensor<4xf32> into {T}",
            f"%use = math.exp %s_updated : {T}",
        ),
    )


def test_a_tensor_whose_other_parts_are_used_stays():
    other = f"%w = tensor.insert_slice %new into %u[0] [4] [1] : tensor<4xf32> into {T}"
    after = applied(KIND, function(*slices(other, yielded="%w")))
    assert "into %t[0] [4] [1]" in after
    assert "%s_updated = tensor.insert_slice %r#1 into %r#0[4]" in after


def vectors(index="%c0", read="", use="math.exp %old : vector<4xf32>", write=""):
    return [
        f"$0scf.for {BOUNDS} {{",
        f"%old = vector.transfer_read %m[{index}], %x{read} : {M}, vector<4xf32>",
        f"%new = {use}",
        f"vector.transfer_write %new, %m[{index}]{write} : vector<4xf32>, {M}",
        "}",
    ]


SHUFFLE = "vector.shuffle %old, %old [3, 2, 1, 0] : vector<4xf32>, vector<4xf32>"
IN_BOUNDS = " {in_bounds = [true]}"
DISTINCT = f"%a, %b = memref.distinct_objects %m, %o : {M}, {M}"


@pytest.mark.needs_mlir
@pytest.mark.parametrize(
    "lines",
    [
        accumulate(f"memref.store %x, %m[%c4] : {M}"),
        accumulate("vector.print %new : f32"),
        accumulate("func.call @external() : () -> ()", f"memref.copy %m, %o : {M} to {M}", buffer="%own"),
        [DISTINCT, *accumulate(f"memref.store %x, %b[%n] : {M}", buffer="%a")],
        vectors("%n"),
        vectors("%c4", use=SHUFFLE),
        vectors("%n", IN_BOUNDS, SHUFFLE, IN_BOUNDS),
        slices(bounds="%i = %c0 to %n step %c4"),
    ],
)
def test_what_cannot_interfere(lines):
    check_verifies(applied(KIND, function(*lines)))


@pytest.mark.parametrize(
    ("lines", "reason"),
    [
        (accumulate(index="%i"), "%i may differ"),
        (accumulate(bounds="%i = %c4 to %c0 step %c4"), "never runs"),
        (accumulate(f"%v = memref.load %o[%c4] : {M}"), "may read %o, which may overlap %m"),
        (accumulate(f"memref.store %x, %m[%n] : {M}"), "may write the same part of %m"),
        (accumulate("scf.if %p {", f"memref.store %x, %m[%c0] : {M}", "}"), "from a nested region"),
        (accumulate("func.call @reads_global() : () -> ()"), "func.call on line 12 may read"),
        (accumulate("func.call @external() : () -> ()"), "are unknown"),
        (["scf.forall (%j) in (2) {", *accumulate("gpu.barrier", buffer="%own"), "}"], "are unknown"),
        (accumulate(f"%v = memref.atomic_rmw addf %x, %own[%c0] : (f32, {M}) -> f32"), "another thread"),
        (
            [f'"other.keep"(%own) : ({M}) -> ()', *accumulate('"other.op"() : () -> ()', buffer="%own")],
            "unknown",
        ),
        (vectors(read=", %mask"), "is masked"),
        (vectors("%n", use=SHUFFLE), "over the bounds"),
        (slices(yielded="%t"), "not its last update"),
        (slices(f"%v = tensor.extract %u[%n] : {T}"), "may use the same part of %u"),
        (slices(bounds="%i = %c0 to %n step %c4", offset="%n"), "may not run"),
    ],
)
def test_near_misses(lines, reason):
    check_declined(KIND, function(*lines), reason)


def test_a_store_that_comes_first_is_no_round_trip():
    body = [f"memref.store %x, %m[%c0] : {M}", f"%v = memref.load %m[%c0] : {M}"]
    check_not_offered(KIND, function(f"$0scf.for {BOUNDS} {{", *body, "}"))
