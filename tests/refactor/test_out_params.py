"""Results to out-params: what is edited, and when that is refused."""

from functools import partial

import pytest

from support import refactoring as support

KIND = "refactor.rewrite.outParams"
check, check_declined = partial(support.check, KIND), partial(support.check_declined, KIND)
T = "memref<4xf32>"
MAKE = f"$0func.func private @f() -> {T} {{\n  %b = memref.alloc() : {T}\n  return %b : {T}\n}}\n"


def function(body, result=T, visibility="private"):
    parameters = f"%m: {T}, %p: i1, %n: index, %slot: memref<{T}>"
    return f"$0func.func {visibility} @f({parameters}) -> {result} {{\n{body}\n}}\n".replace("$T", T)


def test_comments_layout_locations_aliases_and_attributes_stay():
    check(
        """
        !row = memref<4xf32>
        $0func.func @f(
            %x: f32  // the value
          ) -> (!row {my.tag = "a,b)"}, // the row
                f32) attributes {keep} {
          // why
          %b = memref.alloc() : !row loc("here") // beside
          return %b, %x : !row, f32 loc("end")
        }
        func.func @g(%x: f32) -> f32 {
          // the call
          %r:2 = call @f(%x) {note} : (f32) -> (!row, f32) loc("call")
          memref.dealloc %r#0 : !row
          return %r#1 : f32
        }
        """,
        """
        !row = memref<4xf32>
        func.func @f(
            %x: f32,  // the value
            %b: !row {bufferize.result, my.tag = "a,b)"} loc("here")
          ) -> // the row
                f32 attributes {keep} {
          // why
          // beside
          return %x : f32 loc("end")
        }
        func.func @g(%x: f32) -> f32 {
          %r_0 = memref.alloc() : !row loc("call")
          // the call
          %r = call @f(%x, %r_0) {note} : (f32, !row) -> f32 loc("call")
          memref.dealloc %r_0 : !row
          return %r : f32
        }
        """,
        key="attribute",
    )


def test_generic_ops_on_one_line():
    check(
        f'$0func.func @f() -> {T} {{ %0 = "memref.alloc"() <{{operandSegmentSizes = array<i32: 0, 0>}}> : () -> {T} "func.return"(%0) : ({T}) -> () }}\n'
        f'func.func @g() {{ "func.call"() <{{callee = @f}}> : () -> {T} return }}',
        f'func.func @f(%0: {T}) {{ "func.return"() : () -> () }}\n'
        f'func.func @g() {{ %out = memref.alloc() : {T} "func.call"(%out) <{{callee = @f}}> : ({T}) -> () return }}',
    )


@pytest.mark.parametrize(
    ("copy_op", "copy"),
    [
        (None, f"memref.copy %s, %out : {T} to {T}"),
        ("linalg.copy", f"linalg.copy ins(%s : {T}) outs(%out : {T})"),
    ],
)
def test_a_choice_of_buffers_is_copied_and_keeps_the_strictest_alignment(copy_op, copy):
    body = f"""\
  %a = memref.alloc() {{alignment = 128 : i64}} : {T}
  %b = memref.alloc() {{alignment = 16 : i64}} : {T}
  %s = arith.select %p, %a, %b : {T}
"""
    check(
        f"$0func.func @f(%p: i1) -> {T} {{\n{body}  return %s : {T}\n}}\n"
        f"func.func @g(%p: i1) {{\n  %r = call @f(%p) : (i1) -> {T}\n  return\n}}\n",
        f"func.func @f(%p: i1, %out: {T}) {{\n{body}  {copy}\n  memref.dealloc %s : {T}\n  return\n}}\n"
        f"func.func @g(%p: i1) {{\n  %r = memref.alloc() {{alignment = 128 : i64}} : {T}\n"
        f"  call @f(%p, %r) : (i1, {T}) -> ()\n  return\n}}\n",
        copy_op=copy_op,
    )


