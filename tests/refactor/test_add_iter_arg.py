import pytest

from support.refactoring import check

KIND = "refactor.rewrite.addIterArg"
BOUNDS = "%i = %a to %a step %a"
ZERO = "%acc_init = arith.constant 0 : index\n"


def function(body):
    return f"!real = f32\nfunc.func @f(%a: index, %x: !real, %k: i32) {{\n{body}\nreturn\n}}\n"


@pytest.mark.parametrize(
    ("before", "after"),
    [
        (
            f"$0scf.for {BOUNDS} {{}}",
            f"%acc_final = scf.for {BOUNDS} iter_args(%acc = %acc_init) -> (index) {{ scf.yield %acc : index }}",
        ),
        (
            f"$0scf.for {BOUNDS} iter_args() -> () {{\n  scf.yield {{mark}} loc(unknown) // end\n}}",
            f"%acc_final = scf.for {BOUNDS} iter_args(%acc = %acc_init) -> (index) {{\n"
            "  scf.yield {mark} %acc : index loc(unknown) // end\n}",
        ),
        (
            f"%r = $0scf.for {BOUNDS} iter_args(%s = %x) -> f32 {{ scf.yield %s : f32 }}\n%y = math.exp %r : f32",
            f"%r:2 = scf.for {BOUNDS} iter_args(%s = %x, %acc = %acc_init) -> (f32, index) "
            "{ scf.yield %s, %acc : f32, index }\n%y = math.exp %r#0 : f32",
        ),
    ],
)
def test_every_spelling_of_the_loop(before, after):
    check(KIND, function(before), function(ZERO + after))


def test_the_counter_gives_the_type():
    check(
        KIND,
        function("$0scf.for %acc = %k to %k step %k : i32 {\n}"),
        function(
            "%acc_1_init = arith.constant 0 : i32\n"
            "%acc_1_final = scf.for %acc = %k to %k step %k iter_args(%acc_1 = %acc_1_init) -> (i32) : i32 {\n"
            "  scf.yield %acc_1 : i32\n}"
        ),
    )


def test_starting_as_a_value_that_the_body_combines():
    check(
        KIND,
        function(f"$0scf.for {BOUNDS} {{\n  %y = math.exp %x : f32\n}}"),
        function(
            f"%x_iter_final = scf.for {BOUNDS} iter_args(%x_iter = %x) -> (!real) {{\n"
            "  %y = math.exp %x_iter : f32\n  scf.yield %x_iter : !real\n}"
        ),
        key="%x",
    )


def test_generic_form():
    loop = '$0"scf.for"(%a, %a, %a) ({\n^body(%i: index):\nscf.yield\n}) : (index, index, index) -> ()'
    after = (
        '%acc_final = "scf.for"(%a, %a, %a, %acc_init) ({\n^body(%i: index, %acc: index):\n'
        "scf.yield %acc : index\n}) : (index, index, index, index) -> index"
    )
    check(KIND, function(loop), function(ZERO + after))


@pytest.mark.parametrize("bounds", ["0 to 8", "max affine_map<()[n] -> (n, 1)>()[%a] to %a step 2"])
def test_an_affine_loop(bounds):
    check(
        KIND,
        function(f"$0affine.for %i = {bounds} {{\n}}"),
        function(
            f"{ZERO}%acc_final = affine.for %i = {bounds} iter_args(%acc = %acc_init) -> (index) {{\n"
            "  affine.yield %acc : index\n}"
        ),
    )
