"""Where a file divides into chunks: only where `mlir-opt --split-input-file` would divide it."""

from collections.abc import Iterable, Sequence
from typing import NamedTuple

from mlir_lens.syntax.dump_headers import is_dump_header
from mlir_lens.syntax.lexical import pattern
from mlir_lens.syntax.lit_script import Script

DEFAULT_MARKER = "// -----"
_PLAIN_MARKER = pattern(r"[\s\ufeff]*// -----\s*(?://.*\s*)?")
# The flag was once a boolean.
_MARKERS_BY_VALUE = {None: DEFAULT_MARKER, "": DEFAULT_MARKER, "true": DEFAULT_MARKER, "false": ""}


class Splitting(NamedTuple):
    """`marker` is what the RUN lines split at: empty if they do not, and `None` if they do not say."""

    marker: str | None = None

    def is_marker(self, line: str) -> bool:
        if self.marker is None:
            return is_dump_header(line) or _PLAIN_MARKER.fullmatch(line) is not None
        # MLIR takes the marker anywhere in a line. One more dash makes it a rule in a comment.
        _, found, rest = line.partition(self.marker) if self.marker else ("", "", "")
        return bool(found) and not rest.startswith(("-", "0")) and "RUN:" not in line

    def follows_code(self, line: str) -> bool:
        """Whether this is a marker at the end of the last line of a chunk."""
        return bool(self.marker) and self.is_marker(line) and not line.lstrip("\ufeff \t").startswith("//")

    def starts(self, lines: Sequence[str], numbers: Iterable[int]) -> list[int]:
        """The first line of each chunk. `numbers` are those of the lines that have a comment."""
        markers = (number for number in numbers if self.is_marker(lines[number]))
        starts = dict.fromkeys(number + self.follows_code(lines[number]) for number in markers)
        return [0, *(start for start in starts if start < len(lines))]


def splitting_for(script: Script) -> Splitting:
    commands = script.commands
    for flag in (flag for command in commands for flag in command.flags):
        if flag.name == "split-input-file" and (marker := _MARKERS_BY_VALUE.get(flag.value, flag.value)):
            return Splitting(marker if marker.startswith("//") else "")
    # A substitution from lit's configuration may stand for any flags.
    is_unclear = any(
        command.words[0].startswith("%") or any(word.startswith("%{") for word in command.words)
        for command in commands
    )
    return Splitting(None if is_unclear or not commands else "")
