"""Declarative formats, read through the bundled tables."""

import pytest

from mlir_lens.dialects.catalog import builtin_catalog
from mlir_lens.ir.attributes import DYNAMIC, keyword_of
from mlir_lens.syntax.formats.snippets import snippet
from mlir_lens.syntax.source import SourceFile


def read(text):
    return SourceFile(text, builtin_catalog()).chunks[0].root.children[0]


def check(text, expected):
    """`expected` is the op's operands by role with their types, then its result types."""
    op = read(text)
    assert op.parsed.problem is None
    operands = ", ".join(f"{use.role} {use.name}: {use.stated_type}" for use in op.operands)
    assert f"{operands} -> {', '.join(str(result.type) for result in op.results)}" == expected


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ("%r = arith.addf %a, %b fastmath<nnan, ninf> : f32", "lhs %a: f32, rhs %b: f32 -> f32"),
        ("%r = arith.cmpi slt, %a, %b : vector<[4]xi8>", "lhs %a: vector<[4]xi8>, rhs %b: vector<[4]xi8> -> vector<[4]xi1>"),
        ("%r = arith.constant dense<1> : tensor<2xi8>", " -> tensor<2xi8>"),
        ("%r = tensor.insert %s into %t[%i] : tensor<?xf16>", "scalar %s: f16, dest %t: tensor<?xf16>, indices %i: index -> tensor<?xf16>"),
        ("%r = tensor.from_elements %a, %b : tensor<2xi1>", "elements %a: i1, elements %b: i1 -> tensor<2xi1>"),
        ("%r:2 = vector.to_elements %v : vector<2xf32>", "source %v: vector<2xf32> -> f32, f32"),
        ("%r:2 = func.call @f(%a) : (i8) -> (i1, f32)", "operands %a: i8 -> i1, f32"),
        ("%r:2 = memref.distinct_objects %a, %b : memref<1xi8>, memref<2xi8>", "operands %a: memref<1xi8>, operands %b: memref<2xi8> -> memref<1xi8>, memref<2xi8>"),
        ("%r = memref.alloc(%n)[%s] : memref<?xi8>", "dynamicSizes %n: index, symbolOperands %s: index -> memref<?xi8>"),
        ("func.return", " -> "),
        ("%r = ub.poison : i4", " -> i4"),
        ("%r = llvm.add %a, %b overflow<nsw, nuw> : i32", "lhs %a: i32, rhs %b: i32 -> i32"),
        ("%t = async.create_group %n : !async.group", "size %n: index -> !async.group"),
    ],
)  # fmt: skip
def test_operands_and_types(text, expected):
    check(text, expected)


def test_operands_take_the_order_of_ods_and_not_of_the_text():
    check(
        "%r = tensor.insert_slice %s into %d[%o] [4] [1] : tensor<4xi8> into tensor<8xi8>",
        "source %s: tensor<4xi8>, dest %d: tensor<8xi8>, offsets %o: index -> tensor<8xi8>",
    )
    op = read("%r = llvm.insertvalue %v, %c[0] : !llvm.array<2 x i8>")
    assert [use.name for use in op.operands] == ["%c", "%v"]


def test_a_type_that_cannot_be_worked_out_is_not_guessed():
    assert read("%r = arith.cmpi eq, %a, %b : !their.tile").results[0].type is None


def test_attributes_are_those_of_the_generic_form():
    attributes = read(
        "%r = tensor.extract_slice %t[%i, 0] [2, 3] [1, 1] : tensor<8x8xi8> to tensor<2x3xi8>"
    ).attributes
    assert attributes["static_offsets"].values == (DYNAMIC, 0)
    assert read("memref.assume_alignment %m, 16 : memref<4xi8>").attributes["alignment"].text == "16 : i32"
    assert read("func.call @f() : () -> ()").attributes["callee"].path == ("f",)
    assert (
        read("%r = arith.addf %a, %a fastmath<fast> : f32").attributes["fastmath"].text
        == "#arith.fastmath<fast>"
    )
    assert keyword_of(read("%r = arith.cmpf olt, %a, %a : f32").attributes["predicate"]) == "olt"
    assert keyword_of(read("%r = gpu.thread_id y").attributes["dimension"]) == "y"
    stored = read('memref.global "private" constant @g : memref<2xi8> = dense<1>')
    assert (stored.symbol, stored.attributes["constant"].text) == ("g", "unit")
    assert stored.attributes["initial_value"].type.text == "tensor<2xi8>"


