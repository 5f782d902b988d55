"""Readable names for new values."""

from collections import defaultdict
from collections.abc import Iterator
from itertools import count

from mlir_lens.ir.nodes import Operation, Region, Value
from mlir_lens.ir.scopes import base_name
from mlir_lens.refactor.toolkit.legibility import isolated_around


def stem_of(value: Value | None, fallback: str) -> str:
    """`x` for `%x` or `%x#1`. A numbered value says nothing, and no letter may follow its digits."""
    stem = base_name(value.name)[1:] if value else ""
    return stem if stem and not stem.isdigit() else fallback


class Names:
    """Hands out names that are free throughout the function around `op`. Use one for a whole edit."""

    def __init__(self, op: Operation) -> None:
        self._taken = {name for region in _regions_sharing_names(op) for name in region.names}
        self._numbers: defaultdict[str, Iterator[int]] = defaultdict(count)

    def fresh(self, stem: str) -> str:
        """`%stem`, or else `%stem_1` and so on. The stem starts with a letter."""
        numbered = (f"%{stem}_{number}" if number else f"%{stem}" for number in self._numbers[stem])
        name = next(name for name in numbered if name not in self._taken)
        self._taken.add(name)
        return name

    def derived(self, value: Value | None, suffix: str) -> str:
        """`%x_suffix` for `%x`, and `%suffix` for `%0`."""
        stem = stem_of(value, "")
        return self.fresh(f"{stem}_{suffix}" if stem else suffix)


def is_defined_once(value: Value) -> bool:
    """Whether nothing else in its function has its name, so that it can move to any region there."""
    name = base_name(value.name)
    return sum(name in region.names for region in _regions_sharing_names(value.op)) <= 1


def _regions_sharing_names(op: Operation) -> list[Region]:
    """MLIR's parser lets no name of a function repeat one of the regions around it."""
    unit = isolated_around(op)
    return [region for owner in (*unit.walk(), *unit.ancestors()) for region in owner.regions]
