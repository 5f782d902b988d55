import pytest

from mlir_lens.ide.hovers.hover import hover
from support.cursor import open_at

BLOCKS = "func.func @f(%c: i1) {\n  cf.br ^$0a(%c : i1)\n^a(%x: i1):\n  cf.cond_br %x, ^a(%x : i1), ^b\n^b:\n  return\n}"


@pytest.mark.parametrize(
    ("fixture", "parts"),
    [
        ("!e = f32\n!t = tensor<4x!e>\nt.op !$0t", ["Type alias `!t`", "line 2", "!t = tensor<4x!e>", "`tensor<4xf32>`"]),
        ("#$0m = affine_map<(i) -> (i)>", ["Attribute alias `#m`", "affine_map<(d0) -> (d0)>"]),
        (BLOCKS, ["Block #1 `^a` of `func.func` `@f`", "`%x: i1`", "Predecessors: the entry block, `^a`", "Successors: `^a`, `^b`"]),
        ("func.func @f() {\n  return\n^$0dead:\n  return\n}", ["No path from the entry block"]),
        (
            "module @m {\n  // CHECK: x\n  // Adds *one*.\n  func.func private @f(i32) -> i32\n}\nt.call @m::@$0f()",
            ["**func.func** private `@m::@f`", "func.func private @f(i32) -> i32", r"Comment: Adds \*one\*."],
        ),
        ("hw.module @$0top(in %a: i1) {\n  hw.output\n}", ["**hw.module** `@top`", "hw.module @top(in %a: i1)\n"]),
        ('#$0a = "```[x](y)"', ['````mlir\n#a = "```[x](y)"\n````']),
    ],
)  # fmt: skip
def test_hover_says(fixture, parts):
    markdown = hover(*open_at(fixture)).markdown
    assert [part for part in parts if part not in markdown] == []


@pytest.mark.parametrize("count", [500, 50_000])
@pytest.mark.parametrize("head", ["#$0w = ", "memref.global @$0w : memref<9xi8> = "])
def test_weights_are_not_quoted(head, count):
    tail = " : tensor<9xi8>" if head[0] == "#" else ""
    markdown = hover(*open_at(f'{head}dense<"0x{"AB" * count}">{tail}')).markdown
    assert f"dense<…>{tail}" in markdown
    assert len(markdown) < 600
