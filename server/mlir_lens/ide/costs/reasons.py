"""Why a copy or an allocation is there, in one sentence in the user's names, and its root cause."""

from collections.abc import Hashable, Sequence
from typing import NamedTuple

from mlir_lens.analysis.bufferization import Bufferization
from mlir_lens.analysis.one_shot.conflicts import Cause, Conflict, Race, ReadOnly, Unanalysed
from mlir_lens.interfaces.bufferization_records import Transfer
from mlir_lens.interfaces.buffers import Copies
from mlir_lens.interfaces.required import value_of
from mlir_lens.interfaces.subsets import SubsetExtraction, SubsetInsertion
from mlir_lens.ir.nodes import Operand, Operation, Value

_OWN_DESTINATION = "give each op a destination of its own (removeCopy)"
_READ_FIRST = "read it before the write, or give the writer a destination of its own (removeCopy)"
_SLICE_OF_DESTINATION = "take the slice from the tensor that it is put back into (removeCopy)"
_IN_FINAL_PLACE = "compute the data in its final place (eliminateEmpty, optimize)"
_INTO_CARRIED = "compute the yielded value in the loop's own argument (materializeYield)"
_MAKE_WRITABLE = "mark it writable, if nothing needs its old contents"
_STATIC_LAYOUT = (
    "state the layout, with function-boundary-type-conversion=identity-layout-map "
    "or bufferization.buffer_layout"
)


class Root(NamedTuple):
    """What to change. Copies with one `key` have one cause, which `phrase` names and `fix` removes."""

    key: Hashable
    phrase: str
    place: Operand | Value | None = None
    fix: str = ""


class Reason(NamedTuple):
    sentence: str
    root: Root
    # The places that the sentence speaks of, each with a caption.
    places: Sequence[tuple[Operand | Value, str]] = ()
    # Whether the root is somewhere else than the sentence points to.
    has_deeper_root: bool = False

    @property
    def text(self) -> str:
        return self.sentence + (f" The root cause is {self.root.phrase}." if self.has_deeper_root else "")


def line_of(value: Value) -> int:
    """The line of the definition, counted from 1."""
    label = value.block.label if value.is_argument else None
    return (value.block.region.line + label.offset if label else value.op.line) + 1


def _mention(op: Operation, here: Operation) -> str:
    return "this op" if op is here else f"{op.name} on line {op.line + 1}"


def reason_for(analysis: Bufferization, transfer: Transfer) -> Reason:
    if transfer.out_of_place:
        return out_of_place_reason(analysis, transfer.out_of_place)
    subject, op = transfer.subject, transfer.op
    verb, fix = ("copies", _IN_FINAL_PLACE) if transfer.kind == "copy" else ("allocates", "")
    is_written = op.interface(Copies) is not None
    plain = Root(op.name, f"{op.name}, which always {verb}", fix="" if is_written else fix)
    if transfer.kind == "allocation" and isinstance(subject, Value):
        return Reason(f"{subject.name or 'The result'} is allocated because {transfer.why}.", plain)
    sentence = f"{subject.name} is copied because {transfer.why}."
    if transfer.folds:
        return Reason(f"{sentence} It is already there, so canonicalization removes the copy.", plain)
    if is_written:
        return Reason(sentence, plain)
    if isinstance(subject, Operand) and op.interface(SubsetInsertion):
        root = _why_not_computed_there(analysis, subject)
        return Reason(sentence, root or plain, has_deeper_root=root is not None)
    is_yielded = op.has("Terminator") and not op.block.region.op.has("FunctionOpInterface")
    if "memref<" in transfer.why:
        fix = _STATIC_LAYOUT
    elif is_yielded:
        fix = _INTO_CARRIED
    return Reason(sentence, Root(transfer.why, f"that {transfer.why}", subject, fix))


def out_of_place_reason(analysis: Bufferization, operand: Operand) -> Reason:
    decisions = analysis.decisions
    cause = decisions.cause(operand)
    assert cause and operand.value
    subject = decisions.copied_view(operand) or operand
    outcome = "is copied" if decisions.copies(operand) else "gets a new buffer"
    clause, places = _clause(cause, operand)
    root, deeper = _root_of(analysis, cause, operand)
    sentence = f"{subject.name} {outcome} because {clause}."
    return Reason(f"{sentence} {assumption_note(analysis, operand.value)}".rstrip(), root, places, deeper)


