"""A line that ends in `// code` is expected to have that finding, and no other line to have any."""

import pytest

from mlir_lens.ide.findings.collect import all_diagnostics
from mlir_lens.ide.findings.memory import memory_diagnostics
from mlir_lens.workspace.document import Document
from support.random_edits import check_edited_equals_fresh

LIBRARY = """!m = memref<4xf32>
!sq = memref<4x4xf32>
!t = tensor<4x4xf32>
!half = memref<2xf32, strided<[1], offset: ?>>
func.func private @external(!m)
func.func private @fresh() -> !m {
  %m = memref.alloc() : !m
  return %m : !m
}
func.func private @take(%m: !m, %owned: i1) {
  scf.if %owned { memref.dealloc %m : !m }
  return
}
func.func private @get(%m: memref<?xf32>, %i: index) -> f32 {
  %y = memref.load %m[%i] : memref<?xf32>
  return %y : f32
}
func.func private @set(%m: !m, %x: f32) {
  affine.store %x, %m[0] : !m
  return
}
func.func private @flip(%a: !sq, %b: !sq) {
  linalg.transpose ins(%a : !sq) outs(%b : !sq) permutation = [1, 0]
  return
}
func.func private @square(%a: !t, %c: !t) -> !t {
  %r = linalg.matmul ins(%a, %a : !t, !t) outs(%c : !t) -> !t
  return %r : !t
}
func.func @f(%in: !m, %sq: !sq, %t: !t, %p: i1, %q: i1, %n: index, %x: f32, %v: vector<2xf32>,
             %slot: memref<!m>) {
  %c0 = arith.constant 0 : index
  %c1 = arith.constant 1 : index
  %c2 = arith.constant 2 : index
  %c3 = arith.constant 3 : index
  %c4 = arith.constant 4 : index
  %true = arith.constant true
  %false = arith.constant false
"""
NEW, FREE, STACK = "%a = memref.alloc() : !m", "memref.dealloc %a : !m", "%a = memref.alloca() : !m"
FILL, READ = "linalg.fill ins(%x : f32) outs(%a : !m)", "%y = memref.load %a[%c0] : !m"
FOR, EMPTY = "scf.for %i = %c0 to %c4 step %c1", "%e = tensor.empty() : !t"
MATMUL = "%r = linalg.matmul ins(%t, %t : !t, !t) outs(%e : !t) -> !t"
FLIPPED = "memref<4x4xf32, strided<[1, 4]>>"
OPAQUE = ["%l = memref.load %in[%c0] : !m", "%o = arith.cmpf olt, %l, %x : f32"]


def half(name, source, offset):
    return f"{name} = memref.subview {source}[{offset}] [2] [1] : !m to !half"


