"""The user's settings, from the editor or the command line."""

import re
from collections.abc import Mapping
from typing import Any, Literal, NamedTuple

from mlir_lens.workspace.rules import unknown_rules

CopyOp = Literal["memref.copy", "linalg.copy"]


class Settings(NamedTuple):
    """`None` leaves a choice to `mlir-lens.toml`. `forced_options` outrank even the file's own."""

    forced_options: str | None = None
    # Chosen in the editor for one file, for which they outrank its own.
    file_options: str | None = None
    options: str | None = None
    copy_op: CopyOp | None = None
    copy_hints: bool = True
    allocation_hints: bool = True
    buffer_type_hints: bool = False
    cost_lens: bool = True
    transform_lens: bool = True
    test_lens: bool = True
    highlight_shared_buffer: bool = True
    disabled_rules: tuple[str, ...] = ()
    mlir_opt: str = ""
    tblgen: str = ""
    lit: str = ""
    filecheck: str = ""
    pipeline: str | None = None
    pipeline_on_save: bool = True
    pipeline_seconds: int | None = None
    max_copies: int | None = None
    max_copied_bytes: int | None = None
    max_peak: int | None = None


# Each editor setting's field, and the JSON type that it must have.
_EDITOR_KEYS: dict[str, tuple[str, type]] = {
    "bufferization.options": ("options", str),
    "bufferization.fileOptions": ("file_options", str),
    "bufferization.copyOp": ("copy_op", str),
    "inlayHints.copies": ("copy_hints", bool),
    "inlayHints.allocations": ("allocation_hints", bool),
    "inlayHints.bufferTypes": ("buffer_type_hints", bool),
    "codeLens.cost": ("cost_lens", bool),
    "codeLens.transform": ("transform_lens", bool),
    "codeLens.tests": ("test_lens", bool),
    "highlight.sharedBuffer": ("highlight_shared_buffer", bool),
    "diagnostics.disabled": ("disabled_rules", list),
    "pipeline.passes": ("pipeline", str),
    "pipeline.onSave": ("pipeline_on_save", bool),
    "pipeline.timeLimit": ("pipeline_seconds", int),
    "tools.mlirOpt": ("mlir_opt", str),
    "tools.lit": ("lit", str),
    "tools.fileCheck": ("filecheck", str),
    "tools.tblgen": ("tblgen", str),
}
_SIZE = re.compile(r"([0-9]{1,18})(?:\.([0-9]{1,9}))? ?([KMGT]?)(IB|B|)")
_JSON_NAMES = {str: "a string", bool: "true or false", list: "a list of strings"}


def parse_count(value: object) -> int:
    if not re.fullmatch(r"[0-9]{1,18}", str(value)):
        raise ValueError("must be a whole number from 0 up")
    return int(str(value))


def parse_size(value: object) -> int:
    """Bytes. As for coreutils, `KB` is 1,000 of them, and `K` or `KiB` 1,024."""
    found = _SIZE.fullmatch(str(value).strip().upper())
    if not found:
        raise ValueError("must be a size such as 4096, 64KiB or 1.5MB")
    whole, fraction, prefix, suffix = found.groups("")
    unit: int = (1000 if suffix == "B" else 1024) ** (" KMGT".index(prefix or " "))
    return int(whole + fraction) * unit // int("1" + "0" * len(fraction))


def read_settings(
    section: object, keys: Mapping[str, tuple[str, type]] = _EDITOR_KEYS
) -> tuple[Settings, list[str]]:
    """The settings in a nested mapping, and a message for each one that is left out as wrong."""
    values: dict[str, Any] = {}
    problems = []
    for key, (field, kind) in keys.items():
        value: Any = section
        for part in key.split("."):
            value = value.get(part) if isinstance(value, Mapping) else None
        if value is None:
            continue
        if kind is int:
            try:
                values[field] = parse_size(value) if field.endswith(("bytes", "peak")) else parse_count(value)
            except ValueError as error:
                problems.append(f"{key} {error}")
        elif not isinstance(value, kind) or (
            isinstance(value, list) and not all(isinstance(v, str) for v in value)
        ):
            problems.append(f"{key} must be {_JSON_NAMES[kind]}")
        elif field == "copy_op" and value not in ("memref.copy", "linalg.copy"):
            problems.append(f"{key} must be memref.copy or linalg.copy")
        else:
            values[field] = tuple(value) if isinstance(value, list) else value
    problems += [f"diagnostics.disabled: {it}" for it in unknown_rules(values.get("disabled_rules", ()))]
    return Settings(**values), problems
