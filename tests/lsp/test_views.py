"""The views, and the user's own mlir-opt, through a real server."""

import asyncio
import subprocess
import sys
from pathlib import Path

import pytest
import pytest_lsp
from lsprotocol import types
from pytest_lsp import ClientServerConfig, LanguageClient

from mlir_lens.ide.findings.collect import all_diagnostics
from mlir_lens.ide.findings.tool_errors import reports_in, tool_errors
from mlir_lens.pausing import Job
from mlir_lens.refactor.bufferize.files import bufferized
from mlir_lens.workspace.document import Document
from support import ROOT

URI = "untitled:Untitled-1"
TOUR = (ROOT / "examples/tour.mlir").read_text()
VALID = "func.func @f() {\n  return\n}\n"
# Only the op's C++ verifier knows that this is wrong.
ONLY_THEIRS = 'func.func @"é"(%x: i32) { %y = spirv.Bitcast %x : i32 to i32\n  return\n}\n'
ALSO_OURS = "func.func @g(%x: i32) {\n  return %x : i32\n}\n"


@pytest_lsp.fixture(config=ClientServerConfig(server_command=[sys.executable, "-m", "mlir_lens", "serve"]))
async def editor(lsp_client: LanguageClient):
    yield
    await lsp_client.shutdown_session()


async def start(editor, text, tool=""):
    capabilities = types.ClientCapabilities(
        text_document=types.TextDocumentClientCapabilities(
            publish_diagnostics=types.PublishDiagnosticsClientCapabilities()
        )
    )
    options = {"tools": {"mlirOpt": str(tool)}}
    await editor.initialize_session(types.InitializeParams(capabilities, initialization_options=options))
    item = types.TextDocumentItem(URI, "mlir", 1, text)
    editor.text_document_did_open(types.DidOpenTextDocumentParams(item))
    return await published(editor)


async def published(editor):
    await asyncio.wait_for(editor.wait_for_notification(types.TEXT_DOCUMENT_PUBLISH_DIAGNOSTICS), 60)
    return [(it.code, it.range.start.line, it.range.start.character) for it in editor.diagnostics[URI]]


def save(editor):
    editor.text_document_did_save(types.DidSaveTextDocumentParams(types.TextDocumentIdentifier(URI)))


def retype(editor, text):
    change = types.TextDocumentContentChangeWholeDocument(text)
    document = types.VersionedTextDocumentIdentifier(2, URI)
    editor.text_document_did_change(types.DidChangeTextDocumentParams(document, [change]))


async def ask(editor, command, uri=URI, line=0):
    argument = {"uri": uri, "position": {"line": line, "character": 0}}
    params = types.ExecuteCommandParams(f"mlir-lens.{command}", [argument])
    return await editor.workspace_execute_command_async(params)


def script(folder, body):
    path = folder / "my opt"
    path.write_text(f"#!/bin/sh\ncd '{folder}'\n{body}\n")
    path.chmod(0o755)
    return path


async def until(condition):
    async with asyncio.timeout(60):
        while not condition():
            await asyncio.sleep(0.02)


def has_ended(pid_file):
    state = subprocess.run(["ps", "-o", "state=", "-p", pid_file.read_text().strip()], capture_output=True)
    return state.stdout.strip() in (b"", b"Z")


async def test_the_views_follow_edits(editor):
    await start(editor, TOUR)
    view = await ask(editor, "bufferized")
    origins = dict(zip(view["text"].split("\n"), view["sourceLines"], strict=True))
    assert [line for text, line in origins.items() if "memref.copy" in text] == [8]
    assert (await ask(editor, "memoryPicture", line=17))["title"] == "Memory of @filled"
    retype(editor, ALSO_OURS)
    assert (await ask(editor, "bufferized"))["error"].startswith("line 2: ")
    assert (await ask(editor, "memoryPicture"))["error"].startswith("The function on line 1")
    retype(editor, f"{ALSO_OURS}// -----\n{TOUR}")
    text = (await ask(editor, "bufferized"))["text"]
    assert text.startswith("// Not bufferized: line 2: ") and "memref.copy" in text


def test_the_view_can_pause_within_a_function():
    ops = [f"%t{n + 1} = tensor.insert %x into %t{n}[] : tensor<f32>" for n in range(100)]
    document = Document("\n".join(["func.func @f(%t0: tensor<f32>, %x: f32) {", *ops, "return", "}"]))
    all_diagnostics(document)
    job, turns = Job(lambda: bufferized(document)), 0
    while not job.is_done:
        job.advance(0)
        turns += 1
    assert turns > 100


@pytest.mark.needs_mlir
async def test_a_save_adds_the_tools_errors_until_the_next_edit(editor):
    text = f"{ALSO_OURS}// -----\n{ONLY_THEIRS}"
    ours = await start(editor, text, "mlir-opt-22")
    assert [line for _, line, _ in ours] == [1]
    save(editor)
    assert await published(editor) == [*ours, ("mlir-opt", 4, ONLY_THEIRS.index("spirv"))]
    retype(editor, text + "\n")
    assert await published(editor) == ours


