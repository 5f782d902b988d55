import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from mlir_lens.dialects.catalog import builtin_catalog
from mlir_lens.syntax.source import SourceFile
from mlir_lens.text.positions import Position, Span

SPLITS = "// RUN: mlir-opt %s --split-input-file"
WHOLE = "// RUN: mlir-opt %s"
HEADER = "// -----// IR Dump After CSE (cse) //----- //"


def starts(source):
    return [chunk.first_line for chunk in source.chunks]


@pytest.mark.parametrize(
    ("run", "line", "expected"),
    [
        ("", "// -----", [0, 2]),
        ("", "\t// -----  \r", [0, 2]),
        ("", HEADER, [0, 2]),
        ("", "// *** IR Dump After CSE ***", [0, 2]),
        ("", "// ------", [0]),
        ("", "// ----- Kernels -----", [0]),
        ("", "// ----", [0]),
        (WHOLE, "// -----", [0]),
        (SPLITS, "  // -----", [0, 2]),
        (SPLITS, "// // -----", [0, 2]),
        (SPLITS, "func.func private @g() // -----", [0, 3]),
        (SPLITS, "// ----------", [0]),
        (f'{SPLITS}="// NEXT"', "// NEXT", [0, 2]),
        (f'{SPLITS}="// NEXT"', "// -----", [0]),
        ("// RUN: %{from_the_configuration} %s", "// -----", [0, 2]),
    ],
)
def test_a_file_splits_only_where_mlir_would(run, line, expected):
    text = f"{run}\nfunc.func private @f()\n{line}\nfunc.func private @f()\n"
    assert starts(SourceFile(text, builtin_catalog())) == expected


PIECES = st.lists(
    st.sampled_from([SPLITS, WHOLE, HEADER, "// -----", "-", "\n", "\n", "\n", "a.b "]), max_size=8
)
PLACES = st.builds(Position, st.integers(0, 6), st.sampled_from([0, 0, 4, 99]))


@settings(max_examples=300, deadline=None, derandomize=True)
@given(PIECES, st.lists(st.tuples(PLACES, PLACES, PIECES), max_size=4))
def test_an_edited_file_splits_as_a_fresh_one(pieces, edits):
    source = SourceFile("".join(pieces), builtin_catalog())
    for start, end, new in edits:
        source.edit(Span(start, end), "".join(new))
        fresh = SourceFile(source.buffer.text, builtin_catalog())
        assert (starts(source), source.script) == (starts(fresh), fresh.script)
        assert [chunk.lines for chunk in source.chunks] == [chunk.lines for chunk in fresh.chunks]
