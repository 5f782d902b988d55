"""Times every request and command on small and large inputs, and prints Markdown tables.

With ../shared and MLIR 22 at hand it adds real models and LLVM's own tools.
"""

import argparse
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
from long_dump import time_long_dump  # noqa: E402
from pipelines import time_pipelines  # noqa: E402
from server_requests import milliseconds, time_edits, time_requests  # noqa: E402

TOOL = [sys.executable, "-m", "mlir_lens"]
PEER = ["mlir-opt-22", "--one-shot-bufferize=bufferize-function-boundaries allow-unknown-ops"]
COMMANDS = [
    "explain",
    "analyze",
    "check",
    "bufferize",
    "optimize",
    "picture",
    "refactor emptyToAllocTensor",
    "refactor removeCopy",
]
COMPARED = [
    "models/resnet50",
    "models/bert",
    "models/llama",
    "models/llama-tiled",
    "scale/many-functions",
    "scale/slice-chain",
]
SHAPES = {
    "layers": 1000,
    "copies": 1000,
    "blocks": 1000,
    "wide": 1000,
    "selects": 1000,
    "scratch_loops": 1000,
    "allocators": 1000,
    "dump": 20,
}
# Each batch refactoring, on a shape that gives it much to do.
BATCHES = {
    "removeCopy": "copies",
    "emptyToAllocTensor": "layers",
    "hoistAllocation": "scratch_loops",
    "outParams": "allocators",
}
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


def write_shape(folder: Path, name: str, size: int) -> Path:
    path = folder / f"{name}-{size}.mlir"
    path.write_bytes(subprocess.check_output([sys.executable, SHARED / "tools/shapes.py", name, str(size)]))
    return path


def longest_wait(path: Path) -> dict[str, float | str]:
    command = [SHARED / "tools/stall_check.py", "--json", "--server", " ".join([*TOOL, "serve"]), path]
    waits = json.loads(subprocess.check_output(command))
    worst = max(waits, key=waits.get)
    return {"longest wait, ms": waits[worst], "behind": worst}


def everyday_files(folder: Path) -> dict[str, Path]:
    files = {"tour": ROOT / "examples/tour.mlir", "8,000 lines": folder / "generated.mlir"}
    files["8,000 lines"].write_text(one_function(8_000))
    if SHARED.is_dir():
        files |= {name: SHARED / f"corpus/models/{name}.mlir" for name in ("llama", "llama-tiled")}
    return files


def requests(folder: Path) -> None:
    print_table(
        "Request, ms",
        {name: time_requests(path.read_text()) for name, path in everyday_files(folder).items()},
    )


def commands(folder: Path) -> None:
    print_table("Command, ms", {name: time_commands(path) for name, path in everyday_files(folder).items()})


def growth(_: Path) -> None:
    growing = {f"{lines:,} lines": one_function(lines) for lines in (8_000, 80_000)}
    growing |= {f"{count:,} functions": many_functions(count) for count in (1_000, 10_000)}
    print_table("Growth", {name: time_edits(text) for name, text in growing.items()})


def dump(_: Path) -> None:
    print_table("Long dump", {"200 passes": time_long_dump()})


def peers(_: Path) -> None:
    print_table("Ours (peer ÷ ours)", {Path(name).name: beside_llvm(name) for name in COMPARED})


def stalls(folder: Path) -> None:
    files = {Path(name).name: SHARED / f"corpus/{name}.mlir" for name in COMPARED}
    files |= {f"{name} {size:,}": write_shape(folder, name, size) for name, size in SHAPES.items()}
    waits = {name: longest_wait(path) for name, path in files.items()}
    print_table(
        "Input",
        {key: {name: it[key] for name, it in waits.items()} for key in ("longest wait, ms", "behind")},
    )


def batches(folder: Path) -> None:
    def times(size: int) -> dict[str, float]:
        return {
            f"`{kind}` on {shape}": time_process(
                [*TOOL, "refactor", kind, str(write_shape(folder, shape, size))]
            )
            for kind, shape in BATCHES.items()
        }

    print_table("Batch, ms", {f"size {size:,}": times(size) for size in (100, 1000)})


def pipelines(_: Path) -> None:
    models = {name: SHARED / f"corpus/models/{name}.mlir" for name in ("bert", "llama-tiled")}
    print_table(
        "Pipelines, ms", {name: time_pipelines(it, TOOL, time_process) for name, it in models.items()}
    )


def main() -> None:
    has_references = SHARED.is_dir() and shutil.which(PEER[0])
    tables = [
        requests,
        commands,
        growth,
        dump,
        *([peers, stalls, batches, pipelines] if has_references else []),
    ]
    by_name = {table.__name__: table for table in tables}
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument(
        "tables", nargs="*", metavar="TABLE", help=f"some of {', '.join(by_name)}; by default all"
    )
    chosen = parser.parse_args().tables or [*by_name]
    if unknown := [name for name in chosen if name not in by_name]:
        parser.error(f"there is no table {unknown[0]} here")
    with tempfile.TemporaryDirectory() as folder:
        for name in chosen:
            by_name[name](Path(folder))


if __name__ == "__main__":
    main()
