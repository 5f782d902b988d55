"""The commands behind timelines and the structural diff. One that cannot answer gives `{error}`."""

from __future__ import annotations

import asyncio
import time
from itertools import count
from pathlib import Path
from typing import TYPE_CHECKING, Any

from pygls.exceptions import JsonRpcInvalidParams

from mlir_lens.lsp.open_document import Json, OpenDocument
from mlir_lens.lsp.pipeline.arguments import field
from mlir_lens.lsp.pipeline.following import NO_PLAN, Follower, plan_of
from mlir_lens.lsp.server import LensServer, RequestFailed
from mlir_lens.lsp.synchronization import path_of
from mlir_lens.lsp.work import run_job
from mlir_lens.programs import ProgramError
from mlir_lens.text.buffer import split_lines
from mlir_lens.text.files import UnreadableError, read_lines
from mlir_lens.text.positions import Position
from mlir_lens.workspace.document import Document
from mlir_lens.workspace.project import find_project_file, load_project
from mlir_lens.workspace.run_lines import PipelineError

if TYPE_CHECKING:
    from mlir_lens.pipeline.dumps.history import DumpRow
    from mlir_lens.pipeline.dumps.timeline import Entry, Timeline
    from mlir_lens.pipeline.following.causes import Trace

# Each holds its log.
_TIMELINES_KEPT = 4
_BATCH_SECONDS = 0.2
_NO_DUMP = "There is no dump in this. mlir-opt prints them with --mlir-print-ir-after-all."


class _Session:
    """A timeline that the editor has open. `origin` is what it was made from, and `uri` where that is."""

    def __init__(self, timeline: Timeline, uri: str, origin: object, trace: Trace | None = None) -> None:
        self.timeline, self.uri, self.origin, self.trace = timeline, uri, origin, trace
        self.records: list[Json] = []
        self.filling: asyncio.Task[None] | None = None

    def fill(self) -> None:
        for entry in self.timeline.entries():
            self.records.append(_record(entry))

    def location(self, place: DumpRow) -> Json | None:
        """In the log, or for a run in its source."""
        dump = self.timeline.history.dumps[place.dump]
        if self.trace:
            ops = self.trace.origins_at(place)
            return {"uri": self.uri, "line": ops[0].line} if ops else None
        return {"uri": dump.path.as_uri() if dump.path else self.uri, "line": dump.line + 1 + place.row}


def _record(entry: Entry) -> Json:
    figures, earlier = entry.figures, entry.earlier
    return {
        "step": entry.step,
        "name": entry.name,
        "symbol": entry.symbol,
        "isUnchanged": entry.is_unchanged,
        "hasFailed": entry.dump.header.has_failed,
        "counts": entry.counts._asdict() if entry.counts else None,
        "figures": figures.record if figures else None,
        "peak": figures.shown["peak"] if figures else "",
        "costs": str(figures or ""),
        "costChange": figures.since(earlier) if figures and earlier else "",
        "addsCopies": bool(figures and earlier and figures.copies > earlier.copies),
        "note": entry.note,
    }


