"""The shapes of the memory picture, as SVG.

Each has a class, by which a page can give it a theme's colours, and a light theme's as an attribute.
"""

from collections.abc import Iterable
from html import escape
from typing import Literal

from mlir_lens.text.display import printable

Anchor = Literal["start", "middle", "end"]
Point = tuple[float, float]

# Nothing is ever scaled, so this is the smallest text on the screen.
FONT_SIZE = 12
# Generous, since the font is the reader's.
LETTER_WIDTH = 7.3
# Each class: what it paints, and its colour in a light and in a dark theme.
PALETTE = {
    "background": ("fill", "#ffffff", "#1f1f1f"),
    "seam": ("stroke", "#ffffff", "#1f1f1f"),
    "label": ("fill", "#1f2328", "#e6e6e6"),
    "muted": ("fill", "#59636e", "#a6a6a6"),
    "axis": ("stroke", "#8c959f", "#7d7d7d"),
    "grid": ("stroke", "#e6e9ec", "#343434"),
    "rest": ("fill", "#dfe2e6", "#424242"),
    "usage": ("fill", "#8ebff8", "#2e68ad"),
    "needed": ("fill", "#0b5cad", "#79b8ff"),
    "read": ("fill", "#1a7f37", "#89d185"),
    "write": ("fill", "#9a5b00", "#e2b714"),
    "copy": ("fill", "#d1242f", "#ff6b6b"),
    "chosen": ("stroke", "#8250df", "#c79bf0"),
    "buffer0": ("fill", "#b3d4fc", "#29507f"),
    "buffer1": ("fill", "#b5e6c5", "#27603d"),
    "buffer2": ("fill", "#fbe0a6", "#6b5518"),
    "buffer3": ("fill", "#dcc8f7", "#553d80"),
    "buffer4": ("fill", "#a9e4e8", "#1d5f66"),
    "buffer5": ("fill", "#f9c9e0", "#73345a"),
    "buffer6": ("fill", "#dbe6a3", "#4f5c1d"),
}
BUFFER_PAINTS = [name for name in PALETTE if name.startswith("buffer")]


def safe(text: str) -> str:
    return escape(printable(text))


def fitted(words: str, width: float) -> str:
    """Generated names differ at their ends, so the middle goes."""
    room = max(int(width / LETTER_WIDTH), 6)
    return words if len(words) <= room else f"{words[: room - 5]}…{words[-4:]}"


def width_of(words: str) -> float:
    return LETTER_WIDTH * len(words)


def _paint(*names: str) -> str:
    colours = " ".join(f'{PALETTE[name][0]}="{PALETTE[name][1]}"' for name in names)
    return f'class="{" ".join(names)}" {colours}'


def _path(points: Iterable[Point]) -> str:
    return "M" + "L".join(f"{x:.1f} {y:.1f}" for x, y in points)


def box(paint: str, x: float, y: float, width: float, height: float, radius: float = 0) -> str:
    size = f'width="{width:.1f}" height="{height:.1f}"' + f' rx="{radius:g}"' * bool(radius)
    return f'<rect {_paint(paint)} x="{x:.1f}" y="{y:.1f}" {size}/>'


def line(paint: str, *points: Point) -> str:
    style = ' stroke-width="1.5"' * (paint == "chosen")
    return f'<path {_paint(paint)} fill="none" pointer-events="none" d="{_path(points)}"{style}/>'


def frame(paint: str, x: float, y: float, width: float, height: float) -> str:
    return line(paint, (x, y), (x + width, y), (x + width, y + height), (x, y + height), (x, y))


def area(paint: str, points: Iterable[Point], seam: float = 0, dashed: bool = False) -> str:
    """`seam` is the width of a line that sets it apart from its neighbours."""
    if dashed:
        return f'<path {_paint(paint, "axis")} stroke-dasharray="3 3" d="{_path(points)}z"/>'
    edge = f'{_paint(paint, "seam")} stroke-width="{seam:g}"' if seam else _paint(paint)
    return f'<path {edge} d="{_path(points)}z"/>'


def text(paint: str, x: float, y: float, words: str, anchor: Anchor = "start", bold: bool = False) -> str:
    """`y` is the middle of the letters."""
    style = f' text-anchor="{anchor}"' * (anchor != "start") + ' font-weight="600"' * bold
    return f'<text {_paint(paint)} x="{x:.1f}" y="{y + FONT_SIZE / 3:.1f}"{style}>{safe(words)}</text>'


def mark(kind: str, x: float, y: float) -> str:
    """Each kind of event has a shape of its own, for readers who cannot tell the colours apart."""
    if kind == "write":
        return box(kind, x - 3.5, y - 3.5, 7, 7)
    if kind in ("copy", "free"):
        return box("copy" if kind == "copy" else "label", x - 1.5, y - 6, 3, 12)
    if kind == "unknown":
        return area("muted", [(x, y - 4), (x + 4, y + 4), (x - 4, y + 4)])
    return f'<circle {_paint(kind)} cx="{x:.1f}" cy="{y:.1f}" r="4"/>'


def _data(values: dict[str, float]) -> str:
    return "".join(f' data-{key}="{value}"' for key, value in values.items())


def group(shapes: str, title: str = "", **data: float) -> str:
    """With a tooltip, and with numbers for the page's script."""
    return f"<g{_data(data)}>{f'<title>{safe(title)}</title>' if title else ''}{shapes}</g>"


def drawing(description: str, width: int, height: int, shapes: list[str], **data: float) -> str:
    return "\n".join(
        [
            f'<svg xmlns="http://www.w3.org/2000/svg" width="{width}" height="{height}"'
            f' viewBox="0 0 {width} {height}" role="img" aria-label="{safe(description)}"'
            f' font-family="system-ui, sans-serif" font-size="{FONT_SIZE}"{_data(data)}>',
            box("background", 0, 0, width, height),
            *shapes,
            "</svg>\n",
        ]
    )


def page(title: str, drawings: list[str]) -> str:
    """A page that needs no other file, and runs no script."""
    dark = " ".join(f".{name} {{ {part}: {colour} }}" for name, (part, _, colour) in PALETTE.items())
    return f"""<!DOCTYPE html>
<html lang="en">
<meta charset="utf-8">
<meta name="viewport" content="width=device-width">
<meta http-equiv="Content-Security-Policy" content="default-src 'none'; style-src 'unsafe-inline'">
<title>{safe(title)}</title>
<style>
svg {{ display: block; margin: 16px auto }}
[data-line]:hover {{ opacity: 0.7 }}
@media (prefers-color-scheme: dark) {{ body {{ background: {PALETTE["background"][2]} }} {dark} }}
</style>
{"".join(drawings)}</html>
"""
