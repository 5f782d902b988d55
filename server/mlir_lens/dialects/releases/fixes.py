"""The verifier's way to `outdated`."""

from typing import NamedTuple

from mlir_lens.dialects.releases import outdated as wording
from mlir_lens.ir.nodes import Operation


class Outdated(NamedTuple):
    message: str


def outdated(op: Operation) -> Outdated | None:
    return Outdated(message) if (message := wording.outdated(op)) else None
