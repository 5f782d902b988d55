"""Bugs in who frees a buffer and when: leaks, uses after a free, and frees of what must not be freed."""

from collections.abc import Callable, Iterator

from mlir_lens.analysis.memory.certainty import certainty
from mlir_lens.analysis.memory.conditions import NEVER, Condition, any_of, both, either, implies
from mlir_lens.analysis.memory.fault import MemoryFault, Site, where_from
from mlir_lens.analysis.memory.outcomes import left_behind
from mlir_lens.analysis.memory.trace import Buffer, Step, Target, Trace
from mlir_lens.interfaces.buffers import is_constant_global
from mlir_lens.ir.nodes import Operation, Value
from mlir_lens.pausing import checkpoint
from mlir_lens.text.display import show_bytes

_MOST_EXITS = 16
_ON_A_PATH = ", for some values of the arguments"
_VERBS = {"read": "read", "reread": "read", "write": "written", "return": "returned"}


def ownership_faults(trace: Trace) -> Iterator[MemoryFault]:
    check = _Check(trace)
    for step in trace.steps:
        checkpoint()
        if step.kind == "doubt":
            check.doubtful.update(target.buffer for target in step.targets)
        elif step.use and (step.kind in _VERBS or step.kind == "free"):
            if fault := check.fault(step):
                callee = [(step.inside, "the callee does it here")] if step.inside else []
                yield fault._replace(related=[*fault.related, *callee])
            elif step.kind == "free":
                check.note_free(step)
    for buffer in trace.buffers:
        is_followed = not buffer.is_lost and buffer not in check.doubtful
        if buffer.origin.kind == "heap" and buffer.held is not NEVER and is_followed:
            yield from check.leak(buffer)


class _Check:
    def __init__(self, trace: Trace) -> None:
        self._trace = trace
        self._freed: dict[Buffer, tuple[Condition, list[Step]]] = {}
        self.doubtful: set[Buffer] = set()

    def note_free(self, step: Step) -> None:
        for buffer, when, *_ in step.targets:
            before, steps = self._freed.get(buffer, (NEVER, []))
            self._freed[buffer] = either(before, both(step.path, when)), [*steps[-3:], step]

    def fault(self, step: Step) -> MemoryFault | None:
        if any(target.buffer in self._freed for target in step.targets) and (found := self._after_free(step)):
            return found
        if step.kind == "write":
            names = " or ".join(sorted({it.buffer.origin.name for it in step.targets if _is_constant(it)}))
            text = f"is written, but it is the constant global {names}"
            return self._where(step, _is_constant, "write-to-constant", text) if names else None
        if step.kind == "return":
            text = "is returned, but it is on the stack and ends with this function"
            return self._where(step, _is_on_stack, "return-of-alloca", text)
        if step.kind != "free" or step.path.is_murky:
            return None
        return (
            self._where(step, _is_on_stack, "free-of-alloca", "is freed, but it is on the stack")
            or self._where(step, _is_global, "free-of-global", "is freed, but it is a global")
            or self._free_of_view(step)
        )

    def _where(
        self, step: Step, is_wrong: Callable[[Target], bool], code: str, text: str
    ) -> MemoryFault | None:
        wrong = [*filter(is_wrong, step.targets)]
        sure = self._certainty(step, any_of(target.when for target in wrong))
        if sure is None or step.use is None:
            return None
        related = sorted({where_from(it.buffer.origin) for it in wrong}, key=lambda place: place[1])
        return MemoryFault(code, step.use, f"{step.use.name} {text}{_ON_A_PATH * sure}", related, sure)

    def _certainty(self, step: Step, wrong: Condition) -> bool | None:
        return certainty(self._trace, step.path, both(wrong, step.sure), step.round)

    def _free_of_view(self, step: Step) -> MemoryFault | None:
        view = next((target.view for target in step.targets if target.view), None)
        if view is None:
            return None
        viewed = next(it for it in step.targets if it.view).buffer.origin.name
        source = viewed if view.op.has("CallOpInterface") else view.op.operands[0].name
        text = f"is freed, but it is only a view of {source}"
        found = self._where(step, lambda target: target.view is not None, "free-of-view", text)
        return found and found._replace(related=[(view, "the view is made here")])

    def _after_free(self, step: Step) -> MemoryFault | None:
        assert step.use
        freed = [
            (target.buffer, when)
            for target in step.targets
            if target.buffer in self._freed and target.buffer not in self.doubtful
            if both(step.path, when := both(target.when, self._freed[target.buffer][0])) is not NEVER
        ]
        sure = self._certainty(step, any_of(when for _, when in freed))
        if sure is None:
            return None
        frees = [
            free
            for buffer, _ in freed
            for free in self._freed[buffer][1]
            if both(free.path, step.path) is not NEVER
        ]
        first = frees[0] if frees else self._freed[freed[0][0]][1][0]
        # An ownership flag that we lost track of may well keep this free from running.
        if first.use is None or (step.kind == "free" and step.path.is_murky and first.path != step.path):
            return None
        origin, name = where_from(freed[0][0].origin), step.use.name
        if first.op is step.op and step.kind == "free" and step.round:
            trips = step.round.loop.trips
            rounds = f"each of the loop's {trips} iterations" if trips else "each iteration of the loop"
            return MemoryFault("double-free", step.use, f"{name} is freed in {rounds}", [origin], sure)
        related: list[tuple[Site, str]] = [(it.op, f"{it.use.name} is freed here") for it in frees if it.use]
        related = [*dict.fromkeys(related), origin]
        how = ("" if first.use.value is step.use.value else f" through {first.use.name}") + _ON_A_PATH * sure
        if step.kind == "free":
            return MemoryFault("double-free", step.use, f"{name} was already freed{how}", related, sure)
        message = f"{name} is {_VERBS[step.kind]} after it was freed{how}"
        return MemoryFault("use-after-free", step.use, message, related, sure)

    def leak(self, buffer: Buffer) -> Iterator[MemoryFault]:
        trace, source = self._trace, buffer.origin.source
        leaked = left_behind(trace, buffer)
        if leaked is NEVER or not isinstance(source, Value):
            return
        size = f" ({show_bytes(buffer.size)})" if buffer.size else ""
        subject = f"{buffer.origin.name}{size}"
        sure = certainty(trace, both(buffer.born, trace.returns), leaked)
        if sure is False and buffer not in self._freed:
            ends = [(end, "the function ends here") for end, _ in trace.exits[:1]]
            is_repeated = trace.steps[buffer.time].round is not None
            again = ", and is allocated again in each iteration" * is_repeated
            yield MemoryFault("leak", source, f"{subject} is never freed{again}", ends)
            return
        exits = [
            end for end, path in trace.exits[:_MOST_EXITS] if implies(path, leaked) and not path.is_murky
        ]
        if exits or (sure is not None and not leaked.is_murky):
            related: list[tuple[Site, str]] = [
                (end, "the function ends here without a free") for end in exits
            ]
            frees = self._freed.get(buffer, (NEVER, []))[1]
            related += dict.fromkeys((free.op, "it is freed only on the path through here") for free in frees)
            yield MemoryFault(
                "leak", source, f"{subject} is not freed on every path", related, bool(sure and not exits)
            )


def _is_constant(target: Target) -> bool:
    source = target.buffer.origin.source
    return (
        target.buffer.origin.kind == "global" and isinstance(source, Operation) and is_constant_global(source)
    )


def _is_on_stack(target: Target) -> bool:
    return target.buffer.origin.kind == "stack"


def _is_global(target: Target) -> bool:
    return target.buffer.origin.kind == "global"
