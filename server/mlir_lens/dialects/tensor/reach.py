"""Which elements the tensor ops get at."""

from collections.abc import Mapping

from mlir_lens.interfaces.execution import VisitsElements
from mlir_lens.interfaces.reach import ReachesElement, ReachesSlice, Regroups
from mlir_lens.ir.interface import implements
from mlir_lens.ir.nodes import Operation, Value

implements("tensor.extract_slice")(ReachesSlice)
implements("tensor.expand_shape", "tensor.collapse_shape", "tensor.reshape", "tensor.cast")(Regroups)


@implements("tensor.extract")
class Extracts(ReachesElement):
    container = "tensor"


@implements("tensor.generate")
class Generates(VisitsElements):
    def indices(self, op: Operation) -> Mapping[Value, tuple[Value, int]]:
        return {index: (op.results[0], index.index) for index in op.regions[0].arguments}


@implements("tensor.insert")
class Inserts(ReachesElement):
    container = "dest"


@implements("tensor.insert_slice", "tensor.parallel_insert_slice")
class InsertsSlice(ReachesSlice):
    container = "dest"
