"""The figures of a function are those that a run gives."""

import json

import pytest

from mlir_lens.ide.costs.hints import inlay_hints
from mlir_lens.ide.costs.lenses import cost_headline, functions_in
from mlir_lens.ide.costs.records import function_records
from mlir_lens.text.positions import Position, Span, span_on_line
from mlir_lens.workspace.document import Document
from mlir_lens.workspace.settings import Settings
from support import LONG, mlir_opt
from support.command_line import mlir_lens
from support.interpreter import run
from support.programs.ownership import leaking_program

M, T = "memref<256xf32>", "tensor<256xf32>"
START = f"func.func @f(%x: f32, %p: i1, %n: index, %t: {T})"
FOR = "affine.for %i = 0 to"


def used(name, kind="alloc"):
    return f"{name} = memref.{kind}() : {M}\nlinalg.fill ins(%x : f32) outs({name} : {M})\n"


def free(name):
    return f"memref.dealloc {name} : {M}\n"


def record(text, **settings):
    return [*function_records(Document(text, Settings(**settings)))][-1]


@pytest.mark.parametrize(
    "body",
    [
        "%a = tensor.from_elements %x, %x : tensor<2xf32>",
        f"%a = tensor.empty() : {T}\n%b = tensor.insert %x into %a[%n] : {T}",
        f"%a = bufferization.clone %m : {M} to {M}\n{free('%a')}",
    ],
)
def test_a_buffer_that_cleanup_removes_is_not_counted(body):
    found = record(f"func.func @f(%x: f32, %n: index, %m: {M}) {{\n{body}\nreturn\n}}")
    assert (found["allocations"], found["copies"]) == (0, 0)


def kibibytes(body, before=""):
    found = record(f"{before}{START} {{\n{body}\nreturn\n}}")
    return found["live_bytes"] / 1024, found["peak_bytes"] / 1024, *found["at_least"]


@pytest.mark.parametrize(
    ("body", "figures"),
    [
        (used("%a") + used("%b") + free("%a") + free("%b"), (1, 2)),
        (used("%a", "alloca") + used("%b", "alloca"), (1, 2)),
        (f"memref.alloca_scope {{ {used('%a', 'alloca')} }}" * 2, (1, 1)),
        (f"{FOR} 500 {{ {used('%a')} }}", (1, 500)),
        (f"{FOR} 100 {{ affine.for %j = 0 to 70 {{ {used('%a', 'alloca')} }} }}", (1, 7000)),
        (f"{FOR} 500 {{ {used('%a')} {free('%a')} }}", (1, 1)),
        (f"{FOR} %n {{ {used('%a')} }}", (1, 3, "peak_bytes")),
        (f"scf.if %p {{ {used('%a')} }} else {{ {used('%a')} {used('%b')} }}", (1, 2)),
        (f"{used('%a')} scf.if %p {{ {free('%a')} }}\nscf.if %p {{ {used('%b')} }}", (1, 1)),
        (
            f"%flag = memref.alloca() : memref<1024xi1>\n{FOR} 500 {{ {used('%a')}%f = memref.load %flag[%n] : memref<1024xi1>\n"
            f"scf.if %f {{ {free('%a')} }} }}",
            (2, 2, "peak_bytes"),
        ),
        (
            f"{used('%a')} %r:2 = {FOR} 500 iter_args(%older = %a, %old = %a) -> ({M}, {M}) {{\n"
            f"{used('%b')} affine.yield %old, %b : {M}, {M} }}",
            (2, 501),
        ),
        ("%a = memref.alloc(%n) : memref<?xf32>", (0, 0, "live_bytes", "peak_bytes")),
        (
            f"{used('%a')} %r = {FOR} 1000 iter_args(%old = %a) -> {M} {{\n%b = memref.alloc() : {M}\n"
            f"memref.copy %old, %b : {M} to {M}\n{free('%old')} affine.yield %b : {M} }}\n{free('%r')}",
            (2, 2),
        ),
    ],
)
def test_needed_and_held(body, figures):
    assert kibibytes(body) == figures


def test_callees_count_with_the_constants_that_they_are_given():
    callee = "func.func @g(%n: index) {\n%a = memref.alloc(%n) : memref<?xf32>\nreturn\n}\n"
    calls = "%c = arith.constant 512 : index\n" + "call @g(%c) : (index) -> ()\n" * 2
    assert kibibytes(calls, callee) == (2, 4)


def test_a_callee_may_free_its_argument_first():
    callee = f"func.func @g(%m: {M}, %x: f32) {{\n{free('%m')}{used('%b')}{free('%b')}return\n}}\n"
    assert kibibytes(f"{used('%a')}call @g(%a, %x) : ({M}, f32) -> ()", callee)[1] == 1


