"""Ops of dialects that we do not know, in their custom syntax."""

import pytest

from mlir_lens.dialects.catalog import builtin_catalog
from mlir_lens.ir.symbols import references_in
from mlir_lens.syntax.layout import tokens
from mlir_lens.syntax.source import SourceFile
from mlir_lens.text.positions import Position, Span

FUNCTION = "func.func @f(%a: i32, %b: i32) {{\n{}\n  return\n}}\n"


def read(body):
    """The statements of `body`, which may use %a and %b. Nothing in it may be stray or undefined."""
    function = SourceFile(FUNCTION.format(body), builtin_catalog()).chunks[0].statements[0]
    for op in function.walk():
        assert op.name
        assert not op.parsed.problem
        assert all(use.value for use in op.operands), op
    assert function.children[-1].name == "func.return"
    return function.children[:-1]


def names(values):
    return " ".join(value.name for value in values)


@pytest.mark.parametrize(
    ("text", "uses", "arguments"),
    [
        ("x.op %a, %b : i32", "%a %b", []),
        ("x.op ins(%a : i32)\nouts(%b : i32)", "%a %b", []),
        ("x.op %a :\ni32", "%a", []),
        ("%r =\n  x.op %a\n    : (i32) -> i32", "%a", []),
        ("x.op %a {\n  unit,\n  size = 3\n} : i32", "%a", []),
        ("x.op %a {x.flag} : !x.t<{first second}>", "%a", []),
        ("x.dispatch @g(%a : i32) {\n  ro %b[%a for %a] : !x.t{%a}\n}", "%a %b %a %a %a", []),
        ("x.for %i = %a to %b {\n  x.use %i\n}", "%a %b", ["%i"]),
        ("x.for (%i, %j) in (%a, %b) {\n  x.use %i, %j\n}", "%a %b", ["%i %j"]),
        ("x.run await(%a) => with(%b as %c: !x.t{%a}) -> %b {\n  x.use %c\n}", "%a %b %a %b", ["%c"]),
        ("x.map (%a -> %c : i32) {\n  x.use %c\n}", "%a", ["%c"]),
        ("x.stage(%c : i32 = %a) clock(%b) {\n  x.use %c\n}", "%a %b", ["%c"]),
        ("x.reduce(%a init: %b)\nreducer(%l: i32, %r: i32) {\n  x.return %l, %r\n}", "%a %b", ["%l %r"]),
        ("x.while(%i = %a) : i32\ncond {\n  x.use %i\n} do {\n  x.use %i\n}", "%a", ["%i", "%i"]),
        ("x.region[%a] {\n  x.end\n} count(%n : index) -> index {\n  x.end %n\n}", "%a", ["", "%n"]),
        ("x.sort keys(%a: i32) {\n^bb0(%l: i32):\n  x.use %l\n}", "%a", ["%l"]),
        ("x.scan ins(%a, %b: i32, i32) {\n  x.end\n}", "%a %b", [""]),
        ("x.bench (%a : i32) {\n  x.end\n}", "%a", [""]),
        ("x.case %a\ncase 0: {\n  x.end\n}\ndefault: {\n  x.end\n}", "%a", ["", ""]),
        ("x.module @m(in %p : i1, out q : i1) {}", "", ["%p"]),
        ("x.func private @g(%p: i32, %q: i32) -> %p", "", []),
    ],
)
def test_uses_and_region_arguments(text, uses, arguments):
    (op,) = read(text)
    assert names(op.operands) == uses
    assert [names(region.arguments) for region in op.regions] == arguments


@pytest.mark.parametrize(
    ("text", "defined", "mentioned"),
    [
        ("x.global private mutable @g = 4 : i32", "g", []),
        ('x.slot "private" @g : i32', "g", []),
        ("x.path @p [@m::@n]", "p", ["@m::@n"]),
        ("x.executable @e {\n  x.end\n}", "e", []),
        ("x.call @g()", None, ["@g"]),
        ("x.func.call @g(%a)", None, ["@g"]),
        ("x.run @e::@g", None, ["@e::@g"]),
        ("x.ifdef @m {\n  x.end\n}", None, ["@m"]),
        ("%r = x.load @g on(#x.device<@d>)", None, ["@d", "@g"]),
    ],
)
def test_symbols(text, defined, mentioned):
    (op,) = read(text)
    assert op.symbol == defined
    assert sorted(reference.text for reference in references_in(op)) == mentioned


def test_ops_end_where_the_next_begins():
    ops = read("x.first %a\n%r:2 = x.second\n  %s = bare %r#1\nverbatim %s\nx.last")
    assert [op.name for op in ops] == ["x.first", "x.second", "bare", "verbatim", "x.last"]


def test_known_ops_and_blocks_inside_unknown_ops_are_read():
    (op,) = read("x.body {\n  x.br ^next(%a : i32)\n^next(%n: i32):\n  %sum = arith.addi %n, %b : i32\n}")
    entry, following = op.regions[0].blocks
    assert entry.successors == [following]
    assert following.ops[0].results[0].type.text == "i32"


def test_tokens_tell_definitions_from_uses():
    (op,) = read("x.for %i = %a : tensor<4xf32> {\n  x.end\n}")
    kinds = [token.kind for token in tokens(op) if token.kind != "other"]
    assert kinds == ["name", "argument", "use", "type", "region"]


def test_an_edit_to_the_first_label_of_a_region_is_like_a_fresh_reading():
    source = SourceFile(FUNCTION.format("x.sort keys(%a: i32) {\n  x.end\n}"), builtin_catalog())
    assert names(source.chunks[0].statements[0].children[0].operands) == ""
    source.edit(Span(Position(2, 0), Position(2, 0)), "^bb0(%l: i32):\n")
    assert names(source.chunks[0].statements[0].children[0].operands) == "%a"


def test_a_body_stays_a_region_while_its_first_statement_is_typed():
    text = "x.func @g(%p: i32) {\n  0 = x.op\n  %s = arith.addi %p, %p : i32\n}\n"
    (function,) = SourceFile(text, builtin_catalog()).chunks[0].statements
    assert function.children[-1].operands[0].value is function.arguments[0]
