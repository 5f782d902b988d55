"""Hovers, diagnostics, hints, lenses, commands and settings through a real server."""

import pytest_lsp
from lsprotocol import types
from pytest_lsp import ClientServerConfig, LanguageClient

from support.stdio_client import SERVER

URI = "file:///example.mlir"
DOCUMENT = types.TextDocumentIdentifier(URI)
T = "tensor<4xf32>"
LINES = [
    f"func.func @f(%t: {T}, %x: f32, %i: index) -> ({T}, f32) {{",
    f'\t"t.é😀"() : () -> () %u = tensor.insert %x into %t[%i] : {T} // é😀',
    f'\t"t.😀é"() : () -> () %old = tensor.extract %t[%i] : {T}',
    f"\treturn %u, %old : {T}, f32",
    "}",
]
EVERYTHING = types.Range(types.Position(0, 0), types.Position(len(LINES), 0))
IDENTITY = "bufferize-function-boundaries function-boundary-type-conversion=identity-layout-map"


def open_text(client, uri=URI):
    item = types.TextDocumentItem(uri, "mlir", 1, "\r\n".join(LINES))
    client.text_document_did_open(types.DidOpenTextDocumentParams(item))


def range_of(client, line, text):
    general = client.capabilities.general
    encoding = ((general and general.position_encodings) or ["utf-16"])[0]
    codec, size = {"utf-8": ("utf-8", 1), "utf-16": ("utf-16-le", 2), "utf-32": ("utf-32-le", 4)}[encoding]
    column = LINES[line].index(text)
    start, end = (len(LINES[line][:at].encode(codec)) // size for at in (column, column + len(text)))
    return types.Range(types.Position(line, start), types.Position(line, end))


async def hover(client, line, text, document=DOCUMENT):
    return await client.text_document_hover_async(
        types.HoverParams(document, range_of(client, line, text).start)
    )


async def diagnostics(client):
    await client.wait_for_notification(types.TEXT_DOCUMENT_PUBLISH_DIAGNOSTICS)
    return client.diagnostics[URI]


async def hints(client):
    return await client.text_document_inlay_hint_async(types.InlayHintParams(DOCUMENT, EVERYTHING))


async def command(client, name, uri=URI):
    argument = {"uri": uri, "position": {"line": 0, "character": 0}}
    return await client.workspace_execute_command_async(types.ExecuteCommandParams(name, [argument]))


async def test_positions_after_text_outside_ascii(any_client):
    client = any_client
    open_text(client)
    (copy,) = await diagnostics(client)
    assert (copy.code, copy.severity) == ("buffer-copy", types.DiagnosticSeverity.Hint)
    assert copy.range == range_of(client, 1, "%t")
    if client.capabilities.text_document.publish_diagnostics.related_information:
        assert range_of(client, 2, "%t") in [related.location.range for related in copy.related_information]

    found = await hover(client, 1, "%u")
    assert found.range == range_of(client, 1, "%u")
    assert f"`{T}` → `memref<4xf32>`" in found.contents.value

    (hint,) = await hints(client)
    assert (hint.label, hint.position) == ("copy 16 B ⚠", range_of(client, 1, "tensor.insert").end)
    assert (await command(client, "mlir-lens.nextCopy"))["start"] == {
        "line": 1,
        "character": range_of(client, 1, "tensor.insert").start.character,
    }

    # The second change is in the text that the first leaves.
    changes = [
        types.TextDocumentContentChangePartial(range_of(client, 2, "%t"), "%u"),
        types.TextDocumentContentChangePartial(range_of(client, 2, "😀é"), ""),
    ]
    client.text_document_did_change(
        types.DidChangeTextDocumentParams(types.VersionedTextDocumentIdentifier(2, URI), changes)
    )
    assert not await diagnostics(client)
    assert not await hints(client)


async def test_lenses_and_closing(client):
    open_text(client)
    assert await diagnostics(client)
    (lens,) = await client.text_document_code_lens_async(types.CodeLensParams(DOCUMENT))
    assert (lens.range, lens.command) == (range_of(client, 0, "func.func"), None)
    assert (await client.code_lens_resolve_async(lens)).command.title == "1 allocation · 1 copy · 16 B peak"
    client.text_document_did_close(types.DidCloseTextDocumentParams(DOCUMENT))
    assert not await diagnostics(client)


async def test_settings_and_the_project_file_take_effect_at_once(client, tmp_path):
    project, document = (
        tmp_path / "mlir-lens.toml",
        types.TextDocumentIdentifier((tmp_path / "a.mlir").as_uri()),
    )

    async def state():
        options = await command(client, "mlir-lens.options", document.uri)
        return options["source"], "strided" in (await hover(client, 0, "%t", document)).contents.value.split(
            "\n"
        )[0]

    open_text(client, document.uri)
    assert await state() == ("default", True)
    project.write_text(f'[bufferization]\noptions = "{IDENTITY}"\n')
    event = types.FileEvent(project.as_uri(), types.FileChangeType.Created)
    client.workspace_did_change_watched_files(types.DidChangeWatchedFilesParams([event]))
    assert await state() == ("project-file", False)
    settings = {"mlirLens": {"bufferization": {"options": "bufferize-function-boundaries"}}}
    client.workspace_did_change_configuration(types.DidChangeConfigurationParams(settings))
    assert await state() == ("setting", True)


@pytest_lsp.fixture(config=ClientServerConfig(server_command=[*SERVER, "--stdio"]))
async def plain_client(lsp_client: LanguageClient):
    """It shows no Markdown and no related locations, and has to be asked for its settings."""
    capabilities = types.ClientCapabilities(workspace=types.WorkspaceClientCapabilities(configuration=True))
    await lsp_client.initialize_session(types.InitializeParams(capabilities))
    yield
    await lsp_client.shutdown_session()


async def test_a_plain_client(plain_client):
    client = plain_client
    open_text(client)
    assert (await diagnostics(client))[0].related_information is None
    contents = (await hover(client, 1, "tensor.insert")).contents
    assert contents.kind == "plaintext"
    assert contents.value.startswith(f"tensor.insert → %u : {T} → memref<4xf32>")
    assert not set("`*\\") & set(contents.value)

    client.set_configuration({"diagnostics": {"disabled": ["buffer-copy"]}}, section="mlirLens")
    client.workspace_did_change_configuration(types.DidChangeConfigurationParams(None))
    assert not await diagnostics(client)
