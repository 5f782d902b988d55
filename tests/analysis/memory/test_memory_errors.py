"""A line that ends in `// code` is expected to have that finding, and no other line to have any."""

import pytest

from mlir_lens.analysis.memory.execution import Execution
from mlir_lens.analysis.memory.faults import memory_faults
from mlir_lens.ide.findings.collect import all_diagnostics
from mlir_lens.ide.findings.memory import memory_diagnostics
from mlir_lens.text.positions import span_on_line
from mlir_lens.workspace.document import Document
from mlir_lens.workspace.settings import Settings
from support.random_edits import check_edited_equals_fresh

LIBRARY = """!m = memref<4xf32>
memref.global constant @table : !m = dense<1.0>
memref.global @state : !m
func.func private @external(!m)
func.func @frees(%x: !m) {
  memref.dealloc %x : !m
  return
}
func.func @may_free(%x: !m, %p: i1) {
  scf.if %p { func.call @frees(%x) : (!m) -> () }
  return
}
func.func @clears(%x: !m, %zero: f32) {
  affine.for %i = 0 to 4 { affine.store %zero, %x[%i] : !m }
  return
}
func.func @f(%in: !m, %p: i1, %n: index, %x: f32) -> !m {
  %a = memref.alloc() : !m
  %s = memref.alloca() : !m
  %k = memref.get_global @table : !m
"""
FREE, READ = "memref.dealloc %a : !m", "memref.copy %a, %in : !m to !m"
# These are tested in test_memory_bugs.py.
OTHER_RULES = ("leak", "uninitialized-read", "dead-write")
CASES = {
    "in a row": [FREE, f"{READ} // use-after-free", f"{FREE} // double-free"],
    "through a view": [
        "%v = memref.cast %a : !m to memref<?xf32>",
        FREE,
        "memref.store %x, %v[%n] : memref<?xf32> // use-after-free",
    ],
    "after realloc": ["%b = memref.realloc %a : !m to memref<8xf32>", f"{READ} // use-after-free"],
    "sizes and hints are no use": [FREE, "%d = memref.dim %a, %n : !m", "memref.prefetch %a[%n], read, locality<3>, data : !m"],
    "one branch": [f"scf.if %p {{ {FREE} }}", f"{READ} // use-after-free"],
    "other branch": [f"scf.if %p {{ {FREE} }} else {{ {READ} }}"],
    "both branches": [f"scf.if %p {{ {FREE} }} else {{ {FREE} }}", f"{READ} // use-after-free"],
    "one of two buffers": ["%b = memref.alloc() : !m", "%v = arith.select %p, %a, %b : !m", "memref.dealloc %v : !m",
        f"{READ} // use-after-free"],
    "a loop that may not run": [f"affine.for %i = 0 to %n {{ {FREE} }} // double-free", READ],
    "each iteration": ["affine.for %i = 0 to 2 {", f"{FREE} // double-free", "}"],
    "a buffer for each iteration": [
        "%r = affine.for %i = 0 to 4 iter_args(%old = %a) -> !m {",
        "%new = memref.alloc() : !m",
        "memref.dealloc %old : !m",
        "memref.copy %new, %in : !m to !m",
        "affine.yield %new : !m }",
        "affine.for %i = 0 to 4 { %t = memref.alloc() : !m memref.dealloc %t : !m }",
    ],
    "one path": ["cf.cond_br %p, ^free, ^end", f"^free: {FREE} cf.br ^end", f"^end: {READ} // use-after-free"],
    "all paths": [
        "cf.cond_br %p, ^one, ^two",
        f"^one: {FREE} cf.br ^end",
        f"^two: {FREE} cf.cond_br %p, ^end, ^end",
        f"^end: {READ} // use-after-free",
    ],
    "a loop of blocks": [
        "cf.br ^again",
        "^again: %t = memref.alloc() : !m",
        "memref.copy %t, %in : !m to !m memref.dealloc %t : !m",
        "cf.cond_br %p, ^again, ^end",
        "^end:",
    ],
    "in callees": [
        "call @frees(%a) : (!m) -> ()",
        "call @clears(%a, %x) : (!m, f32) -> () // use-after-free",
        "call @frees(%a) : (!m) -> () // double-free",
        "call @frees(%s) : (!m) -> () // free-of-alloca",
        "call @clears(%k, %x) : (!m, f32) -> () // write-to-constant",
    ],
    "callees that may do nothing": ["call @may_free(%a, %p) : (!m, i1) -> ()",
        f"{FREE} // double-free", "call @external(%a) : (!m) -> ()"],
    "wrong frees": [
        "%v = memref.subview %a[1] [2] [1] : !m to memref<2xf32, strided<[1], offset: 1>>",
        "memref.dealloc %v : memref<2xf32, strided<[1], offset: 1>> // free-of-view",
        "memref.dealloc %s : !m // free-of-alloca",
        "memref.dealloc %k : !m // free-of-global",
    ],
    "the base buffer may be freed": [
        "%base, %o, %size, %stride = memref.extract_strided_metadata %a : !m -> memref<f32>, index, index, index",
        "memref.dealloc %base : memref<f32>",
    ],
    "returning the stack": [
        "%either = arith.select %p, %s, %a : !m",
        "cf.cond_br %p, ^stack, ^maybe",
        "^stack: return %s : !m // return-of-alloca",
        "^maybe: return %either : !m",
        "^never:",
    ],
    "constants": [
        "linalg.fill ins(%x : f32) outs(%k : !m) // write-to-constant",
        "%g = memref.get_global @state : !m",
        "%either = arith.select %p, %k, %g : !m",
        "memref.copy %k, %either : !m to !m // write-to-constant",
    ],
}  # fmt: skip


