"""Holds back the changes until every op has been seen, since the analysis is about the tensor program."""

from collections import defaultdict
from collections.abc import Iterator, Mapping, Sequence
from contextlib import contextmanager
from dataclasses import dataclass, field

from mlir_lens.interfaces.bufferization_records import Refusal
from mlir_lens.interfaces.rewriting import host_of
from mlir_lens.ir.attributes import Attribute
from mlir_lens.ir.invalid import InvalidIR
from mlir_lens.ir.nodes import Block, Operand, Operation, Value
from mlir_lens.pausing import checkpoint
from mlir_lens.rewrite.builder import Builder, Operands
from mlir_lens.rewrite.declined import Declined
from mlir_lens.rewrite.rewriter import Rewriter


@dataclass
class Kept:
    """The arguments of `Rewriter.update`."""

    name: str = ""
    operands: Operands | None = None
    results: Sequence[Value] | None = None
    arguments: dict[Block, Sequence[Value]] = field(default_factory=dict)
    attributes: Mapping[str, Attribute | None] = field(default_factory=dict)


@contextmanager
def refusing_at(op: Operation) -> Iterator[None]:
    try:
        yield
    except InvalidIR as error:
        raise Refusal(op, f"{op.name} has no memref form: {error}") from error
    except Declined as refusal:
        reason = str(refusal).removesuffix(".")
        raise Refusal(op, reason[0].lower() + reason[1:]) from refusal


class Draft:
    def __init__(self, rewriter: Rewriter) -> None:
        self.rewriter = rewriter
        self._before: defaultdict[Operation, list[Operation]] = defaultdict(list)
        self._after: defaultdict[Operation, list[Operation]] = defaultdict(list)
        self._at_start: defaultdict[Block, list[Operation]] = defaultdict(list)
        self.kept: dict[Operation, Kept] = {}
        self.rebound: dict[Operand, Value] = {}
        self.erased: list[Operation] = []

    def before(self, host: Operation, near: Operation) -> Builder:
        return Builder(self.rewriter, near, lambda op: self._before[host].append(op))

    def after(self, host: Operation, near: Operation) -> Builder:
        return Builder(self.rewriter, near, lambda op: self._after[host].append(op))

    def at_start(self, block: Block, near: Operation) -> Builder:
        return Builder(self.rewriter, near, lambda op: self._at_start[block].append(op))

    def after_definition(self, value: Value) -> Builder:
        return (
            self.at_start(value.block, value.op)
            if value.is_argument
            else self.after(host_of(value.op), value.op)
        )

    def commit(self) -> None:
        rewriter = self.rewriter
        with rewriter.together():
            for host, ops in self._after.items():
                _put_all(rewriter.after(host), ops)
            for host, ops in self._before.items():
                _put_all(rewriter.before(host), ops)
            for block, ops in self._at_start.items():
                _put_all(rewriter.at_start(block), ops)
            for use, value in self.rebound.items():
                rewriter.set_operand(use, value)
            for op, kept in self.kept.items():
                checkpoint()
                with refusing_at(op):
                    rewriter.update(op, **vars(kept))
            for op in self.erased:
                checkpoint()
                rewriter.erase(op)


def _put_all(builder: Builder, ops: Sequence[Operation]) -> None:
    checkpoint()
    for op in ops:
        builder.put(op)
