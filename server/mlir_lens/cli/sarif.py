"""Diagnostics as SARIF 2.1.0, which code-scanning services read."""

import os
from collections.abc import Sequence
from pathlib import Path
from urllib.parse import quote

from mlir_lens import __version__
from mlir_lens.ide.facts import Record
from mlir_lens.ide.findings.diagnostic import Diagnostic
from mlir_lens.text.positions import Span
from mlir_lens.workspace.rules import RULES

_SCHEMA = "https://json.schemastore.org/sarif-2.1.0.json"
_LEVELS = {"error": "error", "warning": "warning", "information": "note", "hint": "note"}


def sarif_log(files: Sequence[tuple[str, Sequence[Diagnostic]]]) -> Record:
    results = [_result(name, found) for name, diagnostics in files for found in diagnostics]
    rules = [_rule(code) for code in sorted({result["ruleId"] for result in results})]
    run = {
        "tool": {"driver": {"name": "mlir-lens", "version": __version__, "rules": rules}},
        "columnKind": "unicodeCodePoints",
        "results": results,
    }
    return {"$schema": _SCHEMA, "version": "2.1.0", "runs": [run]}


def _rule(code: str) -> Record:
    description = {"text": RULES.get(code, code)}
    return {"id": code, "shortDescription": description, "fullDescription": description}


def _result(name: str, found: Diagnostic) -> Record:
    related = [
        {"id": number, **_location(name, span), "message": _message(text)}
        for number, (span, text) in enumerate(found.related)
    ]
    return {
        "ruleId": found.code,
        "level": _LEVELS[found.severity],
        "message": _message(found.message),
        "locations": [_location(name, found.span)],
        "relatedLocations": related,
    }


def _message(text: str) -> Record:
    """In SARIF's plain text, `[text](target)` is a link and `{0}` a placeholder."""
    return {"text": text.replace("](", "] (").replace("{", "{{").replace("}", "}}")}


def _location(name: str, span: Span) -> Record:
    path, (start, end) = Path(name), span
    uri = path.as_uri() if path.is_absolute() else quote(os.fsencode(path.as_posix()))
    region = {
        "startLine": start.line + 1,
        "startColumn": start.column + 1,
        "endLine": end.line + 1,
        "endColumn": end.column + 1,
    }
    return {"physicalLocation": {"artifactLocation": {"uri": uri}, "region": region}}