@pytest.mark.parametrize(
    ("shape", "result", "reshape", "back"),
    [
        ("2x2", "4", "collapse_shape %b [[0, 1]]", "expand_shape %v [[0, 1]] output_shape [2, 2]"),
        ("4", "2x2", "expand_shape %b [[0, 1]] output_shape [2, 2]", "collapse_shape %v [[0, 1]]"),
    ],
)
def test_a_reshaped_buffer_is_reshaped_back(shape, result, reshape, back):
    shape, result = f"memref<{shape}xf32>", f"memref<{result}xf32>"
    use = f'"my.use"(%b) : ({shape}) -> ()'
    body = f"%b = memref.alloc() : {shape}\n{use}\n%v = memref.{reshape} : {shape} into {result}\nreturn %v : {result}"
    after = support.applied(KIND, function(body, result))
    assert after.endswith(
        f"%v: {result}) {{\n%b = memref.{back} : {result} into {shape}\n{use}\nreturn\n}}\n"
    )


def test_another_view_is_copied_and_freed_by_its_allocation():
    view = "memref.reinterpret_cast %b to offset: [0], sizes: [4], strides: [1] : memref<2x2xf32> to $T"
    text = function(f"%b = memref.alloc() : memref<2x2xf32>\n%v = {view}\nreturn %v : $T")
    assert support.offers(KIND, text)[0].title == "Turn the result of @f into an out-param, with 1 copy"
    after = support.applied(KIND, text)
    assert f"memref.copy %v, %out : {T} to {T}\nmemref.dealloc %b : memref<2x2xf32>\nreturn\n" in after


@pytest.mark.parametrize(
    "body",
    [
        "cf.cond_br %p, ^l, ^r\n^l:\n%a = memref.alloc() : $T\nreturn %a : $T\n^r:\n%b = memref.alloc() : $T\nreturn %b : $T",
        "%b = memref.alloc() : $T\n%r = scf.for %i = %n to %n step %n iter_args(%c = %b) -> $T {\nscf.yield %c : $T\n}\nreturn %r : $T",
        # The buffer stays the very same one, so it does not matter who keeps it.
        '%b = memref.alloc() : $T\n"my.keep"(%b) : ($T) -> ()\nreturn %b : $T',
    ],
)
def test_nothing_is_copied_or_allocated(body):
    after = support.applied(KIND, function(body))
    assert "memref.copy" not in after and "memref.alloc" not in after


def test_a_name_that_an_earlier_region_has_is_not_given_to_the_argument():
    body = 'scf.if %p {\n%b = arith.constant 0 : i8\n}\n%b = memref.alloc() : $T\n"my.use"(%b) : ($T) -> ()\nreturn %b : $T'
    after = support.applied(KIND, function(body))
    assert f"%out: {T})" in after and '"my.use"(%out)' in after and "%b = arith.constant" in after


def test_the_caller_works_out_sizes_and_casts():
    check(
        """
        $0func.func private @f(%m: memref<?xf32>) -> memref<*xf32> {
          %c0 = arith.constant 0 : index
          %c3 = arith.constant 3 : index
          %d = memref.dim %m, %c0 : memref<?xf32>
          %b = memref.alloc(%d, %c3) : memref<?x?xf32>
          %u = memref.cast %b : memref<?x?xf32> to memref<*xf32>
          return %u : memref<*xf32>
        }
        func.func @g(%in: memref<?xf32>) {
          %r = call @f(%in) : (memref<?xf32>) -> memref<*xf32>
          return
        }
        """,
        """
        func.func private @f(%m: memref<?xf32>, %b: memref<?x?xf32>) {
          %c0 = arith.constant 0 : index
          %c3 = arith.constant 3 : index
          %d = memref.dim %m, %c0 : memref<?xf32>
          return
        }
        func.func @g(%in: memref<?xf32>) {
          %c0 = arith.constant 0 : index
          %in_dim0 = memref.dim %in, %c0 : memref<?xf32>
          %c3 = arith.constant 3 : index
          %r_out = memref.alloc(%in_dim0, %c3) : memref<?x?xf32>
          %r = memref.cast %r_out : memref<?x?xf32> to memref<*xf32>
          call @f(%in, %r_out) : (memref<?xf32>, memref<?x?xf32>) -> ()
          return
        }
        """,
    )


