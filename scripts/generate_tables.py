"""Regenerate the bundled op tables from the .td files of an MLIR installation."""

import argparse
from collections import defaultdict
from pathlib import Path

from mlir_lens.dialects.catalog import TABLES
from mlir_lens.dialects.ods.importer import dump_records, import_ops
from mlir_lens.dialects.table import Entry, table_text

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


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--tblgen", default="llvm-tblgen-22")
    parser.add_argument("--include", type=Path, default=Path("/usr/lib/llvm-22/include"))
    parser.add_argument("--output", type=Path, default=TABLES)
    arguments = parser.parse_args()

    tables: defaultdict[str, dict[str, Entry]] = defaultdict(dict)
    for source in [*op_sources(arguments.include), Path(__file__).with_name("cpp_only_ops.td")]:
        for name, entry in import_ops(dump_records(arguments.tblgen, source, [arguments.include])).items():
            tables[name.partition(".")[0]][name] = entry
    for dialect, entries in tables.items():
        (arguments.output / f"{dialect}.json").write_text(table_text(entries), newline="\n")
    print(f"{sum(map(len, tables.values()))} ops in {len(tables)} dialects")


if __name__ == "__main__":
    main()
