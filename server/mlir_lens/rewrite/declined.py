"""How a pass, or the printer, says no."""

from mlir_lens.ir.nodes import Operation


class Declined(Exception):
    """Why an edit cannot be made safely, as a sentence in the user's names."""


def described(op: Operation, starts_sentence: bool = False) -> str:
    return f"{'The' if starts_sentence else 'the'} {op.name} on line {op.line + 1}"
