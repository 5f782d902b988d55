"""Regenerate the bundled op tables from the .td files of an MLIR installation."""

import argparse
import fnmatch
import json
import subprocess
import tomllib
from collections import defaultdict
from pathlib import Path
from typing import Any

from mlir_lens.dialects.catalog import TABLES
from mlir_lens.dialects.ods.assembly_format import parse_format
from mlir_lens.dialects.ods.importer import import_ops
from mlir_lens.dialects.table import Entry, table_text

HERE = Path(__file__).parent
# The one generated header that is not named after its source.
SOURCE_NAMES = {"XeGPU.td": "XeGPUOps.td"}


def op_sources(include: Path) -> list[Path]:
    """The .td files from which MLIR's build generated op classes."""
    headers = sorted((include / "mlir").rglob("*.h.inc"))
    sources = [
        header.with_suffix("").with_suffix(".td")
        for header in headers
        if b"StringLiteral getOperationName" in header.read_bytes()
    ]
    return [source.with_name(SOURCE_NAMES.get(source.name, source.name)) for source in sources]


def import_sources(tblgen: str, sources: list[Path], include: Path) -> dict[str, Entry]:
    ops: dict[str, Entry] = {}
    for source in sources:
        command = [tblgen, "--dump-json", f"-I{source.parent}", f"-I{include}", str(source)]
        ops |= import_ops(json.loads(subprocess.check_output(command)))
    return ops


def apply_change(change: dict[str, Any], entry: Entry) -> None:
    """See other_releases.toml."""
    parts = {
        part["name"]: part for key in ("operands", "results", "attributes") for part in entry.get(key, ())
    }
    for name, fields in change.get("parts", {}).items():
        if name not in parts:
            entry.setdefault("attributes", []).append({"name": name, **fields})
        elif "cases" in fields:
            parts[name]["cases"] |= fields["cases"]
        else:
            parts[name] |= fields
    if "insert" in change:
        at = entry["format"].index(["operand", change["after"]]) + 1 if "after" in change else 0
        entry["format"][at:at] = parse_format(change["insert"], entry)
    entry |= change.get("set", {})


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--tblgen", default="llvm-tblgen-22")
    parser.add_argument("--include", type=Path, default=Path("/usr/lib/llvm-22/include"))
    parser.add_argument("--output", type=Path, default=TABLES)
    arguments = parser.parse_args()

    sources = [*op_sources(arguments.include), HERE / "cpp_only_ops.td"]
    ops = import_sources(arguments.tblgen, sources, arguments.include)
    for change in tomllib.loads((HERE / "other_releases.toml").read_text())["change"]:
        for pattern in change["ops"]:
            for name in fnmatch.filter(ops, pattern):
                apply_change(change, ops[name])

    tables: defaultdict[str, dict[str, Entry]] = defaultdict(dict)
    for name, entry in ops.items():
        tables[name.partition(".")[0]][name] = entry
    for dialect, entries in tables.items():
        (arguments.output / f"{dialect}.json").write_text(table_text(entries), newline="\n")
    print(f"{len(ops)} ops in {len(tables)} dialects")


if __name__ == "__main__":
    main()
