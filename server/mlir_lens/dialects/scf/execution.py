"""Which way the scf ops branch, and how their loops count."""

from mlir_lens.dialects.common.switches import ChoosesCase
from mlir_lens.interfaces.execution import Chooses, Counter, Counts, RepeatsWhile, formula_of
from mlir_lens.interfaces.indices import Mixed, mixed
from mlir_lens.ir.interface import implements
from mlir_lens.ir.nodes import Operation

implements("scf.if")(Chooses)
implements("scf.while")(RepeatsWhile)


@implements("scf.index_switch")
class SwitchCases(ChoosesCase):
    attribute = "cases"


@implements("scf.for", "scf.parallel")
class CountsByOperands(Counts):
    def bounds(self, op: Operation) -> list[list[Mixed]]:
        return [[*op.segment(name)] for name in ("lowerBound", "upperBound", "step")]

    def counters(self, op: Operation) -> list[Counter]:
        return [
            Counter(value, [formula_of(lower)], [formula_of(upper)], formula_of(step))
            for value, lower, upper, step in zip(op.regions[0].arguments, *self.bounds(op), strict=False)
        ]


@implements("scf.forall")
class ForallCounts(CountsByOperands):
    def bounds(self, op: Operation) -> list[list[Mixed]]:
        return [mixed(op, f"static{name}", f"dynamic{name}") for name in ("LowerBound", "UpperBound", "Step")]
