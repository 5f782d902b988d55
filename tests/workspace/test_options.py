import pytest

from mlir_lens.ide.findings.collect import all_diagnostics
from mlir_lens.interfaces.options import Options
from mlir_lens.text.positions import Position, Span
from mlir_lens.workspace.document import Document
from mlir_lens.workspace.options import OptionError, parse_options
from mlir_lens.workspace.project import find_project_file, load_project
from mlir_lens.workspace.settings import Settings, read_settings

TOP_DOWN = Options(bufferize_function_boundaries=True, analysis_heuristic="top-down")
REFUSED = """
func.func @f(%m: memref<4xf32>) -> tensor<4xf32> {
  %t = bufferization.to_tensor %m : memref<4xf32> to tensor<4xf32>
  return %t : tensor<4xf32>
}
"""


def choice(document):
    return document.choice(document.chunks[-1])


def test_values_are_spelled_as_for_mlir_opt():
    text = "allow-unknown-ops=0 copy-before-write=true dialect-filter=tensor,scf buffer-alignment=16 dump-alias-sets"
    assert parse_options(text) == Options(
        copy_before_write=True, dialect_filter=("tensor", "scf"), buffer_alignment=16
    )


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("alow-unknown-ops", "no option 'alow-unknown-ops'; did you mean 'allow-unknown-ops'"),
        (
            "analysis-heuristic=sideways",
            "one of bottom-up, top-down, bottom-up-from-terminators, not 'sideways'",
        ),
        ("buffer-alignment=-1", "must be a number"),
        ("copy-before-write=maybe", "true or false"),
        ("must-infer-memory-space use-encoding-for-memory-space", "exclude each other"),
    ],
)
def test_a_bad_option_is_named(text, message):
    with pytest.raises(OptionError, match=message):
        parse_options(text)


@pytest.mark.parametrize(
    "command",
    [
        'mlir-opt %s -one-shot-bufferize="bufferize-function-boundaries analysis-heuristic=top-down" | FileCheck %s',
        "mlir-opt %s --one-shot-bufferize='bufferize-function-boundaries=1 analysis-heuristic=top-down'",
        'mlir-opt "--one-shot-bufferize=bufferize-function-boundaries analysis-heuristic=top-down" %s',
        'mlir-opt -pass-pipeline="builtin.module(one-shot-bufferize{bufferize-function-boundaries analysis-heuristic=top-down},cse)"',
        'mlir-opt %s \\\n// RUN:   -one-shot-bufferize="bufferize-function-boundaries \\\n// RUN: analysis-heuristic=top-down"',
        'mlir-opt %s -cse\n// RUN: mlir-opt -one-shot-bufferize="bufferize-function-boundaries analysis-heuristic=top-down"',
        'mlir-opt --mlir-print-ir-after=one-shot-bufferize -one-shot-bufferize="bufferize-function-boundaries analysis-heuristic=top-down"|FileCheck',
        'true\n// DEFINE: %{o} = analysis-heuristic=top-down\n// RUN: mlir-opt -one-shot-bufferize="%{o} bufferize-function-boundaries"',
    ],
)
def test_a_run_line_applies_to_every_chunk(command):
    assert choice(Document(f"// RUN: {command}\n// RUN: x -split-input-file\n// -----\n")).options == TOP_DOWN


def test_braces_and_quotes_hold_a_list_together():
    text = """{dialect-filter={tensor, "func"} buffer-alignment=0x10  no-analysis-func-filter='a,b'}"""
    assert parse_options(text) == Options(
        dialect_filter=("tensor", "func"), buffer_alignment=16, no_analysis_func_filter=("a", "b")
    )


def test_a_dump_gets_the_options_of_the_next_run_of_the_pass():
    headers = [
        "CSEPass: cse",
        "OneShotBufferizePass: one-shot-bufferize{dialect-filter={a,b} }",
        "OneShotBufferizePass (one-shot-bufferize: {copy-before-write=true})",
        "CSE (cse)",
    ]
    document = Document("".join(f"// -----// IR Dump Before {header} //----- //\n" for header in headers))
    requests = [document.choice(chunk).request for chunk in document.chunks[1:]]
    assert [(it.origin, it.line) for it in requests] == [
        *[("dump-header", 1)] * 2,
        ("dump-header", 2),
        ("default", None),
    ]
    assert document.choice(document.chunks[1]).options == Options(dialect_filter=("a", "b"))


def test_a_reproducer_names_its_options():
    pipeline = "builtin.module(cse,one-shot-bufferize{bufferize-function-boundaries=true analysis-heuristic=top-down})"
    text = f'{{-#\n external_resources: {{\n mlir_reproducer: {{\n  pipeline: "{pipeline}"\n }}\n }}\n#-}}\n'
    assert choice(Document(text)).options == TOP_DOWN


def test_a_bare_pass_has_no_options():
    assert (
        choice(Document("// RUN: mlir-opt %s --one-shot-bufferize -cse | FileCheck %s")).options == Options()
    )


def test_the_order_of_sources(tmp_path):
    (tmp_path / "mlir-lens.toml").write_text('[bufferization]\noptions = "copy-before-write"\n')
    project = load_project(find_project_file(tmp_path / "deep/a.mlir"), Settings())
    run, user = "// RUN: mlir-opt -one-shot-bufferize\n", Settings(options="allow-unknown-ops")
    documents = [
        Document(run, user._replace(forced_options=""), project),
        Document(run, user, project),
        Document("", user, project),
        Document("", Settings(), project),
        Document(""),
    ]
    origins = [choice(document).request.origin for document in documents]
    assert origins == ["command-line", "run-line", "setting", "project-file", "default"]


def test_options_follow_an_edit():
    document = Document("// RUN: mlir-opt -one-shot-bufferize\n")
    assert choice(document).request.line == 0
    document.edit(Span(Position(0, 0), Position(0, 0)), "\n")
    assert choice(document).request.line == 1
    document.edit(Span(Position(1, 0), Position(2, 0)), "")
    assert choice(document).request.origin == "default"


def test_a_bad_run_line_is_reported_and_passed_over():
    document = Document('// RUN: mlir-opt -one-shot-bufferize="fast"\n')
    [found] = all_diagnostics(document)
    assert (found.code, "'fast'" in found.message, choice(document).request.origin) == (
        "bad-option",
        True,
        "default",
    )


def test_a_refusal_is_a_warning_only_where_bufferization_was_asked_for():
    def findings(text):
        return [(found.code, found.severity) for found in all_diagnostics(Document(text))]

    assert findings(REFUSED) == [("bufferization-failed", "information")]
    assert findings(f"// RUN: mlir-opt -one-shot-bufferize{REFUSED}") == [("bufferization-failed", "warning")]
    assert findings(f"module {{\nmodule {{{REFUSED}}}\n}}") == [
        ("nested-bufferization-failed", "information")
    ]


def test_a_wrong_setting_costs_only_itself():
    settings, problems = read_settings({"inlayHints": {"copies": "no", "bufferTypes": True}, "tools": 3})
    assert (settings, problems) == (
        Settings(buffer_type_hints=True),
        ["inlayHints.copies must be true or false"],
    )
