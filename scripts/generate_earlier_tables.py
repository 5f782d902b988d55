"""Regenerate the tables of what earlier MLIR releases define differently.

Give each release as NUMBER=INCLUDE_FOLDER. conda-forge's `mlir` package has the files of each one.
"""

import argparse
from collections import defaultdict
from pathlib import Path
from typing import Any

from generate_tables import import_sources, op_sources

from mlir_lens.dialects.catalog import TABLES
from mlir_lens.dialects.releases.forms import EARLIER_TABLES
from mlir_lens.dialects.table import Entry, Table, table_text
from mlir_lens.syntax.formats.interpreter import Format

VALUES = ("operands", "results")


def spelling(entry: Entry) -> Any:
    """What an op's text depends on. The names of its operands and results do not count."""
    places = {part["name"]: (key, at) for key in VALUES for at, part in enumerate(entry.get(key, ()))}

    def anonymous(element: Any) -> Any:
        match element:
            case ["operand" | "type" as kind, str(name)]:
                return [kind, places.get(name, name)]
            case [*parts]:
                return [*map(anonymous, parts)]
        return element

    return anonymous(entry.get("format")), structure(entry)


def structure(entry: Entry) -> Any:
    """What the generic form depends on."""
    arities = [[part.get("arity") for part in entry.get(key, ())] for key in VALUES]
    return arities, sorted(it["name"] for it in entry.get("attributes", ()) if it.get("required"))


def directive_calls(name: str, entry: Entry) -> set[Any]:
    calls = Format(entry.get("format", ())).directives()
    return {
        (name.partition(".")[0], directive, *[kind for kind, _ in arguments])
        for directive, arguments in calls
    }


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("releases", nargs="+", metavar="NUMBER=INCLUDE_FOLDER")
    parser.add_argument("--tblgen", default="llvm-tblgen-22")
    arguments = parser.parse_args()

    current = {path.stem: Table(path.read_bytes()) for path in TABLES.iterdir()}
    later = {name: table.entry(name) for table in current.values() for name in table.names}
    written = set().union(*[directive_calls(*item) for item in later.items()])
    tables: defaultdict[str, dict[str, Entry]] = defaultdict(dict)
    for release in sorted(arguments.releases, reverse=True):
        number, _, folder = release.partition("=")
        for name, entry in import_sources(arguments.tblgen, op_sources(Path(folder)), Path(folder)).items():
            dialect = name.partition(".")[0]
            # Our directives take the arguments that they have today.
            if not directive_calls(name, entry) <= written:
                del entry["format"]
            compared = spelling if "format" in entry else structure
            if dialect in current and (name not in later or compared(entry) != compared(later[name])):
                tables[dialect][f"{name}@{number}"] = later[name] = entry
    for dialect, entries in tables.items():
        (EARLIER_TABLES / f"{dialect}.json").write_text(table_text(entries), newline="\n")
    print(f"{sum(map(len, tables.values()))} earlier forms in {len(tables)} dialects")


if __name__ == "__main__":
    main()
