"""FileCheck's variables, symbols in CHECK lines, and lines that check nothing."""

import pytest

from mlir_lens.ide.findings.collect import all_diagnostics
from mlir_lens.ide.hovers.hover import hover
from mlir_lens.ide.navigation import definitions, references
from mlir_lens.ide.rename import RenameRefused, rename
from mlir_lens.text.edits import apply_edits
from mlir_lens.text.positions import Position
from mlir_lens.workspace.document import Document

RUN = "// RUN: mlir-opt %s -split-input-file | FileCheck %s\n"
VARIABLES = f"""{RUN}\
// CHECK: %[[A:[a-z]+]] = foo [[#N:]] {{{{[[A]]}}}}
// CHECK: bar [[[A]]] %[[B:.*]] [[#N + 1]]
// CHECK{{LITERAL}}: [[A]]
// COM: CHECK: [[A]]
// CHECK: %[[A:.*]] = baz %[[B]]
// CHECK: qux %[[A]]
"""


def renamed(text, position, name):
    document = Document(text)
    return apply_edits(document.buffer, rename(document, Position(*position), name))


def stale(text):
    return [found.message for found in all_diagnostics(Document(text)) if found.code == "stale-check"]


def test_a_use_means_the_latest_definition():
    document = Document(VARIABLES)
    assert [span.start for span in references(document, Position(1, 13), True)] == [(1, 13), (2, 17)]
    assert definitions(document, Position(6, 17)).own.start == (5, 13)
    assert definitions(document, Position(2, 36)).own.start == (1, 33)
    assert "baz" in hover(document, Position(6, 17)).markdown
    assert stale(VARIABLES) == []


def test_a_variable_is_renamed_unless_another_would_change_its_meaning():
    assert renamed(VARIABLES, (6, 17), "LAST") == VARIABLES.replace("A:.*", "LAST:.*").replace(
        "%[[A]]", "%[[LAST]]"
    )
    for name, reason in [
        ("B", "would change its meaning"),
        ("1x", "not a valid name"),
        ("$A", "CHECK-LABEL"),
    ]:
        with pytest.raises(RenameRefused, match=reason):
            renamed(VARIABLES, (6, 17), name)


def test_definitions_under_two_prefixes_are_renamed_together():
    runs = "// RUN: a | FileCheck %s --check-prefixes=CHECK,ONE\n// RUN: b | FileCheck %s -check-prefix CHECK -check-prefix TWO\n"
    text = f"{runs}// ONE: [[X:1]]\n// TWO: [[X:2]]\n// CHECK: [[X]]\n"
    assert renamed(text, (2, 10), "Y") == text.replace("[[X", "[[Y")


def test_a_symbol_is_renamed_in_the_check_lines_of_its_own_chunk():
    part = "// CHECK-LABEL: @{0}(\n// CHECK: @f_long @f.1 call @{0}{{{{.*}}}}\n// About @f.\nfunc.func private @{0}()\n"
    text = f"{RUN}{part.format('f')}// -----\n{part.format('f')}"
    assert renamed(text, (4, 19), "g") == f"{RUN}{part.format('g')}// -----\n{part.format('f')}"


def test_of_two_symbols_with_one_name_each_has_the_lines_beside_it():
    part = "// CHECK: @{0}\nmodule {{\n  func.func private @{0}()\n}}\n"
    assert renamed(RUN + part.format("f") * 2, (7, 21), "g") == RUN + part.format("f") + part.format("g")


@pytest.mark.parametrize(
    ("lines", "message"),
    [
        ("// CHECK: [[NAME:.*]]\n// CHECK: [[NAMF]]", "defines the variable NAMF; did you mean NAME?"),
        ("// CHECK: [[#X+1]]", "defines the variable X"),
        ("// CHECK-NXT: a", "did you mean 'CHECK-NEXT'?"),
        ("// CHECK_LABEL: a", "did you mean 'CHECK-LABEL'?"),
        ("// CEHCK: a", "did you mean 'CHECK'?"),
        ("// CHECK-NEXT return", "needs a colon right after it"),
        ("// CHECK : return", "needs a colon right after it"),
        ("// CHECK %0 = a.b", "needs a colon right after it"),
        ("// CHECK{literal}: a", "should be '{LITERAL}'"),
        ("// CHECK-DAG-SAME: a", "no suffix '-DAG-SAME', so it skips this line"),
        ("// OLD-LABEL: a\n// OLD-NEXT: b", "the prefix 'OLD', so FileCheck skips 2 lines"),
    ],
)
def test_a_line_that_checks_nothing_is_reported(lines, message):
    [found] = stale(RUN + lines)
    assert found.endswith(message)


@pytest.mark.parametrize(
    "text",
    [
        f"{RUN}// TODO: a\n// NOTE: b\n// Check: c\n// CHECK that it folds.\n// TODO-CHECK: d\n// C-HECK-NEXT: e",
        f"{RUN}// CHECK: [[@LINE+1]] [[#@LINE]] [[#%x,N:]] [[#max(N,2)]] {{{{\\[\\[}}}}",
        "// RUN: a | FileCheck %s -DX=1 -D#N=2\n// CHECK: [[X]] [[#N]]",
        "// RUN: a | FileCheck %s --check-prefix=%target\n// GPU-NEXT: a",
        "// RUN: %{run_and_check}\n// CHECK-NEXT: a",
        "// CHECK: [[IN_A_FILE_THAT_ANOTHER_TEST_READS]]",
    ],
)
def test_other_lines_are_not(text):
    assert stale(text) == []
