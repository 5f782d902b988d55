"""What ops do to tensors that their bufferization models in MLIR leave out."""

from mlir_lens.ir.interface import Interface
from mlir_lens.ir.nodes import Operand


class WritesPartly(Interface):
    def gap(self, destination: Operand) -> str | None:
        """A clause on why some elements of the destination keep their old value, if some may."""
        raise NotImplementedError


class LoadsGlobal(Interface):
    """Marks an op whose result is the contents of the global that its attribute `global` names."""


class StoresGlobal(Interface):
    """Marks an op that copies its operand into the global that its attribute `global` names."""
