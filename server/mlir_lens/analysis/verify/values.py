"""Definitions and uses of SSA values."""

from collections.abc import Iterator

from mlir_lens.analysis.verify.faults import Fault, Note, is_known, shown
from mlir_lens.analysis.verify.ops import profile_of
from mlir_lens.analysis.verify.regions import is_faulty
from mlir_lens.analysis.verify.spelling import did_you_mean, nearest
from mlir_lens.ir.definitions import GUESSED
from mlir_lens.ir.dominance import is_available, is_before, is_reachable
from mlir_lens.ir.nodes import Block, Operand, Operation, Region, Value
from mlir_lens.ir.remembered import rests_on_name
from mlir_lens.ir.scopes import base_name, lookup, visible_regions
from mlir_lens.ir.terms import surely_differ
from mlir_lens.syntax.layout import own_values
from mlir_lens.text.display import counted

_MOST_NOTES = 20
# Explaining an undefined name searches the function, so only the first few get that.
_MOST_EXPLAINED = 10


def is_guessed(value: Value) -> bool:
    """Whether an op that we do not understand only seems to define this as an argument."""
    owner = value.owner
    if isinstance(owner, Operation) or (owner.label and owner.label.parsed.region_arguments[0]):
        return False
    return not is_known(owner.region.op)


def is_opaque(op: Operation) -> bool:
    """Whether the op may define names that we cannot see."""
    parsed = op.parsed
    return (
        bool(op.regions or parsed.problem) and not is_known(op) and not (parsed.generic and parsed.understood)
    )


def _is_remnant(op: Operation) -> bool:
    """Whether this may be the end of a broken op, whose start names the arguments of its regions."""
    return not op.is_root and op.parsed.definition is None and "." not in op.name and not op.parsed.generic


def _is_ordered(region: Region) -> bool:
    """In a graph region, as in that of an op which we do not know, a use may precede its definition."""
    op = region.op
    return is_known(op) and not op.has("HasOnlyGraphRegion")


def _other_uses(uses: list[Operand]) -> list[Note]:
    return [Note(use, "also used here") for use in uses[1 : _MOST_NOTES + 1]]


def suspect_uses(op: Operation) -> list[Operand]:
    """The operands that are not defined, not yet defined, or of another type than their values."""
    return [
        use
        for use, (_, stated) in zip(op.operands, op.parsed.operands, strict=True)
        if (value := use.value) is None
        or (stated is not value.type and surely_differ(stated, value.type))
        or not (is_available(value, op) or _dominates(value, op))
    ]


def earlier_definition(value: Value, region: Region) -> Value | None:
    """Another value that has the name and is in scope where this one is defined, as MLIR's parser sees it."""
    name = value.name
    if not name or "#" in name:
        name, _, member = name.partition("#")
        if member != "0":
            return None
    earlier = region.names.get(name)
    op = region.op
    if "IsolatedFromAbove" not in op.parsed.traits:
        rests_on_name(region, name)
        while op.parsed.understood and "IsolatedFromAbove" not in op.parsed.traits:
            region = op.block.region
            if (outer := region.names.get(name)) and _is_written_before(outer, op):
                earlier = outer
            op = region.op
    return None if earlier is value else earlier


def _is_written_before(value: Value, op: Operation) -> bool:
    owner, blocks = value.owner, op.block.region.blocks
    return (
        is_before(owner, op)
        if isinstance(owner, Operation)
        else blocks.index(owner) <= blocks.index(op.block)
    )


