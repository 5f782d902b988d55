"""Code actions through a real server, for clients that can do more or less."""

import asyncio
import sys

import pytest
import pytest_lsp
from lsprotocol import types
from lsprotocol.converters import get_converter
from pygls.exceptions import JsonRpcException
from pytest_lsp import ClientServerConfig, LanguageClient

URI = "untitled:Untitled-1"
KIND = "refactor.rewrite.outParams"
T = "memref<4xf32>"
TEXT = f"""\
func.func private @"é😀"() -> {T} {{
  %b = memref.alloc() : {T}
  return %b : {T}
}}
  func.func private @outside() -> {T} // not ours
"""
AFTER = f'func.func private @"é😀"(%b: {T}) {{\n  return\n}}\n{TEXT.splitlines(keepends=True)[-1]}'
LITERALS = {"codeActionLiteralSupport": {"codeActionKind": {"valueSet": []}}}
MODERN = LITERALS | {"dataSupport": True, "disabledSupport": True, "resolveSupport": {"properties": ["edit"]}}


@pytest_lsp.fixture(config=ClientServerConfig(server_command=[sys.executable, "-m", "mlir_lens", "serve"]))
async def editor(lsp_client: LanguageClient):
    yield
    await lsp_client.shutdown_session()


async def start(editor, code_action, **workspace):
    capabilities = {
        "textDocument": {"codeAction": code_action, "publishDiagnostics": {}},
        "workspace": workspace,
    }
    await editor.initialize_session(
        types.InitializeParams(capabilities=get_converter().structure(capabilities, types.ClientCapabilities))
    )
    editor.text_document_did_open(
        types.DidOpenTextDocumentParams(types.TextDocumentItem(URI, "mlir", 7, TEXT))
    )


async def actions(editor, line=0, column=1, only=(KIND,), trigger=types.CodeActionTriggerKind.Invoked):
    cursor, context = types.Position(line, column), types.CodeActionContext([], only, trigger)
    params = types.CodeActionParams(types.TextDocumentIdentifier(URI), types.Range(cursor, cursor), context)
    return [*await editor.text_document_code_action_async(params)]


def edited(edits):
    lines = [line.encode("utf-16-le") for line in TEXT.splitlines(keepends=True)]
    text = b"".join(lines)
    for edit in reversed(edits):
        start, end = (
            sum(map(len, lines[: p.line])) + 2 * p.character for p in (edit.range.start, edit.range.end)
        )
        text = text[:start] + edit.new_text.encode("utf-16-le") + text[end:]
    return text.decode("utf-16-le")


async def test_the_edit_is_built_on_resolve_and_only_for_the_listed_text(editor):
    await start(editor, MODERN, workspaceEdit={"documentChanges": True})
    action = (await actions(editor))[0]
    assert (action.kind, action.edit) == (KIND, None)
    (change,) = (await editor.code_action_resolve_async(action)).edit.document_changes
    assert (change.text_document.version, edited(change.edits)) == (7, AFTER)

    changed = types.TextDocumentContentChangeWholeDocument(TEXT + "\n")
    editor.text_document_did_change(
        types.DidChangeTextDocumentParams(types.VersionedTextDocumentIdentifier(8, URI), [changed])
    )
    for data, code in [
        (action.data, types.LSPErrorCodes.ContentModified),
        ([1], types.ErrorCodes.InvalidParams),
    ]:
        with pytest.raises(JsonRpcException) as failure:
            await editor.code_action_resolve_async(types.CodeAction(action.title, data=data))
        assert failure.value.code == code


async def test_near_misses_and_kinds(editor):
    await start(editor, MODERN)
    for column in (0, 5, 55):
        (miss,) = await actions(editor, 4, column)
        assert "only declared" in miss.disabled.reason
    assert await actions(editor, 4, trigger=types.CodeActionTriggerKind.Automatic) == []
    assert KIND in {action.kind for action in await actions(editor, only=["refactor"])}
    assert await actions(editor, only=["quickfix", "refactor.re"]) == []
    assert await actions(editor, 999) == []


async def test_a_client_that_cannot_resolve(editor):
    await start(editor, LITERALS)
    assert edited((await actions(editor))[0].edit.changes[URI]) == AFTER
    assert await actions(editor, 4) == []


async def test_a_client_that_knows_only_commands(editor):
    applied = asyncio.get_running_loop().create_future()

    @editor.feature(types.WORKSPACE_APPLY_EDIT)
    def apply(params):
        applied.set_result(params.edit)
        return types.ApplyWorkspaceEditResult(True)

    await start(editor, {}, applyEdit=True)
    command = (await actions(editor))[0]
    await editor.workspace_execute_command_async(
        types.ExecuteCommandParams(command.command, command.arguments)
    )
    assert edited((await asyncio.wait_for(applied, 30)).changes[URI]) == AFTER
