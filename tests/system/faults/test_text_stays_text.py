"""Names and strings of a file never act as Markdown, markup or terminal commands."""

import re
import sys
from xml.etree import ElementTree

import pytest

from mlir_lens.ide import markdown
from mlir_lens.ide.hovers.hover import hover
from mlir_lens.ide.picture.drawing import draw, functions_of
from mlir_lens.text.positions import Position
from mlir_lens.workspace.document import Document
from support.command_line import on_terminal

T = "tensor<4xf32>"
NAMES = [
    "[x](command:evil)",
    "`[x](command:evil)``",
    "\\\\|[x](command:evil)|",
    "\\0A\\0A```\\0A[x](command:evil)",
    "<script>evil</script><img src=evil>",
    "line 1](command:evil)",
    "https://evil.example/ www.Evil.example",
    "\x1b]0;evil\x07\\1B[2J\x9b\u202e",
]


def program(name):
    tagged = f'tensor<4xf32, "{name}">'
    return f"""\
#note = "{name}"
memref.global @"g{name}" : memref<4xf32>
func.func private @"d{name}"({T}) -> {T}
func.func @"{name}"(%t: {T}, %e: {tagged}, %x: f32, %i: index) -> ({T}, f32) {{
  %u = func.call @"d{name}"(%t) : ({T}) -> {T} loc("{name}":1:1)
  %v = tensor.insert %x into %e[%i] {{note = #note}} : {tagged} // {name}
  %w = "t.{name}"(%t, %e) : ({T}, {tagged}) -> {T}
  %g = memref.get_global @"g{name}" : memref<4xf32>
  memref.store %x, %g[%i] : memref<4xf32>
  %old = tensor.extract %t[%i] : {T}
  return %u, %old : {T}, f32
}}
func.func @caller(%t: {T}, %e: {tagged}, %x: f32, %i: index) {{
  %r:2 = func.call @"{name}"(%t, %e, %x, %i) : ({T}, {tagged}, f32, index) -> ({T}, f32)
  return
}}
"""


def markup_in(text):
    """What is left outside code, escapes and our own links, by CommonMark's rules."""
    inert = r"(?ms)^(`{3,})mlir\n.*?\n\1$|\\[^\w\s]|\\_|(`+)(?!`)[^\n]*?(?<!`)\2(?!`)"
    own_links = (
        r"\[line \d+\]\(file:///a%29.mlir#L\d+\)|\[MLIR documentation\]\(https://mlir.llvm.org/[^()\s]+\)"
    )
    rest = re.sub(own_links, "", re.sub(inert, " ", text))
    return re.findall(r"[\[\]<`]|://|www\.", rest) + [c for c in text if c != "\n" and not c.isprintable()]


@pytest.mark.parametrize("name", NAMES)
def test_hovers(name):
    document = Document(program(name))
    document.uri = "file:///a).mlir"
    places = [
        Position(n, at.start())
        for n, line in enumerate(document.buffer.lines)
        for at in re.finditer(r"[%@#\"]|\w+\.|loc", line)
    ]
    texts = {found.markdown for place in places if (found := hover(document, place))}
    assert sum("evil" in text for text in texts) > 5
    assert {text: markup_in(text) for text in texts if markup_in(text)} == {}


def test_plain_text_has_the_files_own_characters():
    text = '"a\\22 **b** ```c``` [d](e)"'
    assert [
        markdown.to_plain(write(text)) for write in (markdown.code, markdown.code_block, markdown.escape)
    ] == [text] * 3


@pytest.mark.parametrize("name", NAMES)
def test_the_picture(name):
    document = Document(program(name))
    root = ElementTree.fromstring(draw(document, next(functions_of(document))).svg)
    assert "evil" in "".join(root.itertext())
    assert not {"script", "img", "a"} & {element.tag.rpartition("}")[2] for element in root.iter()}


@pytest.mark.skipif(sys.platform == "win32", reason="needs a POSIX terminal")
@pytest.mark.parametrize("command", ["explain", "check", "analyze", "bufferize", "refactor bufferize"])
def test_the_terminal(command, tmp_path):
    path = tmp_path / "\x1b[2J.mlir"
    path.write_text(program(NAMES[-1]), encoding="utf-8")
    shown = on_terminal(*command.split(), path, NO_COLOR="1")
    assert "evil" in shown
    assert shown.replace("\r\n", "").isprintable()
