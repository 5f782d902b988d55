import pytest

from mlir_lens.analysis.memory.program import memory_of
from mlir_lens.text.positions import span_on_line
from mlir_lens.workspace.document import Document

LIBRARY = """
!m = memref<4xf32>
memref.global @g : !m
memref.global @h : !m
func.func private @external(!m) -> !m
func.func @second(%x: !m, %y: !m) -> !m { return %y : !m }
func.func @fresh() -> !m { %x = memref.alloc() : !m return %x : !m }
func.func @twice() -> (!m, !m) { %x = memref.alloc() : !m return %x, %x : !m, !m }
func.func @keeps(%x: !m, %y: memref<!m>) { memref.store %x, %y[] : memref<!m> return }
func.func @rotate(%x: !m, %y: !m, %z: !m, %p: i1) -> !m {
  %r = scf.if %p -> !m {
    %g = memref.get_global @g : !m
    memref.copy %g, %x : !m to !m
    scf.yield %x : !m
  } else {
    %next = func.call @back(%y, %x, %z, %p) : (!m, !m, !m, i1) -> !m
    scf.yield %next : !m
  }
  return %r : !m
}
func.func @back(%x: !m, %y: !m, %z: !m, %p: i1) -> !m {
  %r = call @rotate(%x, %y, %z, %p) : (!m, !m, !m, i1) -> !m
  return %r : !m
}
func.func @f(%in: !m, %out: !m, %alone: !m {llvm.noalias}, %table: memref<!m>, %p: i1, %n: index) {
  %a = memref.alloc() : !m
  %b = memref.alloca() : !m
"""


class Program:
    def __init__(self, body):
        self.function = Document(f"{LIBRARY}{body}\nreturn\n}}").chunks[0].statements[-1]
        ops = [*self.function.walk()]
        assert not any(op.parsed.problem for op in ops)
        self.values = {value.name: value for op in ops for value in (*op.results, *op.arguments)}
        self.memory = memory_of(self.function)

    def effects(self, op):
        found = self.memory.effects(op)
        return {origin.name: sorted(kinds) for origin, kinds in found.buffers.items()}, sorted(found.at_large)


@pytest.mark.parametrize(
    ("body", "origins"),
    [
        ("%v = memref.subview %a[0] [2] [1] : !m to memref<2xf32, strided<[1]>>", "heap %a"),
        ("%v = arith.select %p, %b, %in : !m", "argument %in, stack %b"),
        ("%v = memref.get_global @g : !m", "global @g"),
        ("%v = memref.load %table[] : memref<!m>", "unknown %v"),
        ('%v = "other.view"(%a) : (!m) -> !m', "unknown %v"),
        ("%v = scf.if %p -> !m { scf.yield %a : !m } else { scf.yield %a : !m }", "heap %a"),
        (
            "%v, %w = affine.for %i = 0 to 4 iter_args(%x = %a, %y = %b) -> (!m, !m) { affine.yield %y, %x : !m, !m }",
            "heap %a, stack %b",
        ),
        (
            "%v = scf.while (%x = %a) : (!m) -> !m { scf.condition(%p) %x : !m }"
            " do { ^body(%y: !m): scf.yield %b : !m }",
            "heap %a, stack %b",
        ),
        ("cf.cond_br %p, ^next(%a : !m), ^next(%in : !m)\n^next(%v: !m):", "argument %in, heap %a"),
        ("%v = call @second(%a, %b) : (!m, !m) -> !m", "stack %b"),
        ("%v = call @fresh() : () -> !m", "heap %v"),
        ("%v, %w = call @twice() : () -> (!m, !m)", "unknown %v"),
        ("%v = call @back(%a, %b, %in, %p) : (!m, !m, !m, i1) -> !m", "heap %a, stack %b"),
    ],
)
def test_origins(body, origins):
    program = Program(body)
    found = program.memory.origins(program.values["%v"])
    assert ", ".join(sorted(f"{origin.kind} {origin.name}" for origin in found)) == origins


