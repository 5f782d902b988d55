"""The `custom<…>` directives that several dialects use."""

from mlir_lens.ir.attributes import DYNAMIC, DenseArrayAttr, StringAttr
from mlir_lens.ir.types import I1, Type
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


@directive("SwitchCases", "scf", "emitc")
def switch_regions(parser: OpParser, cases: Slot, _regions: Slot) -> None:
    values = []
    while parser.accept("case"):
        values.append(parser.integer())
        parser.region()
    cases.attribute = DenseArrayAttr(values)