def test_recursion_gives_a_lower_bound():
    again = f"{used('%a')}scf.if %p {{ func.call @f(%x, %p, %n, %t) : (f32, i1, index, {T}) -> () }}\n{free('%a')}"
    assert kibibytes(again) == (1, 1, "live_bytes", "peak_bytes")


@pytest.mark.parametrize("seed", range(0, 600 if LONG else 16, 2))
def test_the_peak_is_that_of_a_run(seed):
    text = leaking_program(seed, is_opaque=False)
    assert record(text)["peak_bytes"] == run(text).peak_bytes


FILLS = f"""{START} -> ({T}, {T}) {{
  %e = tensor.empty() : {T}
  %a = linalg.fill ins(%x : f32) outs(%e : {T}) -> {T}
  %f = tensor.empty() : {T}
  %b = linalg.fill ins(%x : f32) outs(%f : {T}) -> {T}
  %c = tensor.insert %x into %a[%n] : {T}
  return %c, %b : {T}, {T}
}}
"""


def hints(document):
    return [it.label for it in inlay_hints(document, Span(Position(0, 0), Position(99, 0)))]


def test_the_cse_of_a_run_line_is_applied_and_other_passes_are_named():
    document = Document(
        f"// RUN: mlir-opt %s -inline -cse -one-shot-bufferize=bufferize-function-boundaries\n{FILLS}"
    )
    (function,), (found,) = functions_in(document.chunks[0]), function_records(document)
    assert (record(FILLS)["copies"], found["copies"], found["passes_not_applied"]) == (0, 1, ["inline"])
    assert cost_headline(document, function) == "2 allocations · 1 copy · 2 KiB peak · without inline"
    assert hints(document) == ["alloc 1 KiB", "copy 1 KiB ⚠"]
    document.edit(span_on_line(1, 0, 0), "// moved\n")
    assert [cost["line"] for cost in next(function_records(document))["costs"]] == [4, 8, 8]


def test_no_figure_rests_on_broken_text():
    document = Document(FILLS.replace("into", "onto"))
    (function,) = functions_in(document.chunks[0])
    assert [*function_records(document)] == [{"name": "f", "line": 1}]
    assert (hints(document), cost_headline(document, function)) == (
        [],
        "no figures until the errors are fixed",
    )


SLICE = f"""{START} -> tensor<8xf32> {{
  %u = tensor.insert %x into %t[%n] : {T}
  %s = tensor.extract_slice %u[4] [8] [1] : {T} to tensor<8xf32>
  return %s : tensor<8xf32>
}}"""


def test_an_overwritten_argument_is_noted():
    assert [note["kind"] for note in record(SLICE)["notes"]] == ["overwritten-argument"]
    kept = record(SLICE.replace(f"%t: {T}", f"%t: {T} {{bufferization.writable = false}}"))
    assert "overwritten-argument" not in [note["kind"] for note in kept["notes"]]


def test_a_result_with_an_offset_is_noted():
    text = SLICE.replace(f"%u = tensor.insert %x into %t[%n] : {T}", f"%u = tensor.splat %x : {T}")
    (note,) = record(text)["notes"]
    assert (note["kind"], note["line"]) == ("result-type", 4)
    assert "offset: 4" in note["message"]


@pytest.mark.needs_mlir
@pytest.mark.parametrize(
    "layout", ["", ", strided<[8, 1], offset: ?>", ", strided<[9, 1]>", ", strided<[?, ?]>"]
)
def test_memref_copy_is_foreseen(layout):
    source, target = f"memref<4x8xf32{layout}>", "memref<4x8xf32>"
    text = (
        f"func.func @f(%a: {source}, %b: {target}) {{\nmemref.copy %a, %b : {source} to {target}\nreturn\n}}"
    )
    lowered = mlir_opt(text, "--finalize-memref-to-llvm").stdout
    assert bool(record(text)["notes"]) == ("memrefCopy" in lowered)


def test_explain_tells_what_is_live_and_what_closes_the_gap():
    text = f"{START} {{\n{used('%a')}{used('%b')}{free('%a')}{free('%b')}return\n}}"
    output = mlir_lens("explain", "-", given=text.encode()).output
    assert "2 KiB peak, 1 KiB needed" in output
    assert "%a (line 2), until linalg.fill on line 3" in output
    assert "-optimize-allocation-liveness" in output
    (found,) = json.loads(mlir_lens("explain", "--format", "json", "-", given=text.encode()).output)[
        "functions"
    ]
    assert found["live_at_peak"] == [{"value": "%a", "line": 2, "last_use_line": 3, "bytes": 1024}]


def test_explain_groups_by_location():
    located = (
        FILLS.replace(f"empty() : {T}", f"empty() : {T} loc(#layer)") + '#layer = loc("model.py":12:4)\n'
    )
    assert (
        "2 KiB  model.py:12 (2 allocations)"
        in mlir_lens("explain", "--by-loc", "-", given=located.encode()).output
    )