@pytest.mark.parametrize(
    ("first", "second", "may"),
    [
        ("%in", "%out", True),
        ("%in", "%g", True),
        ("%in", "%alone", False),
        ("%in", "%a", False),
        ("%g", "%h", False),
        ("%loaded", "%a", True),
        ("%loaded", "%b", False),
    ],
)
def test_may_alias(first, second, may):
    program = Program("""
        %g = memref.get_global @g : !m
        %h = memref.get_global @h : !m
        memref.store %a, %table[] : memref<!m>
        %loaded = memref.load %table[] : memref<!m>""")
    assert program.memory.may_alias(program.values[first], program.values[second]) == may


def test_sharing_and_must_alias():
    program = Program("""
        %g = memref.get_global @g : !m
        %again = memref.get_global @g : !m
        %either = arith.select %p, %again, %a : !m""")
    memory, values = program.memory, program.values
    assert {value.name for value in memory.sharing(values["%g"])} == {"%g", "%again", "%either"}
    assert memory.must_alias(values["%g"], values["%again"])
    assert not memory.must_alias(values["%g"], values["%either"])


@pytest.mark.parametrize(
    ("body", "kinds"),
    [
        ("memref.copy %a, %b : !m to !m\n%d = memref.dim %a, %n : !m\nmemref.dealloc %a : !m", []),
        ("%v = scf.execute_region -> !m { scf.yield %a : !m }", []),
        ("%v = call @second(%a, %a) : (!m, !m) -> !m\nmemref.store %v, %table[] : memref<!m>", ["stored"]),
        ("%v = builtin.unrealized_conversion_cast %a : !m to !llvm.ptr", ["converted"]),
        ("%v = call @external(%a) : (!m) -> !m", ["unknown"]),
        ("call @keeps(%a, %table) : (!m, memref<!m>) -> ()", ["unknown"]),
    ],
)
def test_escapes(body, kinds):
    program = Program(body)
    assert [escape.kind for escape in program.memory.escapes(program.values["%a"])] == kinds


def test_effects_of_a_loop_leave_out_its_own_buffers():
    program = Program("""
        affine.for %i = 0 to 4 {
          %t = memref.alloc() : !m
          memref.copy %in, %t : !m to !m
          memref.copy %t, %a : !m to !m
          vector.print %i : index
        }""")
    loop = program.values["%i"].op
    assert program.effects(loop) == ({"%in": ["read"], "%a": ["write"]}, ["print"])
    assert program.memory.effects(loop).allocated == [program.values["%t"]]


def test_effects_through_recursion():
    program = Program("%v = call @rotate(%in, %a, %out, %p) : (!m, !m, !m, i1) -> !m")
    assert program.effects(program.values["%v"].op) == (
        {"@g": ["read"], "%in": ["write"], "%a": ["write"]},
        [],
    )
    assert program.effects(program.function) == ({"@g": ["read"], "%in": ["write"]}, [])


def test_unknown_is_not_none():
    assert (program := Program("")).effects(program.function) == ({}, [])
    program = Program("%v = call @external(%in) : (!m) -> !m")
    assert program.effects(program.function) == ({"%in": ["unknown"]}, ["unknown"])
    assert program.memory.effects(program.function).unknown_ops == [program.values["%v"].op]


def test_long_chains_need_no_deep_stack():
    calls = [f"func.func @f{n}(%x: !m) {{ call @f{n + 1}(%x) : (!m) -> () return }}" for n in range(1500)]
    last = "func.func @f1500(%x: !m) { memref.dealloc %x : !m return }"
    first = Document("\n".join(["!m = memref<f32>", *calls, last])).chunks[0].statements[1]
    assert [*memory_of(first).effects(first).buffers.values()] == [{"free"}]


def test_an_edit_to_a_callee_reaches_its_caller():
    document = Document("""func.func @callee(%x: memref<f32>) {

          return
        }
        func.func @caller(%y: memref<f32>) { call @callee(%y) : (memref<f32>) -> () return }""")
    caller = document.chunks[0].statements[1]
    assert not memory_of(caller).effects(caller).buffers
    document.edit(span_on_line(1, 0, 0), "memref.dealloc %x : memref<f32>")
    assert [*memory_of(caller).effects(caller).buffers.values()] == [{"free"}]
