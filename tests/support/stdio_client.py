"""A small blocking client for the real server, which can also send what no editor would."""

import json
import subprocess
import sys
import tempfile
import threading
import time
from contextlib import suppress
from itertools import count
from pathlib import Path
from queue import Empty, SimpleQueue

SERVER = (sys.executable, "-m", "mlir_lens", "serve")
URI = "file:///example.mlir"


class ResponseError(Exception):
    def __init__(self, error):
        super().__init__(error["message"])
        self.code = error["code"]


class StdioClient:
    """Use it in a `with`. The server's own requests are answered with null, and kept in `notifications`."""

    def __init__(self, command=SERVER, timeout=120, **process_options):
        self.timeout = timeout
        self.notifications = []
        self._responses = {}
        self._ids = count(1)
        self._versions = count(1)
        self._incoming = SimpleQueue()
        self._log = tempfile.TemporaryFile("a+b")  # noqa: SIM115 (closed with the client)
        self.process = subprocess.Popen(
            command, stdin=subprocess.PIPE, stdout=subprocess.PIPE, stderr=self._log, **process_options
        )
        threading.Thread(target=self._read, daemon=True).start()

    def __enter__(self):
        return self

    def __exit__(self, *_):
        self.process.kill()
        self.process.wait()
        self._log.close()
        with suppress(BrokenPipeError):
            self.process.stdin.close()

    def _read(self):
        length = 0
        with self.process.stdout as stream:
            for header in stream:
                if header.lower().startswith(b"content-length:"):
                    length = int(header.partition(b":")[2])
                elif not header.strip():
                    self._incoming.put(stream.read(length))
        self._incoming.put(None)

    def _receive(self):
        try:
            body = self._incoming.get(timeout=self.timeout)
        except Empty:
            raise TimeoutError(f"the server is silent; it logged: {self.log[-2000:]}") from None
        if body is None:
            raise EOFError(f"the server ended with {self.process.wait()}; it logged: {self.log[-2000:]}")
        message = json.loads(body)
        if "method" not in message:
            self._responses[message["id"]] = message
            return
        self.notifications.append(message)
        if "id" in message:
            self.send({"jsonrpc": "2.0", "id": message["id"], "result": None})

    def write(self, data):
        """Bytes as they are, with no header."""
        self.process.stdin.write(data)
        self.process.stdin.flush()

    def send(self, message):
        """Any JSON value, or bytes, as the body of one message."""
        body = message if isinstance(message, bytes) else json.dumps(message).encode()
        self.write(b"Content-Length: %d\r\n\r\n%s" % (len(body), body))

    def notify(self, method, params=None):
        self.send({"jsonrpc": "2.0", "method": method} | ({} if params is None else {"params": params}))

    def start_request(self, method, params=None):
        """The id, for `response` or `result`."""
        message = {"jsonrpc": "2.0", "id": next(self._ids), "method": method}
        self.send(message | ({} if params is None else {"params": params}))
        return message["id"]

    def response(self, request_id):
        while request_id not in self._responses:
            self._receive()
        return self._responses.pop(request_id)

    def result(self, request_id):
        response = self.response(request_id)
        if "error" in response:
            raise ResponseError(response["error"])
        return response["result"]

    def request(self, method, params=None):
        return self.result(self.start_request(method, params))

    def notification(self, method, matches=lambda params: True):
        """Wait for the first such message, take it out of `notifications`, and return its params."""
        for index in count():
            while index == len(self.notifications):
                self._receive()
            message = self.notifications[index]
            if message["method"] == method and matches(message.get("params")):
                return self.notifications.pop(index).get("params")
        return None

    def initialize(self, capabilities=None, **params):
        """The server's capabilities."""
        params = {"processId": None, "rootUri": None, "capabilities": capabilities or {}} | params
        result = self.request("initialize", params)
        self.notify("initialized", {})
        return result["capabilities"]

    def open(self, text, uri=URI):
        """The document's version."""
        item = {"uri": uri, "languageId": "mlir", "version": next(self._versions), "text": text}
        self.notify("textDocument/didOpen", {"textDocument": item})
        return item["version"]

    def edit(self, start, end, text, uri=URI):
        """Replace the text between two (line, character) pairs, and return the new version."""
        document = {"uri": uri, "version": next(self._versions)}
        change = {"range": {"start": position(*start), "end": position(*end)}, "text": text}
        self.notify("textDocument/didChange", {"textDocument": document, "contentChanges": [change]})
        return document["version"]

    def close(self, uri=URI):
        self.notify("textDocument/didClose", {"textDocument": {"uri": uri}})

    def hover(self, line, character, uri=URI):
        """The hover's text, or `None`."""
        found = self.request("textDocument/hover", at(line, character, uri))
        return found and found["contents"]["value"]

    def facts(self, line, character, uri=URI):
        """The hover's text once its function is analysed."""
        while "still being analysed" in ((text := self.hover(line, character, uri)) or ""):
            time.sleep(0.002)
        return text

    def diagnostics(self, version):
        published = self.notification(
            "textDocument/publishDiagnostics", lambda it: it.get("version") == version
        )
        return published["diagnostics"]

    def shut_down(self):
        """The exit status."""
        self.request("shutdown")
        self.notify("exit")
        return self.process.wait(self.timeout)

    @property
    def log(self):
        """What the server has written to standard error."""
        self._log.seek(0)
        return self._log.read().decode(errors="replace")

    def memory(self):
        """Resident bytes now. Linux only."""
        return self._status("VmRSS")

    def peak_memory(self):
        return self._status("VmHWM")

    def _status(self, field):
        status = Path(f"/proc/{self.process.pid}/status").read_text()
        return int(status.partition(f"{field}:")[2].split()[0]) * 1024


def position(line, character):
    return {"line": line, "character": character}


def at(line, character, uri=URI):
    """The params of a request about one position."""
    return {"textDocument": {"uri": uri}, "position": position(line, character)}
