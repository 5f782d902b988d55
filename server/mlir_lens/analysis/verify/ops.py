"""What is wrong with one statement, apart from its names and its regions."""

from collections.abc import Hashable, Iterator
from contextlib import suppress
from typing import NamedTuple

from mlir_lens.analysis.verify.aliases import uses_broken_alias
from mlir_lens.analysis.verify.faults import Fault, Note, Site, Unreadable, is_known
from mlir_lens.analysis.verify.spelling import Verdict, judge_name, within_edits
from mlir_lens.analysis.verify.symbols import checked_references
from mlir_lens.dialects.constraints import Violation, constraint_violations
from mlir_lens.interfaces.verification import ContextChecks, OwnChecks
from mlir_lens.ir.definitions import GUESSED
from mlir_lens.ir.invalid import InvalidIR
from mlir_lens.ir.nodes import Operation
from mlir_lens.ir.parsed import Parsed
from mlir_lens.ir.remembered import per_parse
from mlir_lens.ir.terms import surely_differ
from mlir_lens.syntax.chunk import chunk_of


class Profile(NamedTuple):
    """What follows from an op's parsed text. With `is_plain`, only its operands and results need a look."""

    is_plain: bool
    has_broken_alias: bool
    violation: Violation | None
    flaw: str | None
    names_symbols: bool
    # Whether it is known, states all its types, and names no symbol or block.
    is_local: bool


@per_parse
def profile_of(op: Operation) -> Profile:
    parsed = op.parsed
    broken = bool(parsed.aliases_used) and uses_broken_alias(parsed.aliases_used, chunk_of(op).reader.terms)
    violation = None if broken else next(iter(constraint_violations(parsed)), None)
    flaw = None if broken or violation else _first_flaw(op, op.interface(OwnChecks))
    names_symbols = bool(checked_references(parsed))
    is_special = (
        not (parsed.definition and is_known(op))
        or parsed.definition.last_release
        or ContextChecks in parsed.interfaces
        or "FunctionOpInterface" in parsed.traits
        or parsed.definition.parents
        or parsed.successors
    )
    is_plain = not (is_special or broken or violation or flaw or names_symbols)
    types = [*(named.type for named in parsed.operands), *parsed.result_types]
    is_local = is_known(op) and all(types) and not (names_symbols or parsed.successors or broken)
    return Profile(is_plain, broken, violation, flaw, names_symbols, is_local)


def outline_of(op: Operation) -> Hashable:
    """The parsed texts that decide if the op's regions and its place are right, or `None` if more does."""
    profile, parent = profile_of(op), op.block.region.op
    if not profile.is_local:
        return None
    outline: list[Parsed | None] = [parent.parsed]
    for region in op.regions:
        if len(region.blocks) != 1 or not (block := region.blocks[0]).ops:
            return None
        last = block.ops[-1]
        if not (last.is_read and profile_of(last).is_local and "Terminator" in last.parsed.traits):
            return None
        outline += (block.label.parsed if block.label else None, last.parsed)
    return tuple(outline)


def has_mistyped_operand(op: Operation) -> bool:
    for use, (_, stated) in zip(op.operands, op.parsed.operands, strict=True):
        if (value := use.value) and stated is not value.type and surely_differ(stated, value.type):
            return True
    return False


def own_fault(op: Operation) -> Fault | None:
    """For an op that is understood."""
    profile = profile_of(op)
    is_exempt = profile.is_plain or op.has(GUESSED)
    return None if is_exempt else _parent_fault(op) or _understood_op_fault(op, profile)


def is_unreliable(op: Operation) -> bool:
    """Whether the op's types cannot be trusted, so that nothing else is blamed for them."""
    parsed = op.parsed
    return GUESSED in parsed.traits or bool(
        parsed.problem or profile_of(op).has_broken_alias or (parsed.understood and has_mistyped_operand(op))
    )


def _first_flaw(op: Operation, listed: OwnChecks | ContextChecks | None) -> str | None:
    for check in listed.checks if listed else ():
        with suppress(InvalidIR):
            for flaw in check(op):
                return f"'{op.name}' {flaw}"
    return None


def _understood_op_fault(op: Operation, profile: Profile) -> Fault | None:
    if violation := profile.violation:
        place: Site = op.operands[violation.number] if violation.place == "operand" else op
        return Fault(
            op, "invalid-op" if violation.place == "op" else "type-constraint", violation.message, place
        )
    if profile.flaw:
        return Fault(op, "invalid-op", profile.flaw)
    flaw = _first_flaw(op, op.interface(ContextChecks))
    return Fault(op, "invalid-op", flaw) if flaw else None


def _parent_fault(op: Operation) -> Fault | None:
    definition, parent = op.parsed.definition, op.block.region.op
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


def _is_misspelt_return(op: Operation) -> bool:
    word = op.parsed.spelling
    return op is op.block.ops[-1] and word != "return" and within_edits(word, "return", 1)


@per_parse
def _verdict_on_name(op: Operation, default_dialect: str) -> Verdict | None:
    return judge_name(chunk_of(op).catalog, op.parsed.spelling, default_dialect)


def unknown_op_faults(op: Operation) -> Iterator[Fault]:
    """For a statement that is broken, or that we have no definition for."""
    parsed, region = op.parsed, op.block.region
    if parsed.alias and not region.op.is_root:
        yield Fault(op, "syntax", "an alias can be defined only at the top level of the file")
    if parsed.mismatch:
        message = f"not analysed: this is a mistake or another release's syntax ({parsed.mismatch})"
        yield Fault(op, "unfamiliar-syntax", message)
    if parsed.definition is None and "." not in parsed.spelling and not parsed.generic:
        # This may be the rest of an op whose end we could not tell, or a clause in its braces.
        previous = op.previous
        follows_unread = previous and previous.is_read and (previous.name or previous.parsed.problem)
        if follows_unread and previous and not previous.parsed.understood and not _is_misspelt_return(op):
            return
        if any(not (it.parsed.understood or it.is_root) or it.has(GUESSED) for it in op.ancestors()):
            return
    if parsed.definition is None and parsed.spelling and (not parsed.generic or "." in parsed.spelling):
        verdict = _verdict_on_name(op, region.default_dialect)
        if verdict and not (parsed.problem and verdict.code == "unknown-op"):
            yield Fault(op, verdict.code, verdict.message, replacement=verdict.replacement)
            return
    if parsed.problem:
        yield Fault(op, "syntax", parsed.problem.message, Unreadable(op))
