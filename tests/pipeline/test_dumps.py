"""Dumps in all their forms, their timeline, and blame."""

import functools
import re

import pytest

from mlir_lens.ide.findings.collect import all_diagnostics
from mlir_lens.pipeline.dumps.blame import hop_forward, lineage, op_at
from mlir_lens.pipeline.dumps.reading import dumps_in_tree
from mlir_lens.pipeline.dumps.timeline import Timeline
from mlir_lens.syntax.dump_headers import read_header
from mlir_lens.workspace.document import Document
from support import mlir_opt
from support.pipelines import CSE_MAKES_A_COPY, timeline

CALLER = """\
func.func private @unused()
func.func @caller(%a: tensor<8x8xf32>, %z: f32) -> tensor<8x8xf32> {
  %r:2 = call @two(%a, %z) : (tensor<8x8xf32>, f32) -> (tensor<8x8xf32>, tensor<8x8xf32>)
  return %r#0 : tensor<8x8xf32>
}
"""
PASSES = "--pass-pipeline=builtin.module(sccp,func.func(canonicalize,cse),symbol-dce,one-shot-bufferize{bufferize-function-boundaries},sccp)"
AFTER, BEFORE = "--mlir-print-ir-after-all", "--mlir-print-ir-before-all"
CHANGES = [("cse", (0, 2, 1), 1), ("symbol-dce", (0, 1, 0), 1), ("one-shot-bufferize", None, 1)]


@functools.cache
def log(*flags):
    done = mlir_opt(CSE_MAKES_A_COPY + CALLER, PASSES, "--mlir-disable-threading", *flags)
    return done.stderr + done.stdout


def changes(found):
    """Each pass that changed something, with its counts and the copies after it."""
    entries = (entry for entry in found.entries() if entry.counts and any(entry.counts))
    return [(it.name, None if it.name.startswith("one") else it.counts, it.figures.copies) for it in entries]


@pytest.mark.parametrize(
    ("title", "header"),
    [
        ("After CSE (cse)", ("cse", False, False, "")),
        ("Before CSE (cse) ('func.func' operation: @f)", ("cse", True, False, "@f")),
        ("After Foo Failed (foo-bar) ('builtin.module' operation)", ("foo-bar", False, True, "")),
        ("After CanonicalizerPass: canonicalize{a=1 b={c}}", ("canonicalize", False, False, "")),
        ("After (anonymous namespace)::Mine ()", ("(anonymous namespace)::Mine", False, False, "")),
        ("After Canonicalizer", ("Canonicalizer", False, False, "")),
    ],
)
def test_headers(title, header):
    assert read_header(f"// -----// IR Dump {title} //----- //") == header


@pytest.mark.needs_mlir
@pytest.mark.parametrize(
    "flags",
    [
        [AFTER],
        [BEFORE],
        [AFTER, BEFORE],
        [AFTER, "--mlir-print-ir-module-scope"],
        [BEFORE, "--mlir-print-ir-module-scope"],
        [AFTER, "--mlir-print-ir-after-change", "--mlir-print-ir-before=sccp"],
        [AFTER, "--mlir-print-debuginfo", "--mlir-timing"],
        [AFTER, "--mlir-print-op-generic"],
    ],
    ids=" ".join,
)
def test_every_way_to_dump_gives_the_same_changes(flags):
    expected = CHANGES
    if "--mlir-print-op-generic" in flags:
        # That form spells out the body of the fill.
        expected = [("cse", (0, 3, 1), 1), *CHANGES[1:]]
    assert changes(timeline(log(*flags))) == expected


@pytest.mark.needs_mlir
@pytest.mark.parametrize(
    "decorate",
    [
        lambda n, line: f"2026-01-02T03:04:{n % 60:02}.{n:07}Z {line}",
        lambda n, line: f"build\tRun tests\t[{n:4}.5] {line}".rstrip(),
        lambda n, line: f"\x1b[0;1;31m# | \x1b[0m{line}\x1b[0m",
        lambda n, line: f"    {line}\r",
    ],
)
def test_ci_logs(decorate):
    lines = ["Running the compiler", *log(AFTER).split("\n"), "Done {"]
    assert changes(timeline("\n".join(decorate(*it) for it in enumerate(lines)))) == CHANGES


