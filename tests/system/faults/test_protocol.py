"""Whatever a client sends gets a proper answer, and the server goes on."""

import subprocess
import sys

import pytest

from support import ROOT
from support.every_request import advertised_requests, answers
from support.stdio_client import URI, ResponseError, StdioClient, at, position

TOUR = (ROOT / "examples/tour.mlir").read_text()
PARSE_ERROR, INVALID_REQUEST, NOT_FOUND, INVALID_PARAMS, INTERNAL = -32700, -32600, -32601, -32602, -32603
NOT_INITIALIZED, CANCELLED, MODIFIED = -32002, -32800, -32801
HINTS = {"textDocument": {"uri": URI}, "range": {"start": position(0, 0), "end": position(99, 0)}}
NEXT_COPY = {"command": "mlir-lens.nextCopy", "arguments": [{"uri": URI}]}

# The real server, with an analysis that never ends for a document that says so, and a hover that fails.
RIGGED = """
import time
from mlir_lens.cli.main import main
from mlir_lens.ide.costs import hints
from mlir_lens.ide.hovers import hover
from mlir_lens.pausing import checkpoint

def endless(real):
    def steps(document, place):
        while "endless" in document.buffer.lines[0]:
            time.sleep(0.001)
            checkpoint()
        return real(document, place)
    return steps

hints.inlay_hints, hints.next_copy = endless(hints.inlay_hints), endless(hints.next_copy)
hover.hover = lambda document, *_, **__: 1 / (not document.uri)  # the start-up sample has no URI
main()
"""


@pytest.fixture(scope="module")
def shared_client():
    with StdioClient() as client:
        client.capabilities = client.initialize()
        yield client


@pytest.fixture
def client(shared_client):
    """Afterwards the server still answers, and has logged no fault."""
    shared_client.open(TOUR)
    shared_client.notifications.clear()
    logged = shared_client.log
    yield shared_client
    shared_client.open(TOUR)
    assert "memref<64x64xf32>" in shared_client.hover(8, 3)
    assert "ERROR" not in shared_client.log.removeprefix(logged)


@pytest.fixture(scope="module")
def rigged():
    with StdioClient([sys.executable, "-c", RIGGED, "serve"]) as client:
        client.initialize({"window": {"workDoneProgress": True}})
        yield client


def error_code(client, method, params=None):
    with pytest.raises(ResponseError) as caught:
        client.request(method, params)
    return caught.value.code


@pytest.mark.parametrize(
    ("message", "request_id", "code"),
    [
        (b'{"jsonrpc": "2.0", "id": ', None, PARSE_ERROR),
        (b'"\xff"', None, PARSE_ERROR),
        pytest.param(b"[" * 100_000, None, PARSE_ERROR, id="deep"),
        pytest.param(b"9" * 10_000, None, PARSE_ERROR, id="long number"),
        ([], None, INVALID_REQUEST),
        (None, None, INVALID_REQUEST),
        ({"id": "a", "method": "shutdown"}, "a", INVALID_REQUEST),
        ({"jsonrpc": "1.0", "id": "a", "method": "shutdown"}, "a", INVALID_REQUEST),
        ({"jsonrpc": "2.0", "id": "a"}, "a", INVALID_REQUEST),
        ({"jsonrpc": "2.0", "id": "a", "method": []}, "a", INVALID_REQUEST),
        ({"jsonrpc": "2.0", "id": [], "method": "shutdown"}, None, INVALID_REQUEST),
    ],
)
def test_what_is_no_request(client, message, request_id, code):
    client.send(message)
    assert client.response(request_id)["error"]["code"] == code


@pytest.mark.parametrize("method", ["no/such", "$/unknown", "textDocument/moniker", "textDocument/didClose"])
@pytest.mark.parametrize("params", [None, [1], {"textDocument": {"uri": URI}}])
def test_unknown_requests(client, method, params):
    assert error_code(client, method, params) == NOT_FOUND


def test_what_the_protocol_says_to_ignore_is_not_even_logged(client):
    logged = client.log
    client.notify("$/unknown")
    client.notify("$/cancelRequest", {"id": 123456})
    client.notify("window/workDoneProgress/cancel", {"token": "none"})
    client.send({"jsonrpc": "2.0", "id": "never asked", "result": None})
    assert client.hover(8, 3)
    assert client.log == logged


