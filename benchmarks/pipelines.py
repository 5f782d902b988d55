"""Times structural diffs, timelines and following a pipeline, beside `mlir-opt` on the same input."""

import subprocess
import tempfile
from collections.abc import Callable, Sequence
from itertools import cycle, islice
from pathlib import Path

OPT = "mlir-opt-22"
TO_MEMREFS = "--one-shot-bufferize=bufferize-function-boundaries"
# A hundred dumps of a larger model take minutes.
MOST_DUMPED_BYTES = 1_000_000
BEFORE_BUFFERIZATION = [
    "--linalg-generalize-named-ops",
    "--linalg-fuse-elementwise-ops",
    "--canonicalize",
    "--cse",
]


def _mlir_opt(*arguments: object) -> subprocess.CompletedProcess[str]:
    return subprocess.run([OPT, *map(str, arguments)], capture_output=True, text=True, check=True)


def busy_log(model: Path, passes: int) -> str:
    """A worst case: each dump differs from the last in hundreds of ops."""
    steps = ["--cse", "--linalg-generalize-named-ops", "--linalg-fuse-elementwise-ops", TO_MEMREFS]
    states = [_mlir_opt(model, *steps[:count]).stdout for count in range(len(steps) + 1)]
    there_and_back = islice(cycle([*states, *states[-2:0:-1]]), passes)
    return "".join(
        f"// -----// IR Dump After Pass (pass{n}) //----- //\n{it}" for n, it in enumerate(there_and_back)
    )


def time_pipelines(
    model: Path, tool: Sequence[str], time_process: Callable[[list[str]], float]
) -> dict[str, float]:
    with tempfile.TemporaryDirectory() as folder:
        cleaned, log, split = (Path(folder, name) for name in ("cse.mlir", "dump.log", "split.mlir"))
        cleaned.write_text(_mlir_opt(model, "--cse").stdout)
        flags = " ".join(BEFORE_BUFFERIZATION)
        commands = {
            "`diff` with its CSE": [*tool, "diff", model, cleaned],
            "`explain --opt`, four passes": [*tool, "explain", "--opt", OPT, f"--pipeline={flags}", model],
            "`mlir-opt`, those passes and bufferization": [OPT, *BEFORE_BUFFERIZATION, TO_MEMREFS, model],
        }
        if model.stat().st_size <= MOST_DUMPED_BYTES:
            log.write_text(dumps := busy_log(model, 100))
            # mlir-opt takes the rest of a marker's line for code.
            split.write_text(dumps.replace("// -----// IR", "\n// -----\n// IR").replace("//----- //", ""))
            commands |= {
                "`passes`, 100 dumps that all differ": [*tool, "passes", log],
                "`mlir-opt` reads those dumps once": [OPT, "--split-input-file", "--emit-bytecode", split],
            }
        return {name: time_process([*map(str, command)]) for name, command in commands.items()}