def program(lines):
    return LIBRARY + "\n".join([*lines, "return %in : !m", "}"])


def findings(document):
    found = (it for chunk in document.chunks for it in memory_diagnostics(document, chunk))
    return sorted((it for it in found if it.code not in OTHER_RULES), key=lambda it: it.span)


@pytest.mark.parametrize("name", CASES)
def test_findings(name):
    text = program(CASES[name])
    document = Document(text)
    assert not any(op.parsed.problem for op in document.chunks[0].root.walk())
    expected = [(n, line.partition("// ")[2]) for n, line in enumerate(text.split("\n")) if "// " in line]
    assert [(found.span.start.line, found.code) for found in findings(document)] == expected


def test_a_finding_leads_to_its_causes():
    document = Document(program([FREE, "call @clears(%a, %x) : (!m, f32) -> ()"]))
    (found,) = findings(document)
    assert (found.severity, found.message) == ("warning", "%a is written after it was freed")
    assert [(document.buffer.slice(span), message) for span, message in found.related] == [
        ("memref.dealloc", "%a is freed here"),
        ("%a", "%a is allocated here"),
        ("affine.store", "the callee does it here"),
    ]


def test_a_rule_can_be_turned_off():
    text = program(CASES["in a row"])
    codes = {
        found.code for found in all_diagnostics(Document(text, Settings(disabled_rules=("double-free",))))
    }
    assert "use-after-free" in codes
    assert "double-free" not in codes


def test_only_what_an_edit_reaches_is_run_again(monkeypatch):
    ran = []

    def execution(function, *rest):
        ran.append(function.symbol)
        return Execution(function, *rest)

    monkeypatch.setattr("mlir_lens.analysis.memory.faults.Execution", execution)
    document = Document(program(["call @frees(%a) : (!m) -> ()", READ]))
    assert len(findings(document)) == 1
    ran.clear()
    assert len(findings(document)) == 1
    assert ran == []
    document.edit(span_on_line(5, 2, 2), "// ")
    assert "use-after-free" not in [found.code for found in findings(document)]
    assert ran == ["frees", "may_free", "f"]


def test_a_function_of_tensors_is_not_run(monkeypatch):
    monkeypatch.setattr("mlir_lens.analysis.memory.faults.Execution", None)
    document = Document("func.func @f(%t: tensor<f32>) -> tensor<f32> { return %t : tensor<f32> }")
    assert memory_faults(document.chunks[0].statements[0]) == []


@pytest.mark.parametrize("name", CASES)
def test_an_edited_document_has_the_findings_of_a_fresh_one(name):
    swaps = [("constant @", "@"), ("global @state", "global constant @state"), ("%a", "%s"), ("@frees", "@clears"),
             ("memref.dealloc", "// memref.dealloc"), ("// memref", "memref"), ("4xf32", "0xf32")]  # fmt: skip
    check_edited_equals_fresh(program(CASES[name]), findings, swaps, 12, seed=name)