@pytest.mark.needs_mlir
def test_the_marker_of_a_split_file_is_no_part_of_a_dump():
    assert changes(timeline(log(AFTER).replace("\n// -----// ", "\n// -----\n// -----// "))) == CHANGES


@pytest.mark.needs_mlir
def test_a_tree_of_files(tmp_path):
    log(AFTER, f"--mlir-print-ir-tree-dir={tmp_path}")
    assert changes(Timeline(dumps_in_tree(tmp_path), Document(""))) == CHANGES


@pytest.mark.needs_mlir
def test_passes_that_were_not_dumped_are_not_blamed_on_the_next():
    found = timeline(log("--mlir-print-ir-after=sccp,symbol-dce", "--mlir-print-ir-before=symbol-dce"))
    assert changes(found)[:2] == [("(passes not dumped)", (0, 2, 1), 1), CHANGES[1]]


@pytest.mark.needs_mlir
def test_a_failed_pass():
    text = 'func.func @f(%a: tensor<f32>) {\n"t.a"(%a) : (tensor<f32>) -> ()\nreturn\n}'
    *_, last = timeline(mlir_opt(text, "--cse", "--one-shot-bufferize", AFTER).stderr).entries()
    assert (last.name, last.dump.header.has_failed, last.is_unchanged) == ("one-shot-bufferize", True, False)


@pytest.mark.needs_mlir
@pytest.mark.parametrize("flag", ["--mlir-pretty-debuginfo", "--mlir-print-skip-regions"])
def test_an_unreadable_form_gets_one_note(flag):
    entries = [*timeline(log(AFTER, "--mlir-print-debuginfo", flag)).entries()]
    assert [flag in entry.note for entry in entries if entry.note] == [True]
    assert not any(entry.counts and any(entry.counts) for entry in entries)


@pytest.mark.needs_mlir
def test_a_log_that_is_cut_off():
    *_, last = timeline(log(AFTER).partition("memref.copy")[0]).entries()
    assert (last.counts, last.figures, last.note) == (None, None, "A dump is cut off before its end.")


def place(found, text, pattern, occurrence):
    numbers = [number for number, line in enumerate(text.split("\n")) if re.search(pattern, line)]
    return op_at(found, found.history.place_at(None, numbers[occurrence]))


@pytest.mark.needs_mlir
@pytest.mark.parametrize(
    "flags", [[AFTER], [BEFORE], [AFTER, BEFORE], [AFTER, "--mlir-print-ir-module-scope"]]
)
def test_blame(flags):
    text = log(*flags).rpartition("\nmodule")[0]
    found = timeline(text)

    def story(pattern, occurrence):
        hops = lineage(found, place(found, text, pattern, occurrence))
        return [(found.name(it.step), bool(it.before)) for it in hops if it.has_changed or not it.before]

    assert story("memref.copy", -1) == [("one-shot-bufferize", False)]
    assert story("linalg.matmul", -2) == [("one-shot-bufferize", True), ("cse", True)]
    hop = hop_forward(found, place(found, text, "linalg.fill", 1))
    while hop.after:
        hop = hop_forward(found, hop.after)
    assert found.name(hop.step) == "cse"


@pytest.mark.needs_mlir
def test_what_cannot_be_parsed_gets_one_error():
    pretty = log(AFTER, "--mlir-print-debuginfo", "--mlir-pretty-debuginfo")
    stamped = re.sub("(?m)^", "12:00:01 ", log(AFTER))
    for text, cause in ((pretty, "--mlir-pretty-debuginfo"), (stamped, "timestamps")):
        errors = [it.message for it in all_diagnostics(Document(text)) if it.severity == "error"]
        assert len(errors) == 1 and cause in errors[0]
