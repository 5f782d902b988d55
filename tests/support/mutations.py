"""Valid files, and ways to damage them that reach past the reader: most keep the tokens whole."""

import re

from support import ROOT
from support.tensor_programs import tensor_program

_TOKEN = re.compile(r'[%@^#!]?[\w.$]+|"[^"\n]*"|->|\s+|.', re.DOTALL)
_ODD_TOKENS = [
    *'{}()[]<>",:=?*#!@%^\\\t\r\0\x0c', "é", "😀", "\ufeff", "\u2028", "\r\n", "//", "->", "-1", "0", "1.5", "0x",
    "9" * 20, "9" * 5000, "²", "%a#9", "%a:0", "%a:2", '@""', "@a::@b", "i0", "index", "none", "unit", "[]", "{}",
    "()", "tensor<f32>", "tensor<*xf32>", "tensor<?x0xi1>", "memref<*xf32>", "memref<f32, 1>", "vector<[4]xf32>",
    "memref<4xf32, strided<[?, 1]>>", "affine_map<() -> ()>", "affine_map<(d0) -> (d0 mod 0)>", "array<i32>",
    "dense<>", "loc(unknown)", "{-#", "#-}", "\n// -----\n", "\n^bb1:\n",
]  # fmt: skip


def sample_files():
    paths = [ROOT / "examples/tour.mlir", *sorted((ROOT / "tests").rglob("*.mlir"))]
    programs = [tensor_program(seed, size=4) for seed in range(12)]
    return [path.read_text(encoding="utf-8") for path in paths] + programs


def mutated(text, random):
    """`text` after one change: it is cut short, or a line or a token is dropped, repeated or replaced."""
    kind = random.randrange(12)
    if kind == 0:
        return text[: random.randint(0, len(text))]
    parts = (text.splitlines(keepends=True) if kind < 4 else _TOKEN.findall(text)) or [""]
    at = random.randrange(len(parts))
    if kind in (1, 4):
        del parts[at : at + random.choice([1, 1, 2, 4])]
    elif kind in (2, 3, 5):
        parts.insert(at, random.choice(parts))
    elif kind < 8:
        parts[at : at + random.randrange(2)] = [random.choice(_ODD_TOKENS)]
    else:
        words = [index for index, part in enumerate(parts) if len(part.strip()) > 1 or part.isdigit()]
        at = random.choice(words or [at])
        parts[at] = random.choice([part for part in parts if _class_of(part) == _class_of(parts[at])])
    return "".join(parts)


def _class_of(token):
    return "digit" if token[:1].isdigit() else ("word", "." in token) if token[:1].isalpha() else token[:1]
