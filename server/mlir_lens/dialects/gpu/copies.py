"""The op that copies one memref to another."""

from mlir_lens.interfaces.buffers import Copies
from mlir_lens.ir.interface import implements

implements("gpu.memcpy")(Copies)
