"""Keeps a fault of ours in one function's analysis from costing the answers about the others."""

import logging

from mlir_lens.ir.nodes import Operation

_log = logging.getLogger(__name__)


class confined:
    """Logs an exception as our fault, and goes on after the `with` block."""

    __slots__ = ("_op",)

    def __init__(self, op: Operation) -> None:
        self._op = op

    def __enter__(self) -> None:
        pass

    def __exit__(self, _: object, error: BaseException | None, __: object) -> bool:
        if not isinstance(error, Exception):
            return False
        _log.error("%r could not be analysed", self._op, exc_info=error)
        return True
