"""Following a pipeline, timelines and diffs, through a real server."""

import asyncio
import os
import sys

import pytest
from lsprotocol import types
from pytest_lsp import make_test_lsp_client

from support import mlir_opt
from support.pipelines import CSE_MAKES_A_COPY, SCRIPT, shell_script

pytestmark = pytest.mark.needs_mlir
MATMUL = 6


class Editor:
    """Has one file open. `answer` is what its user says when asked."""

    def __init__(self, folder):
        self.folder, self.uri = folder, (folder / "two.mlir").as_uri()
        self.answer, self.questions, self.tokens, self.client = "Run Passes", [], [], None

    async def start(self, text=CSE_MAKES_A_COPY, tool="mlir-opt-22", **experimental):
        await self.stop()
        client = self.client = make_test_lsp_client()

        @client.feature(types.WINDOW_SHOW_MESSAGE_REQUEST)
        def asked(params):
            self.questions.append(params.message)
            return types.MessageActionItem(self.answer)

        environment = os.environ | {"XDG_STATE_HOME": str(self.folder / "state")}
        await client.start_io(sys.executable, "-m", "mlir_lens", "serve", env=environment)
        capabilities = types.ClientCapabilities(
            text_document=types.TextDocumentClientCapabilities(
                publish_diagnostics=types.PublishDiagnosticsClientCapabilities()
            ),
            window=types.WindowClientCapabilities(work_done_progress=True),
            experimental={"mlirLensViews": True, **experimental},
        )
        options = {"tools": {"mlirOpt": str(tool)}}
        await client.initialize_session(types.InitializeParams(capabilities, initialization_options=options))
        client.text_document_did_open(
            types.DidOpenTextDocumentParams(types.TextDocumentItem(self.uri, "mlir", 1, text))
        )

    async def stop(self):
        if self.client:
            await self.client.shutdown_session()
            await self.client.stop()

    @property
    def name(self):
        return types.TextDocumentIdentifier(self.uri)

    async def save(self):
        """Gives the analysed IR, which waits for the run."""
        self.client.text_document_did_save(types.DidSaveTextDocumentParams(self.name))
        return await self.ask("analysedIR")

    def retype(self, text):
        document = types.VersionedTextDocumentIdentifier(2, self.uri)
        change = types.TextDocumentContentChangeWholeDocument(text)
        self.client.text_document_did_change(types.DidChangeTextDocumentParams(document, [change]))

    async def ask(self, command, at=0, **fields):
        argument = {"uri": self.uri, "position": {"line": at, "character": 6}} | fields
        return await self.client.workspace_execute_command_async(
            types.ExecuteCommandParams(f"mlir-lens.{command}", [argument])
        )

    async def copies(self):
        everything = types.Range(types.Position(0, 0), types.Position(99, 0))
        hints = await self.client.text_document_inlay_hint_async(types.InlayHintParams(self.name, everything))
        return [(it.position.line, it.label) for it in hints if "copy" in it.label]

    async def hover(self, line, word):
        position = types.Position(line, CSE_MAKES_A_COPY.split("\n")[line].index(word) + 1)
        return (
            await self.client.text_document_hover_async(types.HoverParams(self.name, position))
        ).contents.value

    async def sees(self, code):
        def found():
            return [it for it in self.client.diagnostics.get(self.uri, ()) if it.code == code]

        return await until(found)


async def until(condition):
    async with asyncio.timeout(60):
        while not (found := condition()):
            await asyncio.sleep(0.02)
    return found


@pytest.fixture
async def editor(tmp_path):
    editor = Editor(tmp_path)
    yield editor
    await editor.stop()


async def test_a_save_shows_what_really_happens_at_the_source(editor):
    await editor.start()
    view = await editor.save()
    assert [
        line
        for text, line in zip(view["text"].split("\n"), view["sourceLines"], strict=True)
        if "%x = " in text
    ] == [MATMUL]
    assert await editor.copies() == [(MATMUL, "copy 256 B ⚠ from cse")]
    lenses = await editor.client.text_document_code_lens_async(types.CodeLensParams(editor.name))
    titles = [(await editor.client.code_lens_resolve_async(it)).command.title for it in lenses]
    assert any(it.startswith("After canonicalize, cse: 2 allocations · 1 copy") for it in titles)
    assert (
        any(it.startswith("As written: 2 allocations · 0 copies") for it in titles)
        and "There is no copy here before cse" in titles
    )
    after, _, written = (await editor.hover(MATMUL, "%again")).partition("As written")
    assert "%zeros" in after and "line 4" in after and "%again" in written
    assert "does not survive" in await editor.hover(5, "%again")
    picture = await editor.ask("memoryPicture", MATMUL)
    assert picture["title"] == "Memory of @two after canonicalize, cse" and "1 copy" in picture["svg"]
    assert (await editor.ask("nextCopy"))["start"]["line"] == MATMUL
    await until(
        lambda: any("before cse" in it.message for it in editor.client.diagnostics.get(editor.uri, ()))
    )

    cause = await editor.ask("copyCause", MATMUL)
    texts = await editor.ask("passDiff", id=cause["id"], step=cause["step"])
    assert texts["name"] == "cse" and "linalg.matmul" in texts["new"].split("\n")[cause["line"]]
    origin = await editor.ask("followOp", **cause, to="origin")
    assert origin["location"] == {"uri": editor.uri, "line": MATMUL} and "changed by cse" in origin["message"]

    editor.retype(f"// new\n{CSE_MAKES_A_COPY}")
    assert await editor.copies() == [(MATMUL + 1, "copy 256 B ⚠ from cse (older text)")]
    assert "older text" in (await editor.ask("analysedIR"))["error"]


