"""The refactorings and fixes at the cursor."""

from collections.abc import Sequence
from typing import NamedTuple

from mlir_lens.ide.findings.add_expectation import expectation_offers
from mlir_lens.ir.nodes import Operation
from mlir_lens.refactor.action import Action
from mlir_lens.refactor.catalog import REFACTORINGS, actions_at
from mlir_lens.rewrite.declined import Declined
from mlir_lens.syntax.tokens import code_end
from mlir_lens.text.buffer import indentation
from mlir_lens.text.edits import TextEdit
from mlir_lens.text.positions import Position
from mlir_lens.workspace.document import Document

_EXPECT = "quickfix.expectDiagnostic"
_KINDS = [*REFACTORINGS, _EXPECT]


class CodeAction(NamedTuple):
    """One with a `reason` is a near miss. `edits` is `None` until it is built. `key` finds it again."""

    kind: str
    key: str
    title: str
    reason: str = ""
    edits: list[TextEdit] | None = None


def op_under(document: Document, cursor: Position) -> Operation:
    """A cursor in a line's indentation or in its comment means the op on that line."""
    line = document.buffer.lines[cursor.line]
    first, last = len(indentation(line)), code_end(line)
    return document.op_at(Position(cursor.line, max(first, min(cursor.column, last))))


def _kinds(only: Sequence[str] | None) -> list[str]:
    """Kinds are a hierarchy: `refactor` takes in `refactor.rewrite.outParams`, and the empty kind all."""
    if not only or "" in only:
        return _KINDS
    return [kind for kind in _KINDS if f"{kind}.".startswith(tuple(f"{base}." for base in only))]


def _offers(document: Document, op: Operation, kinds: Sequence[str]) -> list[tuple[str, Action]]:
    refactorings = [kind for kind in kinds if kind in REFACTORINGS]
    found = actions_at(document, op, refactorings) if op.name and not op.is_root else []
    return found + [
        (_EXPECT, offer) for offer in (expectation_offers(document, op) if _EXPECT in kinds else ())
    ]


def _action(kind: str, offer: Action, build: bool) -> CodeAction:
    action = CodeAction(kind, f"{kind}/{offer.key}", offer.title, offer.reason)
    try:
        return action._replace(edits=offer.build()) if build and offer.build else action
    except Declined as refusal:
        return action._replace(reason=str(refusal))


def code_actions(
    document: Document, cursor: Position, only: Sequence[str] | None = None, build: bool = False
) -> list[CodeAction]:
    """A quick fix stands for the refactoring that has its title, apart from the figures in brackets."""
    kinds, listed, fixes = _kinds(only), [], set()
    for kind, offer in _offers(document, op_under(document, cursor), kinds):
        deed = offer.title.partition(" (")[0]
        if kind.startswith("quickfix"):
            fixes |= {deed} if offer.build else set()
        elif deed in fixes:
            continue
        action = _action(kind, offer, build)
        listed.append(action._replace(kind=offer.same_as) if offer.same_as in kinds else action)
    return listed


def built_action(document: Document, cursor: Position, key: str) -> CodeAction | None:
    """One of the listed actions, with its edits or with the reason why it has none."""
    kind, _, variant = key.partition("/")
    found = _offers(document, op_under(document, cursor), [kind])
    return next((_action(kind, offer, build=True) for _, offer in found if offer.key == variant), None)
