import pytest

from mlir_lens.syntax.tokens import (
    code_end,
    is_comment,
    names_on,
    open_brackets,
    tokens_in,
    tokens_of,
    tokens_on,
)
from mlir_lens.text.positions import span_on_line

LINE = '%r#1 = t.op @"a b"::@c[^bb1] {k = "%no // x", n = -1.5e3} : tensor<4x?x!t, #e> -> i1 // %gone\r\n'


def test_each_token_has_its_kind():
    assert [f"{token.text} {token.kind}" for token in tokens_of(LINE) if token.kind != "punctuation"] == [
        "%r#1 value", "t.op word", '@"a b" symbol', "@c symbol", "^bb1 label", "k word", '"%no // x" string',
        "n word", "1.5e3 number", "tensor word", "4x?x dimensions", "!t type", "#e attribute", "i1 word",
        "// %gone comment",
    ]  # fmt: skip


def test_names_are_the_same_tokens():
    plain = ("word", "number", "dimensions", "punctuation")
    assert names_on([LINE], 0) == [token for token in tokens_on([LINE], 0) if token.kind not in plain]


def test_a_chunks_lines_keep_their_numbers():
    span = span_on_line(7, 2, 4)
    assert [*tokens_in(["a\n", "b %c d\n"], span, first_line=6)] == [("%c", span)]


def test_weights_are_left_out():
    line = f"%w = dense<[{'1, ' * 4999}1]> : i8 // c"
    assert [token.text for token in tokens_of(line)] == ["%w", "=", "dense", "<", ">", ":", "i8", "// c"]
    assert code_end(line) == len(line) - len(" // c")


@pytest.mark.parametrize(
    ("line", "end", "comment"), [('a "//"  // b\n', 6, False), ("\ufeff // a", 1, True), ("  \n", 0, False)]
)
def test_code_and_comments(line, end, comment):
    assert (code_end(line), is_comment(line)) == (end, comment)


def test_a_comparison_closes_no_bracket():
    assert open_brackets(tokens_of("affine_set<(d0) : (d0 >= 0, d0 > 1")) == [1, 6]
