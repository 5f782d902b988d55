"""Runs the `mlir-opt` that the user's settings name: to verify a file on save, and to read bytecode."""

import asyncio
from collections.abc import Callable
from pathlib import Path
from typing import Any, NamedTuple

from mlir_lens.ide.findings.diagnostic import Diagnostic
from mlir_lens.lsp.open_document import OpenDocument
from mlir_lens.lsp.server import LensServer
from mlir_lens.programs import Command, ProgramError
from mlir_lens.text.files import BYTECODE_MAGIC, looks_like_bytecode


async def bytecode_as_text(program: str, path: Path) -> str:
    try:
        data = await asyncio.to_thread(path.read_bytes) if path.is_file() else None
    except OSError as error:
        raise ProgramError(f"{path.name}: {error.strerror}") from None
    if data is None:
        raise ProgramError(f"{path.name} is not a file.")
    if not data.startswith(BYTECODE_MAGIC):
        raise ProgramError(f"{path.name} is not MLIR bytecode.")
    if not program:
        raise ProgramError(
            "This is MLIR bytecode, a binary form of MLIR. To read it as text, give the path of your "
            "mlir-opt in the setting mlirLens.tools.mlirOpt."
        )
    ran = await Command(program, ["--allow-unregistered-dialect"], data).run_async()
    if ran.status:
        raise ran.failure()
    return ran.output


class _Check(NamedTuple):
    """One run of `program` on the text `lines`. `findings` are filled in when it ends."""

    program: str
    lines: list[str]
    findings: list[Diagnostic]
    task: asyncio.Task[Any]


class SaveVerifier:
    """Keeps the tool's errors for each document, from a save until the text or the tool changes."""

    def __init__(self, server: LensServer, publish: Callable[[OpenDocument], None]) -> None:
        self._server = server
        self._publish = publish
        self._checks: dict[str, _Check] = {}
        self._last_warning = ""
        server.on_change.append(self._changed)
        server.on_save.append(self._saved)

    def findings(self, opened: OpenDocument) -> list[Diagnostic]:
        check = self._checks.get(opened.uri)
        return [it for it in check.findings if not opened.document.is_disabled(it.code)] if check else []

    def _changed(self, opened: OpenDocument) -> None:
        document, check = opened.document, self._checks.get(opened.uri)
        if check and (
            opened.is_closed
            or check.program != document.settings.mlir_opt
            or check.lines != document.buffer.lines
        ):
            self._checks.pop(opened.uri).task.cancel()

    def _saved(self, opened: OpenDocument) -> None:
        if program := opened.document.settings.mlir_opt:
            earlier = self._checks.get(opened.uri)
            if earlier:
                earlier.task.cancel()
            # The text is the same, so its errors stand until there are new ones.
            findings = earlier.findings if earlier else []
            task = self._server.in_background(self._verify(opened, program, findings))
            self._checks[opened.uri] = _Check(program, [*opened.document.buffer.lines], findings, task)

    async def _verify(self, opened: OpenDocument, program: str, findings: list[Diagnostic]) -> None:
        from mlir_lens.ide.findings.tool_errors import CODE, reports_in, tool_errors, verifier_flags

        document = opened.document
        text = document.buffer.text.removeprefix("\ufeff")
        if document.is_disabled(CODE) or looks_like_bytecode(text):
            return
        try:
            ran = await Command(program, verifier_flags(document), text.encode(errors="replace")).run_async()
            reports = reports_in(ran.errors)
            if ran.status and not any(report.kind == "error" for report in reports):
                raise ran.failure()
        except ProgramError as error:
            # With automatic saving, the same message would come every second.
            if str(error) != self._last_warning:
                self._last_warning = str(error)
                self._server.warn(str(error))
            return
        self._last_warning = ""
        findings[:] = await self._server.run(opened, lambda: tool_errors(document, reports))
        self._publish(opened)
