"""Writes the `[dialects]` section of a project's mlir-lens.toml."""

import json
import os
import re
import tomllib
from collections.abc import Iterable
from pathlib import Path

from mlir_lens.dialects.table import TableError
from mlir_lens.dialects.user.discovery import Discovered, discover
from mlir_lens.text.buffer import TextBuffer
from mlir_lens.text.display import counted
from mlir_lens.text.files import UnreadableError, read_lines
from mlir_lens.text.writing import write_file
from mlir_lens.workspace.project import PROJECT_FILE

_HEADER = re.compile(r"^[ \t]*\[[ \t]*dialects[ \t]*\][^\n]*\n?", re.MULTILINE)


def set_up_dialects(folder: Path, tblgen: str | None) -> list[str]:
    """The lines of a report. What an existing file says is kept, and the paths found are added to it."""
    folder = Path(os.path.abspath(folder))
    if not folder.is_dir():
        raise TableError("there is no such folder")
    file = folder / PROJECT_FILE
    try:
        old = "".join(read_lines(file)) if file.exists() else ""
        tomllib.loads(old)
    except (UnreadableError, ValueError) as error:
        raise TableError(f"{PROJECT_FILE}: {error}") from None
    found = discover(folder, tblgen)
    skipped = [f"{_named(path, folder)} was skipped: {why}" for path, why in found.skipped.items()]
    if not found.ods:
        raise TableError("; ".join(["no .td file here gives an op that MLIR lacks", *skipped[:1]]))
    write_file(file, [_with_dialects(old, found, folder).encode()])
    names = {name for names in found.ods.values() for name in names}
    dialects = sorted({name.partition(".")[0] for name in names})
    summary = f"{counted(len(names), 'op')} from {counted(len(found.ods), 'file')}"
    return [f"Wrote {file}: {summary}, in {', '.join(dialects)}.", *skipped]


def _named(path: Path, folder: Path) -> str:
    return path.relative_to(folder).as_posix()


def _with_dialects(old: str, found: Discovered, folder: Path) -> str:
    """The text is edited, and not written anew, so that comments stay."""
    table, end = tomllib.loads(old), TextBuffer(old).line_end
    section = table.get("dialects", {})
    text = old if "dialects" in table else f"{old.rstrip()}{end * 2}[dialects]{end}".lstrip()
    lists: dict[str, Iterable[Path]] = {"include": found.includes, "ods": found.ods}
    header = _HEADER.search(text)
    if not header or not all(isinstance(section.get(key, []), list) for key in lists):
        raise TableError(f"{PROJECT_FILE}: 'ods' and 'include' must be lists under a line [dialects]")
    before, after = text[: header.start()] + header[0].rstrip() + end, text[header.end() :]
    for key, paths in lists.items():
        known = {folder / str(name) for name in section.get(key, ())}
        new = [_named(path, folder) for path in paths if not any(path.match(str(it)) for it in known)]
        items = "".join(f"{end}  {json.dumps(name, ensure_ascii=False)}," for name in new)
        opening = re.search(rf"""(?m)^[ \t]*["']?{key}["']?[ \t]*=[ \t]*\[""", after)
        if items and opening and key in section:
            rest = after[opening.end() :]
            after = after[: opening.end()] + items + ("" if rest.startswith(end) else f"{end}  ") + rest
        elif items:
            after = f"{key} = [{items}{end}]{end}{after}"
    return before + after
