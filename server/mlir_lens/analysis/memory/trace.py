"""What `execution` records of a function: its buffers, and what happens to them step by step."""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from enum import IntEnum
from typing import Literal, NamedTuple

from mlir_lens.analysis.memory.conditions import ALWAYS, Condition
from mlir_lens.analysis.memory.facts import Origin
from mlir_lens.analysis.memory.numbers import Context
from mlir_lens.ir.nodes import Operand, Operation, Value


class Buffer:
    """One buffer of one run. An allocation in a loop makes one for each round that is followed.

    It exists if `born`, and is not freed so far if `held`. `size` is in bytes. It stands for `count` like
    buffers, or with `None` for any number. One that `is_managed` is a tensor's, which the compiler frees. One
    that `is_clone` is made by deallocation, as a function must not return a buffer that is not its own.
    """

    __slots__ = (
        "born",
        "count",
        "held",
        "is_clone",
        "is_lost",
        "is_managed",
        "is_received",
        "origin",
        "size",
        "slots",
        "time",
    )

    def __init__(self, origin: Origin, born: Condition, time: int, size: int | None) -> None:
        self.origin = origin
        self.born = self.held = born
        self.time = time
        self.size = size
        self.count: int | None = 1
        self.is_managed = self.is_clone = False
        # Whether a callee has allocated it.
        self.is_received = False
        # Whether it can be reached in ways that we do not follow.
        self.is_lost = False
        # The memrefs that are stored in it, by their indices.
        self.slots: dict[tuple[int, ...], Pointer] = {}


class Target(NamedTuple):
    """A value is in `buffer` if `when`.

    `view` is the value that made it a mere view, which must not be freed. One that `is_base` may be freed
    even if it was taken from such a view.
    """

    buffer: Buffer
    when: Condition = ALWAYS
    view: Value | None = None
    may_be_empty: bool = False
    is_base: bool = False


Pointer = tuple[Target, ...]


def pointer_in(binding: Pointer | Condition | int | None) -> Pointer:
    """Empty for a value that is no buffer."""
    return binding if isinstance(binding, tuple) and not isinstance(binding, Condition) else ()


class Loop:
    """One run of a loop, from its first round to its last. If it `is_assumed`, it may not run at all."""

    __slots__ = ("end", "is_assumed", "op", "start", "trips")

    def __init__(self, op: Operation, start: int, trips: int | None) -> None:
        self.op = op
        self.start = self.end = start
        self.trips = trips
        self.is_assumed = trips is None


class Footing(IntEnum):
    """Whether a round can be reached if the first one can."""

    SURE = 0
    FOR_SOME_ARGUMENTS = 1
    UNKNOWN = 2


class Round:
    """One round of a loop, or one run of a region whose control flow we do not know.

    It `is_guarded` if it may be skipped in the first round of a loop around it, and yet run in later ones.
    """

    __slots__ = ("footing", "is_guarded", "loop", "outer", "path")

    def __init__(
        self, loop: Loop, outer: Round | None, path: Condition, footing: Footing, is_guarded: bool
    ) -> None:
        self.loop = loop
        self.outer = outer
        self.path = path
        self.footing: Footing = max(footing, outer.footing) if outer else footing
        self.is_guarded = is_guarded

    def outwards(self) -> list[Round]:
        rounds = [self]
        while outer := rounds[-1].outer:
            rounds.append(outer)
        return rounds


class BlockRun:
    """One run of a block, which ends at the time `end`."""

    __slots__ = ("end", "last_op")

    def __init__(self, last_op: Operation) -> None:
        self.end = 0
        self.last_op = last_op


# "mention" needs the buffer but not its elements. "release" ends a stack buffer. After "doubt" we do not
# know whether the buffer is freed. "escape" hands it to something that may do anything. A callee's
# "reread" may see only what that callee has written. "copy" is the write of a copy that bufferization adds.
StepKind = Literal[
    "allocate",
    "read",
    "reread",
    "write",
    "copy",
    "free",
    "mention",
    "escape",
    "return",
    "release",
    "doubt",
    "call",
]


class Step(NamedTuple):
    """One thing that `op` does if `path` leads to it. A step's time is its place in the trace.

    A read or write may turn out to touch nothing, as under a mask, unless `sure`. For a call, `inside` is the
    op of the callee that does it. The value of `use` is needed until the end of `repeated_by`, the outermost
    loop that it is defined outside of, and is in scope until the end of `scope`.
    """

    kind: StepKind
    op: Operation
    use: Operand | None
    targets: Pointer
    path: Condition
    round: Round | None
    sure: Condition = ALWAYS
    inside: Operation | None = None
    repeated_by: Loop | None = None
    scope: BlockRun | None = None


class Call(NamedTuple):
    callee: Operation
    context: Context


class Trace(NamedTuple):
    """`exits` has the path to each return. It `returns` on any, with these `results` and `returned` buffers.

    `inputs` names the arguments that an unknown is computed from, if callers are free to make it true or
    false. `parameters` numbers the `i1` argument that an unknown is, and `calls` goes by time. Constant
    arguments might tell more of a trace that `is_vague`. One that `is_partial` calls something that we
    cannot see into.
    """

    steps: Sequence[Step]
    buffers: Sequence[Buffer]
    exits: Sequence[tuple[Operation, Condition]]
    returns: Condition
    returned: Mapping[Buffer, Condition]
    results: Sequence[Pointer | Condition | int | None]
    result_sizes: Sequence[Sequence[int | None]]
    inputs: Mapping[int, frozenset[Value]]
    parameters: Mapping[int, int]
    calls: Mapping[int, Call]
    is_vague: bool
    is_partial: bool


class Touch(NamedTuple):
    """The callee may do this to an argument. It does if `sure`, at `op`."""

    sure: Condition
    op: Operation


class ArgumentUse(NamedTuple):
    """What a function does to the buffer of an argument.

    `first_read` is a read before any write. It `frees_as_given` if the argument must be no mere view.
    """

    read: Touch | None = None
    first_read: Touch | None = None
    write: Touch | None = None
    free: Touch | None = None
    frees_as_given: bool = False
    is_lost: bool = False


class NewBuffer(NamedTuple):
    """One that the function allocates and returns."""

    born: Condition
    size: int | None
    is_managed: bool
    is_clone: bool
    is_lost: bool
    is_written: bool


class Returned(NamedTuple):
    """A result is, if `when`, in the argument or new buffer of this number, in this global, or elsewhere."""

    when: Condition
    kind: Literal["argument", "new", "global", "unknown"]
    source: int | Operation = 0
    is_view: bool = False


class Outcome(NamedTuple):
    """What callers need to know of a function. `kept` has the bytes that it neither frees nor returns."""

    arguments: Mapping[int, ArgumentUse]
    new_buffers: Sequence[NewBuffer]
    results: Sequence[Sequence[Returned] | Condition | int | None]
    result_sizes: Sequence[Sequence[int | None]]
    parameters: Mapping[int, int]
    kept: int
    is_vague: bool


def may_run(step: Step) -> bool:
    """Whether the step lies in a loop that may not run at all."""
    return step.round is not None and any(it.loop.is_assumed for it in step.round.outwards())
