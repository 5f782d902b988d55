"""Readable names for new values, and which names clash."""

from collections import defaultdict
from collections.abc import Iterator
from itertools import count, islice

from mlir_lens.ir.dominance import is_before
from mlir_lens.ir.nodes import Operation, Region, Value
from mlir_lens.ir.scopes import base_name


def stem_of(value: Value | None, fallback: str) -> str:
    """`x` for `%x` or `%x#1`. A numbered value says nothing, and no letter may follow its digits."""
    stem = base_name(value.name)[1:] if value else ""
    return stem if stem and not stem.isdigit() else fallback


def derived(value: Value | None, suffix: str) -> str:
    """The stem `x_suffix` for `%x`, and `suffix` for `%0`."""
    stem = stem_of(value, "")
    return f"{stem}_{suffix}" if stem else suffix


def naming_scope(op: Operation) -> Operation:
    """The outermost function that is `op` or holds it, or else the module in which values are defined."""
    chain = [op, *op.ancestors()]
    isolated = [outer for outer in chain if outer.has("IsolatedFromAbove")]
    return next((outer for outer in reversed(isolated) if not outer.has("SymbolTable")), isolated[0])


class Names:
    """The names of one function. MLIR's parser lets none of them repeat one of the regions around it."""

    def __init__(self, scope: Operation) -> None:
        # Some of the regions may since have lost the name.
        self._regions: dict[str, list[Region]] = {}
        self._around = [region for owner in scope.ancestors() for region in owner.regions]
        self._numbers: defaultdict[str, Iterator[int]] = defaultdict(count)
        for region in (region for op in scope.walk() for region in op.regions):
            for name in region.names:
                self.note(name, region)

    def note(self, name: str, region: Region) -> None:
        self._regions.setdefault(name, []).append(region)

    def fresh(self, stem: str) -> str:
        """`%stem`, or else `%stem_1` and so on: a name that nothing in the function has had."""
        for number in self._numbers[stem]:
            name = f"%{stem}_{number}" if number else f"%{stem}"
            if name not in self._regions and not any(name in region.names for region in self._around):
                break
        self._regions[name] = []
        return name

    def is_repeated(self, value: Value) -> bool:
        """Whether anything else in the function has the value's name."""
        name = base_name(value.name)
        return len({region for region in self._regions.get(name, ()) if name in region.names}) > 1

    def repeats_outer_name(self, value: Value) -> bool:
        name, op = base_name(value.name), value.block.region.op
        while not op.is_root:
            other = op.block.region.names.get(name)
            if other and _is_defined_before(other, op):
                return True
            op = op.block.region.op
        return False

    def is_repeated_within(self, value: Value) -> bool:
        """Whether a region that can see the value defines its name again."""
        name, home = base_name(value.name), value.block.region
        regions = self._regions.get(name, [])
        # Each of a thousand small loops may use the name, so the shorter of the two lists is searched.
        if len(regions) > 2 and len(within := [*islice(home.op.walk(), len(regions))]) < len(regions):
            regions = [region for op in within for region in op.regions]
        for region in regions:
            if region is not home and name in region.names and home.contains(region.op):
                beside = next(op for op in (region.op, *region.op.ancestors()) if op.block.region is home)
                if _is_defined_before(value, beside):
                    return True
        return False


def _is_defined_before(value: Value, op: Operation) -> bool:
    """For an op of the value's region. Among several blocks a use may come first, so any place counts."""
    return value.is_argument or len(value.block.region.blocks) > 1 or is_before(value.op, op)