class _Sessions:
    def __init__(self, server: LensServer) -> None:
        self._server = server
        self._by_id: dict[int, _Session] = {}
        # A tab that outlives the server must not find another timeline under its number.
        self._ids = count(time.time_ns() // 1000)

    def add(self, session: _Session) -> int:
        """One that was made from the same thing is kept, with all that it has worked out."""
        same = (
            key for key, it in self._by_id.items() if it.uri == session.uri and it.origin == session.origin
        )
        key = next(same, None) or next(self._ids)
        self._by_id[key] = self._by_id.pop(key, session)
        for old in [*self._by_id][:-_TIMELINES_KEPT]:
            if filling := self._by_id.pop(old).filling:
                filling.cancel()
        return key

    def get(self, argument: Any) -> _Session:
        if (session := self._by_id.get(field(argument, "id", int))) is None:
            raise RequestFailed("This timeline is no longer open. Show it again.")
        return session

    def step(self, argument: Any) -> int:
        number = field(argument, "step", int)
        if not 0 <= number < len(self.get(argument).timeline.steps):
            raise JsonRpcInvalidParams("the timeline has no such step")
        return number

    def like(self, uri: str) -> Document:
        """An empty document with the settings that apply at `uri`."""
        if opened := self._server.documents.get(uri):
            return opened.document.with_text("")
        settings = self._server.settings_for(uri)
        return Document("", settings, load_project(find_project_file(path_of(uri)), settings))

    async def of_log(self, argument: Any) -> Json:
        """For `{uri, text?}`. The text is that of the open document, or else read from the file or folder."""
        from mlir_lens.pipeline.dumps.reading import dumps_in, dumps_in_tree, tree_around
        from mlir_lens.pipeline.dumps.timeline import Timeline

        uri = field(argument, "uri", str)
        path, opened = path_of(uri), self._server.documents.get(uri)
        folder = path and (path if path.is_dir() else tree_around(path))
        try:
            if folder:
                uri, dumps = folder.as_uri(), await run_job(lambda: dumps_in_tree(folder))
                origin: object = [(dump.path, dump.title, dump.lines) for dump in dumps]
            else:
                if "text" in argument:
                    lines = split_lines(field(argument, "text", str))
                elif opened:
                    lines = [*opened.document.buffer.lines]
                else:
                    lines = await asyncio.to_thread(_lines_of, path)
                origin, dumps = lines, await run_job(lambda: dumps_in(lines))
        except UnreadableError as error:
            return {"error": f"This cannot be read: {error}."}
        if not dumps:
            return {"error": _NO_DUMP}
        like = self.like(uri)
        return {"id": self.add(_Session(await run_job(lambda: Timeline(dumps, like)), uri, origin))}


def _lines_of(path: Path | None) -> list[str]:
    if path is None or not path.is_file():
        raise UnreadableError("it is no file on a disk")
    return read_lines(path)


def register(server: LensServer, follower: Follower) -> None:
    sessions = _Sessions(server)

    @server.command("mlir-lens.openTimeline")
    async def open_timeline(argument: Any) -> Json:
        return await sessions.of_log(argument)

    @server.document_command("mlir-lens.runTimeline")
    async def run_timeline(opened: OpenDocument, position: Position) -> Json:
        """The whole pipeline, on the chunk at the position. A pass that fails ends the timeline."""
        from mlir_lens.ide.pipeline.findings import failure_sentence
        from mlir_lens.pipeline.following.causes import Trace
        from mlir_lens.pipeline.following.runs import Run

        source = opened.document.copy()
        try:
            if (plan := await run_job(lambda: plan_of(opened, source))) is None:
                return {"error": NO_PLAN}
            await follower.require_consent(source)
            run = await run_job(lambda: Run(source, plan))
            if not run.chunks:
                return {"error": "This file has no ops."}
            chunk = next((it for it in reversed(run.chunks) if it.first_line <= position.line), run.chunks[0])
            async with follower.progress("Running the pipeline"):
                dumped = await follower.with_tool(source, lambda tool: run.dumped(tool, chunk, True))
        except (PipelineError, ProgramError) as error:
            return {"error": str(error)}
        trace = await run_job(lambda: Trace(run, chunk, dumped))
        problem = (
            await run_job(lambda: failure_sentence(run, chunk, dumped.passes)) if dumped.passes.status else ""
        )
        if not trace.timeline.steps:
            return {"error": problem or "No pass ran."}
        return {"id": sessions.add(_Session(trace.timeline, opened.uri, trace, trace)), "problem": problem}

    @server.command("mlir-lens.timelineEntries")
    async def entries(argument: Any) -> Json:
        """Those from the index `from` on that are worked out within a moment. Ask again until `isDone`."""
        session, first = sessions.get(argument), field(argument, "from", int)
        session.filling = session.filling or server.in_background(run_job(session.fill))
        await asyncio.wait([session.filling], timeout=_BATCH_SECONDS)
        return {"entries": session.records[first:], "isDone": session.filling.done()}

    @server.command("mlir-lens.passDiff")
    async def pass_diff(argument: Any) -> Json:
        from mlir_lens.ide.pipeline.timelines import pass_texts

        timeline, number = sessions.get(argument).timeline, sessions.step(argument)
        texts = await run_job(lambda: pass_texts(timeline, number))
        return texts._asdict() | {"name": timeline.name(timeline.steps[number])}

    @server.command("mlir-lens.followOp")
    async def follow(argument: Any) -> Json:
        """From a `line` of a pass (`id`, `step`) or of a log (`id`, `uri`), `to` origin, before or after."""
        from mlir_lens.ide.pipeline.timelines import follow_op, pass_showing, place_in_pass

        session, line, direction = sessions.get(argument), field(argument, "line", int), argument.get("to")
        if direction not in ("origin", "before", "after"):
            raise JsonRpcInvalidParams("`to` is one of origin, before and after")
        timeline = session.timeline

        def work() -> Json:
            if "step" in argument:
                cursor = place_in_pass(timeline, sessions.step(argument), line)
            else:
                cursor = timeline.history.place_at(path_of(field(argument, "uri", str)), line)
            place, message = follow_op(timeline, cursor, direction)
            shown = place and pass_showing(timeline, place)
            return {
                "message": message,
                "location": place and session.location(place),
                "inPass": shown and {"step": shown[0], "line": shown[1]},
            }

        return await run_job(work)

    @server.document_command("mlir-lens.copyCause")
    async def copy_cause(opened: OpenDocument, position: Position) -> Json:
        from mlir_lens.syntax.chunk import chunk_of

        problem, overlay = await follower.settled(opened), opened.overlay
        if not (overlay and (outcome := overlay.outcome)):
            return {
                "error": problem or "The passes have not been run. Save the file, or follow its pipeline."
            }
        then = await server.run(opened, lambda: overlay.then(position))
        if then is None:
            return {"error": "The passes have not been run on this line as it is now."}
        for op, cause in outcome.causes.items():
            if op.line <= then.line <= op.line + op.height:
                trace = outcome.traces[chunk_of(op)]
                key = sessions.add(_Session(trace.timeline, opened.uri, trace, trace))
                return {"id": key, "step": cause.step, "line": cause.row}
        return {"error": "No pass causes a copy on this line."}

    @server.command("mlir-lens.diff")
    async def diff(argument: Any) -> Json:
        """Gives the text `old` in the names of `new`, and the same as `new` where no op differs."""
        from mlir_lens.pipeline.diff.files import FileDiff

        like = sessions.like(field(argument, "uri", str))
        old, new = (like.with_text(field(argument, side, str)) for side in ("old", "new"))

        def work() -> Json:
            difference = FileDiff(old, new)
            costs = [
                f"{name}: {now.since(was)}" for name, was, now in difference.cost_changes() if was and now
            ]
            return {"old": difference.old_text(), "summary": str(difference.counts), "costs": costs}

        return await run_job(work)
