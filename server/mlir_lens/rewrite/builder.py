"""Makes new ops, and puts them one after another at one place."""

from collections.abc import Callable, Mapping, Sequence
from typing import TYPE_CHECKING

from mlir_lens.ir.attributes import Attribute
from mlir_lens.ir.definitions import OpDefinition
from mlir_lens.ir.nodes import Block, Operand, Operation, Region, Value
from mlir_lens.ir.scopes import base_name
from mlir_lens.ir.types import Type
from mlir_lens.rewrite.declined import Declined
from mlir_lens.rewrite.names import stem_of
from mlir_lens.rewrite.printing.forms import OpText
from mlir_lens.rewrite.printing.printer import Blueprint

if TYPE_CHECKING:
    from mlir_lens.rewrite.rewriter import Rewriter

# By their names in ODS. A plain list will do for an op with at most one group whose size varies.
Operands = Sequence[Value] | Mapping[str, Sequence[Value]]


def grouped(definition: OpDefinition, operands: Operands) -> dict[str, Sequence[Value]]:
    groups: dict[str, Sequence[Value]] = {declared.name: () for declared in definition.operands}
    if isinstance(operands, Mapping):
        if not operands.keys() <= groups.keys():
            raise ValueError(f"the operands of {definition.name} are {[*groups]}, not {[*operands]}")
        return groups | dict(operands)
    varying = sum(declared.arity != "one" for declared in definition.operands)
    extra, start = len(operands) - len(groups) + varying, 0
    if extra < 0 or (extra and varying != 1):
        raise ValueError(f"give the {len(operands)} operands of {definition.name} by the names {[*groups]}")
    for declared in definition.operands:
        end = start + (1 if declared.arity == "one" else extra)
        groups[declared.name], start = operands[start:end], end
    return groups


def uses_of(op: Operation, values: Sequence[Value | None]) -> list[Operand]:
    uses = [Operand(op, index, value.name if value else "") for index, value in enumerate(values)]
    for use, value in zip(uses, values, strict=True):
        use.value = value
    return uses


class Builder:
    """New ops take the location of `near`, and spell types with its aliases.

    A `name` is either a stem such as "copy", which is numbered if need be, or a name such as "%x" that is
    wanted as it is. The rewriter renames a value only where its name would clash.
    """

    def __init__(self, rewriter: "Rewriter", near: Operation, put: Callable[[Operation], None]) -> None:
        self.rewriter = rewriter
        self.near = near
        # Also moves an op that stands elsewhere, with its comments.
        self.put = put

    def create(
        self,
        op_name: str,
        operands: Operands = (),
        results: Sequence[Type] = (),
        attributes: Mapping[str, Attribute] = {},
        *,
        name: str = "",
        regions: Sequence[Region] = (),
        successors: Sequence[str] = (),
    ) -> Operation:
        """Make `regions` with `region`, and fill them afterwards through `Rewriter.at_end`."""
        rewriter, near = self.rewriter, self.near
        composer = rewriter.composer_for(near)
        definition = composer.chunk.catalog.lookup(op_name)
        if definition is None:
            raise Declined(f"The op {op_name} is not known here.")
        blueprint = Blueprint(
            definition, grouped(definition, operands), results, attributes, regions, successors
        )
        text = OpText(composer.new_form(blueprint, near), rewriter.location_of(near))
        return self._make(text, blueprint.flat_operands, results, name, regions)

    def value(
        self,
        op_name: str,
        operands: Operands,
        type_: Type,
        attributes: Mapping[str, Attribute] = {},
        *,
        name: str = "",
    ) -> Value:
        """The result of a new op that has one."""
        return self.create(op_name, operands, (type_,), attributes, name=name).results[0]

    def argument(self, type_: Type, name: str) -> Value:
        """A value for `region`, or for `Rewriter.update` to make a result or a block argument."""
        return Value(self._name(name), type_, self.near, 0)

    def region(self, arguments: Sequence[Value] = ()) -> Region:
        """One empty block."""
        region = Region(self.near.column, "")
        block = Block(region)
        region.blocks, block.arguments = [block], [*arguments]
        for index, value in enumerate(arguments):
            value.owner, value.index = block, index
        self.rewriter.tree.new.update((region, block))
        return region

    def clone(self, op: Operation, mapping: dict[Value, Value] | None = None, name: str = "") -> Operation:
        """A copy in the op's own words. `mapping` replaces what it uses, and gains what it defines."""
        mapping = {} if mapping is None else mapping
        if any(len(region.blocks) > 1 for region in op.regions):
            raise Declined(f"{op.name} has several blocks, so it is not copied.")
        regions = []
        for region in op.regions:
            arguments = [Value(value.name, value.type, op, 0) for value in region.arguments]
            mapping.update(zip(region.arguments, arguments, strict=True))
            regions.append(self.region(arguments))
        operands = [mapping.get(use.value, use.value) if use.value else None for use in op.operands]
        name = name or stem_of(next(iter(op.results), None), "copy")
        text, types = self.rewriter.tree.text_of(op), [value.type for value in op.results]
        copy = self._make(text, operands, types, name, regions)
        mapping.update(zip(op.results, copy.results, strict=True))
        for region, fresh in zip(op.regions, regions, strict=True):
            fresh.default_dialect = region.default_dialect
            for inner in region.blocks[0].ops if region.blocks else ():
                own_name = base_name(inner.results[0].name) if inner.results else ""
                self.rewriter.at_end(fresh.blocks[0]).clone(inner, mapping, own_name)
        return copy

    def _name(self, name: str) -> str:
        return name if name[:1] == "%" else self.rewriter.names(self.near).fresh(name or "value")

    def _make(
        self,
        text: OpText,
        operands: Sequence[Value | None],
        results: Sequence[Type | None],
        name: str,
        regions: Sequence[Region],
    ) -> Operation:
        near, parsed, tree = self.near, text.form.parsed, self.rewriter.tree
        op = Operation(parsed.name, near.offset, near.column, 0, near.column + 1)
        op.block, op.parsed, op.regions, op.operands = near.block, parsed, regions, uses_of(op, operands)
        name = self._name(name) if results else ""
        op.results = [
            Value(f"{name}#{index}" if len(results) > 1 else name, type_, op, index)
            for index, type_ in enumerate(results)
        ]
        for region, named in zip(regions, parsed.region_arguments, strict=True):
            region.op = op
            region.blocks[0].label = self.rewriter.label_for(region.blocks[0], region.arguments, bool(named))
        tree.texts[op] = text
        tree.new.add(op)
        tree.loose.add(op)
        self.put(op)
        return op
