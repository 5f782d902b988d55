"""Gives the values in the tool's output the names that they have in the source, where they survive."""

from collections.abc import Callable, Iterator, Sequence
from itertools import count

from mlir_lens.ir.nodes import Operation, Region, Value
from mlir_lens.pausing import checkpoint
from mlir_lens.pipeline.renaming import group_name, names_of, rows_of, with_names
from mlir_lens.syntax.chunk import Chunk

Origins = Callable[[Operation], Sequence[Operation]]


def in_source_names(printed: Chunk, source: Chunk, origins: Origins) -> list[str]:
    """The lines of `printed`. A new value never takes a name that the source has."""
    payload = (op for op in source.root.walk() if not op.name.startswith("transform."))
    reserved = {group_name(it) for op in payload for it in (*op.results, *op.arguments)}
    namer = _Namer(dict(_surviving(printed, origins)), reserved)
    namer.name_inside(printed.root.regions[0], set())
    lines = [*printed.lines]
    for op, rows in rows_of(printed.statements):
        checkpoint()
        names = names_of(op, lambda value: namer.names.get(value, value.name))
        if op.results and _is_group(op.results) and "#" not in namer.names[op.results[0]]:
            group = group_name(op.results[0])
            names[group] = ", ".join([namer.names[result] for result in op.results])
            lines[rows[0]] = lines[rows[0]].replace(f"{group}:{len(op.results)} =", f"{group} =", 1)
        if any(old != new for old, new in names.items()):
            for row in dict.fromkeys(rows):
                lines[row] = with_names(lines[row], names)
    return lines


def _is_group(values: Sequence[Value]) -> bool:
    return len(values) > 1 and all(group_name(it) == group_name(values[0]) for it in values)


def _surviving(printed: Chunk, origins: Origins) -> Iterator[tuple[Value, Value]]:
    """An op is lowered to several with its location. The last with its types computes its results."""
    best: dict[tuple[Operation, Operation | None], tuple[tuple[bool, bool], Operation]] = {}
    function = None
    for op in printed.root.walk():
        checkpoint()
        function = op if op.has("IsolatedFromAbove") else function
        for origin in () if op.is_root else origins(op):
            is_same_op, has_same_types = op.name == origin.name, _types(op.results) == _types(origin.results)
            if len(op.results) == len(origin.results) and (is_same_op or (has_same_types and op.operands)):
                rank = has_same_types, is_same_op
                known, rival = best.get((origin, function), (rank, op))
                if rank > known or (rank == known and not rival.encloses(op)):
                    best[origin, function] = rank, op
            if is_same_op and _types(op.arguments) == _types(origin.arguments):
                yield from zip(op.arguments, origin.arguments, strict=True)
    # Of ops that were fused, the last gives the names.
    for (origin, _), (_, op) in sorted(best.items(), key=lambda item: item[0][0].line):
        yield from zip(op.results, origin.results, strict=True)


def _types(values: Sequence[Value]) -> list[str | None]:
    return [value.type.text if value.type else None for value in values]


class _Namer:
    def __init__(self, originals: dict[Value, Value], reserved: set[str]) -> None:
        self.names: dict[Value, str] = {}
        self._originals = originals
        self._reserved = reserved
        self._fresh = (name for number in count() if (name := f"%new{number}") not in reserved)

    def name_inside(self, region: Region, visible: set[str]) -> None:
        own: list[str] = []
        for block in region.blocks:
            groups = [[argument] for argument in block.arguments]
            for op in block.ops:
                groups += [[*op.results]] if _is_group(op.results) else [[it] for it in op.results]
            for values in groups:
                checkpoint()
                names = self._names_for(values, visible)
                self.names.update(zip(values, names, strict=True))
                own += (name.partition("#")[0] for name in names)
                visible.update(own[-len(names) :])
        for op in (op for block in region.blocks for op in block.ops):
            for inner in op.regions:
                self.name_inside(inner, visible)
        visible.difference_update(own)

    def _names_for(self, values: list[Value], visible: set[str]) -> list[str]:
        originals = [self._originals[value] for value in values if value in self._originals]
        fits = len(originals) == len(values) and (
            all(it.name and "#" not in it.name for it in originals) or _is_group(originals)
        )
        if fits and all(it.name for it in originals) and visible.isdisjoint(map(group_name, originals)):
            return [it.name for it in originals]
        name = group_name(values[0])
        if name in self._reserved or name in visible:
            name = next(self._fresh)
        return [name + value.name.removeprefix(group_name(value)) for value in values]
