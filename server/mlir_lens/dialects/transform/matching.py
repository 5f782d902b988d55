"""The transform ops that make handles and leave the payload alone."""

from collections.abc import Callable

from mlir_lens.dialects.common.enums import enum_case
from mlir_lens.interfaces.transforms import Handle, Payload, Stop, Transform
from mlir_lens.ir.attributes import ArrayAttr, DictionaryAttr, TypeAttr, keyword_of
from mlir_lens.ir.interface import implements
from mlir_lens.ir.nodes import Operation

# ODS does not list the interfaces that MLIR attaches to ops from outside.
_ALSO_TILED = ("linalg.pack", "linalg.unpack", "tensor.pad")
_INTERFACES: dict[str, Callable[[Operation], bool]] = {
    "LinalgOp": lambda op: op.has("LinalgStructuredInterface"),
    "TilingInterface": lambda op: (
        op.has("TilingInterface") or op.has("LinalgStructuredInterface") or op.name in _ALSO_TILED
    ),
    "LoopLikeInterface": lambda op: op.has("LoopLikeOpInterface"),
}


@implements("transform.cast")
class Cast(Transform):
    def run(self, op: Operation, targets: Handle, payload: Payload) -> Handle:
        return [*targets]


@implements("transform.structured.match")
class Match(Transform):
    def run(self, op: Operation, targets: Handle, payload: Payload) -> Handle | None:
        if len(targets) != 1:
            raise Stop(op, f"{op.name} looks in one op, and {op.operands[0].name} has {len(targets):,}")
        listed = op.attributes.get("ops")
        names = {keyword_of(name) or "" for name in listed.items} if isinstance(listed, ArrayAttr) else None
        found = payload.search(targets[0], names)
        if found is None:
            return None
        return [other for other in found if (names is None or other.name in names) and _matches(op, other)]


def _matches(match: Operation, op: Operation) -> bool:
    wanted = match.attributes
    if "interface" in wanted and not _INTERFACES[enum_case(match, "interface") or ""](op):
        return False
    if isinstance(attributes := wanted.get("op_attrs"), DictionaryAttr) and any(
        op.attributes.get(name) != value for name, value in attributes.entries.items()
    ):
        return False
    result = wanted.get("filter_result_type")
    if isinstance(result, TypeAttr) and [value.type for value in op.results] != [result.value]:
        return False
    if isinstance(operands := wanted.get("filter_operand_types"), ArrayAttr):
        types = [item.value for item in operands.items if isinstance(item, TypeAttr)]
        if len(types) not in (1, len(op.operands)):
            raise Stop(match, f"{len(types)} operand types are listed, and {op.name} has {len(op.operands)}")
        return [use.type for use in op.operands] == (types * len(op.operands) if len(types) == 1 else types)
    return True
