"""Completion and signature help."""

from typing import TYPE_CHECKING

from lsprotocol import types

from mlir_lens.ide.typing_help.suggestion import Suggestion
from mlir_lens.lsp import records
from mlir_lens.lsp.hover import to_markup
from mlir_lens.lsp.open_document import Json, OpenDocument
from mlir_lens.lsp.server import LensServer
from mlir_lens.text.display import printable
from mlir_lens.text.positions import column_to_units

if TYPE_CHECKING:
    from mlir_lens.ide.typing_help.signatures import Signature

_KINDS = {
    "op": types.CompletionItemKind.Method,
    "dialect": types.CompletionItemKind.Module,
    "value": types.CompletionItemKind.Variable,
    "function": types.CompletionItemKind.Function,
    "module": types.CompletionItemKind.Module,
    "global": types.CompletionItemKind.Field,
    "block": types.CompletionItemKind.Reference,
    "type": types.CompletionItemKind.Class,
    "attribute": types.CompletionItemKind.Value,
    "keyword": types.CompletionItemKind.Keyword,
    "property": types.CompletionItemKind.Property,
}


def _item(server: LensServer, suggestion: Suggestion, number: int, range_: records.Range) -> Json:
    snippet = suggestion.snippet if server.client.has_snippets else None
    item: Json = {
        "label": suggestion.text,
        "kind": _KINDS[suggestion.kind],
        "sortText": f"{number:04}",
        "textEdit": {"range": range_, "newText": snippet or suggestion.text},
    }
    if snippet:
        item["insertTextFormat"] = types.InsertTextFormat.Snippet
    if suggestion.detail:
        item["detail"] = suggestion.detail
    if suggestion.documentation:
        markup = to_markup(suggestion.documentation, server.client.has_markdown_completions)
        # A bare string is the one form that every client takes.
        item["documentation"] = markup if markup["kind"] == "markdown" else markup["value"]
    return item


def _signature(server: LensServer, opened: OpenDocument, signature: "Signature") -> Json:
    by_offsets = server.client.has_parameter_offsets
    label = f"{signature.name}("
    parameters = []
    for number, parameter in enumerate(signature.parameters):
        start = len(label) + (2 if number else 0)
        label += f", {parameter.label}" if number else parameter.label
        offsets = [column_to_units(label, column, opened.encoding) for column in (start, len(label))]
        parameters.append({"label": offsets if by_offsets else parameter.label})
    label += f") -> {signature.results}" if signature.results else ")"
    summary = {"documentation": printable(signature.summary)} if signature.summary else {}
    return {"label": label, "parameters": parameters} | summary


def register(server: LensServer) -> None:
    @server.document_feature(types.TEXT_DOCUMENT_COMPLETION, types.CompletionOptions([*"%^@#!."]))
    def complete(opened: OpenDocument, params: types.CompletionParams) -> Json:
        from mlir_lens.ide.typing_help.completion import completions

        span, suggestions = completions(opened.document, opened.position(params.position))
        range_ = opened.to_range(span)
        items = [_item(server, suggestion, number, range_) for number, suggestion in enumerate(suggestions)]
        if items and suggestions[0].text == opened.document.buffer.slice(span):
            items[0]["preselect"] = True
        # The list is cut short, and depends on what is typed: a dot brings in a dialect's ops.
        return {"isIncomplete": True, "items": items}

    @server.document_feature(
        types.TEXT_DOCUMENT_SIGNATURE_HELP, types.SignatureHelpOptions([*"(,["], [*" )]"])
    )
    def signature_help(opened: OpenDocument, params: types.SignatureHelpParams) -> Json | None:
        from mlir_lens.ide.typing_help.signatures import signature_at

        signature = signature_at(opened.document, opened.position(params.position))
        if signature is None:
            return None
        # An index past the end marks no parameter, whereas leaving it out would mark the first.
        active = len(signature.parameters) if signature.active is None else signature.active
        return {
            "signatures": [_signature(server, opened, signature)],
            "activeSignature": 0,
            "activeParameter": active,
        }
