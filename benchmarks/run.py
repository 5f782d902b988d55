"""Times every request and command on small and large inputs, and prints Markdown tables.

With ../shared and MLIR 22 at hand it adds real models and LLVM's own tools.
"""

import json
import shutil
import subprocess
import sys
import tempfile
from collections.abc import Mapping
from functools import partial
from pathlib import Path
from statistics import median

ROOT = Path(__file__).resolve().parent.parent
SHARED = ROOT.parent / "shared"
sys.path.append(str(ROOT / "tests"))

from inputs import many_functions, one_function  # noqa: E402
from server_requests import milliseconds, time_edits, time_requests  # noqa: E402

TOOL = [sys.executable, "-m", "mlir_lens"]
PEER = ["mlir-opt-22", "--one-shot-bufferize=bufferize-function-boundaries allow-unknown-ops"]
COMMANDS = ["explain", "analyze", "check", "bufferize", "picture", "refactor emptyToAllocTensor"]
COMPARED = [
    "models/resnet50",
    "models/bert",
    "models/llama",
    "models/llama-tiled",
    "scale/many-functions",
    "scale/slice-chain",
]
RUNS = 3


def print_table(title: str, columns: Mapping[str, Mapping[str, float | str]]) -> None:
    def show(cell: float | str) -> str:
        return cell if isinstance(cell, str) else f"{cell:,.0f}" if cell >= 10 else f"{cell:.1f}"

    print(f"\n| {title} | {' | '.join(columns)} |\n|---|{'--:|' * len(columns)}")
    for row in dict.fromkeys(row for cells in columns.values() for row in cells):
        print(f"| {row} | {' | '.join(show(cells.get(row, '')) for cells in columns.values())} |", flush=True)


def time_process(command: list[str]) -> float:
    run = partial(subprocess.run, command, stdout=subprocess.DEVNULL, check=True)
    return median(milliseconds(run) for _ in range(RUNS))


def time_commands(path: Path) -> dict[str, float]:
    times = {f"`{command}`": time_process([*TOOL, *command.split(), str(path)]) for command in COMMANDS}
    if shutil.which(PEER[0]):
        times["`mlir-opt --one-shot-bufferize`"] = time_process([*PEER, str(path)])
    return times


def with_ratio(ours: float, peer: float) -> str:
    ratio = float(f"{peer / ours:.3g}")
    return f"{ours:,.1f} ({ratio:,g}×)"


def beside_llvm(name: str) -> dict[str, str]:
    command = [
        SHARED / "tools/bench.py",
        "--json",
        "--server",
        " ".join([*TOOL, "serve"]),
        SHARED / f"corpus/{name}.mlir",
    ]
    runs = [json.loads(subprocess.check_output(command)) for _ in range(RUNS)]
    pairs = {measure: [median(run[measure][side] for run in runs) for side in (0, 1)] for measure in runs[0]}
    return {measure: with_ratio(*pair) for measure, pair in sorted(pairs.items())}


def main() -> None:
    with tempfile.TemporaryDirectory() as folder:
        files = {"tour": ROOT / "examples/tour.mlir", "8,000 lines": Path(folder, "generated.mlir")}
        files["8,000 lines"].write_text(one_function(8_000))
        if SHARED.is_dir():
            files |= {name: SHARED / f"corpus/models/{name}.mlir" for name in ("llama", "llama-tiled")}
        print_table("Request, ms", {name: time_requests(path.read_text()) for name, path in files.items()})
        print_table("Command, ms", {name: time_commands(path) for name, path in files.items()})
    growing = {f"{lines:,} lines": one_function(lines) for lines in (8_000, 80_000)}
    growing |= {f"{count:,} functions": many_functions(count) for count in (1_000, 10_000)}
    print_table("Growth", {name: time_edits(text) for name, text in growing.items()})
    if SHARED.is_dir() and shutil.which(PEER[0]):
        print_table("Ours (peer ÷ ours)", {Path(name).name: beside_llvm(name) for name in COMPARED})


if __name__ == "__main__":
    main()
