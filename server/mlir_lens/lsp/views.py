"""The commands behind the bufferized view, the memory picture and bytecode shown as text.

One that has nothing to show answers `{"error": why}`.
"""

from typing import Any

from pygls.exceptions import JsonRpcInvalidParams

from mlir_lens.lsp.mlir_opt import bytecode_as_text
from mlir_lens.lsp.open_document import Json, OpenDocument
from mlir_lens.lsp.server import LensServer
from mlir_lens.lsp.synchronization import path_of
from mlir_lens.programs import ProgramError
from mlir_lens.text.positions import Position
from mlir_lens.workspace.options import OptionError, parse_options


def register(server: LensServer) -> None:
    @server.document_command("mlir-lens.bufferized")
    def bufferized_text(opened: OpenDocument, _: Position) -> Json:
        from mlir_lens.refactor.bufferize.files import bufferized

        text, source_lines, failure = bufferized(opened.document)
        return {"error": failure} if failure else {"text": text, "sourceLines": source_lines}

    @server.document_command("mlir-lens.memoryPicture")
    def memory_picture(opened: OpenDocument, position: Position) -> Json:
        from mlir_lens.ide.costs.lenses import timeline_for
        from mlir_lens.ide.picture.drawing import draw, function_near

        function = function_near(opened.document, position)
        if function is None:
            return {"error": "This file has no function to draw."}
        if not timeline_for(opened.document, function).lifetimes:
            return {"error": f"The function on line {function.line + 1} has no buffers to draw."}
        title, svg = draw(opened.document, function, opened.encoding)
        return {"title": title, "svg": svg}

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
