"""Code lenses. Listing them analyses no tensors; each is filled in when the editor shows it."""

from typing import Any

from lsprotocol import types

from mlir_lens.ide.costs.lenses import cost_headline, functions_with_costs
from mlir_lens.ide.optimization import may_gain
from mlir_lens.lsp import records
from mlir_lens.lsp.lit.running import run_lenses
from mlir_lens.lsp.lit.updating import update_lenses
from mlir_lens.lsp.open_document import OpenDocument
from mlir_lens.lsp.optimization import optimization_command
from mlir_lens.lsp.pipeline.lenses import pipeline_lenses
from mlir_lens.lsp.server import LensServer
from mlir_lens.lsp.transforms import transform_lenses
from mlir_lens.lsp.work import Outdated
from mlir_lens.syntax.layout import name_span
from mlir_lens.text.positions import Span


def _command(server: LensServer, opened: OpenDocument, span: Span, title: str, view: str) -> records.Command:
    """Only our own extension has the views; elsewhere the lens is just a label."""
    if not server.client.has_views:
        return {"title": title, "command": ""}
    argument = {"uri": opened.uri, "position": opened.to_position(span.start)}
    return {"title": title, "command": f"mlirLens.{view}", "arguments": [argument]}


def register(server: LensServer) -> None:
    @server.document_feature(types.TEXT_DOCUMENT_CODE_LENS, types.CodeLensOptions(resolve_provider=True))
    def lenses(opened: OpenDocument, _: types.CodeLensParams) -> list[records.CodeLens]:
        document = opened.document
        data = {"uri": opened.uri, "revision": document.revision}
        functions = functions_with_costs(document) if document.settings.cost_lens else ()
        costs: list[Any] = [
            {"range": opened.to_range(name_span(function)), "data": data} for function in functions
        ]
        costs += [
            {"range": opened.to_range(name_span(function)), "data": {**data, "optimizes": True}}
            for function in functions
            if server.client.has_views and may_gain(function)
        ]
        costs += pipeline_lenses(server, opened)
        costs += [*run_lenses(server, opened), *update_lenses(opened)] if document.settings.test_lens else []
        return costs + (transform_lenses(server, opened) if document.settings.transform_lens else [])

    @server.feature(types.CODE_LENS_RESOLVE)
    async def resolve(lens: types.CodeLens) -> records.CodeLens:
        if lens.command:
            return server.protocol.converter.unstructure(lens)  # type: ignore[no-any-return]
        data = lens.data if isinstance(lens.data, dict) else {}
        opened = server.opened(data.get("uri"))
        if data.get("revision") != opened.document.revision:
            raise Outdated
        span = opened.span(lens.range)
        if data.get("optimizes"):
            command = await optimization_command(server, opened, span.start)
            return {"range": opened.to_range(span), "command": command}
        document = opened.document
        if (overlay := opened.overlay) and overlay.outcome:
            title = await server.run(opened, lambda: overlay.as_written(document.op_at(span.start)))
            # The picture is that of the IR after the passes.
            return {"range": opened.to_range(span), "command": {"title": title, "command": ""}}
        title = await server.run(opened, lambda: cost_headline(document, document.op_at(span.start)))
        return {
            "range": opened.to_range(span),
            "command": _command(server, opened, span, title, "showMemoryPicture"),
        }
