"""Document symbols, workspace symbols and the call hierarchy."""

from collections.abc import Callable
from pathlib import Path

from lsprotocol import types

from mlir_lens.ide import call_hierarchy
from mlir_lens.ide.outline import Entry, flattened, outline, symbol_entry
from mlir_lens.ide.workspace_symbols import Match, SymbolIndex
from mlir_lens.ir.nodes import Operation
from mlir_lens.lsp import records
from mlir_lens.lsp.open_document import Json, OpenDocument
from mlir_lens.lsp.server import LensServer
from mlir_lens.lsp.synchronization import workspace_folders
from mlir_lens.lsp.work import run_job
from mlir_lens.text.positions import column_to_units
from mlir_lens.workspace.document import Document

_CallFinder = Callable[[Document, Operation], list[call_hierarchy.Calls]]

# Some JSON readers refuse deep nesting, so what lies deeper is listed side by side.
_DEEPEST_TREE = 50
# Only kinds of the protocol's first version, which every client knows.
_KINDS = {
    "dump": types.SymbolKind.Namespace,
    "module": types.SymbolKind.Module,
    "function": types.SymbolKind.Function,
    "global": types.SymbolKind.Variable,
    "attribute": types.SymbolKind.Constant,
    "type": types.SymbolKind.Class,
}


def _symbol(opened: OpenDocument, entry: Entry) -> records.Symbol:
    return {
        "name": entry.name,
        "kind": _KINDS[entry.kind],
        "detail": entry.detail,
        "range": opened.to_range(entry.span),
        "selectionRange": opened.to_range(entry.name_span),
    }


def _tree(opened: OpenDocument, entry: Entry, depth: int = 1) -> records.Symbol:
    if depth < _DEEPEST_TREE:
        children = [_tree(opened, child, depth + 1) for child in entry.children]
    else:
        children = [_symbol(opened, inner) for inner, _ in flattened(entry.children)]
    return _symbol(opened, entry) | {"children": children}


def _information(
    item: Entry | Match, container: str, location: records.Location
) -> records.SymbolInformation:
    return {"name": item.name, "kind": _KINDS[item.kind], "containerName": container, "location": location}


def _location(server: LensServer, match: Match) -> records.Location:
    if not isinstance(match.source, Path):
        return server.opened(match.source.uri).to_location(match.span)
    start, end = (
        records.Position(line=line, character=column_to_units(match.line, column, server.encoding))
        for line, column in match.span
    )
    return {"uri": match.source.as_uri(), "range": {"start": start, "end": end}}


def _item(opened: OpenDocument, entry: Entry) -> records.Symbol:
    return _symbol(opened, entry) | {"uri": opened.uri}


def register(server: LensServer) -> None:
    index = SymbolIndex()

    @server.document_feature(types.TEXT_DOCUMENT_DOCUMENT_SYMBOL)
    def document_symbols(
        opened: OpenDocument, _: types.DocumentSymbolParams
    ) -> list[records.Symbol] | list[records.SymbolInformation]:
        entries = outline(opened.document)
        if server.client.has_symbol_trees:
            return [_tree(opened, entry) for entry in entries]
        return [_information(it, outer, opened.to_location(it.span)) for it, outer in flattened(entries)]

    @server.feature(types.WORKSPACE_SYMBOL)
    async def workspace_symbols(params: types.WorkspaceSymbolParams) -> list[records.SymbolInformation]:
        def revisions() -> dict[Document, int]:
            return {opened.document: opened.document.revision for opened in server.documents.values()}

        searched = revisions()
        matches = await run_job(
            lambda: index.search(params.query, lambda: [*searched], workspace_folders(server)),
            lambda: searched.items() <= revisions().items(),
        )
        return [_information(match, match.container, _location(server, match)) for match in matches]

    @server.document_feature(types.TEXT_DOCUMENT_PREPARE_CALL_HIERARCHY)
    def prepare(
        opened: OpenDocument, params: types.CallHierarchyPrepareParams
    ) -> list[records.Symbol] | None:
        function = call_hierarchy.function_at(opened.document, opened.position(params.position))
        return [_item(opened, symbol_entry(opened.document, function))] if function else None

    def calls(item: types.CallHierarchyItem, end: str, find: _CallFinder) -> list[Json]:
        opened = server.opened(item.uri)
        position = opened.position(item.selection_range.start)
        function = call_hierarchy.function_named(opened.document, item.name, position)
        return [
            {end: _item(opened, other), "fromRanges": [opened.to_range(span) for span in spans]}
            for other, spans in (find(opened.document, function) if function else ())
        ]

    @server.feature(types.CALL_HIERARCHY_INCOMING_CALLS)
    def incoming(params: types.CallHierarchyIncomingCallsParams) -> list[Json]:
        return calls(params.item, "from", call_hierarchy.incoming_calls)

    @server.feature(types.CALL_HIERARCHY_OUTGOING_CALLS)
    def outgoing(params: types.CallHierarchyOutgoingCallsParams) -> list[Json]:
        return calls(params.item, "to", call_hierarchy.outgoing_calls)
