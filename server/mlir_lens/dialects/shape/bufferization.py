"""`shape.assuming` passes tensors out of its region."""

from collections.abc import Sequence

from mlir_lens.interfaces.bufferizable import Bufferizable, Facts, Link, Yielding
from mlir_lens.interfaces.rewriting import Rewrite
from mlir_lens.ir.interface import implements
from mlir_lens.ir.nodes import Value


@implements("shape.assuming")
class Assuming(Bufferizable):
    def sources(self, value: Value, facts: Facts) -> Sequence[Link]:
        return [Link(value.op.regions[0].blocks[0].ops[-1].operands[value.index], value)]


@implements("shape.assuming_yield")
class AssumingYield(Yielding):
    pass


implements("shape.assuming", "shape.assuming_yield")(Rewrite)
