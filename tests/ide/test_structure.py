from mlir_lens.ide.folding import folds
from mlir_lens.ide.selection import selections
from mlir_lens.ide.semantic_tokens import MODIFIERS, TYPES, semantic_tokens
from support.cursor import open_at
from support.nested_program import PROGRAM


def test_folds():
    document, _ = open_at(PROGRAM)
    assert [tuple(filter(None, fold[1:])) for fold in folds(document, 1)] == [(15,)]
    assert folds(document) == [
        (0, 1, "comment"), (2, 3, "imports"), (4, 15, None), (5, 9, None), (7, 9, None), (10, 11, None),
        (14, 15, None), (17, 18, "region"),
    ]  # fmt: skip


def test_selections():
    document, position = open_at("func.func @f() {\n  %e = tensor.empty() : tensor<4xf$032>\n  return\n}\n")
    op = "%e = tensor.empty() : tensor<4xf32>"
    assert [document.buffer.slice(span) for span in selections(document, position)] == [
        "f32", "4xf32", "<4xf32>", "tensor<4xf32>", op, f"{op}\n  return", f"{{\n  {op}\n  return\n}}",
        document.buffer.text.strip(),
    ]  # fmt: skip


def test_selection_in_an_empty_document():
    assert selections(*open_at("$0")) == [((0, 0), (0, 0))]


def tokens(document, first=0, last=1000):
    data = semantic_tokens(document, first, last, "utf-32")
    line = column = 0
    for down, right, length, kind, bits in zip(*[iter(data)] * 5, strict=True):
        line, column = line + down, right + (0 if down else column)
        modifiers = [name for bit, name in enumerate(MODIFIERS) if bits >> bit & 1]
        yield " ".join([document.buffer.lines[line][column : column + length], TYPES[kind], *modifiers])


def test_semantic_tokens():
    document, _ = open_at("""
        !t = tensor<4x?xf32>
        func.func @f(%a: !t) {
          %r:2 = t.op %a to @f {s = "é %a", n = 1.5} // %b
          "cf.br"(%r#1)[^b] : (i32) -> ()
        ^b(%x: i32):
          return
        }
    """)
    assert [*tokens(document)] == [
        "!t type declaration", "tensor<4x?xf32> type",
        "func.func function defaultLibrary", "@f function declaration", "%a parameter declaration", "!t type",
        "%r variable declaration", "2 number", "t.op function", "%a parameter", "to keyword", "@f function",
        "s property", '"é %a" string', "n property", "1.5 number", "// %b comment",
        '"cf.br" function defaultLibrary', "%r#1 variable", "^b label", "i32 type",
        "^b label declaration", "%x parameter declaration", "i32 type",
        "return function defaultLibrary",
    ]  # fmt: skip


def test_semantic_tokens_of_a_range_read_nothing_else():
    document, _ = open_at("func.func @f() {\n  return\n}\nfunc.func @g() {\n  t.op\n}\n")
    assert [*tokens(document, 4, 4)] == ["t.op function"]
    assert not document.chunks[0].statements[0].is_read


def test_directives_keep_the_colours_of_the_grammar():
    document, _ = open_at("// RUN: a %s\n// Note: b\nt.op // CHECK-NEXT: c\n// expected-error {{d}}\n")
    assert [*tokens(document)] == ["// Note: b comment", "t.op function"]


def test_semantic_tokens_skip_weights():
    document, _ = open_at(f"%w = arith.constant dense<[{'1, ' * 4999}1]> : tensor<5000xi8>")
    assert [*tokens(document)][2:] == ["dense keyword", "tensor<5000xi8> type"]