@pytest.mark.parametrize("params", [None, {}, [], "text", {"textDocument": None, "position": None}])
def test_malformed_params(client, params):
    methods = {method for method, _ in advertised_requests(client.capabilities, 0, 0)}
    methods |= {"codeAction/resolve", "codeLens/resolve", "callHierarchy/incomingCalls"}
    assert {method: error_code(client, method, params) for method in methods} == dict.fromkeys(
        methods, INVALID_PARAMS
    )
    for method in (
        "textDocument/didOpen",
        "textDocument/didChange",
        "textDocument/didClose",
        "$/cancelRequest",
    ):
        client.notify(method, params)
    assert client.hover(8, 3)


@pytest.mark.parametrize("arguments", [None, [], [None], [7], [{}], [{"uri": []}], [{"uri": URI}, 2]])
def test_malformed_arguments(client, arguments):
    for command in [*client.capabilities["executeCommandProvider"]["commands"], "no.such"]:
        params = {"command": command, "arguments": arguments}
        assert error_code(client, "workspace/executeCommand", params) == INVALID_PARAMS, command


@pytest.mark.parametrize(
    "place", [position(-1, 0), position(0, 2**40), position("a", 0), position(0.5, 0), [1]]
)
def test_malformed_positions(client, place):
    params = {"command": "mlir-lens.nextCopy", "arguments": [{"uri": URI, "position": place}]}
    assert error_code(client, "workspace/executeCommand", params) == INVALID_PARAMS


@pytest.mark.parametrize("text", [TOUR, ""], ids=["tour", "empty"])
@pytest.mark.parametrize("place", [(8, 2**31 - 1), (10**6, 10**6)])
def test_positions_out_of_range(client, text, place):
    client.open(text)
    assert len(dict(answers(client, advertised_requests(client.capabilities, *place)))) > 25


def test_edits_out_of_range_mean_the_end_of_the_line_or_text(client):
    client.open("%a = arith.constant 1 : i\r\n")
    client.edit((0, 500), (0, 900), "8")
    client.edit((70, 0), (90, 0), "%b = arith.addi %a, %a : i8")
    assert "%b : i8" in client.hover(1, 1)
    assert "%a : i8" in client.hover(0, 1)


def test_unopened_documents(client):
    other = "file:///never-opened.mlir"
    client.edit((0, 0), (0, 0), "text", other)
    client.notify("textDocument/didSave", {"textDocument": {"uri": other}})
    client.close(other)
    for method, params in advertised_requests(client.capabilities, 0, 0, other):
        if method != "workspace/symbol":
            assert error_code(client, method, params) == INVALID_PARAMS, params


@pytest.mark.parametrize(
    "uri", ["untitled:1", "", "file:", "file:///a%00b/c.mlir", f"file:///{'x' * 5000}/a.mlir", "file://[/a", "file:///%ff/é"],
    ids=range(7),
)  # fmt: skip
def test_odd_uris(client, uri):
    client.open(TOUR, uri)
    assert "memref" in str(
        dict(answers(client, advertised_requests(client.capabilities, 8, 3, uri)))["textDocument/hover"]
    )
    client.close(uri)


def test_bad_settings_are_named_and_the_rest_is_used(client):
    def configure(section):
        client.notify("workspace/didChangeConfiguration", {"settings": {"mlirLens": section}})

    for section in (None, 7, [], {"inlayHints": "all"}, {"other": {"jsonrpc": "2.0"}}):
        configure(section)
        assert "copy 16 KiB ⚠" in [hint["label"] for hint in client.request("textDocument/inlayHint", HINTS)]
    configure({"inlayHints": {"copies": False, "allocations": "no"}, "bufferization": {"options": "no-such"}})
    assert (
        "inlayHints.allocations must be true or false" in client.notification("window/showMessage")["message"]
    )
    assert {hint["label"][:5] for hint in client.request("textDocument/inlayHint", HINTS)} == {"alloc"}
    assert any("no option 'no-such'" in it["message"] for it in client.diagnostics(client.open(TOUR)))
    configure({})