def test_successors_and_their_operands():
    op = read("cf.switch %f : i8, [default: ^d(%a : i1), 1: ^x, 2: ^y(%b, %c : f32, f64)]")
    assert op.parsed.successors == ["^d", "^x", "^y"]
    assert [(use.name, use.stated_type.text) for use in op.segment("caseOperands")] == [
        ("%b", "f32"),
        ("%c", "f64"),
    ]
    assert op.attributes["case_operand_segments"].values == (0, 2)


@pytest.mark.parametrize(
    ("text", "attribute", "value"),
    [
        ("%r = arith.extui %a nneg : i1 to i8", "nonNeg", "unit"),
        ("%r = arith.mulf %a, %a upward : f32", "roundingmode", '"upward"'),
        ("%r = memref.alloc() alignment = 64 : memref<4xi8>", "alignment", "64 : i64"),
        ("%r = vector.extract_strided_slice %v offsets = [0], sizes = [4], strides = [1] : vector<8xi8> to vector<4xi8>", "sizes", "[4]"),
    ],
)  # fmt: skip
def test_syntax_of_newer_releases(text, attribute, value):
    assert read(text).attributes[attribute].text == value


def test_pack_on_memrefs_has_no_result():
    pack = "linalg.pack %s inner_dims_pos = [0] inner_tiles = [4] into %d : {0}<8xi8> -> {0}<2x4xi8>"
    check(pack.format("memref"), "source %s: memref<8xi8>, dest %d: memref<2x4xi8> -> ")
    check(pack.format("tensor"), "source %s: tensor<8xi8>, dest %d: tensor<2x4xi8> -> tensor<2x4xi8>")


def test_an_op_that_releases_disagree_on_is_read_loosely_with_no_error():
    op = read("%r = rocdl.raw.ptr.buffer.load %p, %o, %s, 0 : f32")
    assert (op.parsed.problem, op.parsed.understood, len(op.operands)) == (None, False, 3)


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("%r = arith.addi %a %b : i8", "expected ',', not '%b'"),
        ("%r = arith.cmpi slx, %a, %b : i8", "expected one of eq, ne, slt, sle, sgt, sge, ult, ule, ugt, uge, not 'slx'"),
        ("func.return %a, %b : i8", "2 operands are given 1 types"),
        ("func.call @f(%a) : () -> ()", "1 operands are given 0 types"),
        ("func.call f() : () -> ()", "expected a name such as @f, not 'f'"),
    ],
)  # fmt: skip
def test_syntax_errors(text, message):
    assert read(text).parsed.problem.message == message


@pytest.mark.parametrize(
    ("name", "expected"),
    [
        ("arith.addf", " ${1:%lhs}, ${2:%rhs} : ${3:type}"),
        ("memref.load", " ${1:%memref}[${2:%indices}] : ${3:type}"),
        ("func.call", " @${1:callee}(${2:%operands}) : (${3:types}) -> (${4:types})"),
        ("gpu.thread_id", " ${1|x,y,z|}"),
        ("memref.alloca_scope.return", ""),
        ("memref.subview", " ${1:%source}[${2:offsets}][${3:sizes}][${4:strides}] : ${5:type} to ${6:type}"),
        (
            "vector.extract_strided_slice",
            " ${1:%source} {offsets = ${2:value}, sizes = ${3:value}, strides = ${4:value}} : ${5:type} to ${6:type}",
        ),
        ("scf.for", None),
    ],
)
def test_snippets(name, expected):
    assert snippet(builtin_catalog().lookup(name)) == expected
