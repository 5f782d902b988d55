"""Verifies a function. A survey keeps its few suspect ops, and only those are looked at after a change."""

from collections.abc import Hashable, Iterable, Iterator, Sequence
from contextlib import suppress
from typing import NamedTuple

from mlir_lens.analysis.verify import ops, regions
from mlir_lens.analysis.verify.aliases import are_defined_before
from mlir_lens.analysis.verify.faults import Fault, is_known
from mlir_lens.analysis.verify.symbols import checked_references, reference_faults
from mlir_lens.analysis.verify.values import ValueLedger, earlier_definition, is_opaque, suspect_uses
from mlir_lens.dialects.releases.outdated import outdated
from mlir_lens.ir.invalid import InvalidIR
from mlir_lens.ir.nodes import Block, Operation
from mlir_lens.ir.parsed import Parsed
from mlir_lens.ir.remembered import per_function, per_parse, survey
from mlir_lens.ir.symbols import resolve
from mlir_lens.pausing import checkpoint
from mlir_lens.syntax.chunk import chunk_of


class Findings(NamedTuple):
    faults: list[Fault]
    # The first user of each alias that is not defined before it.
    alias_users: dict[str, Operation | Block]


@per_function
def function_findings(function: Operation, is_excerpt: bool) -> Findings:
    """An excerpt, such as the dump of one function, lacks the module that was around it."""
    return judged(suspects_in(function), is_excerpt)


def suspects_in(function: Operation) -> list[Operation]:
    return survey(function, _if_suspect)


def judged(suspects: Iterable[Operation], is_excerpt: bool) -> Findings:
    ledger, findings = ValueLedger(), Findings([], {})
    for op in suspects:
        checkpoint()
        ledger.add(op)
        findings.faults.extend(_faults_of(op, is_excerpt))
        for user, names in _alias_users(op):
            for name in sorted(names):
                findings.alias_users.setdefault(name, user)
    findings.faults.extend(ledger.faults())
    return findings


def _if_suspect(op: Operation) -> Sequence[Operation]:
    """The op, if anything is wrong with it, or would be but for something far from it."""
    parsed, block = op.parsed, op.block
    if op.operands and parsed.understood and suspect_uses(op):
        return (op,)
    for value in op.results:
        if earlier_definition(value, block.region):
            return (op,)
    for region in op.regions:
        for inner in region.blocks:
            for value in inner.arguments:
                if earlier_definition(value, region):
                    return (op,)
    if "Terminator" in parsed.traits and op is not block.ops[-1]:
        return (op,)
    if not (op.regions or parsed.aliases_used) and ops.profile_of(op).is_plain:
        return ()
    outline = None if "SymbolTable" in parsed.traits else ops.outline_of(op)
    known = _sound_outlines(parsed)
    if outline not in known:
        if _may_be_at_fault(op):
            return (op,)
        # A fault further in may have kept one here from being reported.
        if outline and not any(map(_may_hide_faults, op.children)):
            known.add(outline)
    return (op,) if (op.regions or parsed.aliases_used) and any(_alias_users(op)) else ()


def _may_hide_faults(op: Operation) -> bool:
    return op.has("Terminator") and (op is not op.block.ops[-1] or regions.is_faulty(op))


@per_parse
def _sound_outlines(_: Parsed) -> set[Hashable]:
    """A model repeats a few ops with their bodies thousands of times."""
    return set()


def _may_be_at_fault(op: Operation) -> bool:
    parsed = op.parsed
    # What is said of a bare word, or of a missing symbol or block, depends on the ops around it.
    is_bare_word = parsed.definition is None and "." not in parsed.spelling
    return is_opaque(op) or is_bare_word or not _resolves(op) or any(_faults_of(op, False))


def _resolves(op: Operation) -> bool:
    if not all(map(op.block.region.block_named, op.parsed.successors)):
        return False
    references = checked_references(op.parsed) if ops.profile_of(op).names_symbols else ()
    return all(resolve(op, reference.path) for reference in references)


def _alias_users(op: Operation) -> Iterator[tuple[Operation | Block, frozenset[str]]]:
    if (names := op.parsed.aliases_used) and op.parsed.understood and not are_defined_before(names, op):
        yield op, names
    for region in op.regions:
        for block in region.blocks:
            if (
                block.label
                and (names := block.label.parsed.aliases_used)
                and not are_defined_before(names, op)
            ):
                yield block, names


def _faults_of(op: Operation, is_excerpt: bool) -> Iterator[Fault]:
    """All but those of values and aliases, which are judged together."""
    parsed, profile = op.parsed, ops.profile_of(op)
    if not profile.is_plain:
        if not is_known(op):
            yield from ops.unknown_op_faults(op)
        if old := outdated(op):
            yield Fault(op, "outdated-op", old)
        if parsed.understood:
            if (fault := ops.own_fault(op)) and not ops.is_unreliable(op):
                yield fault
            with suppress(InvalidIR):
                if parsed.successors:
                    yield from regions.branch_faults(op)
                if profile.names_symbols:
                    terms = chunk_of(op).reader.terms
                    yield from reference_faults(op, terms, not regions.is_faulty(op), is_excerpt)
    if "Terminator" in parsed.traits and op is not op.block.ops[-1]:
        yield from filter(None, [regions.misplaced_terminator(op)])
    for region in op.regions if "SymbolTable" not in parsed.traits or not _stands_in_module(op) else ():
        for block in region.blocks:
            if block.label:
                yield from regions.label_faults(block)
        with suppress(InvalidIR):
            if is_known(op) and not ops.is_unreliable(op) and not ops.own_fault(op):
                found = [*regions.region_faults(region)]
                yield from found if found and not regions.is_faulty(op) else ()


def _stands_in_module(op: Operation) -> bool:
    return op.block.region.op.has("SymbolTable")
