"""Add an iter_arg to an `scf.for`.

Adds the initial value, the region argument, the yielded value and the result, and turns uses of `%r` into
`%r#0`. The new value is yielded unchanged, so the loop does what it did until you yield something else. It
starts as a zero of the counter's type. If the body combines a value from outside into one of the same type,
you are also offered an iter_arg that starts as that value and takes its place there.

Before:

    func.func @total(%from: index, %to: index, %step: index) -> index {
      %sum = $0scf.for %i = %from to %to step %step iter_args(%partial = %from) -> (index) {
        %next = arith.addi %partial, %i : index
        scf.yield %next : index
      }
      return %sum : index
    }

After:

    func.func @total(%from: index, %to: index, %step: index) -> index {
      %acc_init = arith.constant 0 : index
      %sum:2 = scf.for %i = %from to %to step %step iter_args(%partial = %from, %acc = %acc_init) -> (index, index) {
        %next = arith.addi %partial, %i : index
        scf.yield %next, %acc : index, index
      }
      return %sum#0 : index
    }
"""  # noqa: E501

from collections.abc import Iterator
from functools import partial
from itertools import islice

from mlir_lens.interfaces.bufferizable import Bufferizable
from mlir_lens.interfaces.standard_models import DestinationStyle
from mlir_lens.ir.nodes import Operand, Operation, Value
from mlir_lens.ir.types import INDEX
from mlir_lens.refactor.action import Declined, Offer
from mlir_lens.refactor.toolkit.editing import insert_before, replace_operand
from mlir_lens.refactor.toolkit.iter_args import Carried, append_iter_arg, body_of, is_for, require_editable
from mlir_lens.refactor.toolkit.motion import is_inside
from mlir_lens.refactor.toolkit.names import Names, stem_of
from mlir_lens.refactor.toolkit.results import add_results
from mlir_lens.refactor.toolkit.statements import written_type
from mlir_lens.text.edits import TextEdit
from mlir_lens.workspace.document import Document

_TITLE = "Add an iter_arg"
_MOST_SUGGESTIONS = 3


def offers(document: Document, op: Operation) -> Iterator[Offer]:
    if not is_for(op):
        return
    try:
        require_editable(op)
    except Declined as refusal:
        yield Offer(_TITLE, reason=str(refusal))
        return
    yield Offer(_TITLE, partial(_add_counter, document, op))
    for value, uses in islice(_accumulated(op).items(), _MOST_SUGGESTIONS):
        build = partial(_add_starting_as, document, op, value, uses)
        yield Offer(
            f"{_TITLE} that starts as {value.name}", build, key=value.name, joins_tensors=value.is_tensor
        )


def _accumulated(loop: Operation) -> dict[Value, list[Operand]]:
    """Values from outside that look like the start of an accumulation, with the uses that suggest it."""
    found: dict[Value, list[Operand]] = {}
    for op in body_of(loop).ops:
        model = op.interface(Bufferizable)
        uses = op.operands if op.has("Elementwise") else ()
        for use in op.segment(model.destination) if isinstance(model, DestinationStyle) else uses:
            # Affine maps would not take an iter_arg in the place of an index.
            is_combined = use.type != INDEX and any(result.type == use.type for result in op.results)
            if is_combined and use.value and not is_inside(use.value, loop):
                found.setdefault(use.value, []).append(use)
    return found


def _add_counter(document: Document, loop: Operation) -> list[TextEdit]:
    names = Names(loop)
    type_ = written_type(document, body_of(loop).arguments[0])
    argument = names.fresh("acc")
    initial = names.fresh(f"{argument[1:]}_init")
    zero = insert_before(document, loop, [f"{initial} = arith.constant 0 : {type_}"])
    return [zero, *_add(document, loop, names, Carried(argument, initial, argument, type_))]


def _add_starting_as(
    document: Document, loop: Operation, value: Value, uses: list[Operand]
) -> list[TextEdit]:
    names = Names(loop)
    argument = names.fresh(f"{stem}_iter" if (stem := stem_of(value, "")) else "acc")
    carried = Carried(argument, value.name, argument, written_type(document, value))
    replaced = [edit for use in uses for edit in replace_operand(use, argument)]
    return [*_add(document, loop, names, carried), *replaced]


def _add(document: Document, loop: Operation, names: Names, carried: Carried) -> list[TextEdit]:
    _, edits = add_results(document, loop, names, [f"{carried.argument[1:]}_final"])
    return [*edits, *append_iter_arg(document, loop, carried)]
