"""The one way to keep a result.

    @per_parse      f(op, *arguments)         for all ops that read alike, for ever
    @per_region     f(region)                 until one of the region's own ops changes
    @per_function   f(function, *arguments)   until anything in the function changes
    @per_chunk      f(root, *arguments)       until anything in the tree changes
    @per_text       f(root)                   until the text is edited, whatever is rewritten
    survey(function, ask, *arguments)         what `ask` says of each op, until that op changes

A result also goes when anything that it read does: another result, a fact of the One-Shot analysis, or a
symbol that it looked up. So a function may read its own scope freely, and has to reach all else by those
means, or say so with `rests_on`. The arguments are part of the key. Nobody may alter a result.
"""

from collections.abc import Callable, Iterable, Sequence
from functools import partial, update_wrapper, wraps
from typing import Any, Concatenate, Generic, ParamSpec, TypeVar, TypeVarTuple

from mlir_lens.ir.dependencies import context, reading_for
from mlir_lens.ir.nodes import Operation, Region
from mlir_lens.ir.nodes import per_region as per_region
from mlir_lens.ir.parsed import Parsed
from mlir_lens.ir.scopes import outermost_scope
from mlir_lens.ir.store import Store, root_of
from mlir_lens.pausing import checkpoint

_Result = TypeVar("_Result")
_Subject = TypeVar("_Subject", bound=Operation | Parsed)
_Rest = ParamSpec("_Rest")
_Arguments = TypeVarTuple("_Arguments")


def per_parse(
    compute: Callable[Concatenate[_Subject, _Rest], _Result],
) -> Callable[Concatenate[_Subject, _Rest], _Result]:
    """The first argument is a `Parsed`, or any op that has it."""

    @wraps(compute)
    def recall(subject: Any, /, *arguments: Any) -> Any:
        known = (subject if type(subject) is Parsed else subject.parsed).remembered
        key = (compute, *arguments) if arguments else compute
        if key not in known:
            known[key] = compute(subject, *arguments)  # type: ignore[call-arg]
        return known[key]

    return recall  # type: ignore[return-value]


class per_function(Generic[*_Arguments, _Result]):
    """Any other op may stand for the function."""

    def __init__(self, compute: Callable[[Operation, *_Arguments], _Result]) -> None:
        self._compute = compute
        update_wrapper(self, compute)

    def __call__(self, function: Operation, /, *arguments: *_Arguments) -> _Result:
        store, key = root_of(function).store, (self, function, arguments)
        store.results.note_read(key)
        if key in store.results:
            return store.results[key]  # type: ignore[no-any-return]
        return store.results.work_out(key, self._work_out, store, function, arguments)  # type: ignore[no-any-return]

    def _work_out(self, store: Store, function: Operation, arguments: tuple[*_Arguments]) -> _Result:
        store.contents.note_read(function)
        return self._compute(function, *arguments)

    def if_known(self, function: Operation, /, *arguments: *_Arguments) -> _Result | None:
        """Under `callees_first`, a callee is not known only if it is on a cycle with its caller."""
        results, key = root_of(function).store.results, (self, function, arguments)
        results.note_read(key)
        return results.get(key)

    def callees_first(
        self,
        callees_of: Callable[[Operation], Iterable[Operation]],
        function: Operation,
        *arguments: *_Arguments,
    ) -> _Result:
        """The result, worked out from the deepest callee up, so that no chain of calls is too long."""
        store = root_of(function).store

        def pending_below(caller: Operation) -> list[Operation]:
            # A cycle's results rest on each other even if the job is cancelled before all are there.
            with reading_for((store.results, (self, caller, arguments))):
                store.contents.note_read(caller)
                return [callee for callee in callees_of(caller) if self.if_known(callee, *arguments) is None]

        path = {} if (self, function, arguments) in store.results else {function: pending_below(function)}
        while path:
            checkpoint()
            caller = next(reversed(path))
            if not path[caller]:
                self(caller, *arguments)
                path.popitem()
            elif (callee := path[caller].pop()) not in path and (
                self,
                callee,
                arguments,
            ) not in store.results:
                path[callee] = pending_below(callee)
        return self(function, *arguments)


class per_chunk(per_function[*_Arguments, _Result]):
    """It may be called with any op, and is worked out for the root."""

    def __call__(self, op: Operation, /, *arguments: *_Arguments) -> _Result:
        return super().__call__(root_of(op), *arguments)


def per_text(compute: Callable[[Operation], _Result]) -> Callable[[Operation], _Result]:
    """It may be called with any op, and is worked out for the root."""

    @wraps(compute)
    def recall(op: Operation) -> _Result:
        root = root_of(op)
        if compute not in root.store.by_text:
            root.store.by_text[compute] = compute(root)
        return root.store.by_text[compute]  # type: ignore[no-any-return]

    return recall


def survey(
    function: Operation, ask: Callable[[*_Arguments, Operation], Sequence[_Result]], *arguments: *_Arguments
) -> list[_Result]:
    """All that `ask(*arguments, op)` says of the function and the ops in it, in their order.

    An op is asked again when it changes, or when one of its values gains or loses a use.
    """
    bound: Any = partial(ask, *arguments) if arguments else ask  # type: ignore[call-arg]
    return root_of(function).store.survey(function, (ask, arguments), bound).gathered()


def rests_on(op: Operation) -> None:
    """The result that is being worked out has read this op, which may lie outside its scope."""
    if context.reader:
        root_of(op).store.ops.note_read(op)


def rests_on_all_of(op: Operation) -> None:
    """As `rests_on`, for the op and all that is within it."""
    if context.reader:
        root_of(op).store.contents.note_read(op)


def rests_on_name(region: Region, name: str) -> None:
    """As `rests_on`, for any definition of an SSA name that comes or goes in or around the region."""
    if context.reader:
        scope = outermost_scope(region)
        root_of(scope.op).store.names.note_read((scope, name))
