"""The lens "Optimize memory" and its preview, through a real server."""

import sys

import pytest
import pytest_lsp
from lsprotocol import types
from lsprotocol.converters import get_converter
from pytest_lsp import ClientServerConfig, LanguageClient

URI, T = "untitled:Untitled-1", "tensor<64xf32>"
TEXT = f"""\
func.func @twice(%x: {T}) -> {T} {{
  %e = tensor.empty() : {T}
  %f = tensor.empty() : {T}
  %a = linalg.exp ins(%x : {T}) outs(%e : {T}) -> {T}
  %b = linalg.exp ins(%a : {T}) outs(%f : {T}) -> {T}
  return %b : {T}
}}
"""
AFTER = TEXT.replace(f"  %f = tensor.empty() : {T}\n", "").replace("outs(%f", "outs(%a")


@pytest_lsp.fixture(config=ClientServerConfig(server_command=[sys.executable, "-m", "mlir_lens", "serve"]))
async def editor(lsp_client: LanguageClient):
    yield
    await lsp_client.shutdown_session()


async def commands(editor, text, has_views=True):
    capabilities = {"textDocument": {"publishDiagnostics": {}}, "experimental": {"mlirLensViews": has_views}}
    await editor.initialize_session(
        types.InitializeParams(capabilities=get_converter().structure(capabilities, types.ClientCapabilities))
    )
    editor.text_document_did_open(
        types.DidOpenTextDocumentParams(types.TextDocumentItem(URI, "mlir", 1, text))
    )
    lenses = await editor.text_document_code_lens_async(
        types.CodeLensParams(types.TextDocumentIdentifier(URI))
    )
    return [(await editor.code_lens_resolve_async(lens)).command for lens in lenses]


async def test_the_lens_states_the_gain_and_leads_to_the_new_text(editor):
    _, command = await commands(editor, TEXT)
    assert (command.title, command.command) == (
        "Optimize memory (512 B → 256 B needed)",
        "mlirLens.optimizeMemory",
    )
    asked = types.ExecuteCommandParams("mlir-lens.optimized", [*command.arguments])
    assert await editor.workspace_execute_command_async(asked) == {"text": AFTER}


@pytest.mark.parametrize(("has_views", "titles"), [(True, ["Nothing to optimize"]), (False, [])])
async def test_it_offers_nothing_in_vain(editor, has_views, titles):
    assert [command.title for command in await commands(editor, AFTER, has_views)][1:] == titles
