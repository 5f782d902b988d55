"""The memory picture, and `mlir-lens picture`."""

import subprocess
import sys
from xml.etree import ElementTree

import pytest

from mlir_lens.ide.costs.lenses import timeline_for
from mlir_lens.ide.picture.arena import packing_of
from mlir_lens.ide.picture.canvas import PALETTE
from mlir_lens.ide.picture.drawing import View, draw, function_near, functions_of, locator, why_not_drawn
from mlir_lens.ide.picture.layout import stack, steps_of
from mlir_lens.text.positions import Position, span_on_line
from mlir_lens.workspace.document import Document
from support import ROOT

SVG = "{http://www.w3.org/2000/svg}"
TOUR = ROOT / "examples/tour.mlir"


def drawn(text, view=View(), encoding="utf-32"):  # noqa: B008
    document = Document(text)
    return ElementTree.fromstring(
        draw(document, next(functions_of(document)), view, locator(document, encoding)).svg
    )


def groups(svg, paint):
    """The title, line and column of each group that has a shape of a class that starts so."""
    return [
        (group.findtext(f"{SVG}title"), int(group.get("data-line")), int(group.get("data-column")))
        for group in svg.findall(f"{SVG}g[@data-line]")
        if any(shape.get("class", "").startswith(paint) for shape in group)
    ]


def words(svg):
    return [element.text for element in svg.iter(f"{SVG}text")]


def allocating(sizes, overlap):
    """Each buffer is freed `overlap` allocations after its own."""
    lines = []
    for number in range(len(sizes) + overlap):
        if number < len(sizes):
            lines.append(f"%b{number} = memref.alloc() : memref<{sizes[number]}xi8>")
        if number >= overlap:
            lines.append(
                f"%v{number} = affine.load %b{number - overlap}[0] : memref<{sizes[number - overlap]}xi8>"
            )
            lines.append(f"memref.dealloc %b{number - overlap} : memref<{sizes[number - overlap]}xi8>")
    return "func.func @f() {\n" + "\n".join(lines) + "\nreturn\n}"


def test_the_tour():
    svg = drawn(TOUR.read_text())
    assert groups(svg, "copy") == [("linalg.matmul on line 9 copies into %ab from %empty", 8, 8)]
    assert {title for title, _, _ in groups(svg, "buffer")} == {
        "%empty: 16 KiB, from tensor.empty on line 7 to func.return on line 13",
        "%ab: 16 KiB, from linalg.matmul on line 9 to func.return on line 13",
    }
    assert "|1|%empty|16 KiB|tensor.empty:7|func.return:13|2|%ab|" in "|".join(words(svg))
    assert any("32 KiB at linalg.matmul on line 9" in it for it in words(svg))
    assert svg.get("viewBox") == f"0 0 {svg.get('width')} {svg.get('height')}"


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
    assert [name for name, (part, _, _) in PALETTE.items() if f" .{name} {{ {part}:" not in sheet] == []


@pytest.mark.parametrize(("encoding", "column"), [("utf-8", 26), ("utf-16", 24), ("utf-32", 23)])
def test_columns_are_the_clients(encoding, column):
    svg = drawn('func.func @"😀"() { %a = memref.alloc() : memref<4xf32>\nreturn\n}', encoding=encoding)
    assert groups(svg, "buffer")[0][1:] == (0, column + 1)


def test_heights_go_by_bytes():
    paths = drawn(allocating([100, 200], 1)).findall(f"{SVG}g[@data-buffer]/{SVG}path")
    levels = [[float(point.split()[1]) for point in path.get("d")[1:-1].split("L")] for path in paths]
    assert sorted(round(ys[0] - ys[-1]) for ys in levels) == [32, 64]


@pytest.mark.parametrize("overlap", [3, 300])
def test_the_bands_of_a_step_fill_its_live_bytes(overlap):
    document = Document(allocating([number % 7 + 1 for number in range(300)], overlap))
    timeline = timeline_for(document, next(functions_of(document)))
    places = steps_of(timeline)
    bands = stack(timeline, places, pixels=10_000).bands
    for column, place in enumerate(places):
        runs = sorted(
            (run.bottom, band.height) for band in bands for run in band.runs if run.start <= column < run.stop
        )
        assert [0, *(bottom + height for bottom, height in runs)] == [
            *(it for it, _ in runs),
            timeline.usage[place],
        ]


