"""Our facts against MLIR 22's own, on random programs and on the shared corpus.

MLIR_LENS_LONG=1 tries many more programs, and adds the upstream and downstream files.
"""

import json
import subprocess
import sys
from pathlib import Path

import pytest
from hypothesis import HealthCheck, given, seed, settings
from hypothesis import strategies as st

from mlir_lens.analysis.costs import transfers_of
from mlir_lens.ide.facts import op_records
from mlir_lens.ide.findings.collect import all_diagnostics
from mlir_lens.ir.nodes import walk
from mlir_lens.workspace.document import Document
from mlir_lens.workspace.settings import Settings
from support import LONG, SHARED, mlir_opt
from support.tensor_programs import tensor_program

pytestmark = [pytest.mark.needs_mlir, pytest.mark.needs_shared]

BOUNDARIES = "bufferize-function-boundaries allow-unknown-ops"
OPTIONS = [
    BOUNDARIES,
    "allow-unknown-ops",
    "allow-unknown-ops unknown-type-conversion=identity-layout-map allow-return-allocs-from-loops",
    f"{BOUNDARIES} allow-return-allocs-from-loops",
    f"{BOUNDARIES} analysis-heuristic=top-down",
    f"{BOUNDARIES} analysis-heuristic=bottom-up-from-terminators",
    f"{BOUNDARIES} function-boundary-type-conversion=identity-layout-map",
    f"{BOUNDARIES} function-boundary-type-conversion=fully-dynamic-layout-map check-parallel-regions=false",
    f"{BOUNDARIES} use-encoding-for-memory-space",
]
FACTS = ("reads", "writes", "in_place", "copies", "buffer_type")


def facts_of(ops):
    return {
        (op["line"], op["column"], key, number, fact): item[fact]
        for op in ops
        for key in ("operands", "results", "arguments")
        for number, item in enumerate(op[key])
        for fact in FACTS
        if fact in item
    }


def check(text, options):
    document = Document(text, Settings(forced_options=options))
    ours, findings = facts_of(op_records(document)), all_diagnostics(document)
    answers = subprocess.check_output([SHARED / "oracle/oracle", options, "-"], input=text, text=True)
    for answer in map(json.loads, answers.splitlines()):
        assert answer["reached"] != "nothing", answer["errors"]
        if answer["reached"] != "crash":
            wanted = facts_of(answer["ops"])
            assert {key: ours.get(key) for key in wanted} == wanted
            own = [
                found
                for found in findings
                if answer["first_line"] <= found.span.start.line + 1 <= answer["last_line"]
            ]
            codes = {found.code for found in own if found.severity in ("error", "warning")}
            # These are about valid programs, which MLIR accepts.
            codes -= {"miscompile", "uninitialized-read"}
            assert codes == (set() if answer["reached"] == "bufferized" else {"bufferization-failed"})


@seed(22)
@settings(
    max_examples=3000 if LONG else 40, deadline=None, database=None, suppress_health_check=[*HealthCheck]
)
@given(st.integers(0, 2**32), st.sampled_from(OPTIONS))
def test_random_programs(number, options):
    check(tensor_program(number, size=6), options)


@pytest.mark.parametrize("options", OPTIONS)
def test_corners(options):
    check(Path(__file__).with_name("corners.mlir").read_text(), options)


@pytest.mark.parametrize("path", ["generated", "models/resnet50.mlir", "models/bert.mlir", *["upstream", "downstream"] * LONG])  # fmt: skip
def test_corpus(path):
    command = [SHARED / "tools/conformance.py", "--json", "--tool", f"{sys.executable} -m mlir_lens"]
    counts = json.loads(subprocess.check_output([*command, SHARED / "corpus" / path]))
    least = 0.995 if path.endswith("stream") else 1
    assert counts["buffer-type"]["right"] > 0
    assert {
        fact: count for fact, count in counts.items() if count.get("right", 0) < least * sum(count.values())
    } == {}


@pytest.mark.parametrize(
    "model", ["resnet50", "bert", *["bert-locs", "bert-tiled", "llama", "llama-tiled"] * LONG]
)
def test_counts_of_allocations_and_copies(model):
    text = (SHARED / f"corpus/models/{model}.mlir").read_text()
    output = mlir_opt(text, f"--one-shot-bufferize={BOUNDARIES}").stdout
    document = Document(text)
    kinds = [
        t.kind
        for op in walk(document.chunks[0].statements)
        for t in transfers_of(document.analysis_of(op), op)
    ]
    assert (kinds.count("allocation"), kinds.count("copy")) == (
        output.count("memref.alloc("),
        output.count("memref.copy "),
    )
