"""Print every fact about each op, one line of JSON for each file.

example:
  mlir-lens analyze --format json model.mlir | jq '.ops[].operands[]? | select(.copies)'
"""

import argparse
import json

from mlir_lens.cli.files import add_options_argument, for_each_file, settings_from
from mlir_lens.cli.output import reader_has_left
from mlir_lens.ide.facts import diagnostic_record, op_records
from mlir_lens.ide.findings.collect import all_diagnostics
from mlir_lens.workspace.document import Document


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("files", nargs="+", metavar="FILE")
    parser.add_argument("--format", choices=["json"], default="json")
    add_options_argument(parser)


def _line(name: str, document: Document) -> str:
    request = document.choice(document.chunks[0]).request
    record = {
        "file": name,
        "options": {"text": request.text, "source": request.origin},
        "ops": [*op_records(document)],
        "diagnostics": [*map(diagnostic_record, all_diagnostics(document))],
    }
    return json.dumps(record, separators=(",", ":"))


def run(arguments: argparse.Namespace) -> int:
    for line in for_each_file(arguments.files, settings_from(arguments), _line):
        print(line)
        if reader_has_left():
            break
    return 0
