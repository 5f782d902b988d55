"""Runs one target under atheris. An exception that is only logged is a finding too.

    pip install atheris
    python fuzz/reader.py FOLDER -max_total_time=600

FOLDER keeps the corpus between runs. Fuzzing goes on after a finding: the shortest input for each place
that raised is written to FOLDER/findings with its traceback, and passing that input's path in place of
FOLDER runs it again. Further arguments go to libFuzzer.
"""

import logging
import sys
import traceback
import zlib
from collections.abc import Callable, Iterable
from pathlib import Path
from random import Random

import atheris

sys.path.append(str(Path(__file__).resolve().parent.parent / "tests"))
# Never left, because dialects and features are imported when first used.
atheris.instrument_imports(include=["mlir_lens"]).__enter__()


class _Findings(logging.Handler):
    def __init__(self, folder: Path) -> None:
        super().__init__()
        self.folder = folder
        self.given = b""

    def emit(self, record: logging.LogRecord) -> None:
        self.keep(sys.exception() or AssertionError(record.getMessage()))

    def keep(self, error: BaseException) -> None:
        place = traceback.extract_tb(error.__traceback__)[-1:]
        name = "-".join([type(error).__name__, *(f"{Path(at.filename).stem}-{at.lineno}" for at in place)])
        path = self.folder / f"{name}.input"
        if not path.exists() or len(self.given) < path.stat().st_size:
            path.write_bytes(self.given)
            path.with_suffix(".txt").write_text("".join(traceback.format_exception(error)), errors="replace")


def fuzz(check: Callable[[str, Random], None], seeds: Callable[[], Iterable[str]]) -> None:
    """`check` gets a text, and random numbers that depend on nothing else."""
    from mlir_lens.runtime import tune_interpreter
    from support.mutations import mutated

    def attempt(data: bytes) -> None:
        check(data.decode(errors="replace"), Random(zlib.crc32(data)))

    def go_on(data: bytes) -> None:
        findings.given = data
        try:
            attempt(data)
        except Exception as error:
            findings.keep(error)

    def mutate(data: bytes, longest: int, seed: int) -> bytes:
        random = Random(seed)
        if random.random() < 0.25:
            return atheris.Mutate(data, longest)
        return mutated(data.decode(errors="replace"), random).encode()[:longest]

    tune_interpreter()
    if len(sys.argv) < 2:
        sys.exit(__doc__)
    folder = Path(sys.argv[1])
    if folder.is_file():
        return attempt(folder.read_bytes())
    for name in ("corpus", "findings"):
        (folder / name).mkdir(parents=True, exist_ok=True)
    for number, seed in enumerate(seeds()):
        (folder / "corpus" / f"seed-{number}").write_bytes(seed.encode())
    findings = _Findings(folder / "findings")
    logging.getLogger().addHandler(findings)
    flags = ["-timeout=60", "-max_len=8000", f"-artifact_prefix={folder}/findings/", *sys.argv[2:]]
    atheris.Setup([sys.argv[0], str(folder / "corpus"), *flags], go_on, custom_mutator=mutate)
    return atheris.Fuzz()
