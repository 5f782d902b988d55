"""Symbols and their uses."""

from collections.abc import Iterator

from mlir_lens.analysis.verify.aliases import uses_broken_alias
from mlir_lens.analysis.verify.faults import Fault, Mention, Note, is_known
from mlir_lens.analysis.verify.matching import mismatch
from mlir_lens.analysis.verify.spelling import did_you_mean, nearest
from mlir_lens.interfaces.functions import signature_of
from mlir_lens.interfaces.verification import SymbolCall, SymbolUse
from mlir_lens.ir.attributes import SymbolRefAttr, show_name
from mlir_lens.ir.definitions import GUESSED
from mlir_lens.ir.nodes import Operation, Region
from mlir_lens.ir.parsed import Parsed
from mlir_lens.ir.remembered import per_region, rests_on_all_of
from mlir_lens.ir.symbols import references_in, resolve, symbols_in
from mlir_lens.syntax.terms import Terms

_MOST_CANDIDATES = 2000


def checked_references(parsed: Parsed) -> list[SymbolRefAttr]:
    """The references that MLIR insists on resolving."""
    use = parsed.interfaces.get(SymbolUse)
    names = [use.attribute] if isinstance(use, SymbolUse) else []
    if parsed.definition and "SymbolUserOpInterface" in parsed.traits and not names:
        names = [declared.name for declared in parsed.definition.attributes if declared.kind == "symbol"][:1]
    return [found for name in names if isinstance(found := parsed.attributes.get(name), SymbolRefAttr)]


def _definition(op: Operation) -> Mention:
    return Mention(op, f"@{show_name(op.symbol or '')}")


@per_region
def redefinition_faults(region: Region) -> list[Fault]:
    first, faults = symbols_in(region.op), []
    for op in (op for block in region.blocks for op in block.ops):
        earlier = op if op.symbol is None else first.get(op.symbol, op)
        if earlier is not op and all(it.parsed.understood and not it.has(GUESSED) for it in (op, earlier)):
            place, notes = _definition(op), [Note(_definition(earlier), "first defined here")]
            faults.append(Fault(op, "redefined-symbol", f"{place.text} is already defined", place, notes))
    return faults


def reference_faults(op: Operation, terms: Terms, is_sound: bool, is_excerpt: bool) -> Iterator[Fault]:
    """`is_sound` says that the op's own types are right. An excerpt lacks the module that was around it."""
    use = op.interface(SymbolUse)
    for reference in checked_references(op.parsed):
        place = Mention(op, f"@{show_name(reference.path[-1])}")
        target = resolve(op, reference.path)
        if target is None:
            yield from _undefined(op, reference, place, is_excerpt)
        elif (
            use and is_sound and is_known(target) and not uses_broken_alias(target.parsed.aliases_used, terms)
        ):
            notes = [Note(_definition(target), f"{reference.text} is defined here")]
            code = "call-mismatch" if isinstance(use, SymbolCall) else "invalid-op"
            if use.targets and target.name not in use.targets:
                wanted = " or ".join(f"'{name}'" for name in use.targets)
                message = f"'{op.name}' needs a {wanted}, but {reference.text} is a '{target.name}'"
                yield Fault(op, code, message, place, notes)
            elif isinstance(use, SymbolCall):
                signature, name = signature_of(target), reference.text
                found = mismatch(
                    use.arguments(op), signature.inputs, f"'{op.name}' passes", name, "argument"
                ) or mismatch(op.results, signature.results, f"'{op.name}' expects", name, "result")
                if found:
                    yield Fault(op, code, found.message, found.item or place, notes)
            elif problem := next(use.mismatches(op, target), None):
                yield Fault(op, code, f"'{op.name}' {problem}", place, notes)


@per_region
def _possible_symbols(region: Region) -> set[str]:
    """What the ops that we cannot read may define."""
    unread = [op for block in region.blocks for op in block.ops if op.is_read and not op.parsed.understood]
    for op in unread:
        rests_on_all_of(op)
    ops = [inner for op in unread for inner in (op.walk() if op.parsed.problem else [op])]
    return {reference.path[0] for op in ops for reference in references_in(op)} | {
        op.symbol or "" for op in ops
    }


def _undefined(op: Operation, reference: SymbolRefAttr, place: Mention, is_excerpt: bool) -> Iterator[Fault]:
    path, table = reference.path, next(outer for outer in op.ancestors() if outer.has("SymbolTable"))
    if is_excerpt and table.is_root:
        return
    if any(not is_known(outer) and not outer.is_root for outer in op.ancestors()):
        return
    use = op.interface(SymbolUse)
    # Some ops look further out than the nearest table; those that we know better do not.
    if not (use and use.targets) and any(resolve(outer, path) for outer in op.ancestors()):
        return
    for name in path:
        if not table.regions or name in _possible_symbols(table.regions[0]):
            return
        known = symbols_in(table)
        if name not in known:
            meant = nearest(name, known) if len(known) < _MOST_CANDIDATES else None
            hint = did_you_mean(meant and f"@{show_name(meant)}")
            yield Fault(op, "undefined-symbol", f"{reference.text} is not defined{hint}", place)
            return
        table = known[name]
        if not is_known(table):
            return
