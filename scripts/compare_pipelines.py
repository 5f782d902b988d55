#!/usr/bin/env python3
"""Compares the counts of `explain --opt` with those of real runs of MLIR 22, chunk by chunk.

    scripts/compare_pipelines.py FOLDER...

A file's passes are those of its first RUN line that has any. If they do not bufferize, One-Shot Bufferize
follows them. A chunk counts if MLIR gets through it and it has tensors. The truth is the `memref.alloc`,
`memref.copy` and `linalg.copy` ops that are left after `-cse -canonicalize`.
"""

import argparse
import re
import shlex
from collections import Counter
from collections.abc import Iterator
from pathlib import Path

from mlir_lens.cli.following import Opt
from mlir_lens.ide.pipeline.records import outcome_records
from mlir_lens.pipeline.following.plans import INTERPRETER, plans_for
from mlir_lens.pipeline.following.tool import Tool, printed_ops
from mlir_lens.programs import Command, ProgramError
from mlir_lens.runtime import on_deep_stack, tune_interpreter
from mlir_lens.workspace.document import Document
from mlir_lens.workspace.options import DEFAULT_OPTIONS, OptionError, parse_options
from mlir_lens.workspace.run_lines import ONE_SHOT, as_flags
from mlir_lens.workspace.settings import Settings

OPT = "mlir-opt-22"


def real_counts(text: str, stages: list[list[str]], options: str) -> tuple[int, int] | None:
    for step in (*stages, [f"--{ONE_SHOT}={options}", "--cse", "--canonicalize"]):
        arguments = ["--allow-unregistered-dialect", "--mlir-print-local-scope", *step]
        try:
            ran = Command(OPT, arguments, text.encode()).run()
        except ProgramError:
            return None
        if ran.status:
            return None
        text = printed_ops(ran.output)[-1]
    return text.count("memref.alloc("), len(re.findall(r"^ *(?:memref|linalg)\.copy ", text, re.MULTILINE))


def compare(path: Path, everything: bool) -> Iterator[tuple[str, bool]]:
    document = Document(path.read_text(errors="replace"), path=path)
    plan = next((it for it in plans_for(document) if it.passes), None)
    stages = [*plan.stages(False, path)] if plan else []
    if not plan:
        return
    bufferization, has_script = plan.pipeline.bufferization, any(it.name == INTERPRETER for it in plan.passes)
    kind = (
        "RUN lines that bufferize" if bufferization else "transform scripts" if has_script else "other passes"
    )
    options = bufferization.options if bufferization else DEFAULT_OPTIONS
    flags = [as_flags(stage.passes) for stage in stages]
    run_line = f"// RUN: mlir-opt %s {' | mlir-opt '.join(map(shlex.join, flags))}\n"
    try:
        if parse_options(options).test_analysis_only or not (bufferization or has_script or everything):
            return
        if Tool(OPT).run("", stages).errors.count("does not refer to a registered pass"):
            return
    except (OptionError, ProgramError):
        return
    for chunk in document.chunks:
        text = "".join(line for line in chunk.lines if "RUN:" not in line)
        truth = real_counts(text, flags, options) if "tensor<" in text else None
        if truth is not None:
            part = Document(run_line + text, Settings(forced_options=options))
            outcome = Opt(OPT, None, None, None).follow(str(path), part)
            records = [*outcome_records(outcome)] if outcome else []
            ours = tuple(sum(it.get(key, -1000) for it in records) for key in ("allocations", "copies"))
            if ours != truth:
                print(f"{path}:{chunk.first_line + 1}: {ours}, not {truth}", flush=True)
            yield kind, ours == truth


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("folders", nargs="+", type=Path)
    parser.add_argument("--all", action="store_true", help="also tests with no script that never bufferize")
    arguments = parser.parse_args()
    files = sorted(it for top in arguments.folders for it in (top.rglob("*.mlir") if top.is_dir() else [top]))
    counts = Counter(result for path in files for result in compare(path, arguments.all))
    for kind in sorted({kind for kind, _ in counts}):
        right, total = counts[kind, True], counts[kind, True] + counts[kind, False]
        print(f"{kind}: {right} of {total} chunks ({right / total:.1%})")


if __name__ == "__main__":
    tune_interpreter()
    on_deep_stack(main)
