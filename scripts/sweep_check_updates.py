"""Updates the CHECK lines of functions in lit tests, and has FileCheck judge each whole test afterwards.

python scripts/sweep_check_updates.py [--functions N] FOLDER...

Only tests that pass as they are count. FileCheck runs with scoped variables, as in MLIR's own suite.
"""

import argparse
import os
import random
import threading
from collections import Counter
from pathlib import Path

from mlir_lens.ide.costs.lenses import functions_in
from mlir_lens.ide.lit.running import run_test, test_of
from mlir_lens.ide.lit.sections import has_checks
from mlir_lens.ide.lit.trial import trial_of
from mlir_lens.ide.lit.updating import outputs_of, updated_checks
from mlir_lens.programs import ProgramError
from mlir_lens.runtime import on_deep_stack, tune_interpreter
from mlir_lens.text.edits import apply_edits
from mlir_lens.workspace.document import Document
from mlir_lens.workspace.settings import Settings

SETTINGS = Settings(mlir_opt="mlir-opt-22", filecheck="FileCheck-22")
NEVER = threading.Event()


def judge(path: Path, most_functions: int, counts: Counter[str]) -> str:
    document = Document(path.read_text(errors="replace"), SETTINGS, path=path.absolute())
    try:
        if run_test(test_of(document), document.source.script, NEVER).status != "passed":
            return "do not pass as they are"
    except ProgramError:
        return "do not pass as they are"
    functions = [op for chunk in document.chunks for op in functions_in(chunk) if has_checks(document, op)]
    places = [
        op.span.start
        for op in random.Random(path.name).sample(functions, min(most_functions, len(functions)))
    ]
    updated = 0
    # From the bottom up, so that the places above stay where they are.
    for line, column in sorted(places, reverse=True):
        chunk = document.source.chunk_at(line)
        function = min(functions_in(chunk), key=lambda op: abs(op.line - line) + abs(op.column - column))
        try:
            edits = updated_checks(document, function, outputs_of(test_of(document, chunk), NEVER))
            trial_of(document, edits).run(NEVER)
        except ProgramError as error:
            print(f"{path}:{line + 1}: declined: {error}")
            counts["functions declined"] += 1
            continue
        document = Document(apply_edits(document.buffer, edits), SETTINGS, path=document.path)
        updated += 1
    counts["functions updated"] += updated
    if not updated:
        return "have nothing to update"
    outcome = run_test(test_of(document), document.source.script, NEVER)
    for failure in outcome.failures[:1]:
        shown = document.buffer.lines[failure.line].strip()
        print(f"{path}:{failure.line + 1}: {failure.message}", shown, failure.nearest, sep="\n  ")
    return f"{outcome.status} after the update"


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("paths", nargs="+", type=Path)
    parser.add_argument("--functions", type=int, default=2, help="how many to update in each test")
    arguments = parser.parse_args()
    os.environ["FILECHECK_OPTS"] = "--enable-var-scope"
    counts: Counter[str] = Counter()
    for top in arguments.paths:
        for path in sorted(top.rglob("*.mlir")) if top.is_dir() else [top]:
            counts[f"tests {judge(path, arguments.functions, counts)}"] += 1
    print(*(f"{count} {what}" for what, count in sorted(counts.items())), sep="\n")


if __name__ == "__main__":
    tune_interpreter()
    on_deep_stack(main)
