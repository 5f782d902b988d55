"""Times each request and server command on an open document, through the real server."""

import re
from collections.abc import Callable, Iterator
from functools import partial
from pathlib import Path
from statistics import median
from time import perf_counter, sleep

from inputs import TRANSFORM_SCRIPT

from support.stdio_client import URI, StdioClient, at, position

CAPABILITIES = {
    "textDocument": {
        "hover": {"contentFormat": ["markdown"]},
        "publishDiagnostics": {"relatedInformation": True},
        "completion": {"completionItem": {"snippetSupport": True}},
        "documentSymbol": {"hierarchicalDocumentSymbolSupport": True},
        "codeAction": {
            "codeActionLiteralSupport": {"codeActionKind": {"valueSet": ["quickfix", "refactor"]}},
            "dataSupport": True,
            "resolveSupport": {"properties": ["edit"]},
        },
    }
}
_DOCUMENT = {"textDocument": {"uri": URI}}
_REPEATS = 5
_SCREEN_LINES = 100


def milliseconds(work: Callable[[], object]) -> float:
    started = perf_counter()
    work()
    return (perf_counter() - started) * 1000


def middle(lines: list[str], pattern: str) -> tuple[int, int]:
    """A place just inside the match that is nearest to the middle of the file."""
    found = [(n, match.start() + 1) for n, line in enumerate(lines) if (match := re.search(pattern, line))]
    return found[(len(found) - 1) // 2]


def _requests(client: StdioClient, lines: list[str]) -> Iterator[tuple[str, str, dict]]:
    line, column = middle(lines, r"(?<== )linalg\.\w*matmul|(?<== )linalg\.conv")
    op, value = at(line, column), at(*middle(lines, r"(?<=outs\()%"))
    function = at(*middle(lines, r"(?<=func\.func )(?:private )?@\w"))
    first = max(line - _SCREEN_LINES // 2, 0)
    screen = _DOCUMENT | {"range": {"start": position(first, 0), "end": position(first + _SCREEN_LINES, 0)}}
    cursor = _DOCUMENT | {
        "range": {"start": op["position"], "end": op["position"]},
        "context": {"diagnostics": []},
    }
    layout = {"options": {"tabSize": 2, "insertSpaces": True}}
    for method, params in {
        "hover": op,
        "definition": value,
        "references": value | {"context": {"includeDeclaration": True}},
        "documentHighlight": value,
        "prepareRename": value,
        "rename": value | {"newName": "%renamed"},
        "completion": value,
        "signatureHelp": value,
        "selectionRange": _DOCUMENT | {"positions": [value["position"]]},
        "codeAction": cursor,
        "inlayHint": screen,
        "semanticTokens/range": screen,
        "rangeFormatting": screen | layout,
        "prepareCallHierarchy": function,
        "codeLens": _DOCUMENT,
        "documentSymbol": _DOCUMENT,
        "foldingRange": _DOCUMENT,
        "semanticTokens/full": _DOCUMENT,
        "formatting": _DOCUMENT | layout,
    }.items():
        yield method, f"textDocument/{method}", params
    for method, params in (("codeAction", cursor), ("codeLens", _DOCUMENT)):
        for item in (client.request(f"textDocument/{method}", params) or [])[:1]:
            yield f"{method}/resolve", f"{method}/resolve", item
    for item in client.request("textDocument/prepareCallHierarchy", function) or ():
        for direction in ("incomingCalls", "outgoingCalls"):
            yield direction, f"callHierarchy/{direction}", {"item": item}
    yield "workspace/symbol", "workspace/symbol", {"query": "a"}
    for command in ("options", "nextCopy", "memoryPicture", "bufferized"):
        yield f"mlir-lens.{command}", *_command(command, op["position"])
    method, params = _command("memoryPicture", op["position"])
    params["arguments"][0]["view"] = {"width": 600, "height": 600}
    yield "mlir-lens.memoryPicture, fitted", method, params


def _command(name: str, place: dict) -> tuple[str, dict]:
    return "workspace/executeCommand", {
        "command": f"mlir-lens.{name}",
        "arguments": [{"uri": URI, "position": place}],
    }


def _wait_until_idle(client: StdioClient) -> None:
    """The later findings are published only if they changed, so this watches the server's CPU time."""
    stat, before = Path(f"/proc/{client.process.pid}/stat"), None
    while (used := stat.read_text().split()[13:15]) != before:
        before = used
        sleep(0.3)


def time_requests(text: str) -> dict[str, float]:
    """The first answer after an edit has been analysed, or the median of five if that is slower."""
    lines = text.split("\n")
    end = (len(lines) - 1, len(lines[-1]))
    with StdioClient() as client:
        client.initialize(CAPABILITIES)
        times = {"open to diagnostics": milliseconds(lambda: client.diagnostics(client.open(text)))}
        _wait_until_idle(client)
        line, column = middle(lines, r"(?<=outs\()%")
        for name, end_column, typed in (("error", column, "typo"), ("all clear", column + 4, "")):
            edit = partial(client.edit, (line, column), (line, end_column), typed)
            times[f"edit to {name}"] = milliseconds(lambda edit=edit: client.diagnostics(edit()))
        _wait_until_idle(client)
        for name, method, params in _requests(client, lines):
            samples = [milliseconds(partial(client.request, method, params)) for _ in range(_REPEATS)]
            times[name] = max(samples[0], median(samples))
        client.diagnostics(client.edit(end, end, f"\n{TRANSFORM_SCRIPT}"))
        preview = _command("previewTransform", position(end[0] + 2, 4))
        times["mlir-lens.previewTransform"] = milliseconds(partial(client.request, *preview))
    return times


def time_edits(text: str) -> dict[str, float]:
    """From opening, and from adding a write, to a hover that has the buffer type."""
    lines = text.split("\n")
    sites = [number for number, line in enumerate(lines) if "linalg.matmul" in line]
    with StdioClient() as client:
        client.initialize(CAPABILITIES)

        def facts(change: Callable[[], object], line: int) -> None:
            change()
            assert "memref<" in client.facts(line, 3)

        opening = milliseconds(partial(facts, partial(client.open, text), sites[len(sites) // 2]))
        edits = []
        for line in sites[:: len(sites) // 10]:
            copy = re.sub(r"%\w+", "%edit", lines[line], count=1) + "\n"
            edits.append(milliseconds(partial(facts, partial(client.edit, (line, 0), (line, 0), copy), line)))
            client.edit((line, 0), (line + 1, 0), "")
        return {
            "open to facts, ms": opening,
            "edit to facts, median ms": median(edits),
            "edit to facts, worst ms": max(edits),
            "peak MB": client.peak_memory() / 2**20,
        }
