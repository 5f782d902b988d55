"""Types and attributes print as MLIR prints them."""

import pytest

from mlir_lens.syntax.lexical import ReadError
from mlir_lens.syntax.terms import Terms
from support import mlir_opt

PRINTED = {
    "tensor < 4 x ? x f32 >": "tensor<4x?xf32>",
    "tensor<0xf32>": "tensor<0xf32>",
    "tensor<*xcomplex<bf16>>": "tensor<*xcomplex<bf16>>",
    "tensor<4xui8, 1>": "tensor<4xui8, 1 : i64>",
    "vector<[4]x2xi1>": "vector<[4]x2xi1>",
    "memref<4xf32, 0>": "memref<4xf32>",
    "memref<4xf32, 3 : i64>": "memref<4xf32, 3>",
    "memref<4xf32, affine_map<(i) -> (i)>>": "memref<4xf32>",
    "memref<2x?xindex, strided<[?,1], offset:0>, 1 : i32>": "memref<2x?xindex, strided<[?, 1]>, 1 : i32>",
    "(i32,f32)->(tuple<>)": "(i32, f32) -> tuple<>",
    "() -> (() -> ())": "() -> (() -> ())",
    'array<i64: 1,-2, 0x10>': "array<i64: 1, -2, 16>",
    '{b, a = [1, "x\\n", true], "c d" = @f::@"g h"}': '{a = [1, "x\\0A", true], b, "c d" = @f::@"g h"}',
    "affine_map<(i, j)[n] -> (2 * i - j, (i + n) floordiv 4, 1 + 2)>": "affine_map<(d0, d1)[s0] -> (d0 * 2 - d1, (d0 + s0) floordiv 4, 3)>",
    "affine_map<(mod) -> (mod mod 3)>": "affine_map<(d0) -> (d0 mod 3)>",
    "affine_set<(i)[n] : (i >= 1, n == 0)>": "affine_set<(d0)[s0] : (d0 - 1 >= 0, s0 == 0)>",
}  # fmt: skip


@pytest.mark.parametrize(("text", "printed"), PRINTED.items())
def test_printing(text, printed):
    assert Terms().attribute(text).text == printed


@pytest.mark.needs_mlir
def test_mlir_prints_the_same():
    output = mlir_opt(
        "\n".join(f'"a.b"() {{x = {text}}} : () -> ()' for text in PRINTED), "--mlir-print-local-scope"
    )
    assert [printed for printed in PRINTED.values() if f"{{x = {printed}}}" not in output.stdout] == []


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("tensor<4xf33>", "unexpected 'f33'"),
        ("vector<?xf32>", "sizes must be numbers"),
        ("memref<4xf32, strided<[1, 1]>>", "2 strides for 1 dimensions"),
        ("1 : f32", "needs a point"),
        ("{a, a}", "stands twice"),
        ("affine_map<(i) -> (j)>", "'j' is not a dimension"),
    ],
)
def test_errors(text, message):
    with pytest.raises(ReadError, match=message):
        Terms().attribute(text)


def test_aliases_resolve_within_each_other_and_within_dialect_types():
    terms = Terms()
    terms.redefine({"!e": "f32", "!t": "tensor<4x!e>"})
    assert terms.type("!my.box<!t, 3>").text == "!my.box<tensor<4xf32>, 3>"
    assert terms.redefine({"!e": "f16", "!t": "tensor<4x!e>"}) == {"!e", "!t"}
    assert terms.type("!t").text == "tensor<4xf16>"
