"""The earlier names of what is now in tokens.py and weights.py, until all callers have moved."""

from mlir_lens.syntax.tokens import Token as Mark
from mlir_lens.syntax.tokens import names_in as marks_in
from mlir_lens.syntax.tokens import names_on as marks_on
from mlir_lens.syntax.weights import LONG_LINE, stretches

__all__ = ["LONG_LINE", "Mark", "marks_in", "marks_on", "stretches"]
