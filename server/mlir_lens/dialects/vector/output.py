"""`vector.print`."""

from mlir_lens.interfaces.buffers import Prints
from mlir_lens.ir.interface import implements

implements("vector.print")(Prints)
