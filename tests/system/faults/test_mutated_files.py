"""No request fails or logs anything, wherever it points in a damaged file. MLIR_LENS_LONG=1 tries more."""

import re
from collections import Counter
from random import Random

import pytest

from mlir_lens.ide.code_actions import code_actions
from mlir_lens.ide.findings.collect import all_diagnostics
from mlir_lens.ide.hovers.hover import hover
from mlir_lens.ir.nodes import walk
from mlir_lens.syntax.layout import name_span
from mlir_lens.workspace.document import Document
from support import LONG
from support.every_request import RICH_CLIENT, advertised_requests, answers
from support.mutations import mutated, sample_files
from support.stdio_client import StdioClient


def random_place(text, random):
    """Often an op's name, where the code actions are."""
    lines = text.split("\n")
    line = random.randrange(len(lines))
    name = lines[line].find(".")
    return line, name if name > 0 and random.random() < 0.5 else random.randint(0, len(lines[line]) + 1)


@pytest.mark.parametrize("seed", range(40 if LONG else 1))
def test_every_request_at_random_positions(seed):
    random, samples = Random(seed), sample_files()
    ran = Counter()
    with StdioClient() as client:
        capabilities = client.initialize(RICH_CLIENT)
        for _ in range(25):
            text = random.choice(samples)
            for _ in range(random.randint(1, 4)):
                text = mutated(text, random)
            client.open(text)
            for _ in range(2):
                requests = advertised_requests(capabilities, *random_place(text, random))
                # A refusal is a string, and is not counted.
                ran.update(
                    method
                    for method, result in answers(client, requests)
                    if result and type(result) is not str
                )
                place = random_place(text, random)
                version = client.edit(place, place, mutated(random.choice(text.split("\n")), random))
            client.diagnostics(version)
            assert client.log == "", text
        assert client.shut_down() == 0
    assert all(
        ran[method] for method in ("textDocument/hover", "textDocument/codeAction", "codeAction/resolve")
    ), ran


@pytest.mark.parametrize("seed", range(40 if LONG else 1))
def test_every_op_of_a_damaged_file(seed, caplog):
    """Without a server there is time to ask about each op, and to build each action that is offered."""
    random, built = Random(seed), Counter()
    functions = [
        part for text in sample_files() for part in re.split(r"\n(?=func)", text) if len(part) < 1500
    ]
    for _ in range(150):
        text = mutated(random.choice(functions), random)
        document = Document(text)
        all_diagnostics(document)
        for op in [op for chunk in document.chunks for op in walk(chunk.statements) if op.name]:
            hover(document, name_span(op).start)
            built.update(
                it.kind for it in code_actions(document, name_span(op).start, build=True) if it.edits
            )
        assert not caplog.records, text
    assert len(built) >= 3, built