CASES = {
    "leak": [f"{NEW} // leak", "%b = call @fresh() : () -> !m // leak"],
    "leak on one path": [f"{NEW} // leak", f"scf.if %p {{ {FREE} }}"],
    "leak at an early return": [f"{NEW} // leak", *OPAQUE, "cf.cond_br %o, ^early, ^late", "^early: return", f"^late: {FREE}"],
    "freed under opposite conditions": [NEW, "%not = arith.xori %p, %true : i1", f"scf.if %p {{ {FREE} }}", f"scf.if %not {{ {FREE} }}"],
    "freed under related conditions": [
        NEW, "%some = arith.cmpi sgt, %n, %c0 : index", "%none = arith.cmpi slt, %n, %c1 : index",
        f"scf.if %some {{ {FREE} }}", f"scf.if %none {{ {FREE} }}",
    ],
    "an assertion rules a path out": [NEW, 'cf.assert %p, "always"', f"scf.if %p {{ {FREE} }}"],
    "an ownership flag": [
        "%r:2 = scf.if %p -> (!m, i1) {", NEW, "scf.yield %a, %true : !m, i1", "} else { scf.yield %in, %false : !m, i1 }",
        "scf.if %r#1 { memref.dealloc %r#0 : !m }",
    ],
    "a flag that is carried": [
        "%r:2 = scf.for %i = %c0 to %n step %c1 iter_args(%old = %in, %owned = %false) -> (!m, i1) {", NEW,
        "scf.if %owned { memref.dealloc %old : !m }", "scf.yield %a, %true : !m, i1 }",
        "scf.if %r#1 { memref.dealloc %r#0 : !m }",
    ],
    "the dealloc of ownership-based deallocation": [
        NEW, "%b = memref.alloc() : !m // leak", "%kept = bufferization.dealloc (%a, %b : !m, !m) if (%true, %true) retain (%b : !m)",
        "memref.copy %in, %a : !m to !m // use-after-free",
    ],
    "what the last round drops": [
        f"%r = {FOR} iter_args(%old = %in) -> !m {{", f"{NEW} // leak", "scf.yield %a : !m }", "memref.dealloc %r : !m",
    ],
    "unknown code may keep it": [NEW, "call @external(%a) : (!m) -> ()", READ],
    "constant flags": [
        NEW, "call @take(%a, %false) : (!m, i1) -> ()", "call @take(%a, %true) : (!m, i1) -> ()", f"{FREE} // double-free",
    ],
    "stored in a memref": [
        NEW, FILL, "%box = memref.alloca() : memref<2x!m>", "memref.store %a, %box[%c0] : memref<2x!m>",
        "memref.store %in, %box[%c1] : memref<2x!m>", FREE, "%fine = memref.load %box[%c1] : memref<2x!m>",
        "%b = memref.load %box[%c0] : memref<2x!m>", "memref.copy %b, %fine : !m to !m // use-after-free",
    ],
    "freed in the last round": [NEW, f"{FOR} {{", "%last = arith.cmpi eq, %i, %c3 : index", f"scf.if %last {{ {FREE} }} }}"],
    "freed a round too soon": [
        NEW, FILL, f"{FOR} {{", f"{READ} // use-after-free", "%last = arith.cmpi eq, %i, %c2 : index", f"scf.if %last {{ {FREE} }} }}",
    ],
    "uninitialized": [STACK, f"{READ} // uninitialized-read"],
    "written on one path": [STACK, f"scf.if %p {{ {FILL} }}", f"{READ} // uninitialized-read"],
    "written and read on one path": [STACK, *OPAQUE, f"scf.if %o {{ {FILL} }}", f"scf.if %o {{ {READ} }}"],
    "the other half": [
        STACK, half("%h", "%a", "%c2"), "linalg.fill ins(%x : f32) outs(%h : !half)", "%z = memref.load %a[%c3] : !m",
        "linalg.exp ins(%a : !m) outs(%in : !m) // uninitialized-read",
    ],
    "after a copy": [
        STACK, FILL, "%z = memref.load %a[%c0] : !m", "%b = memref.alloca() : !m", "memref.copy %b, %a : !m to !m",
        f"{READ} // uninitialized-read",
    ],
    "written in an earlier round": [
        STACK, "scf.for %i = %n to %c4 step %c1 {", "%later = arith.cmpi ne, %i, %n : index", f"scf.if %later {{ {READ} }}", f"{FILL} }}",
    ],
    "read in the first round": [STACK, f"{FOR} {{", f"{READ} // uninitialized-read", "memref.store %y, %a[%i] : !m }"],
    "through callees": [
        STACK, "%d = memref.cast %a : !m to memref<?xf32>", "%y = call @get(%d, %n) : (memref<?xf32>, index) -> f32 // uninitialized-read",
        "%b = memref.alloca() : !m", "call @set(%b, %x) : (!m, f32) -> ()", "%z = memref.load %b[%c0] : !m",
    ],
    "into an empty tensor": [EMPTY, f"{MATMUL} // uninitialized-read", "%s = linalg.exp ins(%t : !t) outs(%e : !t) -> !t"],
    "an empty tensor in a callee": [EMPTY, "%r = call @square(%t, %e) : (!t, !t) -> !t // uninitialized-read"],
    "an empty tensor that is carried": [
        "%g = tensor.empty() : !t", f"%s = {FOR} iter_args(%e = %g) -> !t {{", f"{MATMUL} // uninitialized-read", "scf.yield %r : !t }",
    ],
    "but not read in the first round": [
        "%g = tensor.empty() : !t", f"%s = {FOR} iter_args(%e = %g) -> !t {{", "%later = arith.cmpi ne, %i, %c0 : index",
        f"scf.if %later {{ {MATMUL} }}", "scf.yield %t : !t }",
    ],
    "indices": [
        "%y = memref.load %in[%c4] : !m // out-of-bounds", "%z = tensor.extract %t[%c0, %c4] : !t // out-of-bounds",
        "affine.for %i = 0 to 4 {", "%u = affine.load %in[%i - 1] : !m // out-of-bounds", "%w = affine.load %in[3 - %i] : !m }",
    ],
    "guarded indices": [
        f"{FOR} {{", "%next = arith.addi %i, %c1 : index", "%fits = arith.cmpi ult, %next, %c4 : index",
        "%few = arith.cmpi ult, %next, %n : index", "scf.if %fits { %y = memref.load %in[%next] : !m }",
        "scf.if %few { %y = memref.load %in[%next] : !m } }",
    ],
    "a triangle of loops": [
        "affine.for %i = 0 to 5 { affine.for %j = affine_map<(d0) -> (d0)>(%i) to 4 { %y = affine.load %in[%i] : !m } }",
    ],
    "slices and transfers": [
        half("%h", "%in", "%c3") + " // out-of-bounds", "%u = vector.transfer_read %in[%c3], %x : !m, vector<2xf32>",
        "%w = vector.transfer_read %in[%c3], %x {in_bounds = [true]} : !m, vector<2xf32> // out-of-bounds",
        "%row = vector.load %sq[%c0, %c3] : !sq, vector<2xf32>",
    ],
    "a last tile that is cut short": [
        "scf.for %i = %c0 to %c4 step %c3 {", "%size = affine.min affine_map<(d0) -> (3, 4 - d0)>(%i)",
        "%h = memref.subview %in[%i] [%size] [1] : !m to memref<?xf32, strided<[1], offset: ?>> }",
    ],
    "an index for a callee": [
        "%d = memref.cast %in : !m to memref<?xf32>", "%y = call @get(%d, %c3) : (memref<?xf32>, index) -> f32",
        "%z = call @get(%d, %c4) : (memref<?xf32>, index) -> f32 // out-of-bounds",
    ],
    "one element for all threads": ["scf.forall (%i, %j) in (4, 4) {", "memref.store %x, %in[%i] : !m // data-race", "memref.store %x, %sq[%i, %j] : !sq }"],
    "a neighbour's element": [
        "affine.parallel (%i) = (0) to (3) {", "%y = affine.load %in[%i + 1] : !m", "affine.store %y, %in[%i] : !m // data-race", "}",
    ],
    "tiles": [
        "scf.forall (%i) = (0) to (4) step (2) {", half("%h", "%in", "%i"), "linalg.fill ins(%x : f32) outs(%h : !half) }",
        "scf.forall (%i) in (3) {", half("%h", "%in", "%i"), "linalg.exp ins(%h : !half) outs(%h : !half) // data-race", "}",
    ],
    "threads that agree": [
        "scf.forall (%i) in (4) {", "%first = arith.cmpi eq, %i, %c0 : index", "scf.if %first { memref.store %x, %in[%c0] : !m } }",
        "scf.forall (%i) in (4) { %y = memref.atomic_rmw addf %x, %in[%c0] : (f32, !m) -> f32 }",
        f"scf.forall (%i) in (4) {{ {STACK} {FILL} }}",
    ],
    "a race in a callee": ["scf.forall (%i) in (4) {", "func.call @set(%in, %x) : (!m, f32) -> () // data-race", "}"],
    "a race on a tensor": [
        "%r = scf.forall (%i) in (2) shared_outs(%o = %t) -> !t { scf.forall.in_parallel {",
        "tensor.parallel_insert_slice %t into %o[0, 0] [4, 4] [1, 1] : !t into !t // data-race", "} }",
    ],
    "operands": [
        "linalg.matmul ins(%sq, %sq : !sq, !sq) outs(%sq : !sq) // overlapping-operands", "linalg.exp ins(%sq : !sq) outs(%sq : !sq)",
        "call @flip(%sq, %sq) : (!sq, !sq) -> () // overlapping-operands",
    ],
    "shifted operands": [
        half("%g", "%in", "%c0"), half("%h", "%in", "%c1"), half("%k", "%in", "%c2"),
        "linalg.exp ins(%g : !half) outs(%h : !half) // overlapping-operands", "linalg.exp ins(%h : !half) outs(%g : !half)",
        "memref.copy %g, %k : !half to !half", "memref.copy %h, %g : !half to !half // overlapping-operands",
    ],
    "the stack": [f"{FOR} {{", f"{STACK} // alloca-in-loop", "memref.alloca_scope { %b = memref.alloca() : !m } }"],
    "the stack in a loop of blocks": ["cf.br ^again", f"^again: {STACK} // alloca-in-loop", "cf.cond_br %p, ^again, ^end", "^end:"],
    "a realloc keeps the contents": [
        NEW, FILL, "%b = memref.realloc %a : !m to memref<8xf32>", "%y = memref.load %b[%c0] : memref<8xf32>",
        "memref.dealloc %b : memref<8xf32>",
    ],
    "a body reads what its op overwrites": [
        NEW, FILL, "linalg.map outs(%a : !m) (%old: f32) {", READ, "linalg.yield %y : f32", "}", "memref.copy %a, %in : !m to !m", FREE,
    ],
    "both branches overwrite": [NEW, f"{FILL} // dead-write", f"scf.if %p {{ {FILL} }} else {{ {FILL} }}", READ, FREE],
    "a loop overwrites": [NEW, f"{FILL} // dead-write", f"{FOR} {{ memref.store %x, %a[%i] : !m }}", READ, FREE],
    "a loop overwrites a part": [NEW, FILL, "affine.for %i = 0 to 3 { affine.store %x, %a[%i] : !m }", READ, FREE],
    "a loop reads while it overwrites": [
        NEW, FILL, f"{FOR} {{", "memref.store %x, %a[%i] : !m", "%y = memref.load %a[%c3] : !m", "}", FREE,
    ],
    "a reduction that starts itself": [
        "%e = tensor.empty() : tensor<4xf32>",
        "%r = linalg.generic {indexing_maps = [affine_map<(i, j) -> (i, j)>, affine_map<(i, j) -> (i)>],",
        'iterator_types = ["parallel", "reduction"]} ins(%t : !t) outs(%e : tensor<4xf32>) {',
        "^bb0(%a: f32, %b: f32):", "%j = linalg.index 1 : index", "%k = arith.cmpi eq, %j, %c0 : index",
        "%s = arith.addf %a, %b : f32", "%y = arith.select %k, %a, %s : f32", "linalg.yield %y : f32", "} -> tensor<4xf32>",
    ],
    "a loop that restores the stack": [
        f"{FOR} {{", "%s = llvm.intr.stacksave : !llvm.ptr", STACK, "llvm.intr.stackrestore %s : !llvm.ptr", "}",
    ],
    "a guard that is off by one": [
        "affine.for %i = 0 to 99 {", "%k = arith.cmpi ule, %i, %c4 : index", "%l = arith.cmpi ult, %i, %c4 : index",
        "scf.if %k { memref.store %x, %in[%i] : !m } // out-of-bounds", "scf.if %l { %y = memref.load %in[%i] : !m }", "}",
    ],
    "a while loop that goes too far": [
        "%r = scf.while (%i = %c0) : (index) -> index {", "%k = arith.cmpi ult, %i, %c4 : index", "scf.condition(%k) %i : index",
        "} do {", "^bb0(%j: index):", "%y = memref.load %in[%j] : !m", "%next = arith.addi %j, %c1 : index",
        "memref.store %y, %in[%next] : !m // out-of-bounds", "scf.yield %next : index", "}",
    ],
    "a generated tensor that is too long": [
        "%r = tensor.generate {", "^bb0(%i: index):", "%y = tensor.extract %t[%i, %c0] : !t // out-of-bounds",
        "%j = arith.minui %i, %c3 : index", "%z = tensor.extract %t[%j, %c0] : !t", "tensor.yield %y : f32", "} : tensor<5xf32>",
    ],
    "a payload that looks ahead": [
        'linalg.generic {indexing_maps = [affine_map<(i) -> (i)>], iterator_types = ["parallel"]} outs(%in : !m) {',
        "^bb0(%o: f32):", "%i = linalg.index 0 : index", "%j = arith.addi %i, %c1 : index", "%z = tensor.extract %t[%i, %i] : !t",
        "%y = tensor.extract %t[%i, %j] : !t // out-of-bounds", "linalg.yield %y : f32", "}",
    ],
    "a race between two counters": [
        "scf.forall (%i, %j) in (4, 4) {", "%y = memref.load %sq[%j, %i] : !sq", "memref.store %y, %sq[%i, %j] : !sq // data-race", "}",
    ],
    "a race between distant rounds": [
        "affine.parallel (%i) = (0) to (64) { affine.store %x, %in[%i mod 4] : !m } // data-race",
    ],
    "a race in a callee that gets other arguments": [
        "scf.forall (%i) in (4) {", "%y = memref.load %sq[%i, %i] : !sq", "func.call @set(%in, %y) : (!m, f32) -> () // data-race", "}",
    ],
    "one round calls, and the others write elsewhere": [
        "scf.forall (%i) in (4) {", "%k = arith.cmpi eq, %i, %c0 : index",
        "scf.if %k { func.call @set(%in, %x) : (!m, f32) -> () } else { memref.store %x, %in[%i] : !m }", "}",
    ],
    "a reversal onto itself": [
        'linalg.generic {indexing_maps = [affine_map<(i) -> (3 - i)>, affine_map<(i) -> (i)>], iterator_types = ["parallel"]}',
        "ins(%in : !m) outs(%in : !m) { // overlapping-operands", "^bb0(%a: f32, %b: f32):", "linalg.yield %a : f32", "}",
    ],
    "a transposed view of the output": [
        f"%a = memref.transpose %sq (i, j) -> (j, i) : !sq to {FLIPPED}",
        f"linalg.exp ins(%a : {FLIPPED}) outs(%sq : !sq) // overlapping-operands",
        f"linalg.transpose ins(%a : {FLIPPED}) outs(%sq : !sq) permutation = [1, 0]",
    ],
    "freed while a caller's memref holds it": [
        NEW, FILL, "memref.store %a, %slot[] : memref<!m>", FREE, "%b = memref.load %slot[] : memref<!m>",
        "%y = memref.load %b[%c0] : !m // use-after-free",
    ],
    "a call may replace what a caller's memref holds": [
        NEW, FILL, "memref.store %a, %slot[] : memref<!m>", FREE, "call @external(%in) : (!m) -> ()",
        "%b = memref.load %slot[] : memref<!m>", "%y = memref.load %b[%c0] : !m",
    ],
    "a tensor in a new memref": [
        "%a = memref.alloca() : !sq", "%e = bufferization.to_tensor %a restrict : !sq to !t", f"{MATMUL} // uninitialized-read",
    ],
    "a tensor in a filled memref": [
        "%a = memref.alloca() : !sq", "memref.copy %sq, %a : !sq to !sq", "%e = bufferization.to_tensor %a restrict : !sq to !t", MATMUL,
    ],
    "dead writes": [NEW, f"{FILL} // dead-write", FILL, READ, "memref.store %x, %a[%n] : !m // dead-write", FREE],
    "a store that is repeated": [
        "memref.store %x, %in[%n] : !m // dead-write", "memref.store %x, %in[%c0] : !m", "memref.store %x, %in[%n] : !m",
    ],
    "a read through another argument": [
        "memref.store %x, %in[%n] : !m", "%y = memref.load %sq[%n, %n] : !sq", "memref.store %y, %in[%n] : !m",
    ],
    "a read in the next round": [NEW, FILL, f"{FOR} {{ {READ} {FILL} }}", FREE],
    "an overwrite that may not happen": [STACK, FILL, f"scf.if %p {{ {FILL} }}", f"scf.for %i = %c0 to %n step %c1 {{ {FILL} }}", READ],
}  # fmt: skip


