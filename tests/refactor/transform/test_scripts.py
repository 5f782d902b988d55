"""Transform scripts: what they leave, beside MLIR's interpreter, and what the editor says of them."""

import re

import pytest

from mlir_lens.ide.findings.collect import all_diagnostics
from mlir_lens.ide.hovers.hover import hover
from mlir_lens.ide.markdown import to_plain
from mlir_lens.refactor.transform.running import transformed
from mlir_lens.rewrite.declined import Declined
from mlir_lens.text.positions import Position
from mlir_lens.workspace.document import Document
from support import mlir_opt
from support.cursor import without_cursor

TENSORS = """\
func.func @pad(%row: tensor<8xf32>, %x: f32, %i: index) -> (tensor<8xf32>, f32) {
  %part = tensor.empty() : tensor<2xf32>
  %set = linalg.fill {tag = 1} ins(%x : f32) outs(%part : tensor<2xf32>) -> tensor<2xf32>
  %new = tensor.insert_slice %set into %row[%i] [2] [1] : tensor<2xf32> into tensor<8xf32>
  %old = tensor.extract %row[%i] : tensor<8xf32>
  return %new, %old : tensor<8xf32>, f32
}
func.func @fresh(%x: f32, %n: index) -> tensor<?xf32> {
  %any = tensor.empty(%n) : tensor<?xf32>
  %set = linalg.fill ins(%x : f32) outs(%any : tensor<?xf32>) -> tensor<?xf32>
  return %set : tensor<?xf32>
}
"""
LOOPS = """\
func.func @loops(%x: f32, %n: index, %p: i1) {
  scf.for %i = %n to %n step %n {
    %sized = memref.alloc(%i) : memref<?xf32>
    scf.for %j = %n to %n step %n {
      %free = memref.alloc() : memref<4xf32>
      %half = memref.alloc(%i) : memref<?xf32>
      memref.store %x, %free[%j] : memref<4xf32>
      memref.copy %half, %sized : memref<?xf32> to memref<?xf32>
      scf.if %p {
        %guarded = memref.alloc() : memref<2xf32>
        memref.store %x, %guarded[%j] : memref<2xf32>
      }
    } {inner}
  } {outer}
  return
}
"""
CARRYING = """\
func.func @carry(%t: tensor<4xf32>, %x: f32, %n: index) -> tensor<4xf32> {
  %r = scf.for %i = %n to %n step %n iter_args(%a = %t) -> tensor<4xf32> {
    %e = tensor.empty() : tensor<4xf32>
    %b = linalg.add ins(%a, %a : tensor<4xf32>, tensor<4xf32>) outs(%e : tensor<4xf32>) -> tensor<4xf32>
    scf.yield %b : tensor<4xf32>
  }
  return %r : tensor<4xf32>
}
"""
RACING = """\
func.func @race(%x: f32, %i: index) {
  %a = tensor.from_elements %x : tensor<1xf32>
  scf.forall (%t) in (2) {
    %f = linalg.fill ins(%x : f32) outs(%a : tensor<1xf32>) -> tensor<1xf32>
    %e = tensor.extract %f[%i] : tensor<1xf32>
    vector.print %e : f32
  }
  return
}
"""
UNKNOWN = 'func.func @f(%t: tensor<4xf32>) {\n  "some.op"(%t) : (tensor<4xf32>) -> ()\n  return\n}\n'
EMPTY = '!transform.op<"tensor.empty">'
BOUNDARIES = "bufferize_function_boundaries = true"


def match(name, what, within="%root"):
    what = what if "{" in what or "=" in what else f'ops{{["{what}"]}}'
    return f"{name} = transform.structured.match {what} in {within} : (!h) -> !h"


def bufferize(target, attributes="", layout=""):
    head = f"%done = transform.bufferization.one_shot_bufferize {layout and f'layout{{{layout}}}'}"
    return f"{head} {target} {{{attributes}}} : (!h) -> !h"


def hoist(target):
    return f"transform.bufferization.buffer_loop_hoisting {target} : !h"


def allocate(target):
    return [
        f"%cast = transform.cast {target} : !h to {EMPTY}",
        f"%new = transform.bufferization.empty_tensor_to_alloc_tensor %cast : ({EMPTY})"
        ' -> !transform.op<"bufferization.alloc_tensor">',
    ]


FUNCTIONS = match("%f", "func.func")
ELIMINATE = "transform.bufferization.eliminate_empty_tensors %f : !h"


