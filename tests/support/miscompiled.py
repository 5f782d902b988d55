"""Small programs that MLIR 22 miscompiles, and their near misses, which it gets right."""

PRELUDE = """\
ml_program.global private mutable @state(dense<2> : $T) : $T
func.func private @show(%t: $T) {
  %c0 = arith.constant 0 : index
  %pad = arith.constant 0 : i32
  %v = vector.transfer_read %t[%c0], %pad : $T, vector<4xi32>
  vector.print %v : vector<4xi32>
  return
}
"""
START = """\
  %c0 = arith.constant 0 : index
  %c1 = arith.constant 1 : index
  %c2 = arith.constant 2 : index
  %c4 = arith.constant 4 : index
  %one = arith.constant 1 : i32
  %nine = arith.constant 9 : i32
  %yes = arith.constant true
  %nines = arith.constant dense<9> : vector<4xi32>
  %half = vector.create_mask %c2 : vector<4xi1>
  %fixed = arith.constant dense<[1, 2, 3, 4]> : $T
  %own = tensor.splat %one : $T
"""
SHOW = "func.call @show({}) : ($T) -> ()"
MASKED = "vector.transfer_write %nines, {}[%c0], %half : vector<4xi32>, $T"
BUMP = "%old = tensor.extract {0}[%c0] : $T\n%new = arith.addi %old, %one : i32\n%u = tensor.insert %new into {0}[%c0] : $T"
TWICE = "func.func private @f(%k: i32) -> ($T, $T) {\n%t = tensor.splat %k : $T\nreturn %t, %t : $T, $T\n}"
ROWS = "%grid = arith.constant dense<5> : tensor<2x4xi32>\n%a = vector.transfer_write %nines, %grid[%c0, %c0] : vector<4xi32>, tensor<2x4xi32>"
PRINT_ROW = "%x = tensor.extract {}[{}, %c1] : tensor<2x4xi32>\nvector.print %x : i32"
SPREAD = """%pair = arith.constant dense<7> : tensor<2xi32>
%u = linalg.generic {{indexing_maps = [affine_map<(i) -> (i)>, affine_map<(i) -> (2 * i)>], iterator_types = ["parallel"]}}
  ins(%pair : tensor<2xi32>) outs({} : $T) {{ ^bb0(%in: i32, %out: i32): linalg.yield %in : i32 }} -> $T"""
SCRATCH = """%p = linalg.fill ins(%one : i32) outs(%a : $T) -> $T
%q = linalg.fill ins(%nine : i32) outs(%b : $T) -> $T
func.call @show(%p) : ($T) -> ()"""
STORE = "ml_program.global_store @state = %own : $T"
LOAD = "%g = ml_program.global_load @state : $T"


def program(*lines, show="", beside=""):
    """`lines` go in @main, which then prints the tensors named in `show`."""
    body = "\n".join([*lines, *map(SHOW.format, show.split())])
    text = f"{PRELUDE}{beside}\nfunc.func @main() {{\n{START}{body}\nreturn\n}}\n"
    return text.replace("$T", "tensor<4xi32>")


def function(head, *lines):
    return "\n".join([f"func.func private {head} {{", START, *lines, "}"])


