"""What all refactorings share."""

import pytest

from mlir_lens.refactor import out_params
from mlir_lens.refactor.action import Offer
from mlir_lens.text.buffer import TextBuffer
from mlir_lens.text.edits import TextEdit, apply_edits, merged
from mlir_lens.text.positions import span_on_line
from support.refactoring import applied, offers

KIND = "refactor.rewrite.outParams"
TEXT = "$0func.func private @f()"


def test_a_refactoring_that_trips_is_logged_as_our_fault(monkeypatch, caplog):
    monkeypatch.setattr(out_params, "offers", lambda document, op: [Offer(op.operands[0].name)])
    assert offers(KIND, TEXT) == []
    assert [record.exc_info[0] for record in caplog.records] == [IndexError]
    caplog.clear()


def test_a_rewrite_that_trips_is_not_blamed_on_the_file(monkeypatch):
    monkeypatch.setattr(out_params, "offers", lambda document, op: [Offer("Trip", lambda _: op.operands[0])])
    with pytest.raises(IndexError):
        applied(KIND, TEXT)


def edits(*triples):
    return [TextEdit(span_on_line(0, start, end), text) for start, end, text in triples]


def test_edits_that_touch_become_one():
    found = merged(edits((1, 3, ""), (2, 4, ""), (1, 1, "x"), (1, 1, "y"), (5, 6, "z"), (5, 6, "z")))
    assert (len(found), apply_edits(TextBuffer("0123456"), found)) == (2, "0xy4z6")


def test_replacements_must_not_overlap():
    with pytest.raises(ValueError, match="overlap"):
        merged(edits((0, 2, "a"), (1, 3, "b")))
