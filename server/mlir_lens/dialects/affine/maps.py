"""Affine maps written over SSA names, as in `[%i + 1, symbol(%n)]`, and maps applied to operands."""

from collections.abc import Sequence

from mlir_lens.ir.affine import AffineExpr, Dim, Symbol, combine, leaves
from mlir_lens.ir.attributes import AffineMapAttr, Attribute, DialectAttr, IntegerSetAttr
from mlir_lens.rewrite.printing.printer import OpPrinter
from mlir_lens.syntax.parser import OpParser, Use

_DEEPEST = 200


class InlineMap:
    """Reads expressions, and collects the values in them as dimensions and symbols, each once."""

    def __init__(self, parser: OpParser) -> None:
        self._parser = parser
        self._dims: list[Use] = []
        self._symbols: list[Use] = []
        self._in_group: list[tuple[Use, Dim | Symbol]] = []
        self._depth = 0

    @property
    def uses(self) -> list[Use]:
        return self._dims + self._symbols

    def map_of(self, results: Sequence[AffineExpr]) -> AffineMapAttr:
        return AffineMapAttr(len(self._dims), len(self._symbols), results)

    def start_group(self) -> None:
        """Within a group, a value stays the dimension or symbol that it first was."""
        self._in_group = []

    def expression(self) -> AffineExpr:
        parser = self._parser
        total = self._product()
        while (adds := parser.accept("+")) or parser.accept("-"):
            term = self._product()
            total = combine("+", total, term if adds else combine("*", term, -1))
        return total

    def _product(self) -> AffineExpr:
        parser = self._parser
        left = self._factor()
        while operator := "*" if parser.accept("*") else parser.accept_keyword("floordiv", "ceildiv", "mod"):
            right = self._factor()
            if _varies(right) and (operator != "*" or _varies(left)):
                parser.fail(f"this is not affine: '{operator}' needs a constant or a symbol on its right")
            left = combine(operator, left, right)
        return left

    def _factor(self) -> AffineExpr:
        parser = self._parser
        if parser.at_use():
            return self._variable(Dim)
        if parser.accept("symbol"):
            parser.expect("(")
            symbol = self._variable(Symbol)
            parser.expect(")")
            return symbol
        if not (parser.peek("-") or parser.peek("(")):
            number = parser.optional_integer()
            return parser.expected("a value, an integer or symbol(%n)") if number is None else number
        self._depth += 1
        if self._depth > _DEEPEST:
            parser.fail("this expression is nested too deeply")
        if parser.accept("-"):
            inner = combine("*", self._factor(), -1)
        else:
            parser.expect("(")
            inner = self.expression()
            parser.expect(")")
        self._depth -= 1
        return inner

    def _variable(self, kind: type[Dim] | type[Symbol]) -> Dim | Symbol:
        name_of, use = self._parser.name_of, self._parser.use()
        for earlier, variable in self._in_group:
            if name_of(earlier) == name_of(use):
                return variable
        inputs = self._dims if kind is Dim else self._symbols
        position = next((at for at, earlier in enumerate(inputs) if name_of(earlier) == name_of(use)), None)
        if position is None:
            position = len(inputs)
            inputs.append(use)
        self._in_group.append((use, kind(position)))
        return kind(position)


def _varies(expr: AffineExpr) -> bool:
    return any(isinstance(leaf, Dim) for leaf in leaves(expr))


def read_subscripts(parser: OpParser, map_name: str = "map") -> list[Use]:
    """`[%i + 1, %j]`, whose map becomes the attribute `map_name`."""
    inline = InlineMap(parser)
    parser.attributes[map_name] = inline.map_of(parser.delimited("[]", inline.expression))
    return inline.uses


def read_map(parser: OpParser, kind: type[AffineMapAttr] | type[IntegerSetAttr] = AffineMapAttr) -> Attribute:
    """An alias that is not defined is let through, to be reported as such."""
    what = "an affine map" if kind is AffineMapAttr else "an affine set"
    found = parser.attribute(typed=False) if parser.at_attribute() else parser.expected(what)
    return found if isinstance(found, kind | DialectAttr) else parser.fail(f"expected {what}")


def read_inputs(parser: OpParser, applied: Attribute) -> list[Use]:
    """`(%dimensions)[%symbols]` after a map or a set."""
    dims = parser.uses_in("()")
    symbols = parser.uses_in("[]") if parser.peek("[") else []
    given = len(dims), len(symbols)
    if isinstance(applied, AffineMapAttr | IntegerSetAttr) and given != (applied.dims, applied.symbols):
        parser.fail(
            f"this takes {applied.dims} dimensions and {applied.symbols} symbols, "
            f"but is given {given[0]} and {given[1]}"
        )
    return dims + symbols


def print_application(out: OpPrinter, applied: Attribute | None, group: str) -> str:
    """`map(%dimensions)[%symbols]`"""
    assert isinstance(applied, AffineMapAttr | IntegerSetAttr)
    names = out.names(group)
    symbols = f"[{', '.join(names[applied.dims :])}]" if applied.symbols else ""
    return f"{out.spell(applied)}({', '.join(names[: applied.dims])}){symbols}"
