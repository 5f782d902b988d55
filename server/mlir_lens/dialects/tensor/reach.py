"""Which elements the tensor ops get at."""

from mlir_lens.interfaces.reach import ReachesElement, ReachesSlice, Regroups
from mlir_lens.ir.interface import implements

implements("tensor.extract_slice")(ReachesSlice)
implements("tensor.expand_shape", "tensor.collapse_shape", "tensor.reshape", "tensor.cast")(Regroups)


@implements("tensor.extract")
class Extracts(ReachesElement):
    container = "tensor"


@implements("tensor.insert")
class Inserts(ReachesElement):
    container = "dest"


@implements("tensor.insert_slice", "tensor.parallel_insert_slice")
class InsertsSlice(ReachesSlice):
    container = "dest"