def program(lines):
    return LIBRARY + "\n".join([*lines, "return", "}"])


def findings(document):
    found = (it for chunk in document.chunks for it in memory_diagnostics(document, chunk))
    return sorted(found, key=lambda it: (it.span, it.code))


@pytest.mark.parametrize("name", CASES)
def test_findings(name):
    text = program(CASES[name])
    document = Document(text)
    assert [it.message for it in all_diagnostics(document) if it.severity == "error"] == []
    expected = [(n, line.partition("// ")[2]) for n, line in enumerate(text.split("\n")) if "// " in line]
    assert [(found.span.start.line, found.code) for found in findings(document)] == expected


def test_a_caller_in_the_file_may_rule_a_path_out():
    text = program(CASES["leak on one path"])
    assert findings(Document(text))
    assert findings(Document(text + "\nfunc.func private @user() attributes {calls = @f}")) == []


def test_a_file_that_frees_nothing_gets_one_note_a_function():
    (found,) = findings(
        Document(f"!m = memref<f32>\nfunc.func @f() {{\n{NEW}\n%b = memref.alloc() : !m\nreturn\n}}")
    )
    assert (found.severity, found.code, len(found.related)) == ("information", "leak", 2)


@pytest.mark.parametrize("name", CASES)
def test_an_edited_document_has_the_findings_of_a_fresh_one(name):
    swaps = [("constant 4", "constant 5"), ("constant 2", "constant 3"), ("%c0", "%c1"), ("%in", "%a"), ("alloc()", "alloca()"),
             ("linalg.", "// linalg."), ("memref.", "// memref."), ("%e", "%t"), ("%true", "%false"), (" : ", " ")]  # fmt: skip
    check_edited_equals_fresh(program(CASES[name]), findings, swaps, 5, seed=name)
