"""The everyday features through a real server. Text outside ASCII stands before what is asked about."""

import sys

import pytest
import pytest_lsp
from lsprotocol import types
from pygls.exceptions import JsonRpcException
from pytest_lsp import ClientServerConfig, LanguageClient

URI = "untitled:Untitled-1"
DOCUMENT = types.TextDocumentIdentifier(URI)
LINES = [
    "func.func private @leaf(i32)",
    "func.func @main(%a: i32) {",
    '\tt.use "é😀", %a',
    '  t.note "é😀" func.call @leaf(%a)',
    "  call @leaf(%a) : (i32) -> ()",
    "  arith.addi",
    "}",
]


def open_text(client):
    client.text_document_did_open(
        types.DidOpenTextDocumentParams(types.TextDocumentItem(URI, "mlir", 7, "\r\n".join(LINES)))
    )


def range_of(client, line, text):
    column = LINES[line].index(text)
    codec, size = {"utf-8": ("utf-8", 1), "utf-16": ("utf-16-le", 2), "utf-32": ("utf-32-le", 4)}[
        encoding_of(client)
    ]
    start, end = (len(LINES[line][:at].encode(codec)) // size for at in (column, column + len(text)))
    return types.Range(types.Position(line, start), types.Position(line, end))


def encoding_of(client):
    general = client.capabilities.general
    return ((general and general.position_encodings) or ["utf-16"])[0]


async def test_navigation_and_rename(any_client):
    client = any_client
    open_text(client)
    everywhere = [range_of(client, line, "%a") for line in (1, 2, 3, 4)]
    at = {"text_document": DOCUMENT, "position": everywhere[1].end}
    assert [*await client.text_document_definition_async(types.DefinitionParams(**at))] == [
        types.Location(URI, everywhere[0])
    ]
    found = await client.text_document_references_async(
        types.ReferenceParams(types.ReferenceContext(False), **at)
    )
    assert [location.range for location in found] == everywhere[1:]
    lit = await client.text_document_document_highlight_async(types.DocumentHighlightParams(**at))
    assert [highlight.range for highlight in lit] == everywhere
    prepared = await client.text_document_prepare_rename_async(types.PrepareRenameParams(**at))
    assert (prepared.range, prepared.placeholder) == (everywhere[1], "%a")
    edit = await client.text_document_rename_async(types.RenameParams(new_name="b", **at))
    if client.capabilities.workspace.workspace_edit.document_changes:
        assert edit.document_changes[0].text_document.version == 7
    edits = edit.document_changes[0].edits if edit.document_changes else edit.changes[URI]
    assert [(it.range, it.new_text) for it in edits] == [(range_, "%b") for range_ in everywhere]
    with pytest.raises(JsonRpcException, match="not a valid name"):
        await client.text_document_rename_async(types.RenameParams(new_name="a b", **at))


async def test_symbols_and_calls(any_client):
    client = any_client
    open_text(client)
    symbols = await client.text_document_document_symbol_async(types.DocumentSymbolParams(DOCUMENT))
    assert [symbol.selection_range for symbol in symbols] == [
        range_of(client, 0, "@leaf"),
        range_of(client, 1, "@main"),
    ]
    assert [
        symbol.name for symbol in await client.workspace_symbol_async(types.WorkspaceSymbolParams("lf"))
    ] == ["leaf"]
    mention = range_of(client, 3, "@leaf")
    [leaf] = await client.text_document_prepare_call_hierarchy_async(
        types.CallHierarchyPrepareParams(DOCUMENT, mention.start)
    )
    [call] = await client.call_hierarchy_incoming_calls_async(types.CallHierarchyIncomingCallsParams(leaf))
    assert (call.from_.name, [*call.from_ranges]) == ("main", [mention, range_of(client, 4, "@leaf")])
    [back] = await client.call_hierarchy_outgoing_calls_async(
        types.CallHierarchyOutgoingCallsParams(call.from_)
    )
    assert back.to == leaf


async def test_structure(any_client):
    client = any_client
    open_text(client)
    use, string = range_of(client, 2, "%a"), range_of(client, 2, '"é😀"')
    [fold] = await client.text_document_folding_range_async(types.FoldingRangeParams(DOCUMENT))
    assert (fold.start_line, fold.end_line) == (1, 5)
    [selection] = await client.text_document_selection_range_async(
        types.SelectionRangeParams(DOCUMENT, [use.start])
    )
    assert (selection.range, selection.parent.range) == (use, range_of(client, 2, LINES[2][1:]))
    line = types.Range(types.Position(2, 0), types.Position(3, 0))
    part = await client.text_document_semantic_tokens_range_async(
        types.SemanticTokensRangeParams(DOCUMENT, line)
    )
    width = string.end.character - string.start.character
    assert ([*part.data[1::5]], [*part.data[2::5]]) == ([1, 6, width + 2], [5, width, 2])
    whole = await client.text_document_semantic_tokens_full_async(types.SemanticTokensParams(DOCUMENT))
    assert sum(whole.data[::5]) == 5
    options = types.FormattingOptions(2, True)
    expected = [types.TextEdit(range_of(client, 2, "\t"), "  ")]
    assert [
        *await client.text_document_formatting_async(types.DocumentFormattingParams(DOCUMENT, options))
    ] == expected
    ranged = types.DocumentRangeFormattingParams(DOCUMENT, line, options)
    assert [*await client.text_document_range_formatting_async(ranged)] == expected


async def complete(client, range_):
    return (await client.text_document_completion_async(types.CompletionParams(DOCUMENT, range_.end))).items[
        0
    ]


async def signature(client):
    params = types.SignatureHelpParams(DOCUMENT, range_of(client, 3, "%a").start)
    return (await client.text_document_signature_help_async(params)).signatures[0]


async def test_completion_and_signature_help(any_client):
    client = any_client
    open_text(client)
    sigil = range_of(client, 2, "%")
    assert (await complete(client, sigil)).text_edit == types.TextEdit(sigil, "%a")
    op = await complete(client, range_of(client, 5, "arith.addi"))
    has_snippets = bool(client.capabilities.text_document.completion.completion_item.snippet_support)
    assert ("${1:" in op.text_edit.new_text) == has_snippets
    assert (await signature(client)).label == "@leaf(i32)"


@pytest_lsp.fixture(config=ClientServerConfig(server_command=[sys.executable, "-m", "mlir_lens", "serve"]))
async def plain_client(lsp_client: LanguageClient, tmp_path):
    folders = [types.WorkspaceFolder(tmp_path.as_uri(), "root")]
    await lsp_client.initialize_session(
        types.InitializeParams(types.ClientCapabilities(), workspace_folders=folders)
    )
    yield
    await lsp_client.shutdown_session()


async def test_a_client_with_no_capabilities(plain_client, tmp_path):
    client = plain_client
    open_text(client)
    symbols = await client.text_document_document_symbol_async(types.DocumentSymbolParams(DOCUMENT))
    assert [symbol.location.uri for symbol in symbols] == [URI, URI]
    op = await complete(client, range_of(client, 5, "arith.addi"))
    assert (op.text_edit.new_text, op.documentation) == ("arith.addi", "MLIR documentation")
    assert (await signature(client)).parameters[0].label == "i32"
    (tmp_path / "a b.mlir").write_text('func.func private @"😀 disk"()', encoding="utf-8")
    [found] = await client.workspace_symbol_async(types.WorkspaceSymbolParams("disk"))
    assert (found.location.uri, found.location.range.end.character) == ((tmp_path / "a b.mlir").as_uri(), 28)
