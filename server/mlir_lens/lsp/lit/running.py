"""Runs a test on request, and keeps its failures until the text changes."""

import asyncio
import threading
from collections.abc import Callable, Iterator
from typing import Any, TypeVar

from lsprotocol import types
from pygls.exceptions import JsonRpcInvalidParams

from mlir_lens.ide.findings.diagnostic import Diagnostic
from mlir_lens.lsp import records
from mlir_lens.lsp.open_document import Json, OpenDocument
from mlir_lens.lsp.server import LensServer
from mlir_lens.lsp.synchronization import path_of
from mlir_lens.programs import ProgramError
from mlir_lens.text.buffer import indentation, line_length
from mlir_lens.text.display import printable
from mlir_lens.text.files import UnreadableError, read_lines
from mlir_lens.text.positions import Position, Span, span_on_line
from mlir_lens.workspace.document import Document

_CODE = "test-failed"
_Result = TypeVar("_Result")


async def with_programs(server: LensServer, work: Callable[[threading.Event], _Result]) -> _Result:
    """Cancelling the request ends the programs that `work` runs."""
    if server.client.is_untrusted:
        raise ProgramError("Tests are run only in a workspace that you trust.")
    cancelled = threading.Event()
    try:
        return await asyncio.to_thread(work, cancelled)
    finally:
        cancelled.set()


def refusal(server: LensServer, message: str) -> Json:
    """Only our own extension shows what a command returns."""
    if not server.client.has_views:
        server.warn(message)
    return {"error": message}


def last_failures(opened: OpenDocument) -> list[Diagnostic]:
    revision, failures = opened.last_test
    return failures if revision == opened.document.revision else []


def failure_diagnostics(server: LensServer, opened: OpenDocument) -> list[Diagnostic]:
    """VS Code marks them itself, as the messages of a test."""
    return [] if server.client.has_views or opened.document.is_disabled(_CODE) else last_failures(opened)


def cases_of(document: Document) -> Iterator[tuple[int, str]]:
    """The first line and a name of each chunk that holds code, if there are several."""
    from mlir_lens.syntax.tokens import is_comment, names_on

    for number, chunk in enumerate(document.chunks if len(document.chunks) > 1 else (), 1):
        code = [row for row, line in enumerate(chunk.lines) if line.strip() and not is_comment(line)]
        names = (it.text for row in code if "@" in chunk.lines[row] for it in names_on(chunk.lines, row))
        if code:
            name = next((name for name in names if name[0] == "@"), f"part {number}")
            yield chunk.first_line if number > 1 else code[0], printable(name[:100])


def _document_named(server: LensServer, argument: Any) -> tuple[Document, OpenDocument | None]:
    """A test need not be open: a run of the whole workspace would then analyse every file."""
    uri = argument.get("file") if isinstance(argument, dict) else None
    if isinstance(uri, str) and (opened := server.documents.get(uri)):
        return opened.document, opened
    path = path_of(uri) if isinstance(uri, str) else None
    if path is None or not isinstance(uri, str):
        raise JsonRpcInvalidParams("this takes one argument, {file, line?}")
    if not path.is_file():
        raise UnreadableError("there is no such file")
    return Document(read_lines(path), server.settings_for(uri), path=path), None


async def _run(server: LensServer, argument: Any) -> Json:
    from mlir_lens.ide.lit.running import run_test, test_of

    document, opened = _document_named(server, argument)
    line = argument.get("line")
    test = test_of(document, document.source.chunk_at(line) if isinstance(line, int) else None)
    script, revision, lines = document.source.script, document.revision, [*document.buffer.lines]
    outcome = await with_programs(server, lambda cancelled: run_test(test, script, cancelled))
    diagnostics, failures = [], []
    for line, message, nearest, output in (it for it in outcome.failures if 0 <= it.line < len(lines)):
        span = span_on_line(line, len(indentation(lines[line])), line_length(lines[line]))
        said = printable(f"The output has `{nearest}`. {message}" if nearest else message)
        diagnostics.append(Diagnostic(span, "warning", _CODE, said))
        failures.append({"line": line, "message": said, "output": output})
    if opened:
        opened.last_test = revision, diagnostics
        server.refresh(opened)
    if not server.client.has_views:
        reason = f" {outcome.log}" if outcome.status == "skipped" and not test.settings.lit else ""
        verb = "was skipped" if outcome.status == "skipped" else outcome.status
        shown = printable(f"mlir-lens: {test.path.name} {verb}.{reason}")
        server.window_show_message(types.ShowMessageParams(types.MessageType.Info, shown))
    return {"status": outcome.status, "failures": failures, "log": outcome.log}


def run_lenses(server: LensServer, opened: OpenDocument) -> Iterator[records.CodeLens]:
    document, command = (
        opened.document,
        "mlirLens.runTest" if server.client.has_views else "mlir-lens.runTest",
    )
    run_lines = document.source.script.run_lines

    def lens(line: int, title: str, argument: Json) -> records.CodeLens:
        place = opened.to_range(Span(Position(line, 0), Position(line, 0)))
        arguments = [{"file": opened.uri} | argument]
        return {"range": place, "command": {"title": title, "command": command, "arguments": arguments}}

    if run_lines:
        yield lens(run_lines[0].line, "Run test", {})
    # lit cannot run a part of a file.
    for line, _ in cases_of(document) if run_lines and document.settings.mlir_opt else ():
        yield lens(line, "Run this part", {"line": line})


def register(server: LensServer) -> None:
    @server.command("mlir-lens.runTest")
    async def run(argument: Any) -> Json:
        try:
            return await _run(server, argument)
        except (ProgramError, UnreadableError) as error:
            return refusal(server, printable(str(error)))

    @server.command("mlir-lens.testParts")
    def parts(argument: Any) -> Json:
        try:
            document, _ = _document_named(server, argument)
        except UnreadableError as error:
            return {"error": str(error)}
        run_lines = document.source.script.run_lines
        cases = [{"line": line, "name": name} for line, name in cases_of(document)] if run_lines else []
        return {"line": run_lines[0].line if run_lines else None, "parts": cases}
