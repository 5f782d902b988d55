"""The final places, as ways to remove one copy."""

from mlir_lens.interfaces.required import value_of
from mlir_lens.ir.nodes import Operand
from mlir_lens.passes.copies.fix import Fix
from mlir_lens.passes.optimize.chains import Uses
from mlir_lens.passes.optimize.final_places import in_enclosure, in_insertion
from mlir_lens.passes.optimize.improvement import Improvement
from mlir_lens.workspace.document import Document


def compute_all_in_place(document: Document, inserted: Operand) -> Fix | None:
    """From the earliest op that leads to the inserted tensor."""
    found = [*in_insertion(Uses(document.analysis_of(inserted.op).facts), inserted)]
    return _fix(found[0], inserted) if found else None


def compute_last_in_place(document: Document, inserted: Operand) -> Fix | None:
    """Only from the last op that overwrites its destination, for where the earlier ones read the place."""
    found = [*in_insertion(Uses(document.analysis_of(inserted.op).facts), inserted)]
    return _fix(found[-1], inserted) if found else None


def compute_in_enclosure(document: Document, part: Operand) -> Fix | None:
    found = in_enclosure(Uses(document.analysis_of(part.op).facts), part.op)
    return found and _fix(found, part)._replace(cannot_backfire=True)


def _fix(found: Improvement, source: Operand) -> Fix:
    return Fix(found.title, found.rewrite, rests_on=[found.op, value_of(source).op, *found.rests_on])
