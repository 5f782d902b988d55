"""The custom syntax of dialect definitions."""

from mlir_lens.dialects.common.clauses import read_named_values
from mlir_lens.ir.attributes import ArrayAttr, Attribute, StringAttr
from mlir_lens.syntax.formats.hooks import Slot, directive
from mlir_lens.syntax.parser import OpParser

directive("AttributesOp", "irdl")(read_named_values)


@directive("SingleBlockRegion", "irdl")
def optional_body(parser: OpParser, _body: Slot) -> None:
    if parser.peek("{"):
        parser.region()


@directive("NamedValueList", "irdl")
@directive("NamedValueListWithVariadicity", "irdl")
def named_constraints(parser: OpParser, values: Slot, names: Slot, *arities: Slot) -> None:
    """`(name: variadic %a, …)`. Release 19 has no names."""

    def item() -> Attribute:
        name = "" if parser.at_use() else parser.keyword()
        if name and parser.accept(":") and arities:
            parser.accept_keyword("single", "optional", "variadic")
        values.uses.append(parser.use())
        return StringAttr(name)

    names.attribute = ArrayAttr(parser.delimited("()", item))
