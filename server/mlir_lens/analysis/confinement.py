"""Keeps a fault of ours in one function's analysis from costing the answers about the others."""

import logging
from collections.abc import Iterator
from contextlib import contextmanager

from mlir_lens.ir.nodes import Operation

_log = logging.getLogger(__name__)


@contextmanager
def confined(op: Operation) -> Iterator[None]:
    try:
        yield
    except Exception:
        _log.exception("%r could not be analysed", op)
