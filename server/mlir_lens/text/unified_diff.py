"""Shows edits as a unified diff. They say where the changes are, so the file is not searched."""

from collections.abc import Iterator, Sequence
from difflib import SequenceMatcher
from typing import NamedTuple

from mlir_lens.text.buffer import TextBuffer, difference, line_length, split_lines
from mlir_lens.text.edits import TextEdit
from mlir_lens.text.positions import Position, Span

_CONTEXT = 3
# Lines that an edit leaves alone are looked for only in short ones: the search is quadratic.
_SEARCHED_LINES = 20


class _Replacement(NamedTuple):
    first: int
    end: int
    lines: list[str]


def _replacements(buffer: TextBuffer, edits: Sequence[TextEdit]) -> Iterator[_Replacement]:
    """Of whole lines, for sorted edits."""
    groups: list[list[TextEdit]] = []
    for edit in edits:
        if groups and edit.span.start.line <= groups[-1][-1].span.end.line:
            groups[-1].append(edit)
        else:
            groups.append([edit])
    for group in groups:
        first, last = group[0].span.start.line, group[-1].span.end.line
        pieces, done = [], Position(first, 0)
        for (start, end), text in group:
            pieces += [buffer.slice(Span(done, start)), text]
            done = end
        new = [*filter(None, split_lines("".join([*pieces, buffer.lines[last][done.column :]])))]
        old = [*filter(None, buffer.lines[first : last + 1])]
        for old_start, old_end, new_start, new_end in _changed_runs(old, new):
            yield _Replacement(first + old_start, first + old_end, new[new_start:new_end])


def _changed_runs(old: list[str], new: list[str]) -> list[tuple[int, int, int, int]]:
    if 1 < len(old) <= _SEARCHED_LINES:
        steps = SequenceMatcher(None, old, new, autojunk=False).get_opcodes()
        return [step[1:] for step in steps if step[0] != "equal"]
    change = difference(old, new, 0)
    return [(change.first, change.old_end, change.first, change.new_end)]


def _marked(mark: str, lines: Sequence[str]) -> Iterator[str]:
    for line in filter(None, lines):
        yield (
            mark + line if line_length(line) < len(line) else f"{mark}{line}\n\\ No newline at end of file\n"
        )


def _range(start: int, length: int) -> str:
    return f"{start + 1}" if length == 1 else f"{start + bool(length)},{length}"


def unified_diff(name: str, buffer: TextBuffer, edits: Sequence[TextEdit]) -> Iterator[str]:
    old, hunks = buffer.lines, list[list[_Replacement]]()
    for change in _replacements(buffer, edits):
        if hunks and change.first == hunks[-1][-1].end:
            previous = hunks[-1].pop()
            hunks[-1].append(_Replacement(previous.first, change.end, previous.lines + change.lines))
        elif hunks and change.first - hunks[-1][-1].end <= 2 * _CONTEXT:
            hunks[-1].append(change)
        else:
            hunks.append([change])
    yield from (f"--- {name}\n", f"+++ {name}\n") if hunks else ()
    shift = 0
    for hunk in hunks:
        start, stop = max(hunk[0].first - _CONTEXT, 0), min(hunk[-1].end + _CONTEXT, len(old) - (not old[-1]))
        growth = sum(len(it.lines) - (it.end - it.first) for it in hunk)
        yield f"@@ -{_range(start, stop - start)} +{_range(start + shift, stop - start + growth)} @@\n"
        for first, end, lines in hunk:
            yield from (*_marked(" ", old[start:first]), *_marked("-", old[first:end]), *_marked("+", lines))
            start = end
        yield from _marked(" ", old[start:stop])
        shift += growth
