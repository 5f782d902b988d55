"""OpenACC's clauses. The device types that qualify a clause's values are read but not kept."""

from collections.abc import Callable

from mlir_lens.dialects.common.clauses import read_symbol, read_typed_use, read_typed_uses
from mlir_lens.interfaces.verification import RegionContract, names_symbol
from mlir_lens.ir.attributes import UNIT, ArrayAttr, Attribute, DialectAttr, SymbolRefAttr, TypeAttr
from mlir_lens.ir.interface import implements
from mlir_lens.syntax.formats.hooks import Slot, directive
from mlir_lens.syntax.parser import OpParser


def _open_variable(parser: OpParser, *keywords: str) -> None:
    if not parser.accept_keyword(*keywords):
        parser.expected(" or ".join(f"'{keyword}'" for keyword in keywords))
    parser.expect("(")


@directive("Var", "acc")
def variable(parser: OpParser, value: Slot) -> None:
    _open_variable(parser, "varPtr", "var")
    value.uses = [parser.use()]


@directive("VarPtrType", "acc")
def variable_type(parser: OpParser, type_: Slot, pointee: Slot) -> None:
    type_.types = [parser.type()]
    parser.expect(")")
    if parser.accept("varType"):
        parser.expect("(")
        pointee.attribute = TypeAttr(parser.type())
        parser.expect(")")


@directive("AccVar", "acc")
def device_variable(parser: OpParser, value: Slot, type_: Slot) -> None:
    _open_variable(parser, "accPtr", "accVar")
    read_typed_use(parser, value, type_)
    parser.expect(")")


@directive("RecipeSym", "acc")
def recipe(parser: OpParser, symbol: Slot) -> None:
    symbol.attribute = read_symbol(parser)


def _device_types(parser: OpParser) -> None:
    if parser.peek("["):
        parser.attribute()


def _for_devices(parser: OpParser, item: Callable[[], object]) -> None:
    """`item [#device], …`, which may start with the devices that the clause has no item for."""

    def qualified() -> None:
        if not parser.peek("["):
            item()
        _device_types(parser)

    parser.separated(qualified)


def _in_optional_parentheses(parser: OpParser, read: Callable[[], object]) -> None:
    if parser.accept("("):
        read()
        parser.expect(")")


@directive("DeviceTypeOperands", "acc")
def values_for_devices(parser: OpParser, values: Slot, types: Slot, *_devices: Slot) -> None:
    _for_devices(parser, lambda: read_typed_use(parser, values, types))


@directive("DeviceTypeOperandsWithKeywordOnly", "acc")
def optional_values_for_devices(parser: OpParser, values: Slot, types: Slot, *_devices: Slot) -> None:
    _in_optional_parentheses(parser, lambda: values_for_devices(parser, values, types))


@directive("NumGangs", "acc")
@directive("DeviceTypeOperandsWithSegment", "acc")
def groups_for_devices(parser: OpParser, values: Slot, types: Slot, *_devices: Slot) -> None:
    """`{%a : type, …} [#device], …`. In `wait` and `gang`, a word may say what a value is."""

    def value() -> None:
        if word := parser.accept_keyword("devnum", "num", "dim", "static"):
            parser.expect(":" if word == "devnum" else "=")
        read_typed_use(parser, values, types)

    _for_devices(parser, lambda: parser.delimited("{}", value))


@directive("WaitClause", "acc")
@directive("GangClause", "acc")
def optional_groups_for_devices(parser: OpParser, values: Slot, types: Slot, *_devices: Slot) -> None:
    _in_optional_parentheses(parser, lambda: groups_for_devices(parser, values, types))


@directive("OperandWithKeywordOnly", "acc")
@directive("OperandsWithKeywordOnly", "acc")
def values_or_flag(parser: OpParser, values: Slot, types: Slot, flag: Slot) -> None:
    if parser.peek("("):
        read_typed_uses(parser, values, types)
    else:
        flag.attribute = UNIT


@directive("CombinedConstructsLoop", "acc")
def combined_construct(parser: OpParser, construct: Slot) -> None:
    word = parser.accept_keyword("kernels", "parallel", "serial") or parser.expected("a compute construct")
    construct.attribute = DialectAttr("acc.combined_constructs", f"{word}_loop")


@directive("LoopControl", "acc")
def loop_control(parser: OpParser, _region: Slot, *bounds_and_types: Slot) -> None:
    counters = []
    if parser.accept("control"):
        counters = parser.delimited("()", parser.typed_argument)
        for word, values, types in zip(
            ("=", "to", "step"), bounds_and_types[::2], bounds_and_types[1::2], strict=True
        ):
            parser.expect(word)
            read_typed_uses(parser, values, types)
    parser.region(counters)


@directive("BindName", "acc")
def bound_names(parser: OpParser, symbols: Slot, strings: Slot, *_devices: Slot) -> None:
    names: list[Attribute] = []
    _for_devices(parser, lambda: names.append(parser.attribute()))
    symbols.attribute = ArrayAttr([name for name in names if isinstance(name, SymbolRefAttr)])
    strings.attribute = ArrayAttr([name for name in names if not isinstance(name, SymbolRefAttr)])


@directive("RoutineGangClause", "acc")
def routine_gang(parser: OpParser, *_attributes: Slot) -> None:
    def dimension() -> None:
        parser.expect("dim", ":")
        parser.attribute()

    _in_optional_parentheses(parser, lambda: _for_devices(parser, dimension))


@directive("DeviceTypeArrayAttr", "acc")
def optional_devices(parser: OpParser, _devices: Slot) -> None:
    _in_optional_parentheses(parser, lambda: _device_types(parser))


names_symbol("recipe", "acc.private", "acc.firstprivate", "acc.reduction")
implements("acc.parallel", "acc.serial", "acc.loop")(RegionContract)
