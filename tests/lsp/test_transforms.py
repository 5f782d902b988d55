"""The lenses and commands for transform scripts, through a real server."""

import asyncio
import sys

import pytest
import pytest_lsp
from lsprotocol import types
from lsprotocol.converters import get_converter
from pytest_lsp import ClientServerConfig, LanguageClient

URI = "untitled:Untitled-1"
PLACE = {"uri": URI, "position": {"line": 1, "character": 0}}
TEXT = """\
%e = tensor.empty() : tensor<4xf32>
transform.sequence failures(propagate) {
^bb0(%root: !transform.any_op):
  %0 = transform.structured.match ops{["tensor.empty"]} in %root
    : (!transform.any_op) -> !transform.op<"tensor.empty">
  %1 = transform.bufferization.empty_tensor_to_alloc_tensor %0
    : (!transform.op<"tensor.empty">) -> !transform.op<"bufferization.alloc_tensor">
}
"""


@pytest_lsp.fixture(config=ClientServerConfig(server_command=[sys.executable, "-m", "mlir_lens", "serve"]))
async def editor(lsp_client: LanguageClient):
    yield
    await lsp_client.shutdown_session()


async def start(editor, text, has_views=False):
    """Gives the queue of the edits that the server sends."""
    sent = asyncio.Queue()

    @editor.feature(types.WORKSPACE_APPLY_EDIT)
    def take(params):
        sent.put_nowait(params.edit)
        return types.ApplyWorkspaceEditResult(True)

    capabilities = {
        "textDocument": {"publishDiagnostics": {}},
        "workspace": {"applyEdit": True, "workspaceEdit": {"documentChanges": True}},
        "experimental": {"mlirLensViews": has_views},
    }
    await editor.initialize_session(
        types.InitializeParams(capabilities=get_converter().structure(capabilities, types.ClientCapabilities))
    )
    editor.text_document_did_open(
        types.DidOpenTextDocumentParams(types.TextDocumentItem(URI, "mlir", 7, text))
    )
    return sent


def execute(editor, name):
    return editor.workspace_execute_command_async(types.ExecuteCommandParams(f"mlir-lens.{name}", [PLACE]))


@pytest.mark.parametrize("has_views", [True, False])
async def test_lenses(editor, has_views):
    await start(editor, TEXT, has_views)
    lenses = await editor.text_document_code_lens_async(
        types.CodeLensParams(types.TextDocumentIdentifier(URI))
    )
    assert [(it.command.title, it.command.command, [*it.command.arguments]) for it in lenses] == [
        *[("Preview", "mlirLens.previewTransform", [PLACE])] * has_views,
        ("Apply", "mlir-lens.applyTransform", [PLACE]),
    ]


async def test_preview_and_apply(editor):
    sent = await start(editor, TEXT)
    after = TEXT.replace("tensor.empty()", "bufferization.alloc_tensor()")
    assert await execute(editor, "previewTransform") == {"text": after}
    assert await execute(editor, "applyTransform") is None
    (change,) = (await asyncio.wait_for(sent.get(), 30)).document_changes
    assert change.text_document.version == 7
    assert [(edit.range.start.line, edit.new_text) for edit in change.edits] == [
        (0, "bufferization.alloc_tensor")
    ]


async def test_a_double_click_applies_once(editor):
    sent = await start(editor, TEXT)
    first, second = await asyncio.gather(*[execute(editor, "applyTransform") for _ in range(2)])
    assert first is None
    assert "Another edit" in second["error"]
    await asyncio.wait_for(sent.get(), 30)
    assert sent.empty()
    assert "Another edit" in editor.messages[-1].message


async def test_a_script_that_stops_sends_no_edit(editor):
    sent = await start(editor, TEXT.replace(">\n}", ">\n  transform.print\n}"))
    for name in ("previewTransform", "applyTransform"):
        assert "transform.print" in (await execute(editor, name))["error"]
    assert sent.empty()
