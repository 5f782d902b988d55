"""What is wrong with one statement, apart from its names and its regions."""

from collections.abc import Iterator
from contextlib import suppress
from typing import NamedTuple

from mlir_lens.analysis.one_shot.facts import MALFORMED
from mlir_lens.analysis.verify.aliases import uses_broken_alias
from mlir_lens.analysis.verify.faults import Fault, Note, Place, Unreadable, is_known
from mlir_lens.analysis.verify.spelling import judge_name
from mlir_lens.analysis.verify.symbols import checked_references
from mlir_lens.dialects.constraints import Violation, constraint_violations
from mlir_lens.interfaces.verification import ContextChecks, OwnChecks
from mlir_lens.ir.nodes import Operation
from mlir_lens.syntax.chunk import Chunk


class Profile(NamedTuple):
    """What follows from an op's shape. With `is_plain`, only its operands and results need a look."""

    is_plain: bool
    has_broken_alias: bool
    violation: Violation | None
    flaw: str | None
    names_symbols: bool


def profile_of(op: Operation, chunk: Chunk) -> Profile:
    shape = op.shape
    if Profile not in shape.derived:
        broken = uses_broken_alias(shape.aliases_used, chunk.reader.terms)
        violation = None if broken else next(iter(constraint_violations(shape)), None)
        flaw = None if broken or violation else _first_flaw(op, op.interface(OwnChecks))
        names_symbols = bool(checked_references(shape))
        is_special = (
            not (shape.definition and is_known(op))
            or shape.definition.parents
            or shape.definition.last_release
            or ContextChecks in shape.interfaces
            or "FunctionOpInterface" in shape.traits
            or shape.successors
        )
        is_plain = not (is_special or broken or violation or flaw or names_symbols)
        shape.derived[Profile] = Profile(is_plain, broken, violation, flaw, names_symbols)
    return shape.derived[Profile]  # type: ignore[no-any-return]


def _first_flaw(op: Operation, listed: OwnChecks | ContextChecks | None) -> str | None:
    for check in listed.checks if listed else ():
        with suppress(*MALFORMED):
            for flaw in check(op):
                return f"'{op.name}' {flaw}"
    return None


def understood_op_fault(op: Operation, profile: Profile) -> Fault | None:
    if violation := profile.violation:
        place: Place = op.operands[violation.number] if violation.place == "operand" else op
        return Fault(
            op, "invalid-op" if violation.place == "op" else "type-constraint", violation.message, place
        )
    if profile.flaw:
        return Fault(op, "invalid-op", profile.flaw)
    flaw = _first_flaw(op, op.interface(ContextChecks))
    return Fault(op, "invalid-op", flaw) if flaw else None


def parent_fault(op: Operation) -> Fault | None:
    definition, parent = op.shape.definition, op.block.region.op
    if definition is None or not (is_known(parent) or parent.is_root):
        return None
    if definition.parents and parent.name not in definition.parents:
        wanted = " or ".join(f"'{name}'" for name in definition.parents)
    elif op.has("FunctionOpInterface") and op.symbol is not None and not parent.has("SymbolTable"):
        wanted = "a module"
    else:
        return None
    if parent.is_root:
        return Fault(op, "wrong-parent", f"'{op.name}' belongs directly in {wanted}, not at the top level")
    message = f"'{op.name}' belongs directly in {wanted}, not in '{parent.name}'"
    return Fault(op, "wrong-parent", message, None, [Note(parent, "it is in this op")])


def unknown_op_faults(op: Operation, previous: Operation | None, chunk: Chunk) -> Iterator[Fault]:
    """For a statement that is broken, or that we have no definition for."""
    shape, region = op.shape, op.block.region
    if shape.alias and not region.op.is_root:
        yield Fault(op, "syntax", "an alias can be defined only at the top level of the file")
    if shape.mismatch:
        message = f"not analysed: this is a mistake or another release's syntax ({shape.mismatch})"
        yield Fault(op, "unfamiliar-syntax", message)
    if shape.definition is None and "." not in shape.spelling and not shape.generic:
        # This may be the rest of an op whose end we could not tell, or a clause in its braces.
        follows_unread = previous and previous.is_read and (previous.name or previous.shape.problem)
        if follows_unread and previous and not previous.shape.understood:
            return
        if any(not outer.shape.understood and not outer.is_root for outer in op.ancestors()):
            return
    if shape.definition is None and shape.spelling and (not shape.generic or "." in shape.spelling):
        if judge_name not in shape.derived:
            shape.derived[judge_name] = judge_name(chunk.catalog, shape.spelling, region.default_dialect)
        verdict = shape.derived[judge_name]
        if verdict and not (shape.problem and verdict.code == "unknown-op"):
            yield Fault(op, verdict.code, verdict.message, replacement=verdict.replacement)
            return
    if shape.problem:
        yield Fault(op, "syntax", shape.problem.message, Unreadable(op))