def test_all_in_a_module_starts_with_the_callees_and_leaves_what_is_not_safe():
    same = f"func.func @same(%m: {T}) -> {T} {{\n  return %m : {T}\n}}\n"
    check(
        f"$0module {{\nfunc.func @g() -> {T} {{\n  %r = call @f() : () -> {T}\n  return %r : {T}\n}}\n{MAKE[2:]}{same}}}",
        f"module {{\nfunc.func @g(%r: {T}) {{\n  call @f(%r) : ({T}) -> ()\n  return\n}}\n"
        f"func.func private @f(%b: {T}) {{\n  return\n}}\n{same}}}",
        key="all",
    )


def test_titles_say_what_changes():
    assert [offer.title for offer in support.offers(KIND, MAKE.replace("private ", ""))] == [
        "Turn the result of @f into an out-param (changes its public signature)",
        "Turn the result of @f into an out-param marked {bufferize.result} (changes its public signature)",
    ]
    partly = function("%b = memref.alloc() : $T\nreturn %m, %b : $T, $T", "($T, $T)")
    assert support.offers(KIND, partly)[0].title == "Turn one result of @f into an out-param"
    support.check_not_offered(KIND, function("return %n : index", "index"))


CHOICE = "%a = memref.alloc() : $T\n%b = memref.alloc() : $T\n%s = arith.select %p, %a, %b : $T\n"


@pytest.mark.parametrize(
    ("body", "reason"),
    [
        ("return %m : $T", "the argument %m"),
        ("%b = memref.alloc() : $T\n%s = arith.select %p, %m, %b : $T\nreturn %s : $T", "%s may be the argument %m"),
        ("%b = memref.alloca() : $T\nreturn %b : $T", "on the stack"),
        ('%b = "my.make"() : () -> $T\nreturn %b : $T', "comes from the my.make on line 2"),
        ("%b = gpu.alloc () : $T\nreturn %b : $T", "gpu.alloc on line 2"),
        ("%b = memref.alloc() : $T\nmemref.dealloc %b : $T\nreturn %b : $T", "may have been freed"),
        (CHOICE + "memref.store %a, %slot[] : memref<$T>\nreturn %s : $T", "%a is stored by the memref.store on line 5"),
        (CHOICE + '"my.keep"(%b) : ($T) -> ()\nreturn %s : $T', "is used by the my.keep on line 5"),
        (CHOICE + '"my.later"() ({\nmemref.copy %m, %a : $T to $T\n}) : () -> ()\nreturn %s : $T', "still be in use"),
        ("%b = memref.alloc() : memref<8xf32>\n%v = memref.subview %b[0] [4] [1] : memref<8xf32> to $T\nreturn %v : $T", "only a part of %b"),
        ('%b = memref.alloc() : $T\n"my.return"(%b) : ($T) -> ()', "which is not a return"),
        ("%b = memref.alloc() : $T\n%x = arith.addi %n : index\nreturn %b : $T", "syntax error on line 3"),
        ("%b = memref.alloc() : $T\n%x = arith.addi %n, %gone : index\nreturn %b : $T", "Line 3 is not valid: %gone is not defined"),
    ],
)  # fmt: skip
def test_a_result_that_is_not_safe(body, reason):
    check_declined(function(body), reason)


def test_a_public_function_must_not_let_its_buffer_out():
    body = "%b = memref.alloc() : $T\nmemref.store %b, %slot[] : memref<$T>\nreturn %b : $T"
    check_declined(function(body, visibility=""), "%b is stored")


@pytest.mark.parametrize(
    ("other", "reason"),
    [
        (f"func.func @g() {{\n%f = func.constant @f : () -> {T}\nreturn\n}}", "func.constant on line 6"),
        ("my.export @f as entry", "my.export on line 5"),
        ('"my.op"() {to = #my.ref<@f>} : () -> ()', "my.op on line 5"),
        ('#target = @"f"', "an alias on line 5"),
        ("func.func @g() {\n%r = call @f() : () -> f32\nreturn\n}", "does not match"),
        (f"func.func @g() {{\n%r = call @f() : () -> {T}\narith.addi\nreturn\n}}", "syntax error on line 7"),
        ("func.func @g() {\n", "braces"),
    ],
)
def test_a_use_that_cannot_be_edited(other, reason):
    check_declined(MAKE + other, reason)


