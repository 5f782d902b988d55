"""Runs a document's pipeline in the background, on save or on request, and never because it was opened."""

from __future__ import annotations

import asyncio
from collections.abc import AsyncIterator, Callable
from contextlib import asynccontextmanager
from functools import partial
from itertools import count
from typing import TYPE_CHECKING, Any, TypeVar

from lsprotocol import types

from mlir_lens.lsp.open_document import Json, OpenDocument
from mlir_lens.lsp.pipeline.arguments import field
from mlir_lens.lsp.pipeline.consent import Consent
from mlir_lens.lsp.server import LensServer
from mlir_lens.lsp.work import run_job
from mlir_lens.programs import ProgramError, in_thread
from mlir_lens.text.positions import Position
from mlir_lens.workspace.document import Document
from mlir_lens.workspace.run_lines import PipelineError

if TYPE_CHECKING:
    from mlir_lens.pipeline.following.plans import Plan
    from mlir_lens.pipeline.following.tool import Tool

_Result = TypeVar("_Result")
NO_PROGRAM = "To run passes, give the path of your mlir-opt in the setting mlirLens.tools.mlirOpt."
NO_PLAN = "No passes are named for this file, by a RUN line or by the setting mlirLens.pipeline.passes."
_tokens = count()


def plan_of(opened: OpenDocument, document: Document) -> Plan | None:
    """The one that the user chose, as long as the file has it, and else the first."""
    from mlir_lens.pipeline.following.plans import plans_for

    if opened.chosen_pipeline is not None:
        if not opened.chosen_pipeline:
            return None
        if chosen := next((it for it in plans_for(document) if it.flags == opened.chosen_pipeline), None):
            return chosen
    return next(plans_for(document), None)


class Follower:
    def __init__(self, server: LensServer) -> None:
        self._server = server
        self._consent = Consent(server)
        self._runs: dict[str, asyncio.Task[str | None]] = {}
        server.on_save.append(self._saved)
        server.on_change.append(self._changed)
        _register_commands(server, self)

    def _saved(self, opened: OpenDocument) -> None:
        settings = opened.document.settings
        if settings.mlir_opt and settings.pipeline_on_save:
            self.start(opened, is_requested=False)

    def _changed(self, opened: OpenDocument) -> None:
        if opened.is_closed or not opened.document.settings.mlir_opt:
            self.stop(opened)

    def stop(self, opened: OpenDocument) -> None:
        opened.overlay = None
        if task := self._runs.pop(opened.uri, None):
            task.cancel()

    def start(self, opened: OpenDocument, is_requested: bool) -> None:
        if earlier := self._runs.get(opened.uri):
            earlier.cancel()
        work = self._follow(opened, opened.document.copy(), is_requested)
        self._runs[opened.uri] = self._server.in_background(work)

    async def settled(self, opened: OpenDocument) -> str | None:
        """Waits until no run is under way. Gives the reason if the last had no result."""
        while (task := self._runs.get(opened.uri)) and not task.done():
            await asyncio.wait([task])
        return None if task is None else "The run was cancelled." if task.cancelled() else task.result()

    async def _follow(self, opened: OpenDocument, source: Document, is_requested: bool) -> str | None:
        from mlir_lens.ide.pipeline.overlay import Overlay
        from mlir_lens.pipeline.following.outcome import Outcome
        from mlir_lens.pipeline.following.runs import Run

        def show(overlay: Overlay | None) -> None:
            if overlay or opened.overlay:
                opened.overlay = overlay
                self._server.refresh(opened)

        try:
            plan = await run_job(lambda: plan_of(opened, source))
            is_wanted = is_requested or opened.overlay or (plan and plan.bears_on_tensors(source))
            if not (plan and plan.passes and is_wanted):
                show(None)
                return "No pass precedes bufferization in this pipeline." if plan else NO_PLAN
            await self.require_consent(source, is_requested)
        except PipelineError as error:
            if not is_requested:
                self._server.warn(str(error))
            return str(error)
        except ProgramError as refusal:
            return str(refusal)
        run, outcome = await run_job(lambda: Run(source, plan)), None
        try:
            async with self.progress(f"Running {run.summary}"):
                outputs = await self.with_tool(
                    source,
                    lambda tool: {chunk: run.before_bufferization(tool, chunk) for chunk in run.chunks},
                )
                outcome = known = await run_job(lambda: Outcome(run, outputs))
                show(Overlay(opened.document, run, known))
                if copying := await run_job(known.copying):
                    dumps = await self.with_tool(
                        source, lambda tool: {chunk: run.dumped(tool, chunk, False) for chunk in copying}
                    )
                    for chunk, ops in copying.items():
                        await run_job(partial(known.trace, chunk, dumps[chunk], ops))
                    self._server.refresh(opened)
        except ProgramError as error:
            show(Overlay(opened.document, run, outcome, str(error)))
            return str(error)
        failures = [*known.failures.values()]
        return str(failures[0].failure()) if len(failures) == len(outputs) and failures else None

    async def require_consent(self, document: Document, is_requested: bool = True) -> None:
        if not document.settings.mlir_opt:
            raise ProgramError(NO_PROGRAM)
        await self._consent.require(document, is_requested)

    async def with_tool(self, document: Document, work: Callable[[Tool], _Result]) -> _Result:
        from mlir_lens.pipeline.following.tool import LIMITS, Tool

        program, seconds = document.settings.mlir_opt, document.settings.pipeline_seconds
        limits = LIMITS._replace(seconds=seconds or LIMITS.seconds)
        return await in_thread(lambda cancelled: work(Tool(program, cancelled, limits)))

    @asynccontextmanager
    async def progress(self, title: str) -> AsyncIterator[None]:
        """The editor's Cancel button cancels the task that is inside."""
        server, token, task = self._server, f"mlir-lens/passes/{next(_tokens)}", asyncio.current_task()
        if not (task and server.client.shows_progress):
            yield
            return
        progress = server.work_done_progress
        await progress.create_async(token)
        progress.begin(token, types.WorkDoneProgressBegin(title, cancellable=True))
        progress.tokens[token].add_done_callback(lambda _: task.cancel())
        try:
            yield
        finally:
            del progress.tokens[token]
            progress.end(token, types.WorkDoneProgressEnd())


