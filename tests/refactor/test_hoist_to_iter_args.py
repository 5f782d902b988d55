import pytest

from support.refactoring import (
    applied,
    check,
    check_declined,
    check_not_offered,
    check_verifies,
    offers,
    printed,
)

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


def kernel(body, visibility="private", call="%a, %b"):
    return f"""
        func.func {visibility} @kernel(%m: {M}, %o: {M}, %n: index) {{
          %c0 = arith.constant 0 : index
          %c1 = arith.constant 1 : index
          {body}
          return
        }}
        func.func @main() {{
          %c0 = arith.constant 0 : index
          %c3 = arith.constant 3 : index
          %one = arith.constant 1.0 : f32
          %a = memref.alloca() : {M}
          %b = memref.alloca() : {M}
          linalg.fill ins(%one : f32) outs(%a : {M})
          linalg.fill ins(%one : f32) outs(%b : {M})
          call @kernel({call}, %c3) : ({M}, {M}, index) -> ()
          call @kernel(%b, %a, %c0) : ({M}, {M}, index) -> ()
          %all = vector.load %a[%c0] : {M}, vector<8xf32>
          vector.print %all : vector<8xf32>
          return
        }}
        """


AFFINE = f"""$0affine.for %i = 0 to %n {{
            %old = affine.load %m[symbol(%n) + 1] : {M}
            %near = affine.load %m[symbol(%n)] : {M}
            %other = affine.load %o[%i] : {M}
            %sum = arith.addf %old, %near : f32
            %new = arith.addf %sum, %other : f32
            affine.store %new, %m[symbol(%n) + 1] : {M}
          }}"""
VECTOR = f"""$0scf.for %i = %c0 to %n step %c1 {{
            %old = vector.load %m[%c1] : {M}, vector<4xf32>
            %new = arith.addf %old, %old : vector<4xf32>
            vector.store %new, %m[%c1] : {M}, vector<4xf32>
          }}"""
TENSOR = f"""%x = memref.load %m[%c0] : {M}
          %s = tensor.splat %x : {T}
          %r = $0scf.for %i = %c0 to %n step %c1 iter_args(%t = %s) -> {T} {{
            %old = tensor.extract %t[%n] : {T}
            %new = arith.addf %old, %old : f32
            %u = tensor.insert %new into %t[%n] : {T}
            scf.yield %u : {T}
          }}
          bufferization.materialize_in_destination %r in writable %m : ({T}, {M}) -> ()"""


@pytest.mark.needs_mlir
@pytest.mark.parametrize("body", [AFFINE, VECTOR, TENSOR], ids=["affine", "vector", "tensor"])
def test_each_kind_of_access_gives_the_same(body):
    after = applied(KIND, kernel(body))
    assert "iter_args(%old = %old_init)" in after
    assert printed(after) == printed(kernel(body).replace("$0", ""))


@pytest.mark.parametrize("text", [kernel(AFFINE, visibility=""), kernel(AFFINE, call="%a, %a")])
def test_arguments_are_distinct_only_if_every_call_shows_it(text):
    check_declined(KIND, text, "may read %o, which may overlap %m")


def test_a_lock_in_a_callee():
    lock = """
        func.func private @lock(%x: f32) {
          %l = memref.alloca() : memref<f32>
          %was = memref.atomic_rmw assign %x, %l[] : (f32, memref<f32>) -> f32
          return
        }"""
    check_declined(KIND, function(*accumulate("func.call @lock(%x) : (f32) -> ()")) + lock, "another thread")


@pytest.mark.parametrize(
    ("strides", "is_safe"), [("1, 1", False), ("0, 1", False), ("2, 1", True), ("1, 4", True)]
)
def test_a_layout_that_gives_two_indices_one_address(strides, is_safe):
    type_ = f"memref<2x2xf32, strided<[{strides}]>>"
    lines = [
        "%c1 = arith.constant 1 : index",
        f"%w = memref.reinterpret_cast %m to offset: [0], sizes: [2, 2], strides: [{strides}] : {M} to {type_}",
        *accumulate(f"%near = memref.load %w[%c1, %c0] : {M}", buffer="%w", index="%c0, %c1"),
    ]
    text = function(*lines[:2], *(line.replace(M, type_) for line in lines[2:]))
    assert bool(offers(KIND, text)[0].build) == is_safe


def test_an_address_that_may_trap_stays_in_its_loop():
    loop, *body = accumulate(index="%j", bounds="%i = %c0 to %n step %c4")
    check_declined(KIND, function(loop, "%j = arith.remui %c4, %n : index", *body), "%j may differ")