@pytest.mark.parametrize(
    ("method", "params"), [("textDocument/inlayHint", HINTS), ("workspace/executeCommand", NEXT_COPY)]
)
@pytest.mark.parametrize("event", ["close", "edit", "reopen", "cancel"])
def test_during_analysis(rigged, method, params, event):
    rigged.open(f"// endless\n{TOUR}")
    pending = rigged.start_request(method, params)
    assert rigged.request("textDocument/foldingRange", HINTS)
    {
        "close": rigged.close,
        "edit": lambda: rigged.edit((1, 0), (1, 0), " "),
        "reopen": lambda: rigged.open(TOUR),
        "cancel": lambda: rigged.notify("$/cancelRequest", {"id": pending}),
    }[event]()
    assert rigged.response(pending)["error"]["code"] == (CANCELLED if event == "cancel" else MODIFIED)


def test_slow_work_shows_progress_until_it_is_cancelled(rigged):
    rigged.open(f"// endless\n{TOUR}")
    rigged.request("textDocument/foldingRange", HINTS)
    rigged.notifications.clear()
    pending = rigged.start_request("workspace/executeCommand", NEXT_COPY)
    token = rigged.notification("window/workDoneProgress/create")["token"]
    assert rigged.notification("$/progress", lambda it: it["token"] == token)["value"]["kind"] == "begin"
    rigged.notify("$/cancelRequest", {"id": pending})
    assert rigged.notification("$/progress", lambda it: it["token"] == token)["value"]["kind"] == "end"


def test_a_fault_is_logged_and_stays_in_its_request(rigged):
    rigged.open(TOUR)
    assert error_code(rigged, "textDocument/hover", at(8, 3)) == INTERNAL
    assert rigged.request("textDocument/inlayHint", HINTS)
    assert "ZeroDivisionError" in rigged.log
    assert "window/showMessage" not in [message["method"] for message in rigged.notifications]


def test_the_life_cycle():
    newer = {
        "textDocument": {
            "documentSymbol": {"symbolKind": {"valueSet": [1, 99]}},
            "hover": {"contentFormat": ["html"]},
        }
    }
    with StdioClient() as client:
        client.open(TOUR)
        assert error_code(client, "textDocument/hover", at(8, 3)) == NOT_INITIALIZED
        assert error_code(client, "initialize", {}) == INVALID_PARAMS
        assert client.initialize(newer)["hoverProvider"]
        assert error_code(client, "initialize", {"capabilities": {}}) == INVALID_REQUEST
        assert error_code(client, "textDocument/hover", at(8, 3)) == INVALID_PARAMS
        assert client.request("shutdown", {}) is None
        assert error_code(client, "textDocument/hover", at(8, 3)) == INVALID_REQUEST
        client.notify("exit")
        assert (client.process.wait(60), client.log) == (0, "")


@pytest.mark.parametrize("end", ["exit", "closed pipe", "closed within a message"])
def test_ending_with_no_shutdown(end):
    with StdioClient([sys.executable, "-c", RIGGED, "serve"]) as client:
        client.initialize()
        client.open("// endless")
        client.start_request("textDocument/inlayHint", HINTS)
        if end == "exit":
            client.notify("exit")
        else:
            client.write(b"Content-Length: 100\r\n\r\n{" * (end != "closed pipe"))
            client.process.stdin.close()
        assert (client.process.wait(60), client.log) == (1, "")


@pytest.mark.skipif(sys.platform == "win32", reason="only the closed pipe tells there")
def test_the_server_ends_with_the_process_of_its_client():
    editor = subprocess.Popen([sys.executable, "-c", "import sys; sys.stdin.read()"], stdin=subprocess.PIPE)
    with editor, StdioClient() as client, StdioClient() as elsewhere:
        client.initialize(processId=editor.pid)
        editor.communicate()
        # As from inside a container, this one never sees the process.
        elsewhere.initialize(processId=editor.pid)
        assert (client.process.wait(60), client.log) == (1, "")
        assert elsewhere.shut_down() == 0
