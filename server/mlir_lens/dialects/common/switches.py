"""Which case a switch takes."""

from collections.abc import Sequence

from mlir_lens.interfaces.execution import Chooses
from mlir_lens.ir.attributes import Attribute, ElementsAttr, integers
from mlir_lens.ir.nodes import Operation


def listed_integers(attribute: Attribute | None) -> list[int]:
    """The numbers of an array or of a flat `dense<…>`, where a splat gives one."""
    if not isinstance(attribute, ElementsAttr):
        return integers(attribute)
    words = attribute.body.strip("[]").replace(",", " ").split()
    return [int(word) for word in words if word.removeprefix("-").isdecimal()]


class ChoosesCase(Chooses):
    """The default comes first, and then a region or successor for each number in `attribute`."""

    attribute = "case_values"

    def chosen(self, op: Operation, numbers: Sequence[int]) -> int | None:
        cases = listed_integers(op.attributes.get(self.attribute))
        if len(cases) + 1 != len(op.parsed.successors or op.regions):
            return None
        return cases.index(numbers[0]) + 1 if numbers[0] in cases else 0
