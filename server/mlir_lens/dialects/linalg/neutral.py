"""What the outputs of reductions have to start as."""

from mlir_lens.dialects.linalg.structured import outputs_of
from mlir_lens.interfaces.reach import Accumulates, Neutral
from mlir_lens.ir.attributes import keyword_of
from mlir_lens.ir.interface import implements
from mlir_lens.ir.nodes import Operand

_COMBINERS: dict[Neutral, str] = {
    "zero": "addf addi ori xori maxui",
    "one": "mulf muli",
    "lowest": "maximumf maxnumf maxsi",
    "highest": "minimumf minnumf minsi",
    "ones": "andi minui",
}
_NEUTRAL = {f"arith.{name}": neutral for neutral, names in _COMBINERS.items() for name in names.split()}
_OF_POOLINGS: dict[str, Neutral] = {"_max": "lowest", "_min": "highest", "_min_unsigned": "ones"}


@implements("LinalgStructuredInterface")
class Reduction(Accumulates):
    def neutral(self, operand: Operand) -> Neutral | None:
        op = operand.op
        if operand not in outputs_of(op):
            return "zero"
        if payload := keyword_of(op.attributes.get("payload")):
            return _NEUTRAL.get(payload)
        if op.regions:
            users = {use.op.name for use in op.regions[0].arguments[operand.index].uses}
            return _NEUTRAL.get(users.pop()) if len(users) == 1 else None
        return next((neutral for ending, neutral in _OF_POOLINGS.items() if op.name.endswith(ending)), "zero")
