"""Running the passes before bufferization, and relating the result to the source."""

import re

import pytest

from mlir_lens.cli.following import Opt
from mlir_lens.ide.findings.collect import all_diagnostics
from mlir_lens.ide.pipeline.findings import outcome_diagnostics
from mlir_lens.ide.pipeline.records import outcome_records
from mlir_lens.pipeline.following.locations import without_locations
from mlir_lens.pipeline.following.plans import plans_for
from mlir_lens.workspace.document import Document
from support import mlir_opt
from support.pipelines import CSE_MAKES_A_COPY, SCRIPT, model, shell_script

BARE = CSE_MAKES_A_COPY.partition("\n")[2]


def follow(text, flags=None, program="mlir-opt-22", path=None):
    return Opt(str(program), flags, None, None).follow("file", Document(text, path=path))


def causes(outcome):
    return {op.line + 1: cause.name for op, cause in outcome.causes.items()}


def test_the_run_line_that_bufferizes_comes_first():
    document = Document(
        f"// RUN: mlir-opt %s -inline\n// RUN: mlir-opt %S/other.mlir -cse\n{CSE_MAKES_A_COPY}{SCRIPT}"
    )
    assert [plan.summary for plan in plans_for(document)] == [
        "canonicalize, cse",
        "inline",
        "transform-interpreter",
    ]


def test_only_trailing_locations_are_blanked():
    line = '%a = t.b(%c: f32 loc("é")) {at = loc("x"), s = " loc(y)"} loc(callsite("f"("g":1:2) at #l)) // loc(z)'
    kept = line.replace('loc("é")', " " * 9).replace('loc(callsite("f"("g":1:2) at #l))', " " * 33)
    assert without_locations([line, "#l = loc(unknown)"]) == [kept, "#l = loc(unknown)"]


@pytest.mark.needs_mlir
@pytest.mark.parametrize(
    ("text", "line"),
    [
        ("\ufeff" + CSE_MAKES_A_COPY.replace("\n", "\r\n").replace("  ", "\t").rstrip(), 7),
        (CSE_MAKES_A_COPY.replace("-> tensor<8x8xf32>\n", '-> tensor<8x8xf32> loc("model.py":90:1)\n'), 7),
        (
            "// RUN: mlir-opt %s -p 'builtin.module(func.func(canonicalize,cse),one-shot-bufferize)'\n"
            + BARE,
            7,
        ),
        ("// RUN: mlir-opt %s -cse | mlir-opt -canonicalize -one-shot-bufferize -inline\n" + BARE, 7),
        ("// RUN: mlir-opt %s -split-input-file -cse\nfunc.func private @f()\n// -----\n" + BARE, 9),
    ],
)
def test_the_copy_is_traced_to_its_pass(text, line):
    assert causes(follow(text)) == {line: "cse"}


@pytest.mark.needs_mlir
def test_a_copy_that_the_source_has_is_blamed_on_no_pass():
    outcome = follow(BARE.replace("outs(%again", "outs(%zeros"), "--cse --canonicalize")
    assert [len(ops) for ops in outcome.copying().values()] == [1] and causes(outcome) == {}


@pytest.mark.needs_mlir
def test_inlined_code_is_shown_at_its_call():
    caller = "func.func @main(%t: tensor<8x8xf32>, %z: f32) -> (tensor<8x8xf32>, tensor<8x8xf32>) {\n%p, %q = call @two(%t, %z) : (tensor<8x8xf32>, f32) -> (tensor<8x8xf32>, tensor<8x8xf32>)\nreturn %p, %q : tensor<8x8xf32>, tensor<8x8xf32>\n}\n"
    outcome = follow(caller + BARE.replace("func.func", "func.func private"), "--inline --cse")
    assert [(it.code, it.span.start.line) for it in outcome_diagnostics(outcome)] == [("buffer-copy", 1)]


@pytest.mark.needs_mlir
@pytest.mark.parametrize(
    ("text", "flags"),
    [
        (model(3), "--linalg-generalize-named-ops --linalg-fuse-elementwise-ops --cse"),
        (re.sub(r"%([ezm])(\d)", lambda it: f"%{'ezm'.index(it[1]) + 3 * int(it[2])}", model(3)), "--cse"),
        (SCRIPT, "--transform-interpreter"),
    ],
)
def test_the_sources_names_leave_the_ir_as_it_is(text, flags):
    analysed = follow(text, flags).analysed
    assert not [it for it in all_diagnostics(analysed) if it.severity == "error"]
    ours = mlir_opt(analysed.buffer.text).stdout.rstrip("}\n ")
    assert "linalg" in ours and ours in mlir_opt(text, *flags.split()).stdout


@pytest.mark.needs_mlir
def test_a_nested_module_is_not_bufferized_with_function_boundaries():
    text = f"module {{\n{BARE}}}\nfunc.func private @f()\n"
    passes = "builtin.module(cse,one-shot-bufferize{bufferize-function-boundaries})"
    for pipeline, allocations in ((passes, 0), (f"builtin.module({passes})", 2)):
        flags = [f"--pass-pipeline={pipeline}"]
        [record] = outcome_records(follow(text, " ".join(flags)))
        assert record["allocations"] == mlir_opt(text, *flags).stdout.count("memref.alloc") == allocations


@pytest.mark.needs_mlir
def test_an_error_stays_with_its_chunk():
    broken = SCRIPT.replace('["linalg.add"]', '["func.return"]')
    outcome = follow(f"{broken}// -----\n{SCRIPT}", "--transform-interpreter")
    [error] = [it for it in outcome_diagnostics(outcome) if it.code == "pipeline-failed"]
    assert error.span.start.line == 7 and "scf.for" in outcome.analysed.buffer.text


@pytest.mark.needs_mlir
def test_only_passes_reach_the_program(tmp_path, capsys):
    recording = shell_script(tmp_path, 'printf "%s\\n" "$@" >> given; exec mlir-opt-22 "$@"')
    flags = f"--load-pass-plugin=x.so -o {tmp_path}/out --info-output-file={tmp_path}/info @more --mlir-print-ir-tree-dir={tmp_path}/tree --cse"
    outcome = follow(f"// RUN: other-opt %s {flags} > {tmp_path}/more\n{BARE}", program=recording)
    given = {it for it in (tmp_path / "given").read_text().split() if not it.startswith("--mlir-print")}
    assert given <= {"--help-hidden", "--allow-unregistered-dialect", "--mlir-disable-threading", "--cse"}
    assert sorted(it.name for it in tmp_path.iterdir()) == ["given", "my opt"]
    assert causes(outcome) == {7: "cse"} and "--info-output-file" in capsys.readouterr().err


@pytest.mark.needs_mlir
def test_a_pass_option_can_name_a_file_beside_the_test(tmp_path):
    payload, _, script = SCRIPT.partition("module attributes")
    (tmp_path / "library.mlir").write_text(f"module attributes{script}")
    run = "// RUN: mlir-opt %s -transform-preload-library=transform-library-paths=%p/library.mlir -transform-interpreter\n"
    assert "scf.for" in follow(run + payload, path=tmp_path / "test.mlir").analysed.buffer.text
