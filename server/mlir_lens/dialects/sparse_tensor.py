"""Sparse tensors, and loops over their levels."""

from mlir_lens.dialects.common.loops import Bindings, bind, read_bindings
from mlir_lens.dialects.common.names import prefixed
from mlir_lens.dialects.common.type_parameters import body_of
from mlir_lens.interfaces.bufferizable import Bufferizable, Decisions, Facts
from mlir_lens.interfaces.bufferization_records import Access, Link, Refusal
from mlir_lens.ir.attributes import IntegerAttr
from mlir_lens.ir.interface import implements
from mlir_lens.ir.nodes import Operand, Operation
from mlir_lens.ir.parsed import Named
from mlir_lens.ir.types import INDEX, DialectType, Type
from mlir_lens.syntax.formats.hooks import Slot, directive
from mlir_lens.syntax.parser import OpParser, Use, syntax


@implements(
    *prefixed(
        "sparse_tensor.",
        "concatenate convert new foreach number_of_entries coordinates_buffer coordinates positions values",
    )
)
class Unlowered(Bufferizable):
    """Takes part in the analysis, but only the sparsifier can rewrite it."""

    def verify(self, op: Operation, decisions: Decisions) -> None:
        if not decisions.facts.options.test_analysis_only:
            raise Refusal(op, f"{op.name} has to be lowered by the sparsifier first")


@implements("sparse_tensor.load", "sparse_tensor.assemble")
class Passing(Unlowered):
    def access(self, operand: Operand, facts: Facts) -> Access:
        return Access(operand.op.name.endswith("assemble"), False, (Link(operand, operand.op.results[0]),))


@implements("sparse_tensor.disassemble")
class Disassemble(Unlowered):
    def access(self, operand: Operand, facts: Facts) -> Access:
        if operand.index == 0:
            return Access(reads=True)
        return Access(False, True, (Link(operand, operand.op.results[operand.index - 1]),))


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
    bindings = read_bindings(parser) if parser.accept("iter_args") else Bindings()
    parser.expect(":")
    space_types = parser.result_types()
    parser.operands(group, spaces, space_types)
    parser.results = parser.optional_arrow_types()
    carried = bind(parser, "initArgs", bindings, parser.results)
    return carried + [Named(name, INDEX) for name in coordinates if name is not None], space_types


@syntax("sparse_tensor.iterate")
def read_iterate(parser: OpParser) -> None:
    name = parser.use("argument")
    parser.expect("in")
    arguments, (space,) = _read_loop_head(parser, "iterSpace", [parser.use()])
    parser.region([*arguments, _iterator(name, space)])
    parser.attr_dict()


@syntax("sparse_tensor.coiterate")
def read_coiterate(parser: OpParser) -> None:
    arguments, spaces = _read_loop_head(parser, "iterSpaces", parser.uses_in("()"))
    while parser.accept("case"):
        named = zip(parser.separated(lambda: _name_or_blank(parser)), spaces, strict=False)
        parser.region(arguments + [_iterator(name, space) for name, space in named if name is not None])
    parser.attr_dict()