async def test_the_file_gives_the_tool_no_flags(editor, tmp_path):
    text = f"// RUN: other-opt %s --load-pass-plugin=x.so\n{VALID}"
    await start(editor, text, script(tmp_path, 'echo "$@" > flags; cat > given'))
    save(editor)
    assert await published(editor) == []
    assert (tmp_path / "given").read_text() == text
    assert (
        tmp_path / "flags"
    ).read_text() == "--allow-unregistered-dialect --mlir-print-op-on-diagnostic=false\n"


async def test_a_slow_tool_holds_nothing_up_and_ends_with_an_edit(editor, tmp_path):
    await start(editor, TOUR, script(tmp_path, "sleep 100 & echo $! > new; mv new pid; wait"))
    save(editor)
    await until((tmp_path / "pid").exists)
    assert "text" in await ask(editor, "bufferized") and not has_ended(tmp_path / "pid")
    retype(editor, VALID)
    await until(lambda: has_ended(tmp_path / "pid"))


async def test_the_tools_errors_outlast_other_changes(editor, tmp_path):
    await start(editor, VALID, script(tmp_path, "echo '<stdin>:2:3: error: bad' >&2; exit 1"))
    save(editor)
    assert await published(editor) == [("mlir-opt", 1, 2)]
    editor.workspace_did_change_watched_files(types.DidChangeWatchedFilesParams([]))
    retype(editor, VALID)
    assert await published(editor) == [("mlir-opt", 1, 2)]


@pytest.mark.parametrize(
    ("body", "message"), [(None, "could not be run"), ("echo broken >&2; exit 3", "status 3: broken")]
)
async def test_a_tool_that_fails_gets_a_message(editor, tmp_path, body, message):
    await start(editor, VALID, script(tmp_path, body) if body else tmp_path / "missing")
    save(editor)
    await until(lambda: editor.messages)
    assert message in editor.messages[0].message


LOCATED = 'func.func @f() {\n  "t.a"() : () -> () loc(#b)\n  return\n}\n#b = loc("m.py":3:4)\n'


@pytest.mark.parametrize(
    ("text", "output", "expected"),
    [
        (VALID, "<stdin>:2:3: error: bad\nx:1:1: error: quoted\n<stdin>:1:1: note: here\n", [(1, 2, "error", "bad", 1)]),
        (f"// -----\n{VALID}", "within split at <stdin>:2 offset :2:3: error: bad\n", [(2, 2, "error", "bad", 0)]),
        (LOCATED, "m.py:3:4: error: bad\n", [(1, 2, "error", "bad", 0)]),
        (LOCATED, "m.py:3:40: error: bad\n", [(0, 0, "error", "m.py:3:40: bad", 0)]),
        (VALID, "<stdin>:99:99: warning: odd\n", []),
        (ALSO_OURS, "<stdin>:2:3: error: bad\n\n<unknown>:0: error: bad\n", []),
        (VALID.replace("{", "{ // expected-error@+1 {{bad}}"), "<stdin>:2:3: error: bad\n", [(1, 2, "hint", "expected by the test: bad", 0)]),
    ],
)  # fmt: skip
def test_reading_what_the_tool_says(text, output, expected):
    found = tool_errors(Document(text), reports_in(output))
    assert [(*it.span.start, it.severity, it.message, len(it.related)) for it in found] == expected


@pytest.mark.needs_mlir
async def test_bytecode_as_text(editor, tmp_path):
    path = tmp_path / "-a b.mlirbc"
    subprocess.run(["mlir-opt-22", "--emit-bytecode", "-o", path], input=VALID.encode(), check=True)
    await start(editor, "", "mlir-opt-22")
    assert "func.func @f() {" in (await ask(editor, "bytecode", path.as_uri()))["text"]
    path.write_bytes(path.read_bytes()[:20])
    assert "ended with status 1" in (await ask(editor, "bytecode", path.as_uri()))["error"]


async def test_bytecode_with_no_tool(editor, tmp_path):
    data = b"ML\xefR\x0dMLIR22\x00" + bytes(range(256)) * 3
    (tmp_path / "a.mlirbc").write_bytes(data)
    assert await start(editor, data.decode(errors="replace")) == [("bytecode", 0, 0)]
    for path, message in [
        (tmp_path / "a.mlirbc", "This is MLIR bytecode"),
        (Path(__file__), "is not MLIR bytecode"),
        (tmp_path, "is not a file"),
    ]:
        assert message in (await ask(editor, "bytecode", path.as_uri()))["error"]


@pytest.mark.parametrize(
    ("uri", "source"),
    [("file:///a/x.mlir", "setting"), ("file:///a/own.mlir", "chosen"), ("file:///ab/x.mlir", "default")],
)
async def test_a_folder_and_a_file_have_settings_of_their_own(editor, uri, source):
    scoped = {
        "file:///a": {"bufferization": {"options": ""}},
        "file:///a/own.mlir": {"bufferization": {"fileOptions": "copy-before-write"}},
    }
    params = types.InitializeParams(types.ClientCapabilities(), initialization_options={"scoped": scoped})
    await editor.initialize_session(params)
    editor.text_document_did_open(
        types.DidOpenTextDocumentParams(types.TextDocumentItem(uri, "mlir", 1, VALID))
    )
    command = types.ExecuteCommandParams("mlir-lens.options", [{"uri": uri}])
    assert (await editor.workspace_execute_command_async(command))["source"] == source