def script(payload, *steps):
    is_consumed = any(re.search(r"one_shot_bufferize.* %root", step) for step in steps)
    body = "".join(f"    {step}\n" for step in steps)
    return f"""\
!h = !transform.any_op
{payload}module attributes {{transform.with_named_sequence}} {{
  transform.named_sequence @__transform_main(%root: !h {{transform.{"consumed" if is_consumed else "readonly"}}}) {{
{body}    transform.yield
  }}
}}
"""


def run(text):
    return transformed(Document(text), Position(0, 0)).text


AGREED = {
    "functions": (TENSORS, FUNCTIONS, bufferize("%f")),
    "module": (TENSORS, bufferize("%root")),
    "boundaries": (TENSORS, bufferize("%root", BOUNDARIES)),
    "identity": (TENSORS, bufferize("%root", BOUNDARIES, "IdentityLayoutMap")),
    "dynamic": (TENSORS, bufferize("%root", BOUNDARIES, "FullyDynamicLayoutMap")),
    "inferred": (TENSORS, bufferize("%root", BOUNDARIES, "InferLayoutMap")),
    "layout without boundaries": (TENSORS, bufferize("%root", "", "IdentityLayoutMap")),
    "linalg.copy": (TENSORS, bufferize("%root", 'memcpy_op = "linalg.copy"')),
    "analysis only": (TENSORS, bufferize("%root", f"test_analysis_only = true, {BOUNDARIES}")),
    "conflicts": (TENSORS, bufferize("%root", f"test_analysis_only = true, print_conflicts = true, {BOUNDARIES}")),
    "unknown ops": (UNKNOWN, bufferize("%root", f"allow_unknown_ops = true, {BOUNDARIES}")),
    "allocs from loops": (CARRYING, bufferize("%root", f"allow_return_allocs_from_loops = true, {BOUNDARIES}")),
    "attributes that MLIR ignores": (
        RACING,
        bufferize("%root", "check_parallel_regions = false, buffer_alignment = 8"),
    ),
    "one function": (TENSORS, match("%f", 'attributes {sym_name = "fresh"}'), bufferize("%f")),
    "hoisting": (LOOPS, FUNCTIONS, hoist("%f")),
    "eliminating": (TENSORS, FUNCTIONS, ELIMINATE),
    "allocating": (TENSORS, match("%e", "tensor.empty"), *allocate("%e")),
    "by type": (TENSORS, match("%e", 'ops{["tensor.empty"]} filter_result_type = tensor<?xf32>'), *allocate("%e")),
    "by operands": (TENSORS, match("%e", 'ops{["tensor.empty"]} filter_operand_types = [f32]'), *allocate("%e")),
    "all in turn": (
        TENSORS + RACING,
        FUNCTIONS,
        ELIMINATE,
        match("%e", "tensor.empty"),
        *allocate("%e"),
        bufferize("%f"),
        hoist("%done"),
    ),
    "nested sequence": (
        TENSORS,
        "%f = transform.sequence %root : !h -> !h failures(propagate) {",
        "^bb0(%inner: !h):",
        match("%found", "func.func", "%inner"),
        "transform.yield %found : !h",
        "}",
        bufferize("%f"),
    ),
}  # fmt: skip


@pytest.mark.needs_mlir
@pytest.mark.parametrize("name", AGREED)
def test_agrees_with_mlir(name):
    text = script(*AGREED[name])
    # MLIR leaves dead ops behind, and orders constants in its own way.
    tidy = [] if AGREED[name][0] is LOOPS else ["--canonicalize", "--cse"]
    ours, theirs = mlir_opt(run(text), *tidy), mlir_opt(text, "--transform-interpreter", *tidy)
    assert (ours.stderr, theirs.stderr) == ("", "")
    assert ours.stdout == theirs.stdout


STOPPED = {
    "memcpy": ([bufferize("%root", 'memcpy_op = "my.copy"')], "transform-memcpy-op", 'not "my.copy"'),
    "target": ([match("%x", "linalg.fill"), bufferize("%x")], "transform-target", "%x matches linalg.fill"),
    "boundaries": ([FUNCTIONS, bufferize("%f", BOUNDARIES)], "transform-function-boundaries", "needs a module"),
    "consumed": ([FUNCTIONS, bufferize("%f"), hoist("%f")], "transform-consumed-handle", "consumed it"),
    "consumed around": (
        [FUNCTIONS, match("%x", "linalg.fill"), bufferize("%f"), hoist("%x")],
        "transform-consumed-handle",
        "consumed %f, which holds",
    ),
    "cast": ([FUNCTIONS, *allocate("%f")], None, "but matches func.func"),
    "two roots": ([FUNCTIONS, match("%x", "linalg.fill", "%f")], None, "%f has 2"),
    "operand count": ([match("%x", "filter_operand_types = [f32, f32, f32]")], None, "3 operand types"),
    "conflicts alone": ([bufferize("%root", "print_conflicts = true")], None, "needs test_analysis_only"),
}  # fmt: skip


