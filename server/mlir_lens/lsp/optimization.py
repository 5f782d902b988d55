"""The lens "Optimize memory", and the command behind its diff. Only our own extension can show one."""

from mlir_lens.ide.optimization import optimized
from mlir_lens.lsp import records
from mlir_lens.lsp.open_document import Json, OpenDocument
from mlir_lens.lsp.server import LensServer
from mlir_lens.rewrite.declined import Declined
from mlir_lens.text.edits import apply_edits
from mlir_lens.text.positions import Position


async def optimization_command(
    server: LensServer, opened: OpenDocument, position: Position
) -> records.Command:
    """Its title takes a whole optimization to work out, so other requests go first."""
    document = opened.document
    try:
        found = await server.run(
            opened, lambda: optimized(document, document.op_at(position)), in_background=True
        )
    except Declined as refusal:
        return {
            "title": "Nothing to optimize",
            "command": "mlirLens.showRefusal",
            "arguments": [str(refusal)],
        }
    argument = {"uri": opened.uri, "position": opened.to_position(position)}
    return {"title": found.title, "command": "mlirLens.optimizeMemory", "arguments": [argument]}


def register(server: LensServer) -> None:
    @server.document_command("mlir-lens.optimized")
    def optimized_text(opened: OpenDocument, position: Position) -> Json:
        from mlir_lens.ide.picture.drawing import function_near

        function = function_near(opened.document, position)
        if function is None:
            return {"error": "This file has no function to optimize."}
        try:
            return {"text": apply_edits(opened.document.buffer, optimized(opened.document, function).edits)}
        except Declined as refusal:
            return {"error": str(refusal)}