def test_a_long_function_opens_at_its_peak_and_zooms():
    text = allocating([4096 if number == 200 else 1024 for number in range(300)], 1)
    near, whole = drawn(text, View(width=600)), drawn(text, View(width=600, first=0))
    assert int(near.get("data-count")) < 30 < 600 <= int(whole.get("data-count"))
    for svg in (near, whole):
        assert "|1|%b200|4 KiB|" in "|".join(words(svg))
        assert any(title.startswith("%b200: 4 KiB") for title, _, _ in groups(svg, "buffer"))
        assert svg.get("width") == "600" and not svg.findall(".//*[@font-size]")


def test_a_buffer_too_small_to_draw_is_listed_at_its_step():
    svg = drawn(allocating([1, 8, 1 << 20], 1), View(chosen=1))
    assert "|1|%b1|8 B|" in "|".join(words(svg))


def test_a_dynamic_size_is_named_and_the_total_is_a_bound():
    svg = drawn("func.func @f(%n: index) {\n%m = memref.alloc(%n) : memref<?xf32>\nt.use %m\nreturn\n}")
    assert "%n × 4 B" in words(svg) and any("≥ 0 B" in it for it in words(svg))


@pytest.mark.parametrize(
    ("line", "name"), [(0, "two_products"), (13, "two_products"), (15, "filled"), (29, "first_element")]
)
def test_the_function_at_or_after_the_cursor(line, name):
    assert function_near(Document(TOUR.read_text()), Position(line, 0)).symbol == name


def test_an_arena_reuses_the_place_of_a_dead_buffer():
    document = Document(allocating([64, 128, 64], 1))
    packing = packing_of(document, next(functions_of(document)))
    offsets = {buffer.name: offset for buffer, offset in packing.offsets.items()}
    assert (packing.size, offsets["%b0"]) == (192, offsets["%b2"])


def test_the_arena_of_tensors_names_the_lines_of_the_source():
    square = "tensor<64x64xf32>"
    total = f"%t = linalg.add ins(%ab, %ba : {square}, {square}) outs(%a : {square}) -> {square}"
    document = Document(TOUR.read_text().replace("return %ab, %ba", f"{total}\n  return %t, %b"))
    for line in (9, 10):
        svg = ElementTree.fromstring(draw(document, next(functions_of(document)), View(arena=True)).svg)
        assert any(it.startswith("2 buffers in 1 arena of 32 KiB") for it in words(svg))
        assert any(title.startswith("%") and at == line - 1 for title, at, _ in groups(svg, "buffer"))
        document.edit(span_on_line(0, 0, 0), "// A comment.\n")


def test_a_function_with_a_typo_is_not_drawn():
    document = Document(TOUR.read_text().replace("linalg.fill ins", "linalg.fill in", 1))
    assert [bool(why_not_drawn(document, it)) for it in functions_of(document)] == [True, False, False]


def picture(*arguments, given=""):
    command = [sys.executable, "-m", "mlir_lens", "picture", *map(str, arguments)]
    done = subprocess.run(command, input=given, capture_output=True, encoding="utf-8", timeout=60)
    return done.returncode, done.stdout, done.stderr


def test_the_command_prints_the_highest_peak():
    status, svg, note = picture(TOUR)
    assert (status, ElementTree.fromstring(svg).get("aria-label")[:13]) == (0, "@two_products")
    assert "highest peak of 3 functions" in note


@pytest.mark.parametrize(
    ("name", "flags", "count"),
    [("a.html", [], 3), ("a.svg", ["--function", "@filled"], 1), ("a.svg", ["--lines", "17:20"], 1)],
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
        ([TOUR, "--lines", "9"], 2, "as in 400:600"),
        ([TOUR, "--lines", "1:2"], 1, "no buffers to draw"),
        (["-"], 1, "no buffers to draw"),
    ],
)
def test_the_command_says_what_is_wrong(arguments, status, message):
    found, output, errors = picture(*arguments, given="func.func @f() {\nreturn\n}")
    assert (found, output) == (status, "") and message in errors
