"""Runs a program by what its ops mean, with no bufferization that could get them wrong.

Tensors are values, and memrefs are views on real buffers. An element that nothing wrote is poison, which
prints as `?`. Whatever would be undefined behaviour ends the run with a trap.
"""

from support.interpreter import control, memory, scalars, shaped, structured  # noqa: F401 (they register ops)
from support.interpreter.machine import Outcome, run

__all__ = ["Outcome", "run"]
