"""Updates a function's CHECK lines on request, and tells when an edit may have outdated them."""

import threading
from collections.abc import Callable, Iterator, Sequence
from functools import partial
from typing import Any, TypeVar

from lsprotocol import types

from mlir_lens.ir.nodes import Operation
from mlir_lens.lsp import records
from mlir_lens.lsp.applying import apply_edits
from mlir_lens.lsp.lit.running import last_failures, refusal, with_programs
from mlir_lens.lsp.open_document import Json, OpenDocument
from mlir_lens.lsp.server import LensServer, RequestFailed
from mlir_lens.lsp.work import Outdated
from mlir_lens.programs import ProgramError
from mlir_lens.syntax.chunk import chunk_of
from mlir_lens.text.display import printable, shortened
from mlir_lens.text.edits import TextEdit
from mlir_lens.text.positions import Position, Span

_UPDATE, _NOTE = "mlir-lens.updateChecks", "mlir-lens.noteChecks"
_Result = TypeVar("_Result")
_KIND = "refactor.rewrite.updateChecks"
_BUTTON = "Update CHECK Lines"


def _command(opened: OpenDocument, name: str, title: str, op: Operation) -> records.Command:
    argument = {"uri": opened.uri, "position": opened.to_position(op.span.start)}
    return {"title": title, "command": name, "arguments": [argument]}


def _named(function: Operation) -> str:
    return printable(shortened(f"@{function.symbol}", 60))


def update_lenses(opened: OpenDocument) -> Iterator[records.CodeLens]:
    """Above each CHECK line at which the last run failed."""
    for failure in last_failures(opened) if opened.document.settings.mlir_opt else ():
        from mlir_lens.ide.lit.sections import function_checked_on

        if function := function_checked_on(opened.document, failure.span.start.line):
            command = _command(opened, _UPDATE, f"Update CHECK lines of {_named(function)}", function)
            yield {"range": opened.to_range(Span(failure.span.start, failure.span.start)), "command": command}


def with_check_actions(
    opened: OpenDocument, cursor: Position, only: Sequence[str] | None, actions: list[Any]
) -> list[Any]:
    """Each edit is followed by a note if it may outdate CHECK lines, and one more action updates those."""
    document = opened.document
    if not document.source.script.run_lines:
        return actions
    from mlir_lens.ide.lit.sections import function_around, function_checked_on, has_checks

    op = document.op_at(cursor)
    edits = [
        it for it in actions if {"edit", "data"} & it.keys() and it["kind"] != "quickfix.expectDiagnostic"
    ]
    for action in edits if edits and has_checks(document, op) else ():
        action.setdefault("command", _command(opened, _NOTE, action["title"], function_around(op) or op))
    is_wanted = not only or any(f"{_KIND}.".startswith(f"{kind}.") or not kind for kind in only)
    if is_wanted and document.settings.mlir_opt:
        on_header = op if function_around(op) is op and op.line == cursor.line else None
        if function := function_checked_on(document, cursor.line) or on_header:
            title = f"Update CHECK lines of {_named(function)}"
            actions.append(
                {"title": title, "kind": _KIND, "command": _command(opened, _UPDATE, title, function)}
            )
    return actions


async def _new_lines(
    server: LensServer, opened: OpenDocument, position: Position
) -> tuple[str, list[TextEdit]]:
    from mlir_lens.ide.lit.running import test_of
    from mlir_lens.ide.lit.sections import function_around, function_checked_on
    from mlir_lens.ide.lit.trial import trial_of
    from mlir_lens.ide.lit.updating import outputs_of, updated_checks

    document, revision = opened.document, opened.document.revision

    async def on_same_text(work: Callable[[threading.Event], _Result]) -> _Result:
        result = await with_programs(server, work)
        if document.revision != revision:
            raise Outdated
        return result

    function = await server.run(
        opened,
        lambda: function_checked_on(document, position.line) or function_around(document.op_at(position)),
    )
    if function is None:
        raise ProgramError("Put the cursor in a function, or on one of its CHECK lines.")
    outputs = await on_same_text(partial(outputs_of, test_of(document, chunk_of(function))))
    edits = await server.run(opened, lambda: updated_checks(document, function, outputs))
    await on_same_text(trial_of(document, edits).run)
    return "Update CHECK lines", edits


async def _update(server: LensServer, opened: OpenDocument, position: Position) -> Json | None:
    try:
        await apply_edits(server, opened, partial(_new_lines, server, opened, position))
    except (ProgramError, RequestFailed) as error:
        return refusal(server, printable(getattr(error, "message", None) or str(error)))
    return None


async def _note(server: LensServer, opened: OpenDocument, position: Position) -> None:
    from mlir_lens.ide.lit.sections import function_around

    function = await server.run(opened, lambda: function_around(opened.document.op_at(position)))
    whose = f"the CHECK lines of {_named(function)}" if function else "CHECK lines"
    message = f"mlir-lens: This edit may have outdated {whose}.".replace("](", "] (")
    if not (function and opened.document.settings.mlir_opt):
        server.window_show_message(types.ShowMessageParams(types.MessageType.Info, message))
        return
    revision, actions = opened.document.revision, [types.MessageActionItem(_BUTTON)]
    asked = types.ShowMessageRequestParams(types.MessageType.Info, message, actions)
    if await server.window_show_message_request_async(asked) and not opened.is_closed:
        if opened.document.revision != revision:
            server.warn("The text has changed since. Use the action Update CHECK lines on the function.")
        elif (failure := await _update(server, opened, position)) and server.client.has_views:
            server.warn(failure["error"])


def register(server: LensServer) -> None:
    @server.document_command(_UPDATE)
    async def update(opened: OpenDocument, position: Position) -> Json | None:
        return await _update(server, opened, position)

    @server.document_command(_NOTE)
    async def note(opened: OpenDocument, position: Position) -> None:
        server.in_background(_note(server, opened, position))
