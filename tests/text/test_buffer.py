from hypothesis import given, seed
from hypothesis import strategies as st

from mlir_lens.text.buffer import TextBuffer, split_lines
from mlir_lens.text.edits import TextEdit, apply_edits
from mlir_lens.text.positions import Position, Span, column_to_units, units_to_column

TEXTS = st.text("a\r\n\f\u2028é😀", max_size=12)
POSITIONS = st.builds(Position, st.integers(0, 5), st.integers(0, 5))


def test_only_the_three_line_ends_split():
    assert split_lines("a\fb\u2028c\r\nd\re\n") == ["a\fb\u2028c\r\n", "d\r", "e\n", ""]


@seed(1)
@given(TEXTS, POSITIONS, POSITIONS, TEXTS)
def test_an_edit_in_place_equals_splitting_the_edited_text(text, start, end, new):
    buffer = TextBuffer(text)
    before = buffer.lines.copy()
    expected = apply_edits(buffer, [TextEdit(Span(*sorted(map(buffer.clamp, (start, end)))), new)])
    change = buffer.replace(Span(start, end), new)
    assert buffer.lines == split_lines(expected)
    assert (
        buffer.lines
        == before[: change.first] + buffer.lines[change.first : change.new_end] + before[change.old_end :]
    )


def test_columns_in_each_encoding():
    units = {encoding: column_to_units("é😀x", 2, encoding) for encoding in ("utf-8", "utf-16", "utf-32")}
    assert units == {"utf-8": 6, "utf-16": 3, "utf-32": 2}
    assert [units_to_column("é😀x", count, encoding) for encoding, count in units.items()] == [2, 2, 2]
