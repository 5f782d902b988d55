"""Compare `mlir-lens bufferize` with mlir-opt-22, chunk by chunk.

A chunk counts if it mentions a tensor type and MLIR bufferizes it into text that it can read again. It
agrees if our output verifies and, after `--cse --canonicalize` on both, has the same function signatures
and the same numbers of allocations and copies. Chunks that MLIR miscompiles are counted apart.
The exit status is 1 if fewer than --at-least percent agree.

example:
  python scripts/compare_bufferized.py ../shared/corpus/generated ../shared/corpus/models
"""

import argparse
import hashlib
import json
import os
import re
import subprocess
import sys
from collections import Counter
from collections.abc import Iterator, Sequence
from pathlib import Path
from typing import Any, NamedTuple

from mlir_lens.refactor.bufferize.files import bufferize_chunk
from mlir_lens.rewrite.edits import rewritten_pieces
from mlir_lens.rewrite.rewriter import Rewriter
from mlir_lens.runtime import tune_interpreter
from mlir_lens.text.files import read_lines
from mlir_lens.workspace.document import Document
from mlir_lens.workspace.options import DEFAULT_OPTIONS
from mlir_lens.workspace.settings import Settings

MARKER = "// ----- next case"
CLEAN_UP = ["--cse", "--canonicalize"]
COUNTED = ["memref.alloc", "memref.copy", "linalg.copy"]
BATCH = 100
_SIGNATURE = re.compile(r'"func\.func"\(\) <\{.*?function_type = (.*?), (?:no_inline|res_attrs|sym_name)')
_OP_NAME = re.compile(r'^ *(?:%\S+ = )?"([\w.]+)"\(', re.MULTILINE)

# The signatures and op counts of a module, or `None` if mlir-opt fails on it.
Summary = dict[str, Any] | None


class Case(NamedTuple):
    place: str
    text: str


def cases_in(paths: Sequence[Path]) -> Iterator[Case]:
    for path in paths:
        for file in sorted(path.rglob("*.mlir")) if path.is_dir() else [path]:
            for chunk in Document(read_lines(file)).chunks:
                if "tensor<" in (text := "".join(chunk.lines)):
                    yield Case(f"{file}:{chunk.first_line + 1}", text)


def _run(texts: Sequence[str], flags: Sequence[str]) -> list[Summary]:
    """One process for all the texts; if it crashes or hangs, one for each half."""
    command = [
        *("mlir-opt-22", "--allow-unregistered-dialect", "--mlir-disable-threading"),
        *("--mlir-print-op-generic", "--mlir-print-local-scope"),
        *(f"--split-input-file={MARKER}", f"--output-split-marker={MARKER}", *flags),
    ]
    # The pass loops forever on some input. Processor time, unlike a timeout, holds on a busy machine.
    seconds = 2 + sum(map(len, texts)) // 40_000
    done = subprocess.run(
        ["prlimit", f"--cpu={seconds}", *command],
        input=f"\n{MARKER}\n".join(texts).encode(),
        capture_output=True,
        env={**os.environ, "LLVM_DISABLE_SYMBOLIZATION": "1"},
    )
    outputs = done.stdout.decode(errors="replace").split(MARKER)
    if done.returncode in (0, 1) and len(outputs) == len(texts):
        return [
            {"signatures": _SIGNATURE.findall(output), "ops": Counter(_OP_NAME.findall(output))}
            if output.strip()
            else None
            for output in outputs
        ]
    half = len(texts) // 2
    return _run(texts[:half], flags) + _run(texts[half:], flags) if half else [None]


def summaries(texts: Sequence[str], flags: Sequence[str], cache: Path) -> list[Summary]:
    files = {text: cache / hashlib.sha256(repr([flags, text]).encode()).hexdigest() for text in texts}
    missing = [text for text, file in files.items() if not file.exists()]
    for start in range(0, len(missing), BATCH):
        batch = missing[start : start + BATCH]
        for text, summary in zip(batch, _run(batch, flags), strict=True):
            files[text].write_text(json.dumps(summary))
    return [json.loads(files[text].read_text()) for text in texts]


def _reads_its_own_output(text: str, flags: Sequence[str]) -> bool:
    """MLIR makes memrefs of any element type, but reads only some."""
    tool = ["mlir-opt-22", "--allow-unregistered-dialect"]
    output = subprocess.run([*tool, *flags], input=text.encode(), capture_output=True).stdout
    return not subprocess.run(tool, input=output, capture_output=True).returncode


def difference(ours: Summary, theirs: dict[str, Any], counted: Sequence[str]) -> str | None:
    if ours is None:
        return "our output does not verify"
    if ours["signatures"] != theirs["signatures"]:
        pairs = zip([*ours["signatures"], "nothing"], [*theirs["signatures"], "nothing"], strict=False)
        return next(f"we have {mine}, MLIR has {other}" for mine, other in pairs if mine != other)
    counts = [(name, ours["ops"].get(name, 0), theirs["ops"].get(name, 0)) for name in counted]
    return "; ".join(f"{name}: {a}, MLIR has {b}" for name, a, b in counts if a != b) or None


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("paths", nargs="+", type=Path, metavar="PATH")
    parser.add_argument("--options", default=DEFAULT_OPTIONS)
    parser.add_argument("--also-count", nargs="*", default=[], metavar="OP")
    parser.add_argument("--at-least", type=float, default=100, metavar="PERCENT")
    parser.add_argument("--cache", type=Path, default=Path.home() / ".cache/mlir-lens/compare-bufferized")
    arguments = parser.parse_args()
    arguments.cache.mkdir(parents=True, exist_ok=True)
    tune_interpreter()

    cases = [*cases_in(arguments.paths)]
    flags = [f"--one-shot-bufferize={arguments.options}", *CLEAN_UP]
    answers = summaries([case.text for case in cases], flags, arguments.cache)
    expected = {case: answer for case, answer in zip(cases, answers, strict=True) if answer}
    outputs, faults, miscompiled = {}, {}, []
    for case in expected:
        document = Document(case.text, Settings(forced_options=arguments.options))
        rewriter = Rewriter(document.buffer, document.rewritten)
        obstacle, notes = bufferize_chunk(rewriter, document, document.chunks[-1])
        if obstacle:
            faults[case] = f"we stop on line {obstacle.place.line + 1} of the chunk: {obstacle.message}"
        elif any("MLIR leaves out" in note.message for note in notes):
            miscompiled.append(case)
        else:
            outputs[case] = "".join(rewritten_pieces(rewriter))
    for case, ours in zip(outputs, summaries([*outputs.values()], CLEAN_UP, arguments.cache), strict=True):
        if ours is None and not _reads_its_own_output(case.text, flags):
            del expected[case]
        elif fault := difference(ours, expected[case], COUNTED + arguments.also_count):
            faults[case] = fault
    for case in miscompiled:
        del expected[case]
    for case in sorted(faults):
        print(f"{case.place}: {faults[case]}")
    percent = 100 * (1 - len(faults) / len(expected)) if expected else 0
    print(f"{len(expected) - len(faults)} of {len(expected)} chunks agree ({percent:.2f}%)")
    print(f"{len(miscompiled)} more are miscompiled by MLIR")
    return int(percent < arguments.at_least)


if __name__ == "__main__":
    sys.exit(main())
