"""Definition, references and document highlights."""

from lsprotocol import types

from mlir_lens.ide import navigation
from mlir_lens.lsp import records
from mlir_lens.lsp.open_document import Json, OpenDocument
from mlir_lens.lsp.server import LensServer
from mlir_lens.lsp.synchronization import workspace_folders
from mlir_lens.text.positions import Span

_HIGHLIGHT_KINDS = {"text": 1, "read": 2, "write": 3}


def _range_as_written(span: Span) -> records.Range:
    """We do not read the other file, so its columns stay as the location gives them."""
    start, end = (records.Position(line=line, character=column) for line, column in span)
    return {"start": start, "end": end}


def register(server: LensServer) -> None:
    @server.document_feature(types.TEXT_DOCUMENT_DEFINITION)
    def definition(opened: OpenDocument, params: types.DefinitionParams) -> list[records.Location] | None:
        position = opened.position(params.position)
        found = navigation.definitions(opened.document, position, workspace_folders(server))
        if found is None:
            return None
        locations = [
            records.Location(uri=path.as_uri(), range=_range_as_written(span)) for path, span in found.files
        ]
        return [*locations, opened.to_location(found.own)] if found.own else locations

    @server.document_feature(types.TEXT_DOCUMENT_REFERENCES)
    def references(opened: OpenDocument, params: types.ReferenceParams) -> list[records.Location]:
        position = opened.position(params.position)
        spans = navigation.references(opened.document, position, params.context.include_declaration)
        return [opened.to_location(span) for span in spans]

    @server.document_feature(types.TEXT_DOCUMENT_DOCUMENT_HIGHLIGHT)
    def highlights(opened: OpenDocument, params: types.DocumentHighlightParams) -> list[Json]:
        found = navigation.highlights(opened.document, opened.position(params.position))
        return [{"range": opened.to_range(span), "kind": _HIGHLIGHT_KINDS[kind]} for span, kind in found]
