"""Keeps the bytecode of the methods that attrs generates, as Python does for modules.

lsprotocol defines over 500 classes, and compiling their methods anew is a third of the server's start-up.
"""

import marshal
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from importlib.util import MAGIC_NUMBER
from types import CodeType

import attr._make
from platformdirs import user_cache_path

from mlir_lens.text.writing import write_file


@contextmanager
def reusing_generated_code() -> Iterator[None]:
    """Code is looked up by its whole source, so nothing stale is ever run."""
    path = user_cache_path("mlir-lens") / f"attrs-{MAGIC_NUMBER.hex()}.marshal"
    stored: dict[tuple[str, str, str], CodeType] = {}
    with suppress(OSError, EOFError, ValueError, TypeError):
        stored = marshal.loads(path.read_bytes())
    used = {}

    def compile_once(source: str, filename: str, mode: str) -> CodeType:
        # A generated hash has a salt of its own in each process.
        if "def __hash__" in source:
            return compile(source, filename, mode)
        key = source, filename, mode
        code = used[key] = stored.get(key) or compile(source, filename, mode)
        return code

    vars(attr._make)["compile"] = compile_once
    try:
        yield
    finally:
        del vars(attr._make)["compile"]
    if not used.keys() <= stored.keys():
        with suppress(OSError):
            path.parent.mkdir(parents=True, exist_ok=True)
            write_file(path, [marshal.dumps(used)])
