"""Models that are saved with their weights. The 900 MB one needs MLIR_LENS_LONG=1."""

import json
import subprocess
import sys
import time

import pytest

from mlir_lens.ide.findings.collect import all_diagnostics
from mlir_lens.text.positions import span_on_line
from mlir_lens.workspace.document import Document
from support import LONG
from support.command_line import COMMAND
from support.every_request import RICH_CLIENT, advertised_requests, answers
from support.stdio_client import StdioClient
from support.weights import model_with_weights

MB = 1_000_000
RESNET = [19 * MB] * 4 + [2 * MB] * 62
BERT = [188 * MB] + [19 * MB] * 38
MAKER = "func.func @make() -> memref<4xf32> { // 😀\n  %b = memref.alloc() : memref<4xf32>\n  return %b : memref<4xf32>\n}\n"
# A child's peak memory starts at its parent's, so a small process stands between the test and the command.
MEASURE = """
import os, subprocess, sys
_, status, used = os.wait4(subprocess.Popen(sys.argv[1:], stdout=subprocess.DEVNULL).pid, 0)
print(status, used.ru_maxrss)
"""
linux_only = pytest.mark.skipif(sys.platform != "linux", reason="reads memory as Linux reports it")


@pytest.fixture(
    scope="module", params=[RESNET, BERT] if LONG else [RESNET], ids=lambda sizes: sum(sizes) // MB
)
def model(request, tmp_path_factory):
    path = tmp_path_factory.mktemp("weights") / "model.mlir"
    with path.open("w", encoding="utf-8") as file:
        file.write(MAKER)
        file.writelines(model_with_weights(request.param))
    yield path
    path.unlink()


@linux_only
@pytest.mark.parametrize(
    "command", ["explain", "bufferize", "refactor outParams", "refactor --write outParams"]
)
def test_commands_take_at_most_three_times_the_file(model, command):
    done = subprocess.run(
        [sys.executable, "-c", MEASURE, *COMMAND, *command.split(), model], capture_output=True
    )
    code, kibibytes = map(int, done.stdout.split())
    assert (code, done.stderr) == (0, b"")
    assert kibibytes * 1024 < 3 * model.stat().st_size


@linux_only
def test_the_server_opens_edits_and_lets_go_of_a_model():
    line = len(RESNET) + 1
    with StdioClient() as client:
        client.initialize()
        assert [
            it["code"] for it in client.diagnostics(client.open("".join(model_with_weights(RESNET))))
        ] == ["buffer-copy"]
        client.edit((line, 3), (line, 4), "new")
        assert "%new : tensor<4xf32> → memref<4xf32>" in client.facts(line, 3)
        client.close()
        deadline = time.monotonic() + 60
        while client.request("workspace/symbol", {"query": ""}) or client.memory() > 150 * MB:
            assert time.monotonic() < deadline, "the weights are still in memory"
            time.sleep(0.2)
        assert client.log == ""


class Watched(str):
    """A line that notes when it is searched, sliced or copied. Looking at its start costs nothing."""

    uses = 0

    def __getattribute__(self, name):
        Watched.uses += name != "startswith"
        return super().__getattribute__(name)

    def __contains__(self, text):
        return self.find(text) >= 0

    def __getitem__(self, index):
        Watched.uses += 1
        return super().__getitem__(index)


def test_an_edit_reads_no_more_with_weights_than_without():
    def work(size):
        lines = [
            Watched(line) if len(line) > MB else line
            for line in Document("".join(model_with_weights([size] * 3))).buffer.lines
        ]
        document = Document(lines)
        all_diagnostics(document)
        reader = document.chunks[0].reader
        reader.statements_read = Watched.uses = 0
        for typed in ("%q = tensor.ins\n", "scf.if %p {\n", "}\n", "// RUN: a\n", '"'):
            document.edit(span_on_line(4, 0, 0), typed)
            all_diagnostics(document)
        return reader.statements_read, Watched.uses

    assert work(2 * MB) == work(8)


def test_no_answer_quotes_a_huge_literal():
    weights = "A7" * 100_000
    lines = [
        f'#w = dense<"0x{weights}"> : tensor<25000xf32>',
        f'memref.global constant @g : memref<25000xf32> = dense<"0x{weights}">',
        "func.func @f(%x: f32, %i: index) -> tensor<25000xf32> {",
        f'  %w = arith.constant dense<"0x{weights}"> : tensor<25000xf32>',
        "  %u = tensor.insert %x into %w[%i] : tensor<25000xf32>",
        "  %g = memref.get_global @g : memref<25000xf32>",
        "  %a = arith.constant #w",
        f'  %b = arith.constant "{weights}" : i1 loc("{weights}")',
        f'  %c = arith.addi %x "{weights}"',
        f'  "{weights}"() : () -> ()',
        f'  func.call @"{weights}"() : () -> ()',
        f"  %d = arith.addf %{weights}, %x : !{weights}",
        "  return %u : tensor<25000xf32>",
        "}",
    ]
    with StdioClient() as client:
        capabilities = client.initialize(RICH_CLIENT)
        shown = [("diagnostics", client.diagnostics(client.open("\n".join(lines))))]
        for place in [
            (0, 1),
            (1, 25),
            (3, 3),
            (3, 10),
            (4, 10),
            (5, 26),
            (6, 23),
            (7, 45),
            (9, 5),
            (10, 15),
            (11, 20),
        ]:
            shown += answers(client, advertised_requests(capabilities, *place))
        assert client.log == ""
    # These answer with the file's own text.
    editing = ("Rename", "rename", "resolve", "bufferized", "completion")
    assert {
        name for name, answer in shown if "A7" * 1000 in json.dumps(answer) and not name.endswith(editing)
    } == set()
