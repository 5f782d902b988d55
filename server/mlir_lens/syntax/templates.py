"""A memo of parsed ops, by their text with the SSA names blanked. Real models have few distinct lines.

It only remembers what the one reader found, and only for statements that have their lines to
themselves. All others are read afresh each time.
"""

from collections import defaultdict

from mlir_lens.ir.parsed import Parsed
from mlir_lens.syntax.lexical import VALUE_NAME, pattern, skip_blank, starts_statement
from mlir_lens.syntax.parser import OpParser

LONGEST_LINE = 4000
_MOST_TEMPLATES = 20_000
SIMPLE_LOCATION = pattern(r'loc\((?:#[\w$.]+|"[^"\\%]*":\d+:\d+)\)')
_split_at_names = VALUE_NAME.split


class Template:
    """One line of a statement. It ends the statement, opens a region, or just runs on."""

    __slots__ = ("column", "following", "name_count", "parsed", "region_dialect", "tail")

    def __init__(self, column: int) -> None:
        self.column = column
        self.following: dict[str, Template] = {}
        self.region_dialect: str | None = None
        self.parsed: Parsed | None = None
        self.name_count = 0
        # How many characters follow the statement's end, or the region's brace.
        self.tail = 0


def blank(line: str) -> tuple[str, list[str]]:
    """The line's key, and the SSA names in it."""
    parts = _split_at_names(line)
    key = "%".join(parts[::2])
    return SIMPLE_LOCATION.sub("loc()", key) if "loc(" in key else key, parts[1::2]


class Templates:
    def __init__(self) -> None:
        # By the default dialect, which gives bare op names their meaning.
        self.first_lines: defaultdict[str, dict[str, Template]] = defaultdict(dict)

    def clear(self) -> None:
        for table in self.first_lines.values():
            table.clear()

    def remember(self, default_dialect: str, parsed: Parsed, parser: OpParser) -> None:
        steps = _own_lines(parser) if parser.repeatable and parsed.spelling and not parsed.problem else None
        if steps is None:
            return
        keyed = [blank(parser.lines[row]) for row, _, _ in steps]
        if sum(len(names) for _, names in keyed) != len(parser.names):
            return
        table = self.first_lines[default_dialect]
        if len(table) > _MOST_TEMPLATES:
            table.clear()
        for (key, _), (row, end, region_dialect) in zip(keyed, steps, strict=True):
            template = table.get(key) or table.setdefault(key, Template(skip_blank(parser.lines[row], 0)))
            if end is not None:
                template.tail = len(parser.lines[row]) - end
                template.region_dialect = region_dialect
            table = template.following
        template.parsed, template.name_count = parsed, len(parser.names)


def _own_lines(parser: OpParser) -> list[tuple[int, int | None, str | None]] | None:
    """Each line outside the statement's regions: its row, where it stops, and the region that it opens."""
    lines = parser.lines
    row, column = parser.origin
    ends_cleanly = parser.row > parser.end_row and starts_statement(
        lines, parser.row, parser.column, parser.limit
    )
    if column != skip_blank(lines[row], 0) or not ends_cleanly:
        return None
    steps: list[tuple[int, int | None, str | None]] = []
    for region, opening, _ in parser.regions:
        steps += [(plain, None, None) for plain in range(row, opening)]
        steps.append((opening, region.column + 1, region.default_dialect))
        row = opening + region.height
        opens_at_end = skip_blank(lines[opening], region.column + 1) == len(lines[opening])
        if not opens_at_end or region.end_column != skip_blank(lines[row], 0):
            return None
    steps += [(plain, None, None) for plain in range(row, parser.end_row)]
    steps.append((parser.end_row, parser.end_column, None))
    return steps if all(len(lines[row]) <= LONGEST_LINE for row, _, _ in steps) else None
