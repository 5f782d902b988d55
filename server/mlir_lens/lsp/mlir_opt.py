"""Runs the `mlir-opt` that the user's settings name: to verify a file on save, and to read bytecode."""

import asyncio
import os
import signal
import sys
from asyncio.subprocess import DEVNULL, PIPE, Process
from collections.abc import Callable, Sequence
from contextlib import suppress
from functools import partial
from pathlib import Path
from typing import Any, NamedTuple

from lsprotocol import types

from mlir_lens.ide.findings.diagnostic import Diagnostic
from mlir_lens.lsp.open_document import OpenDocument
from mlir_lens.lsp.server import LensServer
from mlir_lens.text.display import printable, shortened
from mlir_lens.text.files import BYTECODE_MAGIC, looks_like_bytecode

TIME_LIMIT_SECONDS = 20.0


class ToolError(Exception):
    pass


class Ran(NamedTuple):
    status: int
    output: str
    errors: str

    def failure(self, program: str) -> ToolError:
        said = printable(shortened(self.errors.strip().partition("\n")[0]))
        return ToolError(f"{program} ended with status {self.status}" + (f": {said}" if said else ""))


async def run_tool(program: str, flags: Sequence[str], given: bytes, keep_output: bool) -> Ran:
    """The tool, and all that it started, end with the time limit or when this is cancelled."""
    try:
        process = await asyncio.create_subprocess_exec(
            os.path.expanduser(program),
            *flags,
            stdin=PIPE,
            stdout=PIPE if keep_output else DEVNULL,
            stderr=PIPE,
            start_new_session=True,
        )
    except (OSError, ValueError) as error:
        raise ToolError(f"{program} could not be run: {getattr(error, 'strerror', error)}") from None
    try:
        output, errors = await asyncio.wait_for(process.communicate(given), TIME_LIMIT_SECONDS)
    except TimeoutError:
        await _end(process)
        raise ToolError(f"{program} was stopped after {TIME_LIMIT_SECONDS:g} seconds") from None
    except asyncio.CancelledError:
        await _end(process)
        raise
    return Ran(
        await process.wait(), (output or b"").decode(errors="replace"), errors.decode(errors="replace")
    )


async def _end(process: Process) -> None:
    with suppress(ProcessLookupError):
        if sys.platform == "win32":
            process.kill()
        else:
            os.killpg(process.pid, signal.SIGKILL)
    await process.wait()


async def bytecode_as_text(program: str, path: Path) -> str:
    try:
        data = await asyncio.to_thread(path.read_bytes) if path.is_file() else None
    except OSError as error:
        raise ToolError(f"{path.name}: {error.strerror}") from None
    if data is None:
        raise ToolError(f"{path.name} is not a file.")
    if not data.startswith(BYTECODE_MAGIC):
        raise ToolError(f"{path.name} is not MLIR bytecode.")
    if not program:
        raise ToolError(
            "This is MLIR bytecode, a binary form of MLIR. To read it as text, give the path of your "
            "mlir-opt in the setting mlirLens.tools.mlirOpt."
        )
    ran = await run_tool(program, ["--allow-unregistered-dialect"], data, keep_output=True)
    if ran.status:
        raise ran.failure(program)
    return ran.output


class SaveVerifier:
    """Keeps the tool's errors for each document, from a save until the next change."""

    def __init__(self, server: LensServer, publish: Callable[[OpenDocument], None]) -> None:
        self._server = server
        self._publish = publish
        self._running: dict[str, asyncio.Task[Any]] = {}
        self._findings: dict[str, list[Diagnostic]] = {}
        self._last_warning = ""
        server.on_change.append(self._drop)
        # pygls sets attributes on a handler, which a bound method does not allow.
        server.feature(types.TEXT_DOCUMENT_DID_SAVE)(partial(self._saved))

    def findings(self, opened: OpenDocument) -> list[Diagnostic]:
        return self._findings.get(opened.uri, [])

    def _drop(self, opened: OpenDocument) -> None:
        self._findings.pop(opened.uri, None)
        self._cancel(opened)

    def _cancel(self, opened: OpenDocument) -> None:
        if task := self._running.pop(opened.uri, None):
            task.cancel()

    def _saved(self, params: types.DidSaveTextDocumentParams) -> None:
        opened = self._server.documents.get(params.text_document.uri)
        if opened and opened.document.settings.mlir_opt:
            self._cancel(opened)
            self._running[opened.uri] = self._server.in_background(self._verify(opened))

    async def _verify(self, opened: OpenDocument) -> None:
        from mlir_lens.ide.findings.tool_errors import CODE, reports_in, tool_errors, verifier_flags

        document, program = opened.document, opened.document.settings.mlir_opt
        text = document.buffer.text.removeprefix("\ufeff")
        if document.is_disabled(CODE) or looks_like_bytecode(text):
            return
        try:
            ran = await run_tool(program, verifier_flags(document), text.encode(errors="replace"), False)
            reports = reports_in(ran.errors)
            if ran.status and not any(report.kind == "error" for report in reports):
                raise ran.failure(program)
        except ToolError as error:
            # With automatic saving, the same message would come every second.
            if str(error) != self._last_warning:
                self._last_warning = str(error)
                self._server.warn(str(error))
            return
        self._last_warning = ""
        self._findings[opened.uri] = await self._server.run(opened, tool_errors(document, reports))
        self._publish(opened)
