"""The `custom<…>` directives that several dialects use, and those of the core dialects."""

from mlir_lens.ir.attributes import DYNAMIC, UNIT, DenseArrayAttr, ElementsAttr, StringAttr, TypeAttr
from mlir_lens.ir.types import I1, I32, MemRefType, TensorType, Type, VectorType
from mlir_lens.syntax.formats.hooks import Slot, directive
from mlir_lens.syntax.parser import OpParser, Use


def read_index_list(
    parser: OpParser,
    brackets: str = "[]",
    types: list[Type | None] | None = None,
    scalable: list[bool] | None = None,
) -> tuple[list[Use], DenseArrayAttr]:
    """`[%a, 4]` as its values, and its numbers with DYNAMIC in place of each value.

    Given `types`, each value is followed by `: type`. Given `scalable`, an item may stand in brackets.
    """
    uses: list[Use] = []

    def item() -> int:
        scales = scalable is not None and parser.accept("[")
        number = DYNAMIC if parser.at_use() else parser.optional_integer()
        if number is None:
            parser.expected("a value or an integer")
        if number == DYNAMIC and parser.at_use():
            uses.append(parser.use())
            if types is not None:
                parser.expect(":")
                types.append(parser.type())
        if scales:
            parser.expect("]")
        if scalable is not None:
            scalable.append(scales)
        return number

    return uses, DenseArrayAttr(parser.delimited(brackets, item))


@directive("DynamicIndexList")
def dynamic_index_list(parser: OpParser, values: Slot, numbers: Slot, *more: Slot) -> None:
    """`more` may hold the scalable flags, the values' types and the kind of bracket."""
    given = {slot.kind: slot for slot in more}
    brackets = "()" if "code" in given and given["code"].name.endswith("Paren") else "[]"
    scalable: list[bool] = []
    types = given["type"].types if "type" in given else None
    values.uses, numbers.attribute = read_index_list(parser, brackets, types, scalable)
    if "attribute" in given:
        given["attribute"].attribute = DenseArrayAttr(scalable, I1)


@directive("SymbolVisibility")
def symbol_visibility(parser: OpParser, visibility: Slot) -> None:
    keyword = parser.accept_keyword("public", "private", "nested")
    visibility.attribute = StringAttr(keyword or parser.expected("'public', 'private' or 'nested'"))


@directive("TypedInitialValue", "ml_program")
def typed_initial_value(parser: OpParser, type_: Slot, value: Slot) -> None:
    if parser.accept("("):
        value.attribute = parser.attribute()
        parser.expect(")")
    parser.expect(":")
    type_.attribute = TypeAttr(parser.type())


@directive("TokenOrdering", "ml_program")
def token_ordering(parser: OpParser, consumed: Slot, produced: Slot) -> None:
    parser.expect("ordering", "(")
    if parser.accept("("):
        parser.expect(")")
    else:
        consumed.uses = parser.separated(parser.use)
    parser.expect("->")
    produced.types = [parser.type()]
    parser.expect(")")


@directive("GlobalMemrefOpTypeAndInitialValue", "memref")
def global_type_and_value(parser: OpParser, type_: Slot, initial: Slot) -> None:
    memref = parser.type_of(MemRefType, "a memref type")
    type_.attribute = TypeAttr(memref)
    if parser.accept("="):
        value = UNIT if parser.accept("uninitialized") else parser.attribute(typed=False)
        if isinstance(value, ElementsAttr):
            value = ElementsAttr(value.keyword, value.body, TensorType(memref.shape, memref.element))
        initial.attribute = value


@directive("SwitchCases", "scf")
def switch_regions(parser: OpParser, cases: Slot, _regions: Slot) -> None:
    values = []
    while parser.accept("case"):
        values.append(parser.integer())
        parser.region()
    cases.attribute = DenseArrayAttr(values)


def read_destination(parser: OpParser, operands: Slot, types: Slot) -> int:
    """`^block(%a, %b : type, type)`, where the parentheses are optional. Gives the number of operands."""
    parser.successor()
    if not parser.accept("("):
        return 0
    uses = parser.uses()
    operands.uses += uses
    if parser.accept(":"):
        types.types += parser.types()
    parser.expect(")")
    return len(uses)


@directive("SwitchOpCases", "cf")
def switch_destinations(
    parser: OpParser,
    flag: Slot,
    _default: Slot,
    default_operands: Slot,
    default_types: Slot,
    case_values: Slot,
    _cases: Slot,
    operands: Slot,
    types: Slot,
) -> None:
    parser.expect("default", ":")
    read_destination(parser, default_operands, default_types)
    values, sizes = [], []
    while parser.accept(","):
        values.append(parser.integer())
        parser.expect(":")
        sizes.append(read_destination(parser, operands, types))
    parser.attributes["case_operand_segments"] = DenseArrayAttr(sizes, I32)
    if values and (element := flag.types[0]):
        case_values.attribute = ElementsAttr("dense", str(values), VectorType([len(values)], element))
