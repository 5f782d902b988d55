"""Has FileCheck try new CHECK lines before they are written."""

import threading
from typing import NamedTuple

from mlir_lens.ide.lit.running import run_test, test_of
from mlir_lens.ide.lit.shell import Test
from mlir_lens.programs import ProgramError
from mlir_lens.syntax.lit_script import Script
from mlir_lens.text.buffer import split_lines
from mlir_lens.text.display import shortened
from mlir_lens.text.edits import TextEdit, apply_edits
from mlir_lens.workspace.document import Document


class Trial(NamedTuple):
    before: Test
    after: Test
    new_lines: set[str]

    def run(self, cancelled: threading.Event) -> None:
        """Raises ProgramError if they fail, or make others fail. Other functions may go on failing."""
        failures = run_test(self.after, Script(), cancelled).failures
        has_passed = bool(failures) and run_test(self.before, Script(), cancelled).status == "passed"
        lines = split_lines(self.after.text)
        for line, message, *_ in failures:
            text = "".join(lines[line : line + 1]).strip()
            if has_passed or text in self.new_lines or message.startswith("undefined variable"):
                raise ProgramError(f"The test would then fail at `{shortened(text, 100)}`: {message}")


def trial_of(document: Document, edits: list[TextEdit]) -> Trial:
    before = test_of(document)._replace(settings=document.settings._replace(lit=""))
    after = before._replace(text=apply_edits(document.buffer, edits).removeprefix("\ufeff"))
    written = {line.strip() for edit in edits for line in edit.text.splitlines()}
    return Trial(before, after, written - {line.strip() for line in document.buffer.lines})
