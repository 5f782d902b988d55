"""Every refactoring by its code-action kind, and the guards that all of them share."""

import logging
from collections.abc import Callable, Iterable, Iterator
from contextlib import contextmanager
from functools import partial
from importlib import import_module
from types import ModuleType

from mlir_lens.analysis.one_shot.facts import MALFORMED
from mlir_lens.ir.nodes import Operation
from mlir_lens.refactor.action import Declined, Offer, Offers
from mlir_lens.refactor.toolkit.legibility import require_legible
from mlir_lens.refactor.toolkit.trial import require_materializable
from mlir_lens.text.edits import TextEdit, merged
from mlir_lens.workspace.document import Document

# Each module has `offers` (see action.py). Its docstring is its entry in the manual and its first test.
REFACTORINGS: dict[str, str] = {
    # One line each, in the order of the menu.
    "quickfix.opName": "fix_op_name",
    "quickfix.updateSpelling": "update_spelling",
    "quickfix.removeCopy": "remove_copy.action",
    "quickfix.materializeYield": "materialize_yield",
    "refactor.rewrite.eliminateEmpty": "eliminate_empty.action",
    "refactor.rewrite.emptyToAllocTensor": "empty_to_alloc_tensor",
    "refactor.rewrite.hoistAllocation": "hoist_allocation",
    "refactor.rewrite.hoistToIterArgs": "hoist_to_iter_args.action",
    "refactor.rewrite.addIterArg": "add_iter_arg",
    "refactor.rewrite.outParams": "out_params.action",
    "refactor.rewrite.dropEquivalentResults": "drop_equivalent_results",
    "refactor.rewrite.bufferize": "bufferize.action",
}
# Edits also read a malformed op's text, and take for granted the types and tokens that it may lack.
_MALFORMED = (*MALFORMED, AttributeError, TypeError, AssertionError, StopIteration)

log = logging.getLogger(__name__)


def kind_named(name: str) -> str:
    """The kind that is `name` or ends in it. Raises ValueError."""
    for kind in REFACTORINGS:
        if name in (kind, kind.rpartition(".")[2]):
            return kind
    raise ValueError(f"there is no refactoring {name!r}")


def module_of(kind: str) -> ModuleType:
    return import_module(f"mlir_lens.refactor.{REFACTORINGS[kind]}")


def actions_at(
    document: Document, op: Operation, kinds: Iterable[str] = REFACTORINGS
) -> list[tuple[str, Offer]]:
    """Offers and near misses. Edits come sorted, and no two touch; `build` raises nothing but Declined."""
    found = []
    for kind in kinds:
        offers: Offers = module_of(kind).offers
        try:
            found += [(kind, _guarded(document, op, offer)) for offer in offers(document, op)]
        except (Declined, *_MALFORMED):
            log.debug("%s offers nothing at %r", kind, op, exc_info=True)
    return found


def _guarded(document: Document, op: Operation, offer: Offer) -> Offer:
    if offer.build is None:
        return offer
    if offer.despite_errors:
        return offer._replace(build=partial(_merged, offer.build))
    try:
        require_legible(op)
    except Declined as refusal:
        return offer._replace(build=None, reason=str(refusal))
    return offer._replace(build=partial(_build, document, op, offer.build, offer.joins_tensors))


@contextmanager
def _declining_malformed() -> Iterator[None]:
    try:
        yield
    except _MALFORMED as error:
        log.debug("an edit could not be built", exc_info=True)
        raise Declined("The IR that this would edit is not well formed.") from error


def _merged(build: Callable[[], list[TextEdit]]) -> list[TextEdit]:
    with _declining_malformed():
        return merged(build())


def _build(
    document: Document, op: Operation, build: Callable[[], list[TextEdit]], joins_tensors: bool
) -> list[TextEdit]:
    with _declining_malformed():
        edits = merged(build())
        for edit in edits:
            if not (edited := document.op_at(edit.span.start)).has("SymbolTable"):
                require_legible(edited)
        if joins_tensors:
            require_materializable(document, op, edits)
    return edits
