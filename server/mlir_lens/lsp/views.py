"""The commands behind the bufferized view, the memory picture and bytecode shown as text.

One that has nothing to show answers `{"error": why}`.
"""

from typing import TYPE_CHECKING, Any

from lsprotocol import types
from pygls.exceptions import JsonRpcInvalidParams

from mlir_lens.lsp.mlir_opt import bytecode_as_text
from mlir_lens.lsp.open_document import Json, OpenDocument
from mlir_lens.lsp.server import LensServer
from mlir_lens.lsp.synchronization import path_of
from mlir_lens.programs import ProgramError
from mlir_lens.syntax.layout import name_span
from mlir_lens.text.positions import Position
from mlir_lens.workspace.options import OptionError, parse_options

if TYPE_CHECKING:
    from mlir_lens.ide.picture.drawing import View

_PICTURE = "mlir-lens.memoryPicture"
_NARROWEST, _WIDEST = 320, 8000


def _view(given: Any) -> "View":
    from mlir_lens.ide.picture.drawing import View

    numbers: dict[str, Any] = {field: int(value) for field, value in given.items() if value is not None}
    view = View(**numbers)
    return view._replace(width=min(max(view.width, _NARROWEST), _WIDEST), height=min(view.height, _WIDEST))


def _picture(opened: OpenDocument, position: Position, view: "View") -> Json:
    from mlir_lens.ide.picture.drawing import draw, function_near, locator, why_not_drawn

    document = opened.document
    function = function_near(document, position)
    if function is None:
        return {"error": "This file has no function to draw."}
    locate, overlay = locator(document, opened.encoding), opened.overlay
    if overlay and overlay.outcome and (later := overlay.analysed_function(name_span(function).start)):
        if reason := why_not_drawn(overlay.outcome.analysed, later):
            return {"error": f"{overlay.label}: {overlay.outcome.in_source_lines(reason)}"}
        title, svg = draw(overlay.outcome.analysed, later, view, lambda op: locate(overlay.place_of(op)))
        return {"title": f"{title} after {overlay.state}", "svg": svg}
    if reason := why_not_drawn(document, function):
        return {"error": reason}
    title, svg = draw(document, function, view, locate)
    return {"title": title, "svg": svg}


def _picture_or_reason(opened: OpenDocument, position: Position, view: "View") -> Json:
    from mlir_lens.rewrite.declined import Declined

    try:
        return _picture(opened, position, view)
    except Declined as refusal:
        return {"error": str(refusal)}


def register(server: LensServer) -> None:
    @server.command(_PICTURE)
    async def memory_picture(argument: Any) -> Json:
        try:
            opened, view = server.opened(argument["uri"]), _view(argument.get("view") or {})
            position = opened.position(
                types.Position(**argument.get("position") or {"line": 0, "character": 0})
            )
        except (AttributeError, LookupError, OverflowError, TypeError, ValueError):
            raise JsonRpcInvalidParams(f"{_PICTURE} takes one argument, {{uri, position, view}}") from None
        return await server.run(opened, lambda: _picture_or_reason(opened, position, view))

    @server.document_command("mlir-lens.bufferized")
    def bufferized_text(opened: OpenDocument, _: Position) -> Json:
        from mlir_lens.refactor.bufferize.files import bufferized

        text, source_lines, failure = bufferized(opened.document)
        return {"error": failure} if failure else {"text": text, "sourceLines": source_lines}

    @server.command("mlir-lens.checkOptions")
    async def check_options(argument: Any) -> Json | None:
        options = argument.get("options") if isinstance(argument, dict) else None
        if not isinstance(options, str):
            raise JsonRpcInvalidParams("mlir-lens.checkOptions takes one argument, {options}")
        try:
            parse_options(options)
        except OptionError as error:
            return {"error": str(error)}
        return None

    @server.command("mlir-lens.bytecode")
    async def bytecode(argument: Any) -> Json:
        uri = argument.get("uri") if isinstance(argument, dict) else None
        if not isinstance(uri, str):
            raise JsonRpcInvalidParams("mlir-lens.bytecode takes one argument, {uri}")
        if (path := path_of(uri)) is None:
            return {"error": "Only bytecode that is in a file on disk can be shown as text."}
        try:
            return {"text": await bytecode_as_text(server.settings_for(uri).mlir_opt, path)}
        except ProgramError as error:
            return {"error": str(error)}