@pytest.mark.parametrize("name", STOPPED)
def test_stops(name):
    steps, code, message = STOPPED[name]
    text = script(TENSORS, *steps)
    with pytest.raises(Declined, match=re.escape(message)):
        run(text)
    found = [it for it in all_diagnostics(Document(text)) if it.code.startswith("transform-")]
    assert [(it.code, it.severity, message in it.message) for it in found] == [
        (code, "warning", True)
    ] * bool(code)


@pytest.mark.needs_mlir
@pytest.mark.parametrize("name", STOPPED)
def test_mlir_stops_too(name):
    assert "error:" in mlir_opt(script(TENSORS, *STOPPED[name][0]), "--transform-interpreter").stderr


def test_a_refusal_of_the_pass_stops_the_script():
    with pytest.raises(Declined, match=r"stops at scf\.yield"):
        run(script(CARRYING, bufferize("%root")))


def test_another_op_stops_the_script_by_name_and_changes_nothing():
    text = script(TENSORS, FUNCTIONS, ELIMINATE, "transform.apply_cse to %f : !h")
    document = Document(text)
    with pytest.raises(Declined, match=r"line 18: transform\.apply_cse is not among"):
        transformed(document, Position(0, 0))
    assert (document.buffer.text, document.revision) == (text, 0)


def test_a_handle_that_another_op_consumed_is_reported():
    steps = [match("%x", "linalg.fill"), "%y = transform.structured.generalize %x : (!h) -> !h", hoist("%x")]
    assert "transform-consumed-handle" in [
        it.code for it in all_diagnostics(Document(script(TENSORS, *steps)))
    ]


def test_a_dealloc_leaves_the_loop_with_its_allocation():
    freed = LOOPS.replace("      scf.if", "      memref.dealloc %free : memref<4xf32>\n      scf.if")
    assert "} {outer}\n  memref.dealloc %free" in run(script(freed, FUNCTIONS, hoist("%f")))


def test_nothing_is_hoisted_out_of_the_target():
    """MLIR 22 crashes on this target."""
    after = run(script(LOOPS, match("%l", "interface{LoopLikeInterface} attributes {outer}"), hoist("%l")))
    assert after.index("scf.for %i") < after.index("%free =") < after.index("scf.for %j")


def test_a_plain_sequence_works_on_its_own_chunk():
    sequence = f"transform.sequence failures(propagate) {{\n^bb0(%root: !h):\n{bufferize('%root')}\n}}\n"
    first = f"{TENSORS}// -----\n!h = !transform.any_op\n"
    document = Document(first + TENSORS + sequence)
    after = transformed(document, document.buffer.end).text
    assert after.startswith(first) and after.endswith(sequence) and "memref.alloc" in after


def hovered(*steps):
    text, cursor = without_cursor(script(TENSORS, *steps))
    return to_plain(hover(Document(text), cursor).markdown)


def test_hover_lists_matches_and_users():
    assert hovered(match("%$0f", "func.func"), ELIMINATE, bufferize("%f")).split("\n\n")[1:] == [
        "- transform.bufferization.eliminate_empty_tensors on line 17 only reads it.\n"
        "- transform.bufferization.one_shot_bufferize on line 18 consumes it.",
        "It matches 2 payload ops:",
        "- func.func @pad on line 2\n- func.func @fresh on line 9",
    ]


def test_hover_on_a_use():
    assert "one_shot_bufferize consumes it." in hovered(FUNCTIONS, bufferize("%$0f"))


def test_hover_after_edits_shows_the_new_ops():
    text = hovered(bufferize("%root"), match("%$0a", "memref.alloc", "%done"))
    assert "3 payload ops after the steps before it" in text and "%part = memref.alloc()" in text


def test_hover_does_not_guess():
    text = hovered("transform.apply_cse to %root : !h", match("%$0e", "tensor.empty"))
    assert "What it matches is not known" in text and "transform.apply_cse" in text
