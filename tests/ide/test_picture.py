"""The memory picture, and `mlir-lens picture`."""

import subprocess
import sys
from itertools import combinations
from xml.etree import ElementTree

import pytest

from mlir_lens.ide.costs.lenses import timeline_for
from mlir_lens.ide.picture.canvas import PALETTE
from mlir_lens.ide.picture.drawing import draw, function_near, functions_of
from mlir_lens.ide.picture.layout import lay_out
from mlir_lens.text.positions import Position
from mlir_lens.workspace.document import Document
from support import ROOT

SVG = "{http://www.w3.org/2000/svg}"
TOUR = ROOT / "examples/tour.mlir"


def drawn(text, encoding="utf-32"):
    document = Document(text)
    return ElementTree.fromstring(draw(document, next(functions_of(document)), encoding).svg)


def groups(svg, paint):
    """The title, line and column of each group that has a shape of this class."""
    return [
        (group.findtext(f"{SVG}title"), int(group.get("data-line")), int(group.get("data-column")))
        for group in svg.findall(f"{SVG}g/*[@class='{paint}']/..")
    ]


def allocating(sizes, overlap):
    """Each buffer is freed `overlap` allocations after its own."""
    lines = []
    for number in range(len(sizes) + overlap):
        if number < len(sizes):
            lines.append(f"%b{number} = memref.alloc() : memref<{sizes[number]}xi8>")
        if number >= overlap:
            lines.append(f"memref.dealloc %b{number - overlap} : memref<{sizes[number - overlap]}xi8>")
    return "func.func @f() {\n" + "\n".join(lines) + "\nreturn\n}"


def test_the_tour():
    svg = drawn(TOUR.read_text())
    assert groups(svg, "copy") == [("linalg.matmul copies %empty to, reads, writes %ab (line 9)", 8, 8)]
    assert groups(svg, "peak") == [("32 KiB are live at linalg.matmul (line 9)", 8, 8)]
    assert [title for title, _, _ in groups(svg, "buffer")] == [
        "%empty: 16 KiB, allocated for tensor.empty (line 7)",
        "%ab: 16 KiB, allocated for linalg.matmul (line 9)",
    ]
    assert svg.get("viewBox") == f"0 0 {svg.get('width')} {svg.get('height')}"
    assert "Peak assumes" in "".join(svg.itertext())


def test_the_text_of_a_file_stays_text():
    name = "<script>&'\\22\\00é"
    svg = drawn(f'func.func @"{name}"(%m: memref<4xf32>) {{\n"t.<a>"(%m) : (memref<4xf32>) -> ()\nreturn\n}}')
    assert {element.tag.removeprefix(SVG) for element in svg.iter()} <= {
        "svg",
        "g",
        "title",
        "text",
        "rect",
        "path",
        "circle",
    }
    assert not any("style" in element.attrib for element in svg.iter())
    assert svg.get("aria-label").startswith("@<script>&'\"\\x00é")


def test_the_extension_themes_every_class():
    sheet = (ROOT / "vscode-extension/media/picture.css").read_text()
    assert [name for name, (part, _, _) in PALETTE.items() if f"svg .{name} {{ {part}:" not in sheet] == []


@pytest.mark.parametrize(("encoding", "column"), [("utf-8", 26), ("utf-16", 24), ("utf-32", 23)])
def test_columns_are_the_clients(encoding, column):
    svg = drawn('func.func @"😀"() { %a = memref.alloc() : memref<4xf32>\nreturn\n}', encoding)
    assert groups(svg, "buffer")[0][1:] == (0, column + 1)


def test_heights_go_by_bytes():
    bars = drawn(allocating([100, 200], 1)).findall(f"{SVG}g/*[@class='buffer']")
    assert float(bars[1].get("height")) == 2 * float(bars[0].get("height"))


@pytest.mark.parametrize("overlap", [3, 300])
def test_many_buffers_are_packed_and_none_is_hidden(overlap):
    document = Document(allocating([number % 7 + 1 for number in range(300)], overlap))
    timeline = timeline_for(document, next(functions_of(document)))
    layout = lay_out(timeline)
    for strip in layout.strips:
        first, last = layout.places[strip.columns[0]], layout.places[strip.columns[-1]]
        live = {it for it in timeline.lifetimes if it.first <= last and first <= it.last}
        assert {bar.buffer for bar in strip.bars} | {*strip.idle} == live
        for one, other in combinations(strip.bars, 2):
            apart = one.top + one.height < other.top or other.top + other.height < one.top
            assert apart or set(one.columns).isdisjoint(other.columns)
        assert len({bar.top for bar in strip.bars}) < len(strip.bars) or overlap == 300


@pytest.mark.parametrize(
    ("line", "name"), [(0, "two_products"), (13, "two_products"), (15, "filled"), (29, "first_element")]
)
def test_the_function_at_or_after_the_cursor(line, name):
    assert function_near(Document(TOUR.read_text()), Position(line, 0)).symbol == name


def picture(*arguments, given=""):
    command = [sys.executable, "-m", "mlir_lens", "picture", *map(str, arguments)]
    done = subprocess.run(command, input=given, capture_output=True, encoding="utf-8", timeout=60)
    return done.returncode, done.stdout, done.stderr


def test_the_command_prints_the_highest_peak():
    status, svg, note = picture(TOUR)
    assert (status, ElementTree.fromstring(svg).get("aria-label")[:13]) == (0, "@two_products")
    assert "highest peak of 3 functions" in note


@pytest.mark.parametrize(
    ("name", "flags", "count"), [("a.html", [], 3), ("a.svg", ["--function", "@filled"], 1)]
)
def test_the_command_writes_a_file(tmp_path, name, flags, count):
    assert picture(TOUR, *flags, "-o", tmp_path / name) == (0, "", "")
    text = (tmp_path / name).read_text("utf-8")
    assert text.count("<svg") == count and "@filled" in text


@pytest.mark.parametrize(
    ("arguments", "status", "message"),
    [
        ([TOUR, "--function", "nope"], 2, "no function @nope; it has @two_products, @filled"),
        ([TOUR, "-o", "a.png"], 2, "must end in .svg or .html"),
        ([TOUR, "-o", TOUR / "a.svg"], 2, "Not a directory"),
        (["-"], 1, "no buffers to draw"),
    ],
)
def test_the_command_says_what_is_wrong(arguments, status, message):
    found, output, errors = picture(*arguments, given="func.func @f() {\nreturn\n}")
    assert (found, output) == (status, "") and message in errors
