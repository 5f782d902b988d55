"""Definitions and uses of SSA values, met in the order of the text."""

from collections.abc import Container, Iterable, Iterator

from mlir_lens.analysis.verify.faults import Fault, Note, is_known, shown
from mlir_lens.analysis.verify.spelling import did_you_mean, nearest
from mlir_lens.ir.dominance import is_available, is_before, is_reachable
from mlir_lens.ir.nodes import Block, Operand, Operation, Region, Value
from mlir_lens.ir.scopes import base_name, lookup, visible_regions
from mlir_lens.ir.terms import surely_differ
from mlir_lens.syntax.layout import own_fragments
from mlir_lens.syntax.lexical import VALUE_NAME
from mlir_lens.text.display import counted

_MOST_NOTES = 20
# Explaining an undefined name searches the function, so only the first few get that.
_MOST_EXPLAINED = 10


def is_guessed(value: Value) -> bool:
    """Whether an op that we do not understand only seems to define this as an argument."""
    owner = value.owner
    if isinstance(owner, Operation) or (owner.label and owner.label.shape.region_arguments[0]):
        return False
    return not is_known(owner.region.op)


def _is_remnant(op: Operation) -> bool:
    """Whether this may be the end of a broken op, whose start names the arguments of its regions."""
    return not op.is_root and op.shape.definition is None and "." not in op.name and not op.shape.generic


def _is_ordered(region: Region) -> bool:
    """In a graph region, as in that of an op which we do not know, a use may precede its definition."""
    op = region.op
    return is_known(op) and not op.has("HasOnlyGraphRegion")


def _other_uses(uses: list[Operand]) -> list[Note]:
    return [Note(use, "also used here") for use in uses[1 : _MOST_NOTES + 1]]


class ValueLedger:
    """Gathers suspect uses while a function is walked, and judges them once all of it is known."""

    def __init__(self) -> None:
        self._suspects: list[Operand] = []
        self._redefinitions: list[tuple[Value, Value]] = []
        # Names that an op which we do not understand may define.
        self._doubtful: set[str] = set()

    def define(self, values: Iterable[Value], visible: dict[str, Value], added: list[str]) -> None:
        for value in values:
            if name := value.name:
                earlier = visible.setdefault(name, value)
                if "#" in name and name.endswith("#0"):
                    added += [name] if earlier is value else []
                    name = name[:-2]
                    earlier = visible.setdefault(name, value)
                if earlier is value:
                    added.append(name)
                elif "#" not in name:
                    self._redefinitions.append((earlier, value))

    def use(self, op: Operation, visible: dict[str, Value], in_entry: bool) -> bool:
        """True if an operand's type is not that of its value. `in_entry` says that no branch leads here."""
        differs = False
        for use, (_, stated) in zip(op.operands, op.shape.operands, strict=True):
            value = use.value
            if value is None or visible.get(use.name) is not value:
                self._suspects.append(use)
            elif stated is not value.type and surely_differ(stated, value.type):
                self._suspects.append(use)
                differs = True
            elif not in_entry and value.block not in (op.block, value.block.region.blocks[0]):
                self._suspects.append(use)
        return differs

    def mention(self, op: Operation) -> None:
        """For an op that we do not understand. Any name in it may be one that it defines."""
        if op.regions or op.shape.problem:
            names = {base_name(name) for _, _, code in own_fragments(op) for name in VALUE_NAME.findall(code)}
            self._doubtful.update(name for name in names if not lookup(op.block.region, name))

    def faults(self, faulty: Container[Operation]) -> Iterator[Fault]:
        """The types that `faulty` ops state are not held against others."""
        for earlier, value in self._redefinitions:
            self._doubtful.add(base_name(value.name))
            if all(not is_guessed(each) and not each.op.shape.problem for each in (earlier, value)):
                message = f"{base_name(value.name)} is already defined"
                yield Fault(
                    value.op, "redefined-value", message, value, [Note(earlier, "first defined here")]
                )
        undefined: dict[str, list[Operand]] = {}
        early: dict[Value, list[Operand]] = {}
        mistyped: dict[object, list[Operand]] = {}
        for use in self._suspects:
            used = use.value
            if base_name(use.name) in self._doubtful:
                continue
            if used is None:
                if not any(map(_is_remnant, use.op.ancestors())):
                    undefined.setdefault(use.name, []).append(use)
            elif not _dominates(used, use.op):
                early.setdefault(used, []).append(use)
            elif surely_differ(use.stated_type, used.type) and not is_guessed(used) and used.op not in faulty:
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
    if value.defining_op and value.op.shape.result_types[value.index] is None:
        first = min((u for u in value.uses if u.stated_type), key=lambda u: (u.op.line, u.op.column, u.index))
        known, note = "was first used as", Note(first, f"used as {shown(value.type)} here")
    else:
        known, note = "is", Note(value, f"defined as {shown(value.type)} here")
    message = (
        f"{use.name} {known} {shown(value.type)}, but '{use.op.name}' uses it as {shown(use.stated_type)}"
    )
    return Fault(use.op, "type-mismatch", message, use, [note, *_other_uses(uses)])
