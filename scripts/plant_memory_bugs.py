#!/usr/bin/env python3
"""Plant memory bugs, one at a time, in memref models that have none, and count those that are reported.

    mlir-lens bufferize --dealloc model.mlir > freed.mlir
    scripts/plant_memory_bugs.py --count 20 freed.mlir

The models have to be printed with one op on a line. Places are chosen by their text alone.
"""

import argparse
import re
from collections import Counter
from collections.abc import Callable, Iterator
from pathlib import Path
from random import Random

from mlir_lens.ide.findings.memory import memory_diagnostics
from mlir_lens.runtime import tune_interpreter
from mlir_lens.text.buffer import line_length
from mlir_lens.text.positions import span_on_line
from mlir_lens.workspace.document import Document

# New texts by line.
Plant = dict[int, str]
NAME = r"%[\w.#]+"
WRITES = re.compile(rf"linalg\.(\w+) .*ins\((.*)\) outs\(({NAME}) : (memref<[^)]*>)\)")
ACCUMULATES = re.compile(r"matmul|conv|pooling")


def uses_after(lines: list[str], name: str, start: int, step: int = 1) -> Iterator[int]:
    pattern = re.compile(re.escape(name) + r"(?![\w.])")
    return (
        at for at in range(start + step, len(lines) if step > 0 else -1, step) if pattern.search(lines[at])
    )


def deallocs(lines: list[str]) -> Iterator[tuple[int, str]]:
    return (
        (at, found[1]) for at, line in enumerate(lines) if (found := re.search(rf"dealloc ({NAME})", line))
    )


def writes(lines: list[str]) -> Iterator[tuple[int, re.Match[str]]]:
    return ((at, found) for at, line in enumerate(lines) if (found := WRITES.search(line)))


def leak(lines: list[str]) -> Iterator[Plant]:
    return ({at: ""} for at, _ in deallocs(lines))


def double_free(lines: list[str]) -> Iterator[Plant]:
    return ({at: lines[at] * 2} for at, _ in deallocs(lines))


def use_after_free(lines: list[str]) -> Iterator[Plant]:
    for at, name in deallocs(lines):
        last = next(uses_after(lines, name, at, -1))
        if "alloc(" not in lines[last] and "memref.dim" not in lines[last]:
            yield {at: "", last: lines[at] + lines[last]}


def uninitialized_read(lines: list[str]) -> Iterator[Plant]:
    """Drops the first write to a buffer, where what comes next needs it, perhaps through views and copies."""

    def is_needed(name: str, at: int) -> bool:
        for use in uses_after(lines, name, at):
            line, write = lines[use], WRITES.search(lines[use])
            if passed := re.search(rf"({NAME}) = memref\.\w+ {name}\b|memref\.copy {name}, ({NAME})", line):
                return is_needed(passed[1] or passed[2], use)
            return bool(
                write and (ACCUMULATES.search(write[1]) or (write[3] != name and write[1] != "generic"))
            )
        return False

    for at, write in writes(lines):
        is_first = "alloc(" in lines[next(uses_after(lines, write[3], at, -1), at)]
        if is_first and write[1] in ("fill", "transpose", "broadcast") and is_needed(write[3], at):
            yield {at: ""}


def out_of_bounds(lines: list[str]) -> Iterator[Plant]:
    """One more round for a loop over tiles."""
    for at, line in enumerate(lines):
        if found := re.search(r"scf\.forall .* (?:in|to) \((\d+)", line):
            yield {at: f"{line[: found.start(1)]}{int(found[1]) + 1}{line[found.end(1) :]}"}


def data_race(lines: list[str]) -> Iterator[Plant]:
    """All threads take the first tile of the output."""
    for at, line in enumerate(lines):
        write = re.search(rf"outs\(({NAME})|transfer_write {NAME}, ({NAME})", line)
        name, made = write and (write[1] or write[2]), at
        # Views in the loops within lead back to the one that the parallel loop takes.
        while name and "subview" in name:
            made = next(it for it in uses_after(lines, name, made, -1) if f"{name} = " in lines[it])
            name = re.findall(NAME, lines[made])[1]
        found = re.search(r"memref\.subview [^[]*\[([^]]*%[^]]*)\]", lines[made]) if write else None
        if found and "scf.forall" in next(it for it in lines[made::-1] if it.endswith("{")):
            line, offsets = lines[made], re.sub(NAME, "%planted", found[1])
            moved = line[: found.start(1)] + offsets + line[found.end(1) :]
            yield {made: f"%planted = arith.constant 0 : index {moved}"}


def overlapping_operands(lines: list[str]) -> Iterator[Plant]:
    for at, write in writes(lines):
        first = re.match(rf"({NAME})[^:]*: (memref<[^>]*>)", write[2])
        if first and first[2] == write[4] and re.search("matmul|transpose|conv", write[1]):
            yield {at: lines[at].replace(f"outs({write[3]}", f"outs({first[1]}")}


def alloca_in_loop(lines: list[str]) -> Iterator[Plant]:
    for at, write in writes(lines):
        if write[1] == "fill" and "strided" not in write[4]:
            fill = lines[at].replace(f"outs({write[3]}", "outs(%planted")
            body = f"%planted = memref.alloca() : {write[4]} {fill}"
            yield {at: f"affine.for %round = 0 to 64 {{ {body} }} {lines[at]}"}


def dead_write(lines: list[str]) -> Iterator[Plant]:
    for at, line in enumerate(lines):
        copy = re.search(rf"memref\.copy ({NAME}), ({NAME})", line)
        if "linalg.fill" in line or (copy and "subview" not in copy[1]):
            yield {at: line * 2}


PLANTERS: list[Callable[[list[str]], Iterator[Plant]]] = [
    leak, double_free, use_after_free, uninitialized_read, out_of_bounds, data_race, overlapping_operands,
    alloca_in_loop, dead_write,
]  # fmt: skip


def codes_in(document: Document) -> Counter[str]:
    return Counter(found.code for chunk in document.chunks for found in memory_diagnostics(document, chunk))


def replace(document: Document, plant: Plant) -> None:
    for at, text in plant.items():
        document.edit(span_on_line(at, 0, line_length(document.buffer.lines[at])), text)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("paths", nargs="+", type=Path)
    parser.add_argument("--count", type=int, default=20, help="for each kind and file")
    parser.add_argument("--only", metavar="CODE", help="plant just this kind")
    parser.add_argument("--seed", type=int, default=0)
    arguments = parser.parse_args()
    tune_interpreter()
    planted: Counter[str] = Counter()
    found: Counter[str] = Counter()
    for path in arguments.paths:
        document = Document(path.read_text())
        lines, before = [line.rstrip("\r\n") for line in document.buffer.lines], codes_in(document)
        print(f"{path.name}: unchanged, it has {dict(before) or 'no findings'}")
        for planter in PLANTERS:
            code = planter.__name__.replace("_", "-")
            plants = [*planter(lines)] if arguments.only in (None, code) else []
            for plant in Random(arguments.seed).sample(plants, min(arguments.count, len(plants))):
                replace(document, plant)
                planted[code] += 1
                if codes_in(document)[code] > before[code]:
                    found[code] += 1
                else:
                    print(f"{path.name}:{min(plant) + 1}: missed {code}")
                replace(document, {at: lines[at] for at in plant})
    for code, count in planted.items():
        print(f"{code}: {found[code]} of {count}")


if __name__ == "__main__":
    main()
