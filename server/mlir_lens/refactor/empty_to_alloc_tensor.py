"""Turn tensor.empty into bufferization.alloc_tensor.

Says that the tensor is to have a buffer of its own, so that no pass merges it with another or eliminates
it. Dynamic sizes are kept. A second action does so for every `tensor.empty` of the function.

Before:

    func.func @scratch(%rows: index) -> tensor<?x4xf32> {
      %new = $0tensor.empty(%rows) : tensor<?x4xf32>
      return %new : tensor<?x4xf32>
    }

After:

    func.func @scratch(%rows: index) -> tensor<?x4xf32> {
      %new = bufferization.alloc_tensor(%rows) : tensor<?x4xf32>
      return %new : tensor<?x4xf32>
    }
"""

from collections.abc import Iterable, Iterator
from functools import partial
from itertools import islice

from mlir_lens.ir.nodes import Operation
from mlir_lens.refactor.action import Offer
from mlir_lens.refactor.toolkit.empties import EMPTY, empties_in, is_empty
from mlir_lens.refactor.toolkit.legibility import isolated_around
from mlir_lens.refactor.toolkit.listings import listing_at, token_after
from mlir_lens.syntax.layout import name_span
from mlir_lens.text.edits import TextEdit, insert
from mlir_lens.workspace.document import Document

_ALLOC_TENSOR = "bufferization.alloc_tensor"


def offers(document: Document, op: Operation) -> Iterator[Offer]:
    if is_empty(op):
        yield Offer(f"Turn this {EMPTY} into {_ALLOC_TENSOR}", partial(conversion_edits, document, [op]))
        unit = isolated_around(op)
        if [*islice(empties_in(unit), 1, 2)]:
            where = f"@{unit.symbol}" if unit.symbol else "the module"
            title = f"Turn every {EMPTY} of {where} into {_ALLOC_TENSOR}"
            yield Offer(title, lambda: conversion_edits(document, empties_in(unit)), key="all")


def conversion_edits(document: Document, empties: Iterable[Operation]) -> list[TextEdit]:
    edits = []
    for op in empties:
        name = name_span(op)
        edits.append(TextEdit(name, f'"{_ALLOC_TENSOR}"' if op.shape.generic else _ALLOC_TENSOR))
        if op.shape.generic:
            end = listing_at(document, token_after(document, name.end)).span.end
            edits.append(insert(end, f" <{{operandSegmentSizes = array<i32: {len(op.operands)}, 0, 0>}}>"))
    return edits
