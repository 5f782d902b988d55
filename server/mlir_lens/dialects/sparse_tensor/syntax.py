"""The custom syntax of loops over sparse levels."""

from mlir_lens.dialects.common.clauses import bound_arguments, read_bindings
from mlir_lens.dialects.common.type_parameters import body_of
from mlir_lens.ir.attributes import IntegerAttr
from mlir_lens.ir.shapes import Named
from mlir_lens.ir.types import INDEX, DialectType, Type
from mlir_lens.syntax.formats.hooks import Slot, directive
from mlir_lens.syntax.parser import OpParser, Use, syntax


@directive("LevelRange", "sparse_tensor")
def level_range(parser: OpParser, low: Slot, high: Slot) -> None:
    first = parser.integer()
    low.attribute = IntegerAttr(first, INDEX)
    high.attribute = IntegerAttr(parser.integer() if parser.accept("to") else first + 1, INDEX)


def _name_or_blank(parser: OpParser) -> Use | None:
    return None if parser.accept("_") else parser.use("argument")


def _iterator(name: Use, space: Type) -> Named:
    body = body_of(space, "sparse_tensor.iter_space")
    return Named(name, DialectType("sparse_tensor.iterator", body) if body else None)


def _read_loop_head(parser: OpParser, group: str, spaces: list[Use]) -> tuple[list[Named], list[Type]]:
    """From `at(…)` to the result types. Gives the arguments before the iterators, and the spaces' types."""
    coordinates = parser.delimited("()", lambda: _name_or_blank(parser)) if parser.accept("at") else []
    names, inits = read_bindings(parser) if parser.accept("iter_args") else ([], [])
    parser.expect(":")
    space_types = parser.result_types()
    parser.operands(group, spaces, space_types)
    parser.results = parser.optional_arrow_types()
    parser.operands("initArgs", inits, parser.results)
    carried = bound_arguments(parser, names, parser.results)
    return carried + [Named(name, INDEX) for name in coordinates if name is not None], space_types


@syntax("sparse_tensor.iterate")
def iterate(parser: OpParser) -> None:
    name = parser.use("argument")
    parser.expect("in")
    arguments, (space,) = _read_loop_head(parser, "iterSpace", [parser.use()])
    parser.region([*arguments, _iterator(name, space)])
    parser.attr_dict()


@syntax("sparse_tensor.coiterate")
def coiterate(parser: OpParser) -> None:
    arguments, spaces = _read_loop_head(parser, "iterSpaces", parser.uses_in("()"))
    while parser.accept("case"):
        named = zip(parser.separated(lambda: _name_or_blank(parser)), spaces, strict=False)
        parser.region(arguments + [_iterator(name, space) for name, space in named if name is not None])
    parser.attr_dict()
