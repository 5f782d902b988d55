"""The shapes of the memory picture, as SVG.

Each has a class, by which a page can give it a theme's colours, and a light theme's as an attribute.
"""

from html import escape
from typing import Literal

from mlir_lens.analysis.lifetimes import EventKind
from mlir_lens.text.display import printable

Anchor = Literal["start", "middle", "end"]

FONT_SIZE = 12
# Generous, since the font is the reader's.
LETTER_WIDTH = 7
# Each class: what it paints, and its colour in a light and in a dark theme.
PALETTE = {
    "background": ("fill", "#ffffff", "#1f1f1f"),
    "label": ("fill", "#1f2328", "#e6e6e6"),
    "muted": ("fill", "#59636e", "#9d9d9d"),
    "axis": ("stroke", "#8c959f", "#7d7d7d"),
    "grid": ("stroke", "#e6e9ec", "#343434"),
    "buffer": ("fill", "#b3d4fc", "#29507f"),
    "argument": ("fill", "#dfe2e6", "#424242"),
    "usage": ("fill", "#8ebff8", "#2e68ad"),
    "read": ("fill", "#1a7f37", "#89d185"),
    "write": ("fill", "#b86e00", "#e2b714"),
    "copy": ("fill", "#d1242f", "#ff6b6b"),
    "peak": ("stroke", "#8250df", "#b180d7"),
}


def safe(text: str) -> str:
    return escape(printable(text))


def _paint(name: str) -> str:
    part, colour, _ = PALETTE[name]
    return f'class="{name}" {part}="{colour}"'


def box(paint: str, x: float, y: float, width: float, height: float, radius: float = 0) -> str:
    corners = f' rx="{radius:g}"' if radius else ""
    return (
        f'<rect {_paint(paint)} x="{x:.1f}" y="{y:.1f}" width="{width:.1f}" height="{height:.1f}"{corners}/>'
    )


def _stroked(paint: str, path: str) -> str:
    dashes = ' stroke-width="1.3" stroke-dasharray="4 3"' if paint == "peak" else ""
    return f'<path {_paint(paint)} fill="none" d="{path}"{dashes}/>'


def line(paint: str, x1: float, y1: float, x2: float, y2: float) -> str:
    return _stroked(paint, f"M{x1:.1f} {y1:.1f}L{x2:.1f} {y2:.1f}")


def frame(x: float, y: float, width: float, height: float) -> str:
    """Dashes around the peak."""
    return _stroked("peak", f"M{x:.1f} {y:.1f}h{width:.1f}v{height:.1f}h{-width:.1f}z")


def thread(x: float, y1: float, y2: float) -> str:
    """From a copy's source to its target."""
    path = f"M{x - 0.6:.1f} {y1:.1f}h1.2V{y2:.1f}h-1.2z"
    return f'<path {_paint("copy")} opacity="0.55" pointer-events="none" d="{path}"/>'


def outline(paint: str, path: str) -> str:
    return f'<path {_paint(paint)} d="{path}"/>'


def text(paint: str, x: float, y: float, words: str, anchor: Anchor = "start", size: int = FONT_SIZE) -> str:
    """`y` is the middle of the letters. Text that is larger than usual is bold."""
    style = f' text-anchor="{anchor}"' * (anchor != "start") + f' font-size="{size}"' * (size != FONT_SIZE)
    style += ' font-weight="600"' * (size > FONT_SIZE)
    return f'<text {_paint(paint)} x="{x:.1f}" y="{y + size / 3:.1f}"{style}>{safe(words)}</text>'


def mark(kind: EventKind, x: float, y: float, radius: float) -> str:
    """Each kind has a shape of its own, for readers who cannot tell the colours apart."""
    if kind == "write":
        side = 1.8 * radius
        return box(kind, x - side / 2, y - side / 2, side, side)
    if kind == "copy":
        r = 1.4 * radius
        return outline(kind, f"M{x - r:.1f} {y:.1f}l{r:.1f} {-r:.1f}l{r:.1f} {r:.1f}l{-r:.1f} {r:.1f}z")
    if kind == "free":
        return box("label", x - radius / 3, y - 1.4 * radius, radius / 1.5, 2.8 * radius)
    if kind == "unknown":
        return outline("muted", f"M{x:.1f} {y - radius:.1f}l{radius:g} {2 * radius:g}h{-2 * radius:g}z")
    return f'<circle {_paint(kind)} cx="{x:.1f}" cy="{y:.1f}" r="{radius:g}"/>'


def titled(title: str, shapes: str, place: tuple[int, int] | None = None) -> str:
    """With a tooltip, and with the line and column (from 0) of the op that the shapes stand for."""
    data = f' data-line="{place[0]}" data-column="{place[1]}"' if place else ""
    return f"<g{data}><title>{safe(title)}</title>{shapes}</g>"


def drawing(description: str, width: int, height: int, shapes: list[str]) -> str:
    return "\n".join(
        [
            f'<svg xmlns="http://www.w3.org/2000/svg" width="{width}" height="{height}"'
            f' viewBox="0 0 {width} {height}" role="img" aria-label="{safe(description)}"'
            f' font-family="system-ui, sans-serif" font-size="{FONT_SIZE}">',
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
svg {{ display: block; width: min(100%, 900px); height: auto; margin: 16px auto }}
[data-line]:hover {{ opacity: 0.7 }}
@media (prefers-color-scheme: dark) {{ body {{ background: {PALETTE["background"][2]} }} {dark} }}
</style>
{"".join(drawings)}</html>
"""