def test_a_namesake_in_another_module_and_a_comment_are_no_uses():
    rest = "// @f\nmodule {\nfunc.func private @f()\nfunc.func @g() {\ncall @f() : () -> ()\nreturn\n}\n}\n"
    check(MAKE + rest, f"func.func private @f(%b: {T}) {{\n  return\n}}\n{rest}")


def test_a_generic_function_stays_generic():
    check(
        f'$0"func.func"() <{{sym_name = "f", function_type = () -> {T}}}> ({{\n%b = memref.alloc() : {T}\nfunc.return %b : {T}\n}}) : () -> ()',
        f'"func.func"() <{{sym_name = "f", function_type = ({T}) -> ()}}> ({{\n^bb0(%b: {T}):\nfunc.return\n}}) : () -> ()',
    )


@pytest.mark.parametrize(
    ("before", "after"),
    [
        (f"() -> {T} {{\n^entry:", f"(%b: {T}) {{"),
        (f"(i1) -> {T} {{\n^entry(%p: i1):", f"(i1, {T}) {{\n^entry(%p: i1, %b: {T}):"),
    ],
)
def test_the_label_of_the_entry_block_follows(before, after):
    check(
        f"$0func.func @f{before}\n  %b = memref.alloc() : {T}\n  return %b : {T}\n}}\n",
        f"func.func @f{after}\n  return\n}}\n",
    )


def test_a_function_of_another_dialect():
    check(
        f"$0ml_program.func private @f() -> {T} {{\n  %b = memref.alloc() : {T}\n  ml_program.return %b : {T}\n}}\n",
        f"ml_program.func private @f(%b: {T}) {{\n  ml_program.return\n}}\n",
    )


def test_only_the_private_functions():
    public = MAKE[2:].replace("private @f", "@g")
    check(f"{MAKE}{public}", f"func.func private @f(%b: {T}) {{\n  return\n}}\n{public}", key="private")


SIZED = """
    $0func.func private @f(%a: $K<?xi32>, %b: $K<?xi32>, %k: i32) -> $K<?xi32> {
      %c0 = arith.constant 0 : index
      %c1 = arith.constant 1 : index
      %x = $K.dim %a, %c0 : $K<?xi32>
      %y = $K.dim %b, %c0 : $K<?xi32>
      BODY
      return %r : $K<?xi32>
    }
    func.func @main() {
      %c0 = arith.constant 0 : index
      %c2 = arith.constant 2 : index
      %c3 = arith.constant 3 : index
      %k = arith.constant 4 : i32
      %p = MAKE(%c2) : $K<?xi32>
      %q = MAKE(%c3) : $K<?xi32>
      %r = call @f(%p, %q, %k) : ($K<?xi32>, $K<?xi32>, i32) -> $K<?xi32>
      %size = $K.dim %r, %c0 : $K<?xi32>
      vector.print %size : index
      return
    }
"""
RECURSION = """%zero = arith.constant 0 : i32
      %one = arith.constant 1 : i32
      %more = arith.cmpi sgt, %k, %zero : i32
      %r = scf.if %more -> memref<?xi32> {
        %less = arith.subi %k, %one : i32
        %inner = func.call @f(%a, {}, %less) : (memref<?xi32>, memref<?xi32>, i32) -> memref<?xi32>
        scf.yield %inner : memref<?xi32>
      } else {
        %n = arith.addi %x, %y : index
        %new = memref.alloc(%n) : memref<?xi32>
        scf.yield %new : memref<?xi32>
      }"""


def sized(kind, body):
    make = "memref.alloc" if kind == "memref" else "tensor.empty"
    return SIZED.replace("BODY", body).replace("$K", kind).replace("MAKE", make)