# Each has a part of the warning's message.
WRONG = {
    "mask": ("its mask turns some off", program(f"%u = {MASKED.format('%fixed')}", show="%u")),
    "lower rank": ("does not cover", program(ROWS, PRINT_ROW.format("%a", "%c1"))),
    "strided output": ("skips some", program(SPREAD.format("%fixed"), show="%u")),
    "mask behind a view": (
        "left uninitialized",
        program(
            "%wide = arith.constant dense<[1, 2, 3, 4, 5, 6]> : tensor<6xi32>",
            "%s = tensor.extract_slice %wide[1] [4] [1] : tensor<6xi32> to $T",
            f"%u = {MASKED.format('%s')}",
            show="%u",
        ),
    ),
    "mask after another write": (
        "linalg.fill overwrites %own",
        program(
            "%f = linalg.fill ins(%nine : i32) outs(%own : $T) -> $T",
            SHOW.format("%f"),
            f"%u = {MASKED.format('%own')}",
            show="%u",
        ),
    ),
    "mask whose result may be a constant": (
        "its mask turns some off",
        program(f"%u = {MASKED.format('%own')}", "%s = arith.select %yes, %u, %fixed : $T", show="%s"),
    ),
    "mask in a loop": (
        "the body of scf.for reads %fixed",
        program(
            "%r = scf.for %i = %c0 to %c2 step %c1 iter_args(%a = %fixed) -> $T {",
            f"%u = {MASKED.format('%a')}\nscf.yield %u : $T\n}}",
            show="%r",
        ),
    ),
    "mask behind a branch": (
        "the block which cf.br leads to reads %fixed",
        program("cf.br ^a(%fixed : $T)\n^a(%t: $T):", f"%u = {MASKED.format('%t')}", show="%u"),
    ),
    "mask in a callee": (
        "@f reads %fixed",
        program(
            "%r = func.call @f(%fixed) : ($T) -> $T",
            show="%r",
            beside=function("@f(%t: $T) -> $T", f"%u = {MASKED.format('%t')}", "return %u : $T"),
        ),
    ),
    "one result twice": (
        "@f returns %a and %b in one buffer",
        program(
            "%a, %b = func.call @f(%one) : (i32) -> ($T, $T)", BUMP.format("%a"), show="%u %b", beside=TWICE
        ),
    ),
    "a copied argument twice": (
        "in one buffer",
        program(
            "%a, %b = func.call @f(%fixed) : ($T) -> ($T, $T)",
            BUMP.format("%a"),
            show="%u %b",
            beside=function("@f(%t: $T) -> ($T, $T)", "return %t, %t : $T, $T"),
        ),
    ),
    "a constant through two calls": (
        "which is a constant",
        program(
            "%a = func.call @g() : () -> $T",
            BUMP.format("%a"),
            show="%u",
            beside=function("@f() -> $T", "return %fixed : $T")
            + function("@g() -> $T", "%r = func.call @f() : () -> $T", "return %r : $T"),
        ),
    ),
    "one buffer for two arguments": (
        "one buffer for %own and for %own",
        program(
            "func.call @f(%own, %own) : ($T, $T) -> ()",
            beside=function("@f(%a: $T, %b: $T)", SCRATCH, "return"),
        ),
    ),
    "a switch": (
        "scf.index_switch passes %own on as %s",
        program(
            "%s = scf.index_switch %c0 -> $T default { scf.yield %own : $T }",
            BUMP.format("%s"),
            show="%u %own",
        ),
    ),
    "a switch in a callee": (
        "func.call writes",
        program(
            "func.call @f(%own) : ($T) -> ()",
            show="%own",
            beside=function(
                "@f(%t: $T)",
                "%s = scf.index_switch %c0 -> $T default { scf.yield %t : $T }",
                BUMP.format("%s"),
                SHOW.format("%u"),
                "return",
            ),
        ),
    ),
    "one buffer yielded twice": (
        "scf.for passes on %t and %t in one buffer",
        program(
            "%r:2 = scf.for %i = %c0 to %c2 step %c1 iter_args(%a = %own, %b = %fixed) -> ($T, $T) {",
            "%t = tensor.splat %nine : $T\nscf.yield %t, %t : $T, $T\n}",
            BUMP.format("%r#0"),
            show="%u %r#1",
        ),
    ),
    "a yielded constant": (
        "scf.for passes on %t",
        program(
            "%r = scf.for %i = %c0 to %c2 step %c1 iter_args(%a = %own) -> $T {",
            "%t = arith.constant dense<3> : $T\nscf.yield %t : $T\n}",
            BUMP.format("%r"),
            show="%u",
        ),
    ),
    "an affine loop": (
        "affine.for repeats",
        program("affine.for %i = 0 to 2 {", BUMP.format("%own"), SHOW.format("%u"), "}"),
    ),
    "a write in a later block": (
        "through the blocks",
        program("cf.br ^a(%own : $T)\n^a(%t: $T):\ncf.br ^b\n^b:", BUMP.format("%t"), show="%u %t"),
    ),
    "a copy that goes round a cycle of blocks": (
        "through the blocks",
        program(
            "%no = arith.constant false\ncf.br ^a(%fixed : $T)\n^a(%t: $T):\ncf.cond_br %no, ^a(%t : $T), ^b\n^b:",
            BUMP.format("%t"),
            show="%u %t",
        ),
    ),
    "a stored constant": (
        "not to read it",
        program("ml_program.global_store @state = %fixed : $T", LOAD, show="%g"),
    ),
    "a load that outlives a store": ("the new contents of @state", program(LOAD, STORE, show="%g")),
    "a store in a callee": (
        "the new contents of @state",
        program(LOAD, "func.call @f() : () -> ()", show="%g", beside=function("@f()", STORE, "return")),
    ),
    "a store before the callee reads": (
        "the new contents of @state",
        program(
            LOAD,
            "func.call @f(%g) : ($T) -> ()",
            beside=function("@f(%t: $T)", STORE, SHOW.format("%t"), "return"),
        ),
    ),
}
RIGHT = {
    "mask in place": program(f"%u = {MASKED.format('%own')}", show="%u"),
    "a full mask": program(
        "%all = vector.create_mask %c4 : vector<4xi1>",
        f"%u = {MASKED.format('%fixed')}".replace("%half", "%all"),
        show="%u",
    ),
    "read back under the mask": program(
        f"%u = {MASKED.format('%fixed')}",
        "%v = vector.transfer_read %u[%c0], %one, %half : $T, vector<4xi32>\nvector.print %v : vector<4xi32>",
    ),
    "only the written row is read": program(ROWS, PRINT_ROW.format("%a", "%c0")),
    "the other row is written too": program(
        ROWS,
        "%b = vector.transfer_write %nines, %a[%c1, %c0] : vector<4xi32>, tensor<2x4xi32>",
        PRINT_ROW.format("%b", "%c1"),
    ),
    "the same lanes in each round": program(
        "scf.for %i = %c0 to %c2 step %c1 {", f"%u = {MASKED.format('%own')}", SHOW.format("%u"), "}"
    ),
    "read before the write": program(
        "%a, %b = func.call @f(%one) : (i32) -> ($T, $T)",
        SHOW.format("%b"),
        BUMP.format("%a"),
        show="%u",
        beside=TWICE,
    ),
    "another element is read": program(
        "%a, %b = func.call @f(%one) : (i32) -> ($T, $T)",
        BUMP.format("%a"),
        "%x = tensor.extract %b[%c1] : $T\nvector.print %x : i32",
        show="%u",
        beside=TWICE,
    ),
    "two halves": program(
        "%a, %b = func.call @f() : () -> ($T, $T)",
        BUMP.format("%a"),
        show="%u %b",
        beside=function(
            "@f() -> ($T, $T)",
            "%t = tensor.splat %one : tensor<8xi32>",
            *(f"%h{n} = tensor.extract_slice %t[{n}] [4] [1] : tensor<8xi32> to $T" for n in (0, 4)),
            "return %h0, %h4 : $T, $T",
        ),
    ),
    "a switch that is only read": program(
        "%s = scf.index_switch %c0 -> $T default { scf.yield %fixed : $T }", show="%s %fixed"
    ),
    "one round of an affine loop": program(
        "affine.for %i = 0 to 1 {", BUMP.format("%own"), SHOW.format("%u"), "}"
    ),
    "a load that is read before the store": program(LOAD, SHOW.format("%g"), STORE),
    "a store after the callee reads": program(
        LOAD,
        "func.call @f(%g) : ($T) -> ()",
        beside=function("@f(%t: $T)", SHOW.format("%t"), STORE, "return"),
    ),
}
