"""One pass over ops in the order of the text, which hands each part to the check that it needs."""

from contextlib import suppress
from typing import NamedTuple

from mlir_lens.analysis.one_shot.facts import MALFORMED
from mlir_lens.analysis.verify import ops, regions
from mlir_lens.analysis.verify.aliases import location_aliases, uses_broken_alias
from mlir_lens.analysis.verify.faults import Fault, is_known
from mlir_lens.analysis.verify.values import ValueLedger
from mlir_lens.dialects.releases.fixes import outdated
from mlir_lens.ir.nodes import Block, Operation, Region, Value
from mlir_lens.ir.shapes import Shape
from mlir_lens.pausing import checkpoint
from mlir_lens.syntax.chunk import Chunk


class Findings(NamedTuple):
    """The faults within a part of the file, and what in it has to be checked against the rest."""

    faults: list[Fault]
    # The first user of each alias.
    alias_users: dict[str, Operation | Block]
    location_aliases: frozenset[str]
    # The ops that name a symbol, and whether their own types are right.
    symbol_users: list[tuple[Operation, bool]]


class Walk:
    """`visible` holds the names defined so far that are in scope, as MLIR's parser has them."""

    def __init__(self, chunk: Chunk) -> None:
        self._chunk = chunk
        self._ledger = ValueLedger()
        self._faults: list[Fault] = []
        # Ops whose types cannot be trusted, so that nothing else is blamed for them.
        self._faulty: set[Operation] = set()
        self._alias_users: dict[str, Operation | Block] = {}
        self._symbol_users: list[tuple[Operation, bool]] = []
        self._profiles: dict[Shape, ops.Profile] = {}

    def findings(self, unit: Operation | None = None) -> Findings:
        faults = [*self._faults, *self._ledger.faults(self._faulty)]
        locations = location_aliases(self._chunk, unit) if unit else frozenset()
        return Findings(faults, self._alias_users, locations, self._symbol_users)

    def statement(self, op: Operation, previous: Operation | None, visible: dict[str, Value]) -> None:
        """An op that stands in a module. The body of a module is left to the caller."""
        self._run([op], previous, visible, [], in_entry=True, in_module=True)

    def _run(
        self,
        run: list[Operation],
        previous: Operation | None,
        visible: dict[str, Value],
        added: list[str],
        in_entry: bool,
        in_module: bool = False,
    ) -> None:
        ledger, profiles = self._ledger, self._profiles
        for op in run:
            shape = op.shape
            profile = profiles.get(shape)
            if profile is None:
                profile = profiles[shape] = ops.profile_of(op, self._chunk)
                self._note_aliases(shape, op)
            if (
                shape.understood
                and op.operands
                and not profile.has_broken_alias
                and ledger.use(op, visible, in_entry)
            ):
                self._faulty.add(op)
            if not profile.is_plain:
                self._inspect(op, previous, profile)
            if op.regions and not (in_module and op.has("SymbolTable")):
                is_open = shape.understood and "IsolatedFromAbove" not in shape.traits
                for region in op.regions:
                    self._region(region, visible if is_open else {}, in_entry)
            if op.results:
                ledger.define(op.results, visible, added)
            previous = op
            checkpoint()

    def _region(self, region: Region, visible: dict[str, Value], in_entry: bool) -> None:
        owner = region.op
        added: list[str] = []
        for block in region.blocks:
            if block.label:
                self._label(block, block.label.shape)
            self._ledger.define(block.arguments, visible, added)
            self._run(block.ops, None, visible, added, in_entry and block is region.blocks[0])
        for name in added:
            del visible[name]
        if owner not in self._faulty and is_known(owner):
            with suppress(*MALFORMED):
                self._faults += regions.region_faults(region, self._faulty)

    def _label(self, block: Block, shape: Shape) -> None:
        found = [*regions.label_faults(block)]
        self._faults += found
        self._note_aliases(shape, block)
        if found or uses_broken_alias(shape.aliases_used, self._chunk.reader.terms):
            self._faulty.add(block.region.op)

    def _note_aliases(self, shape: Shape, user: Operation | Block) -> None:
        if shape.aliases_used and (shape.understood or isinstance(user, Block)):
            for name in sorted(shape.aliases_used):
                self._alias_users.setdefault(name, user)

    def _inspect(self, op: Operation, previous: Operation | None, profile: ops.Profile) -> None:
        shape = op.shape
        if not is_known(op):
            if not (shape.generic and shape.understood):
                self._ledger.mention(op)
            self._faults += ops.unknown_op_faults(op, previous, self._chunk)
        if shape.problem or profile.has_broken_alias:
            self._faulty.add(op)
        if old := outdated(op):
            self._faults.append(Fault(op, "outdated-op", old.message))
        if not shape.understood:
            return
        if op not in self._faulty and (fault := ops.parent_fault(op) or ops.understood_op_fault(op, profile)):
            self._faults.append(fault)
            self._faulty.add(op)
        if shape.successors:
            self._faults += regions.branch_faults(op, self._faulty)
        if profile.names_symbols:
            self._symbol_users.append((op, op not in self._faulty))
