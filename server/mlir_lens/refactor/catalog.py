"""Every refactoring by its code-action kind, and how one becomes text edits."""

import logging
from collections.abc import Iterable, Iterator
from contextlib import suppress
from functools import partial
from importlib import import_module
from types import ModuleType

from mlir_lens.analysis.one_shot.decisions import unit_of
from mlir_lens.ir.invalid import InvalidIR
from mlir_lens.ir.nodes import Operation
from mlir_lens.refactor.action import Action, Offer, Offers
from mlir_lens.refactor.gate import Gate, require_valid
from mlir_lens.rewrite.declined import Declined
from mlir_lens.rewrite.edits import text_edits
from mlir_lens.syntax.chunk import chunk_of
from mlir_lens.syntax.layout import name_span
from mlir_lens.text.edits import TextEdit
from mlir_lens.workspace.document import Document

# Each module has `offers` (see action.py). Its docstring is its entry in the manual and its first test.
REFACTORINGS: dict[str, str] = {
    # One line each, in the order of the menu.
    "quickfix.opName": "fix_op_name",
    "quickfix.updateSpelling": "update_spelling",
    "quickfix.avoidMiscompile": "avoid_miscompile",
    "quickfix.removeCopy": "remove_copy",
    "quickfix.materializeYield": "materialize_yield",
    "quickfix.insertDealloc": "memory.insert_dealloc",
    "quickfix.moveDealloc": "memory.move_dealloc",
    "quickfix.insertFill": "memory.insert_fill",
    "quickfix.removeDeadWrite": "memory.remove_dead_write",
    "quickfix.hoistAlloca": "memory.hoist_alloca",
    "quickfix.addRestrict": "memory.add_restrict",
    "refactor.rewrite.eliminateEmpty": "eliminate_empty",
    "refactor.rewrite.emptyToAllocTensor": "empty_to_alloc_tensor",
    "refactor.rewrite.ownDestination": "optimize.own_destination",
    "refactor.rewrite.writeOverInput": "optimize.write_over_input",
    "refactor.rewrite.readThroughMaps": "optimize.read_through_maps",
    "refactor.rewrite.lowerPeak": "optimize.reorder",
    "refactor.rewrite.hoistAllocation": "hoist_allocation",
    "refactor.rewrite.hoistToIterArgs": "hoist_to_iter_args",
    "refactor.rewrite.addIterArg": "add_iter_arg",
    "refactor.rewrite.outParams": "out_params",
    "refactor.rewrite.dropEquivalentResults": "drop_equivalent_results",
    "refactor.rewrite.arena": "memory.arena",
    "refactor.rewrite.bufferize": "bufferize.action",
    "refactor.rewrite.optimize": "optimize.action",
}
# The most lines that are analysed again while actions are only listed.
_QUICK_LINES = 120

log = logging.getLogger(__name__)


def kind_named(name: str) -> str:
    """The kind that is `name` or ends in it. Raises ValueError."""
    for kind in REFACTORINGS:
        if name in (kind, kind.rpartition(".")[2]):
            return kind
    raise ValueError(f"there is no refactoring {name!r}")


def module_of(kind: str) -> ModuleType:
    return import_module(f"mlir_lens.refactor.{REFACTORINGS[kind]}")


def title_of(kind: str) -> str:
    return (module_of(kind).__doc__ or "").partition("\n")[0].removesuffix(".")


def ignores_errors(kind: str) -> bool:
    return getattr(module_of(kind), "DESPITE_ERRORS", False)


def tolerated_by(kind: str) -> tuple[str, ...]:
    return getattr(module_of(kind), "TOLERATES", ())


def is_quick_to_try(op: Operation) -> bool:
    unit = unit_of(op)
    return (unit.height if unit.has("IsolatedFromAbove") else len(chunk_of(op).lines)) <= _QUICK_LINES


def flaw_around(op: Operation) -> str:
    """Why nothing can be proved of the op's function, if so."""
    try:
        require_valid([] if op.has("SymbolTable") else [unit_of(op)], chunk_of(op))
    except Declined as refusal:
        return str(refusal)
    return ""


def offers_at(document: Document, op: Operation, kind: str, flaw: str = "") -> Iterator[Offer]:
    """`flaw` is that around the op."""
    module = module_of(kind)
    offers: Offers = module.offers
    if not flaw or ignores_errors(kind):
        # What the op calls, or is called by, may be invalid too.
        with suppress(InvalidIR):
            yield from offers(document, op)
    elif hasattr(module, "applies_to") and module.applies_to(op):
        yield Offer(title_of(kind), reason=flaw)


def actions_at(
    document: Document, op: Operation, kinds: Iterable[str] = REFACTORINGS
) -> list[tuple[str, Action]]:
    """Actions and near misses. A refactoring that fails costs only its own."""
    trials, found = _Trials(document, op), []
    flaw = flaw_around(op)
    for kind in kinds:
        try:
            found += [(kind, action) for action in trials.actions(kind, offers_at(document, op, kind, flaw))]
        except Exception:
            log.exception("%s failed at %r", kind, op)
    return found


class _Trials:
    """Rewrites a private copy of the document, which is made when it is first needed."""

    def __init__(self, document: Document, op: Operation) -> None:
        self._document, self._op = document, op
        self._copy: tuple[Gate, Operation] | None = None

    def actions(self, kind: str, offers: Iterable[Offer]) -> list[Action]:
        actions = [self._action(kind, it)._replace(key=it.key, same_as=it.same_as) for it in offers]
        # Where one way works, the user need not hear of those that were tried in vain.
        tried = [action for action in actions if action.build]
        return tried or actions[:1]

    def _action(self, kind: str, offer: Offer) -> Action:
        if offer.rewrite is None:
            return Action(offer.title, None, offer.reason)
        if not (offer.is_tried and is_quick_to_try(self._op)):
            return Action(offer.title, lambda: self._run(kind, offer.key)[1])
        try:
            title, edits = self._run(kind, offer.key)
        except Declined as refusal:
            return Action(offer.title, None, str(refusal))
        return Action(title if isinstance(title, str) else offer.title, partial(list, edits))

    def _run(self, kind: str, key: str) -> tuple[object, list[TextEdit]]:
        if self._copy is None:
            copy = self._document.copy()
            self._copy = Gate(copy), copy.op_at(name_span(self._op).end)
        (gate, op), self._copy = self._copy, None
        offer = next(
            offer for offer in offers_at(gate.document, op, kind) if offer.key == key and offer.rewrite
        )
        assert offer.rewrite
        try:
            with gate.proving(tolerated_by(kind), is_needed=not ignores_errors(kind)):
                title = offer.rewrite(gate.rewriter)
        except Declined:
            self._copy = gate, op
            raise
        edits = text_edits(gate.rewriter)
        gate.rewriter.undo()
        self._copy = gate, op
        return title, edits