def _register_commands(server: LensServer, follower: Follower) -> None:
    @server.document_command("mlir-lens.pipelines")
    def pipelines(opened: OpenDocument, _: Position) -> Json:
        from mlir_lens.pipeline.following.plans import plans_for

        try:
            plans, current = [*plans_for(opened.document)], plan_of(opened, opened.document)
        except PipelineError as error:
            return {"error": str(error)}
        listed = [{"flags": it.flags, "origin": it.origin, "isChosen": it == current} for it in plans]
        return {"pipelines": listed} if listed else {"error": NO_PLAN}

    @server.command("mlir-lens.followPipeline")
    async def follow(argument: Any) -> Json | None:
        """`flags` chooses one of `pipelines`, or with the empty string none."""
        opened = server.opened(field(argument, "uri", str))
        flags = field(argument, "flags", str) if "flags" in argument else opened.chosen_pipeline or None
        opened.chosen_pipeline = flags
        if flags == "":
            follower.stop(opened)
            server.refresh(opened)
            return None
        follower.start(opened, is_requested=True)
        problem = await follower.settled(opened)
        # Only our own extension shows what a lens's command returns.
        if problem and not server.client.has_views:
            server.warn(problem)
        return {"error": problem} if problem else None

    @server.document_command("mlir-lens.analysedIR")
    async def analysed(opened: OpenDocument, _: Position) -> Json:
        problem = await follower.settled(opened)
        overlay = opened.overlay
        if not (overlay and overlay.outcome) or len(overlay.outcome.failures) == len(overlay.run.chunks):
            return {
                "error": problem or "The passes have not been run. Save the file, or follow its pipeline."
            }
        if not await server.run(opened, lambda: overlay.is_current):
            return {"error": "This is from an older text. Save the file to run the passes again."}
        return {"text": overlay.outcome.analysed.buffer.text, "sourceLines": overlay.outcome.source_lines}

    @server.document_command("mlir-lens.previewScript")
    async def script(opened: OpenDocument, position: Position) -> Json:
        """After the transform op at the position, or after the whole script if there is none."""
        from mlir_lens.ide.pipeline.findings import failure_sentence
        from mlir_lens.pipeline.following.followed import Followed
        from mlir_lens.pipeline.following.preview import Preview, script_plan

        source = opened.document.copy()
        try:
            await follower.require_consent(source)
            preview = await run_job(lambda: Preview(source, script_plan(source), position, to_step=True))
            [chunk] = preview.chunks
            async with follower.progress("Running the transform script"):
                ran = await follower.with_tool(source, lambda tool: preview.before_bufferization(tool, chunk))
        except (PipelineError, ProgramError) as error:
            return {"error": str(error)}
        if ran.status:
            return {"error": await run_job(lambda: failure_sentence(preview, chunk, ran))}
        followed = await run_job(lambda: Followed(preview, {chunk: ran}))
        return {
            "text": followed.analysed.buffer.text,
            "sourceLines": followed.source_lines,
        }