@pytest.mark.needs_mlir
@pytest.mark.parametrize(
    ("kind", "body", "size"),
    [
        ("memref", "%n = arith.addi %x, %y : index %r = memref.alloc(%n) : memref<?xi32>", 5),
        ("memref", "%n = arith.index_cast %k : i32 to index %r = memref.alloc(%n) : memref<?xi32>", 4),
        ("memref", "%m = memref.alloc(%x, %y) : memref<?x?xi32> %r = memref.collapse_shape %m [[0, 1]] : memref<?x?xi32> into memref<?xi32>", 6),
        ("memref", RECURSION.replace("{}", "%b"), 5),
        ("tensor", "%r = tensor.concat dim(0) %a, %b : (tensor<?xi32>, tensor<?xi32>) -> tensor<?xi32>", 5),
        ("tensor", "%r = tensor.pad %a low[4] high[%y] { ^bb0(%i: index): tensor.yield %k : i32 } : tensor<?xi32> to tensor<?xi32>", 9),
    ],
)  # fmt: skip
def test_the_caller_repeats_what_gives_the_size(kind, body, size):
    assert support.printed(support.applied(KIND, sized(kind, body))) == [str(size)]


@pytest.mark.parametrize(
    "body",
    ["%n = arith.divui %x, %y : index %r = memref.alloc(%n) : memref<?xi32>", RECURSION.replace("{}", "%a")],
)
def test_a_size_that_may_trap_or_that_recursion_changes(body):
    check_declined(sized("memref", body), "is worked out inside")


@pytest.mark.parametrize(
    ("callee", "is_safe"),
    [('@use($T {bufferization.access = "read"})', True), ("@printMemrefF32($T)", True), ("@use($T)", False)],
)
def test_a_buffer_that_is_passed_to_a_declared_function(callee, is_safe):
    body = f"%b = memref.alloc() : $T\ncall {callee.partition('(')[0]}(%b) : ($T) -> ()\nreturn %b : $T"
    text = function(body, visibility="") + f"func.func private {callee}".replace("$T", T)
    assert bool(support.offers(KIND, text)[0].build) == is_safe


def test_the_size_of_a_tensor_is_followed_through_a_loop():
    after = support.applied(
        KIND,
        """
        $0func.func private @f(%n: index, %x: f32) -> tensor<?xf32> {
          %e = tensor.empty(%n) : tensor<?xf32>
          %r = scf.for %i = %n to %n step %n iter_args(%t = %e) -> tensor<?xf32> {
            %u = tensor.insert %x into %t[%i] : tensor<?xf32>
            scf.yield %u : tensor<?xf32>
          }
          return %r : tensor<?xf32>
        }
        func.func @g(%size: index, %x: f32) {
          %0 = call @f(%size, %x) : (index, f32) -> tensor<?xf32>
          return
        }
        """,
    )
    assert "%out = tensor.empty(%size) : tensor<?xf32>\n  %0 = call @f(%size, %x, %out)" in after
    check_declined("$0" + after, "already computed in %out")


@pytest.mark.parametrize(
    ("body", "options", "reason"),
    [
        ("return %t", None, "%t is an argument"),
        ("%u = tensor.insert %x into %t[%n] : $D\nreturn %u", None, "already computed in %t"),
        (
            "%u = tensor.empty(%n) : $D\nreturn %u",
            "allow-unknown-ops",
            "Without bufferize-function-boundaries",
        ),
        (
            "%e = tensor.empty(%n) : $D\n%r = scf.for %i = %n to %n step %n iter_args(%c = %e) -> $D {\n"
            "%g = tensor.empty(%i) : $D\nscf.yield %g : $D\n}\nreturn %r",
            None,
            "The size of %r is worked out inside",
        ),
    ],
)
def test_a_tensor_result_that_stays(body, options, reason):
    text = f"$0func.func @f(%t: $D, %x: f32, %n: index) -> $D {{\n{body} : $D\n}}"
    check_declined(text.replace("$D", "tensor<?xf32>"), reason, options=options)


def test_a_comment_within_the_type_of_a_call_stays():
    text = """
        $0func.func private @f() -> memref<4xf32, 1> {
          %b = memref.alloc() : memref<4xf32, 1>
          return %b : memref<4xf32, 1>
        }
        func.func @g() {
          %r = call @f() : () -> memref<4xf32, // shared
                                        1>
          return
        }
        """
    assert "(memref<4xf32, 1>) -> () // shared\n  return" in support.applied(KIND, text)