def assumption_note(analysis: Bufferization, value: Value) -> str:
    unknown = analysis.assumptions(value)
    if not unknown:
        return ""
    first = f"{unknown[0].name or 'the text'} on line {unknown[0].line + 1}"
    others = f" and {len(unknown) - 1} more" if unknown[1:] else ""
    return f"Assumed: {first}{others}, which we do not know, may read and write any tensor given to it."


def _clause(cause: Cause, operand: Operand) -> tuple[str, list[tuple[Operand | Value, str]]]:
    here, write = operand.op, cause.write
    writer = _mention(write.op, here)
    places: list[tuple[Operand | Value, str]] = [] if write is operand else [(write, "the write")]
    if isinstance(cause, Unanalysed):
        return "the options ask for a copy before every write, with no analysis", []
    value = cause.value if isinstance(cause, ReadOnly) else cause.definition
    is_own = value is operand.value and write is operand
    if isinstance(cause, ReadOnly):
        target = "it" if is_own else f"the buffer of {value.name}"
        clause = f"{writer} would write to {target}, and {value.name} (line {line_of(value)}) {cause.reason}"
        return clause, [*places, (value, f"{value.name} {cause.reason}")]
    victim = f"{'it' if is_own else value.name} (defined on line {line_of(value)})"
    if isinstance(cause, Race):
        clause = f"{writer} would write to {victim} from every thread of {_mention(cause.loop, here)}"
        return clause, [*places, (value, "defined outside the parallel loop")]
    places += [(value, "the contents are defined here"), (cause.read, "and still needed here")]
    return f"{writer} would overwrite {victim}, and {_later_read(cause, here)}", places


def _later_read(conflict: Conflict, here: Operation) -> str:
    read = conflict.read
    through = "" if read.value is conflict.definition else f" through {read.name}"
    reader = "" if read.op is conflict.write.op else f"{_mention(read.op, here)} "
    if conflict.across_iterations:
        return f"{reader}reads it{through} again in the next iteration"
    return f"{reader}still reads it{through}" if reader else f"also reads it{through} as operand {read.index}"


def _slice_root(op: Operation) -> Root:
    source = op.operands[0]
    phrase = f"the slice of {source.name} on line {op.line + 1}"
    for loop in op.ancestors():
        carried = [argument for argument in loop.arguments if argument.type == source.type]
        if len(carried) == 1 and any(use.value is source.value for use in loop.operands):
            phrase += f", which is not taken from the loop's own {carried[0].name}"
            break
    return Root(op, phrase, source, _SLICE_OF_DESTINATION)


def _root_at(value: Value, clause: str, fix: str) -> Root:
    return Root(value, f"{value.name} on line {line_of(value)}, which {clause}", value, fix)


def _root_of(analysis: Bufferization, cause: Cause, operand: Operand) -> tuple[Root, bool]:
    """The root, and whether the sentence about `cause` leaves it unsaid."""
    if isinstance(cause, ReadOnly):
        fix = _MAKE_WRITABLE if "writable" in cause.reason else _OWN_DESTINATION
        return _root_at(cause.value, cause.reason, fix), False
    if isinstance(cause, Race):
        return _root_at(cause.definition, "threads share", _SLICE_OF_DESTINATION), False
    if isinstance(cause, Unanalysed):
        return Root(
            "options", "the option to copy before every write", fix="leave out copy-before-write"
        ), False
    read, lineage = cause.read, analysis.decisions.lineage
    if read.op.interface(SubsetExtraction) and not analysis.facts.access(read).reads:
        return _slice_root(read.op), True
    for view in lineage(value_of(read), [cause.definition]) if cause.across_iterations else ():
        if view.defining_op and view.op.interface(SubsetExtraction):
            return _slice_root(view.op), True
    if analysis.facts.definitions(value_of(operand)):
        return _root_at(cause.definition, "is needed again after a write", _READ_FIRST), False
    # Of contents that nobody defined, what matters is that the buffer is shared.
    return _root_at(
        lineage(value_of(operand), ())[0], "is the destination of several ops", _OWN_DESTINATION
    ), True


def _why_not_computed_there(analysis: Bufferization, source: Operand) -> Root | None:
    """Follow an inserted value back to where it left the buffer that it is inserted into."""
    decisions = analysis.decisions
    for value in reversed(decisions.lineage(source.value, ()) if source.value else []):
        for link in analysis.facts.sources(value)[:1]:
            if cause := decisions.cause(link.operand):
                return _root_of(analysis, cause, link.operand)[0]
        if value.defining_op and value.op.interface(SubsetExtraction):
            return _slice_root(value.op)
    return None
