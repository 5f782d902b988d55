"""The bundled tables, and the constraints in them."""

import subprocess
import sys

import pytest

from mlir_lens.dialects.catalog import TABLES, builtin_catalog
from mlir_lens.dialects.constraints import constraint_violations
from mlir_lens.interfaces.effects import own_effects
from mlir_lens.syntax.formats.snippets import snippet
from mlir_lens.syntax.source import SourceFile
from support import ROOT, mlir_opt

CATALOG = builtin_catalog()
ARGUMENTS = (
    "%f: f32, %i: i32, %n: index, %m: memref<4xf32>, %t: tensor<4xf32>, %u: tensor<?xf32>, %v: vector<4xf32>"
)

# An op, and what is wrong with it.
CASES = [
    ("%r = arith.addf %v, %v : vector<4xf32>", None),
    ('%r = "math.exp"(%u) : (tensor<?xf32>) -> tensor<?xf32>', None),
    ('%r = "memref.load"(%m, %n) : (memref<4xf32>, index) -> f32', None),
    ("%r = arith.addf %i, %i : i32", "operand 0 (lhs) of 'arith.addf' must be float or vector or tensor of float, not i32"),
    ("%r = memref.load %t[%n] : tensor<4xf32>", "operand 0 (memref) of 'memref.load' must be ranked memref, not tensor<4xf32>"),
    ("%r = tensor.empty() : memref<4xf32>", "result 0 (result) of 'tensor.empty' must be ranked tensor, not memref<4xf32>"),
    ('%r = "memref.load"(%m, %i) : (memref<4xf32>, i32) -> f32', "operand 1 (indices) of 'memref.load' must be index, not i32"),
    ('%r = "memref.load"(%m, %n) : (memref<4xf32>, index) -> i32', "result 0 (result) of 'memref.load' must be f32, not i32, as operand 0 (memref) is memref<4xf32>"),
    ('%r = "arith.addi"(%i, %n) : (i32, index) -> i32', "operand 1 (rhs) of 'arith.addi' must have the same type as operand 0 (lhs): index differs from i32"),
    ("%r = arith.extf %v : vector<4xf32> to vector<2xf64>", "result 0 (out) of 'arith.extf' must have the same shape as operand 0 (in): vector<2xf64> differs from vector<4xf32>"),
    ('%r = "arith.constant"() <{value = 1 : i8}> : () -> i32', "result 0 (result) of 'arith.constant' must have the same type as 'value': i32 differs from i8"),
    ('%r = "arith.cmpi"(%i, %i) : (i32, i32) -> i1', "'arith.cmpi' needs the attribute 'predicate'"),
    ("%r = vector.extract_strided_slice %v {sizes = [2], strides = [1]} : vector<4xf32> to vector<2xf32>", "'vector.extract_strided_slice' needs the attribute 'offsets'"),
    ('"arith.negf"(%f) : (f32) -> ()', "'arith.negf' has 1 result, not 0"),
]  # fmt: skip


def in_function(op):
    return f"func.func @f({ARGUMENTS}) {{\n  {op}\n  return\n}}\n"


def read(op):
    return SourceFile(in_function(op), CATALOG).chunks[0].root.children[0].children[0]


@pytest.mark.parametrize(("op", "message"), CASES)
def test_constraints(op, message):
    assert [found.message for found in constraint_violations(read(op).parsed)] == (
        [message] if message else []
    )


@pytest.mark.needs_mlir
@pytest.mark.parametrize(("op", "message"), CASES)
def test_mlir_refuses_the_same_ops(op, message):
    assert bool(mlir_opt(in_function(op)).returncode) == bool(message)


@pytest.mark.parametrize("type_", ["!their.float", "!undefined", "tensor<4x!their.float>"])
def test_constraints_are_silent_on_types_that_are_not_understood(type_):
    parsed = read(f"%r = arith.negf %x : {type_}").parsed
    assert parsed.understood
    assert not constraint_violations(parsed)


def test_declared_effects_fall_on_operands_and_results():
    assert [
        (it.kind, it.target.index)
        for it in own_effects(read("memref.copy %m, %m : memref<4xf32> to memref<4xf32>"))
    ] == [
        ("read", 0),
        ("write", 1),
    ]
    [stack] = own_effects(read("%r = memref.alloca() : memref<4xf32>"))
    assert (stack.kind, stack.target.name, stack.full_region) == ("allocate", "%r", True)
    assert stack.resource == "AutomaticAllocationScopeResource"
    assert own_effects(read("%r = arith.negf %f : f32")) == []
    assert own_effects(read("func.call @g() : () -> ()")) is None


def test_traits_are_flattened_to_bare_names():
    assert {"Terminator", "ReturnLike", "AlwaysSpeculatableImplTrait"} <= CATALOG.lookup("scf.yield").traits
    assert {"Symbol", "FunctionOpInterface", "IsolatedFromAbove"} <= CATALOG.lookup("func.func").traits
    assert {"LinalgStructuredInterface", "DestinationStyleOpInterface"} <= CATALOG.lookup("linalg.add").traits
    assert CATALOG.lookup("func.return").parents == ["func.func"]


@pytest.mark.parametrize("dialect", CATALOG.dialects())
def test_every_format_compiles_and_gives_a_snippet(dialect):
    for name in CATALOG.op_names(dialect):
        definition = CATALOG.lookup(name)
        assert not definition.description
        if definition.format:
            assert callable(definition.format.reader(definition))
            assert snippet(definition) is not None


@pytest.mark.needs_mlir
def test_every_dialect_with_ops_has_a_table():
    registered = set(mlir_opt("", "--show-dialects").stdout.split()[-1].split(","))
    assert {name for name in registered - set(CATALOG.dialects()) if not name.startswith("test")} == {"dlti"}


@pytest.mark.needs_mlir
def test_the_tables_are_what_the_script_generates(tmp_path):
    subprocess.run([sys.executable, ROOT / "scripts/generate_tables.py", "--output", tmp_path], check=True)
    fresh = {path.name: path.read_text() for path in tmp_path.iterdir()}
    assert fresh.keys() == {path.name for path in TABLES.iterdir()}
    assert [name for name, text in fresh.items() if text != (TABLES / name).read_text()] == []