class ValueLedger:
    """Gathers what is suspect in a function, and judges it once all of it is known."""

    def __init__(self) -> None:
        self._suspects: list[Operand] = []
        self._redefinitions: list[tuple[Value, Value]] = []
        self._opaque: list[Operation] = []

    def add(self, op: Operation) -> None:
        if op.parsed.understood and not profile_of(op).has_broken_alias:
            self._suspects += suspect_uses(op)
        for value in (*op.arguments, *op.results):
            if earlier := earlier_definition(value, value.block.region):
                self._redefinitions.append((earlier, value))
        if is_opaque(op):
            self._opaque.append(op)

    def faults(self) -> Iterator[Fault]:
        # Any name in an op that we do not understand may be one that it defines.
        doubtful = {
            name
            for op in (self._opaque if self._suspects else ())
            for token in own_values(op)
            if not lookup(op.block.region, name := base_name(token.text))
        }
        for earlier, value in self._redefinitions:
            doubtful.add(base_name(value.name))
            if all(not is_guessed(each) and not each.op.parsed.problem for each in (earlier, value)):
                message = f"{base_name(value.name)} is already defined"
                yield Fault(
                    value.op, "redefined-value", message, value, [Note(earlier, "first defined here")]
                )
        undefined: dict[str, list[Operand]] = {}
        early: dict[Value, list[Operand]] = {}
        mistyped: dict[object, list[Operand]] = {}
        for use in self._suspects:
            used = use.value
            if base_name(use.name) in doubtful:
                continue
            if used is None:
                if not any(map(_is_remnant, use.op.ancestors())):
                    undefined.setdefault(use.name, []).append(use)
            elif not _dominates(used, use.op):
                early.setdefault(used, []).append(use)
            elif use.op.has(GUESSED):
                continue
            elif (
                surely_differ(use.stated_type, used.type) and not is_guessed(used) and not is_faulty(used.op)
            ):
                mistyped.setdefault((used, use.stated_type), []).append(use)
        for number, uses in enumerate(undefined.values()):
            yield _undefined(uses, explain=number < _MOST_EXPLAINED)
        yield from (_not_dominated(value, uses) for value, uses in early.items())
        # One wrong type in an op often goes for several of its operands.
        for uses in {uses[0].op: uses for uses in reversed(mistyped.values())}.values():
            yield _mistyped(uses)


def _dominates(value: Value, op: Operation) -> bool:
    region = value.block.region
    if not _is_ordered(region) or is_available(value, op):
        return True
    # MLIR does not check the blocks that no branch leads to.
    return not all(is_reachable(user.block) for user in (op, *op.ancestors()) if region.contains(user))


def _undefined(uses: list[Operand], explain: bool) -> Fault:
    use = uses[0]
    region, name = use.op.block.region, base_name(use.name)
    message, notes = f"{use.name} is not defined", []
    if group := lookup(region, name):
        size = sum(base_name(value.name) == name for value in group.op.results) if group.defining_op else 1
        message = f"{use.name} does not exist: {name} is {counted(size, 'value')}"
        notes = [Note(group, f"{name} is defined here")]
    elif explain:
        scopes = [*visible_regions(region)]
        outermost = scopes[-1].op
        if not outermost.is_root:
            rests_on_name(outermost.block.region, name)
        if hidden := _defined_within(scopes[-1], name):
            message = f"{use.name} is defined inside '{hidden.block.region.op.name}', and is not visible here"
            notes = [Note(hidden, "defined here")]
        elif not outermost.is_root and (outside := lookup(outermost.block.region, name)):
            message = f"{use.name} is defined outside '{outermost.name}', which cannot use values from there"
            notes = [Note(outside, "defined here")]
        elif not name[1:].isdecimal():
            message += did_you_mean(nearest(name, (known for scope in scopes for known in scope.names)))
    return Fault(use.op, "undefined-value", message, use, [*notes, *_other_uses(uses)])


def _defined_within(region: Region, name: str) -> Value | None:
    pending = [region]
    for inner in pending:
        if name in inner.names:
            return inner.names[name]
        ops = (op for block in inner.blocks for op in block.ops if op.is_read and op.regions)
        pending += [nested for op in ops if not op.has("IsolatedFromAbove") for nested in op.regions]
    return None


def _not_dominated(value: Value, uses: list[Operand]) -> Fault:
    use, owner = uses[0], value.owner
    beside = value.block.ancestor_of(use.op)
    if beside is None or isinstance(owner, Block):
        message = f"{use.name} is not defined on every path that leads here"
    elif is_before(beside, owner):
        message = f"{use.name} is used before it is defined"
    else:
        message = f"{use.name} is used by the op that defines it"
    return Fault(use.op, "dominance", message, use, [Note(value, "defined here"), *_other_uses(uses)])


def _mistyped(uses: list[Operand]) -> Fault:
    use = uses[0]
    value = use.value
    assert value
    if value.defining_op and value.op.parsed.result_types[value.index] is None:
        first = min((u for u in value.uses if u.stated_type), key=lambda u: (u.op.line, u.op.column, u.index))
        known, note = "was first used as", Note(first, f"used as {shown(value.type)} here")
    else:
        known, note = "is", Note(value, f"defined as {shown(value.type)} here")
    message = (
        f"{use.name} {known} {shown(value.type)}, but '{use.op.name}' uses it as {shown(use.stated_type)}"
    )
    return Fault(use.op, "type-mismatch", message, use, [note, *_other_uses(uses)])