async def test_nothing_runs_until_the_user_agrees_and_they_are_asked_once(editor, tmp_path):
    tool = shell_script(tmp_path, 'echo "$@" >> calls; exec mlir-opt-22 "$@"')
    editor.answer = "Not in This Workspace"
    await editor.start(tool=tool)
    await editor.copies()
    assert not (tmp_path / "calls").exists()
    assert "not allowed" in (await editor.save())["error"] and "error" in await editor.save()
    assert len(editor.questions) == 1
    editor.answer = "Run Passes"
    assert "--cse" not in await until(
        lambda: (tmp_path / "calls").exists() and (tmp_path / "calls").read_text()
    )
    assert await editor.ask("followPipeline") is None and len(editor.questions) == 2
    await editor.start()
    assert "text" in await editor.save() and len(editor.questions) == 2
    await editor.start(mlirLensUntrusted=True)
    assert "trust" in (await editor.ask("followPipeline"))["error"]


async def test_choosing_a_run_line(editor):
    await editor.start(CSE_MAKES_A_COPY + "// RUN: mlir-opt %s -sccp\n")
    first, second = (await editor.ask("pipelines"))["pipelines"]
    assert first["isChosen"] and second == {
        "flags": "--sccp",
        "origin": "the RUN line on line 11",
        "isChosen": False,
    }
    await editor.ask("followPipeline", flags="--sccp")
    assert "after sccp" in (await editor.save())["text"] and await editor.copies() == []


async def test_a_run_can_be_cancelled_and_a_crash_is_shown(editor, tmp_path):
    body = 'case "$*" in *--cse*) if [ -e begun ]; then kill -ABRT $$; fi; touch begun; sleep 100;; *) exec mlir-opt-22 "$@";; esac'
    await editor.start(tool=shell_script(tmp_path, body))
    waiting = asyncio.ensure_future(editor.save())
    await until((tmp_path / "begun").exists)
    assert "tensor" in await editor.hover(MATMUL, "%x")
    [token] = [it for it in editor.client.progress_reports if "passes" in it]
    editor.client.window_work_done_progress_cancel(types.WorkDoneProgressCancelParams(token))
    assert await waiting == {"error": "The run was cancelled."}
    await editor.save()
    [crash] = await editor.sees("pipeline-failed")
    assert crash.range.start.line == 0 and "crashed" in crash.message


async def test_timelines_and_diffs(editor, tmp_path):
    async def names(opened):
        entries, batch = [], {"isDone": False}
        while not batch["isDone"]:
            batch = await editor.ask("timelineEntries", id=opened["id"], **{"from": len(entries)})
            entries += batch["entries"]
        return [(it["name"], it["addsCopies"]) for it in entries]

    await editor.start()
    expected = [("canonicalize", False), ("cse", True), ("one-shot-bufferize", False)]
    assert await names(await editor.ask("runTimeline")) == expected
    log = tmp_path / "build.log"
    text = mlir_opt(CSE_MAKES_A_COPY, "-canonicalize", "-cse", "--mlir-print-ir-after-all").stderr
    log.write_text("".join(f"12:00:01 {line}" for line in text.splitlines(True)))
    opened = await editor.ask("openTimeline", uri=log.as_uri())
    assert await names(opened) == expected[:2]
    first, second = [n for n, line in enumerate(text.split("\n")) if "linalg.matmul" in line][::2]
    moved = await editor.ask("followOp", id=opened["id"], uri=log.as_uri(), line=second, to="before")
    assert moved["location"]["line"] == first
    assert "no dump" in (await editor.ask("openTimeline"))["error"]

    new = "// only a comment\n// -----\n" + mlir_opt(CSE_MAKES_A_COPY, "-cse").stdout
    answer = await editor.ask("diff", old=CSE_MAKES_A_COPY, new=new)
    assert len({*answer["old"].split("\n")} ^ {*new.split("\n")}) == 4 and answer["costs"] == [
        "@two: copies 0 → 1"
    ]


async def test_a_script_up_to_one_step(editor):
    await editor.start(SCRIPT)
    assert "linalg.generic" in (await editor.ask("previewScript", 5))["text"]
    assert "linalg.generic" not in (await editor.ask("previewScript", 7))["text"]
    editor.retype(SCRIPT.replace('"linalg.add"', '"func.return"'))
    assert (await editor.ask("previewScript", 8))["error"].startswith("Line 8: ")
