"""Apply every offered action to the chunks that MLIR 22 verifies, and check that it verifies the result.

    scripts/sweep_refactorings.py --kind outParams ../shared/corpus/upstream ../shared/corpus/generated

Prints each fault and the counts by kind, and exits with 1 if there was a fault.
"""

import argparse
import logging
import re
import subprocess
import sys
from collections import Counter, defaultdict
from collections.abc import Iterator, Sequence
from pathlib import Path
from typing import NamedTuple

from mlir_lens.ir.nodes import walk
from mlir_lens.refactor.catalog import REFACTORINGS, actions_at, kind_named
from mlir_lens.rewrite.declined import Declined
from mlir_lens.runtime import tune_interpreter
from mlir_lens.syntax.chunk import Chunk
from mlir_lens.text.buffer import TextBuffer
from mlir_lens.text.edits import TextEdit, apply_edits
from mlir_lens.text.files import UnreadableError, read_lines
from mlir_lens.text.positions import Position, Span
from mlir_lens.workspace.document import Document
from mlir_lens.workspace.settings import Settings

COLUMNS = ("applied", "declined", "rejected")
MARKER = "// ===== next input"


class Trial(NamedTuple):
    kind: str
    label: str
    before: str
    after: str


def errors_in(texts: Sequence[str], flags: Sequence[str]) -> list[str | None]:
    """MLIR's first error for each text. One process reads them all, unless one of them crashes it."""
    command = [
        "mlir-opt-22",
        "--allow-unregistered-dialect",
        f"--split-input-file={MARKER}",
        "-o",
        "/dev/null",
    ]
    done = subprocess.run([*command, *flags], input=f"\n{MARKER}\n".join(texts).encode(), capture_output=True)
    report = done.stderr.decode(errors="replace")
    if done.returncode == 0:
        return [None] * len(texts)
    if len(texts) > 1:
        return errors_in(texts[: len(texts) // 2], flags) + errors_in(texts[len(texts) // 2 :], flags)
    found = re.search(r"error: (.*)", report)
    return [found[1] if found else "mlir-opt crashes"]


def edited(chunk: Chunk, edits: list[TextEdit]) -> str:
    def within(position: Position) -> Position:
        return Position(position.line - chunk.first_line, position.column)

    shifted = [TextEdit(Span(*map(within, span)), text) for span, text in edits]
    return apply_edits(TextBuffer("".join(chunk.lines)), shifted)


def trials(
    path: Path, kinds: list[str], settings: Settings, counts: Counter[tuple[str, str]]
) -> Iterator[Trial]:
    document = Document(read_lines(path), settings)
    for chunk in document.chunks:
        seen = set()
        for op in walk(chunk.statements):
            for kind, offer in actions_at(document, op, kinds) if op.name else ():
                try:
                    if offer.build is None:
                        raise Declined(offer.reason)
                    after = edited(chunk, offer.build())
                except Declined as refusal:
                    logging.info("%s:%d: %s: %s", path, op.line + 1, offer.title, refusal)
                    counts[kind, "declined"] += 1
                    continue
                if (kind, after) not in seen:
                    seen.add((kind, after))
                    yield Trial(kind, f"{path}:{op.line + 1}: {offer.title}", "".join(chunk.lines), after)


def sweep(
    path: Path, kinds: list[str], settings: Settings, flags: list[str], counts: Counter[tuple[str, str]]
) -> None:
    by_chunk = defaultdict(list)
    for trial in trials(path, kinds, settings, counts):
        by_chunk[trial.before].append(trial)
    if not by_chunk:
        return
    verdicts = zip(by_chunk, errors_in([*by_chunk], flags), strict=True)
    valid = [trial for before, error in verdicts if error is None for trial in by_chunk[before]]
    for trial, error in zip(valid, errors_in([trial.after for trial in valid], flags), strict=True):
        counts[trial.kind, "applied"] += 1
        if error:
            counts[trial.kind, "rejected"] += 1
            print(f"{trial.label}: {error}", flush=True)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("paths", nargs="+", type=Path)
    parser.add_argument("--kind", action="append", type=kind_named, help="only this kind (may be repeated)")
    parser.add_argument("--copy-op", choices=["memref.copy", "linalg.copy"])
    parser.add_argument(
        "--pass", dest="passes", action="append", default=[], help="a pass that has to succeed too"
    )
    parser.add_argument("--verbose", action="store_true", help="print why actions decline or trip")
    arguments = parser.parse_args()
    for path in (path for path in arguments.paths if not path.exists()):
        parser.error(f"there is no {path}")
    logging.basicConfig(format="%(message)s", level=logging.DEBUG if arguments.verbose else logging.WARNING)
    tune_interpreter()
    flags = [f"--{name}" for name in arguments.passes]
    kinds, counts = arguments.kind or [*REFACTORINGS], Counter[tuple[str, str]]()
    for path in sorted(f for p in arguments.paths for f in (p.rglob("*.mlir") if p.is_dir() else [p])):
        try:
            sweep(path, kinds, Settings(copy_op=arguments.copy_op), flags, counts)
        except UnreadableError as error:
            print(f"{path}: skipped: {error}")
    print(f"{'kind':42}", *(f"{column:>9}" for column in COLUMNS))
    for kind in kinds:
        print(f"{kind:42}", *(f"{counts[kind, column]:9}" for column in COLUMNS))
    sys.exit(any(counts[kind, "rejected"] for kind in kinds))


if __name__ == "__main__":
    main()
