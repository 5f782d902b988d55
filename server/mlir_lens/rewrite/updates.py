"""Carries out `Rewriter.update`, in the way that keeps most of the op's text."""

from collections.abc import Mapping, Sequence
from itertools import groupby
from typing import TYPE_CHECKING

from mlir_lens.ir.attributes import Attribute
from mlir_lens.ir.nodes import Block, Operation, Region, Value
from mlir_lens.ir.scopes import base_name
from mlir_lens.ir.terms import surely_differ
from mlir_lens.pausing import checkpoint
from mlir_lens.rewrite.builder import Operands, grouped, uses_of
from mlir_lens.rewrite.declined import Declined, described
from mlir_lens.rewrite.printing.composing import renamed
from mlir_lens.rewrite.printing.forms import Form, Pieces, label_pieces, named_arguments
from mlir_lens.rewrite.printing.printer import Blueprint, type_of
from mlir_lens.rewrite.tree import Parts

if TYPE_CHECKING:
    from mlir_lens.rewrite.rewriter import Rewriter


class Update:
    def __init__(
        self,
        rewriter: "Rewriter",
        op: Operation,
        name: str,
        operands: Operands | None,
        results: Sequence[Value] | None,
        arguments: Mapping[Block, Sequence[Value]],
        attributes: Mapping[str, Attribute | None],
        regions: Sequence[Region] | None,
        successors: Sequence[str] | None,
    ) -> None:
        self._rewriter, self._tree, self._composer = rewriter, rewriter.tree, rewriter.composer_for(op)
        self._op, self._name, self._new_name, self._operands = op, name or op.name, name, operands
        self._results = [*(op.results if results is None else results)]
        self._arguments, self._attributes = arguments, attributes
        self._regions = op.regions if regions is None else regions
        self._successors = op.parsed.successors if successors is None else successors

    def run(self, respell: bool) -> None:
        op, rewriter = self._op, self._rewriter
        if not respell and self._changes_only_labels():
            self._inherit_locations([])
            for block in self._arguments:
                self._set_arguments(block, is_named_by_op=False)
            return
        text, old_results = self._tree.text_of(op), op.results
        self._inherit_locations(text.form.pieces)
        found = None if respell else self._in_own_words(text.form)
        form, operands = found or self._reprinted()
        for region in self._regions:
            region.op = op
        parts = Parts(
            form.parsed, text._replace(form=form), uses_of(op, operands), self._results, self._regions
        )
        rewriter.expect_unused([value for value in old_results if value not in self._results])
        rewriter.take(self._tree.refit(op, parts), op)
        self._name_results(old_results)
        for region, named in zip(self._regions, form.parsed.region_arguments, strict=False):
            for block in region.blocks:
                self._set_arguments(block, bool(named) and block is region.blocks[0])

    def _changes_only_labels(self) -> bool:
        op = self._op
        is_same = self._operands is None and self._results == [*op.results] and self._regions is op.regions
        is_same = is_same and self._successors is op.parsed.successors
        is_later = [block is not block.region.blocks[0] for block in self._arguments]
        return is_same and not (self._new_name or self._attributes) and bool(is_later) and all(is_later)

    def _set_arguments(self, block: Block, is_named_by_op: bool) -> None:
        checkpoint()
        arguments = self._arguments.get(block, block.arguments)
        is_labelled_right = not block.label if is_named_by_op else block.label or not arguments
        if block in self._arguments or not is_labelled_right or block in self._tree.new:
            # In generic form, a block that loses all its ops exists only if it has a label.
            is_needed = self._op.parsed.generic and block in self._arguments
            label = self._rewriter.label_for(block, arguments, is_named_by_op, is_needed)
            kept = set(arguments)
            self._rewriter.expect_unused([value for value in block.arguments if value not in kept])
            self._rewriter.take(self._tree.set_arguments(block, [*arguments], label), self._op)

    def _old_operands(self) -> list[Value]:
        """A name that is undefined or mistyped gets a stand-in, so that it is written again as it was."""
        return [
            use.value
            if use.value and not surely_differ(use.type, use.value.type)
            else Value(use.name, use.type, self._op, 0)
            for use in self._op.operands
        ]

    def _in_own_words(self, form: Form) -> tuple[Form, Sequence[Value]] | None:
        op = self._op
        is_plain = self._operands is None and self._results == [*op.results] and not self._arguments
        if isinstance(self._operands, Mapping) or self._regions is not op.regions:
            return None
        if self._successors is not op.parsed.successors:
            return None
        if not (op.parsed.understood and op.parsed.definition) and is_plain and self._new_name:
            return form.with_pieces(renamed(form.pieces, self._name), form.parsed), self._old_operands()
        operands = self._old_operands() if self._operands is None else self._operands
        if self._attributes:
            declared = {it.name for it in op.parsed.definition.attributes} if op.parsed.definition else set()
            is_discardable = is_plain and self._name == op.name and declared.isdisjoint(self._attributes)
            found = self._composer.with_attributes(op, self._attributes) if is_discardable else None
        elif len(operands) != len(op.operands) or len(self._results) not in (0, len(op.results)):
            found = None
        else:
            found = self._composer.retyped(op, self._new_name, operands, [*map(type_of, self._results)])
        return (found, operands) if found and self._names_the_arguments(found) else None

    def _names_the_arguments(self, form: Form) -> bool:
        return all(
            [it.type for it in named] == [it.type for it in self._arguments[region.blocks[0]]]
            for region, named in zip(self._regions, form.parsed.region_arguments, strict=False)
            if named and region.blocks[0] in self._arguments
        )

    def _reprinted(self) -> tuple[Form, Sequence[Value]]:
        op, given = self._op, self._operands
        definition = self._composer.chunk.catalog.lookup(self._name)
        if definition is None or not op.parsed.understood:
            raise Declined(f"The syntax of {described(op)} is not known, so it cannot be edited.")
        flat = self._old_operands() if given is None or isinstance(given, Mapping) else given
        is_alike = op.parsed.segments.keys() <= {declared.name for declared in definition.operands}
        groups: Operands = flat
        if is_alike and len(flat) == len(op.operands):
            groups = {name: flat[at] for name, at in op.parsed.segments.items()}
        if isinstance(given, Mapping):
            groups = {**(groups if isinstance(groups, Mapping) else {}), **given}
        attributes = {name: value for name, value in {**op.attributes, **self._attributes}.items() if value}
        regions = [*map(self._as_it_will_be, self._regions)]
        results = [*map(type_of, self._results)]
        blueprint = Blueprint(
            definition, grouped(definition, groups), results, attributes, regions, self._successors
        )
        form = self._composer.reprinted(op, blueprint, self._tree.argument_locations)
        return form, blueprint.flat_operands

    def _as_it_will_be(self, region: Region) -> Region:
        """A stand-in that shows the printer the region's new arguments."""
        if not region.blocks or region.blocks[0] not in self._arguments:
            return region
        stand_in = Region(region.column, region.default_dialect)
        entry = Block(stand_in, region.blocks[0].label)
        entry.arguments, stand_in.blocks = self._arguments[region.blocks[0]], [entry]
        return stand_in

    def _inherit_locations(self, pieces: Pieces) -> None:
        """An argument keeps its location, and hands it to a new one of its name."""
        locations = self._tree.argument_locations
        sources = [(pieces, named_arguments(self._op))] if self._op.regions and pieces else []
        for block in self._arguments:
            if block.label and block not in self._tree.source_labels and block not in self._tree.new:
                sources.append((label_pieces(block), [*block.arguments]))
        for written, arguments in sources:
            number = -1
            for piece in written:
                number += piece.kind == "argument"
                if piece.kind == "location" and 0 <= number < len(arguments):
                    locations[arguments[number]] = piece.text
        for block, new in self._arguments.items():
            by_name = {value.name: locations[value] for value in block.arguments if value in locations}
            locations.update((value, by_name[value.name]) for value in new if value.name in by_name)

    def _name_results(self, old: Sequence[Value]) -> None:
        """`%r` with one more result is `%r:2`, and `%r:2` with one less is `%r`."""
        results, rewriter = self._results, self._rewriter
        bases = [base_name(value.name) for value in results]
        if len(results) > len(old) and len({base_name(value.name) for value in old}) == 1 and old[0].name:
            bases = [base_name(old[0].name)] * len(results)
        elif any(bases) and not all(bases):
            unused = rewriter.names(self._op).fresh("unused")
            bases = [base or unused for base in bases]
        for base, pairs in groupby(zip(bases, results, strict=True), lambda pair: pair[0]):
            group = [value for _, value in pairs]
            for number, value in enumerate(group if base else ()):
                if (name := f"{base}#{number}" if group[1:] else base) != value.name:
                    rewriter.take(self._tree.rename(value, name), self._op)
