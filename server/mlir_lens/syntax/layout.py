"""Where the parts of a statement stand. Ops share their parsed text, so this is worked out on demand."""

from bisect import bisect_left, bisect_right
from collections.abc import Iterator, Sequence

from mlir_lens.ir.nodes import Block, Operand, Operation, Region, Value
from mlir_lens.ir.parsed import Parsed
from mlir_lens.pausing import checkpoint
from mlir_lens.syntax import tokens as stream
from mlir_lens.syntax.chunk import Chunk, chunk_of
from mlir_lens.syntax.cursor import Part
from mlir_lens.syntax.lexical import RESULTS, STRING, WORD, next_token, pattern
from mlir_lens.syntax.parser import OpParser
from mlir_lens.syntax.statements import read_statement
from mlir_lens.syntax.weights import LONG_LINE
from mlir_lens.text.positions import Position, Span, span_on_line

_OP_NAME = pattern(f"{WORD}|{STRING}")


def own_spans(op: Operation) -> list[Span]:
    """The op's text around its regions."""
    start, end = op.span
    spans = []
    for region in op.regions:
        opening, closing = region.span
        spans.append(Span(start, opening))
        start = closing
    return [*spans, Span(start, max(start, end))]


def own_tokens(op: Operation) -> list[stream.Token]:
    """The tokens of the op's text around its regions, without comments."""
    chunk = chunk_of(op)
    found = stream.tokens_in(chunk.reader.lines, *own_spans(op), first_line=chunk.first_line)
    return [token for token in found if token.kind != "comment"]


def own_values(op: Operation) -> list[stream.Token]:
    """The SSA names among `own_tokens`."""
    return _values_in(chunk_of(op), *own_spans(op))


def has_weights(op: Operation) -> bool:
    """Whether the op's own text is too long to be read again for a small gain."""
    chunk = chunk_of(op)
    rows = (line - chunk.first_line for a, b in own_spans(op) for line in range(a.line, b.line + 1))
    return any(len(chunk.lines[row]) > LONG_LINE for row in rows)


def label_span(block: Block) -> Span:
    """The whole of `^name(%arguments):`."""
    label = block.label
    assert label
    line = block.region.line + label.offset
    return Span(Position(line, label.column), Position(line + label.height, label.end_column))


def _values_in(chunk: Chunk, *spans: Span) -> list[stream.Token]:
    names = stream.names_in(chunk.reader.lines, *spans, first_line=chunk.first_line)
    return [name for name in names if name.text[0] == "%"]


def _argument_spans(block: Block) -> list[Span]:
    return [name.span for name in _values_in(chunk_of(block.region.op), label_span(block))]


def slot_spans(op: Operation) -> list[Span]:
    """The SSA names in the op's own text, by slot."""
    spans = [name.span for name in own_values(op)]
    # Names inside a dialect's attribute or type are not slots, and only the reader can tell.
    parsed = op.parsed
    named = len(parsed.operands) + len(parsed.result_groups) + sum(map(len, parsed.region_arguments))
    if len(spans) == named:
        return spans
    return [token.span for token in tokens(op) if token.kind in ("result", "use", "argument")]


def operand_span(operand: Operand) -> Span:
    """The name at the use, or the closing brace for an operand of a terminator that is left out."""
    op = operand.op
    return slot_spans(op)[op.parsed.operands[operand.index].slot] if op.column != op.end_column else op.span


def repeated_spans(operand: Operand) -> list[Span]:
    """Where the op's text names the operand again, as an affine op does in `%m[%i, %i + 1]`."""
    op, parsed = operand.op, operand.op.parsed
    chunk, first = chunk_of(op), parsed.operands[operand.index].slot + 1
    claimed = {named.slot for names in (parsed.operands, *parsed.region_arguments) for named in names}
    spans = []
    for slot, (start, end) in enumerate(slot_spans(op)[first:], first):
        if chunk.lines[start.line - chunk.first_line][start.column : end.column] == operand.name:
            if slot in claimed:
                break
            spans.append(Span(start, end))
    return spans


def value_span(value: Value) -> Span:
    """The name at the value's definition, or the op's name for a result that has none."""
    owner = value.owner
    if isinstance(owner, Operation):
        first = 0
        for slot, size in owner.parsed.result_groups:
            first += size
            if value.index < first:
                return slot_spans(owner)[slot]
        return name_span(owner)
    if owner.label and owner.label.parsed.region_arguments[0]:
        return _argument_spans(owner)[value.index]
    op = owner.region.op
    return slot_spans(op)[op.parsed.region_arguments[owner.region.index][value.index].slot]


def span_of(item: Operand | Value) -> Span:
    return operand_span(item) if isinstance(item, Operand) else value_span(item)


def name_span(op: Operation) -> Span:
    """The op's name, quotes included."""
    chunk, line = chunk_of(op), op.line
    lines = chunk.reader.lines
    row, column = line - chunk.first_line, op.column
    if op.is_read and op.parsed.result_groups:
        results = RESULTS.match(lines[row], column)
        if results is None:
            return next((token.span for token in tokens(op) if token.kind == "name"), op.span)
        row, column = next_token(lines, row, results.end(), len(lines))
    name = _OP_NAME.match(lines[row], column) if op.name else None
    return span_on_line(row + chunk.first_line, column, name.end()) if name else op.span


def tokens(op: Operation) -> list[Part]:
    """Every token of the op's own text, by reading it again."""
    return _tokens_of(_reread_op(op), chunk_of(op))


def _reread_op(op: Operation) -> OpParser:
    chunk = chunk_of(op)
    row = chunk.reader.row_of(op)
    regions = {(row + region.offset, region.column): region for region in op.regions}
    return _reread(chunk, row, op.column, op.block.region, regions)


def label_tokens(block: Block) -> list[Part]:
    chunk, start = chunk_of(block.region.op), label_span(block).start
    return _tokens_of(_reread(chunk, start.line - chunk.first_line, start.column, block.region, {}), chunk)


def _reread(
    chunk: Chunk, row: int, column: int, within: Region, regions: dict[tuple[int, int], Region]
) -> OpParser:
    def region_at(opening: int, brace: int, dialect: str) -> Region:
        # Only an attempt that goes on to fail can ask for a region that the op does not have.
        absent = Region(brace, dialect)
        absent.end_column = brace
        return regions.get((opening, brace), absent)

    def start() -> OpParser:
        parser = chunk.reader.parser(row, column, len(chunk.lines), within.default_dialect, region_at)
        parser.tokens = []
        return parser

    return read_statement(start, chunk.catalog)[1]


def _tokens_of(parser: OpParser, chunk: Chunk) -> list[Part]:
    shift = chunk.first_line
    return [
        Part(kind, Span(Position(first.line + shift, first.column), Position(last.line + shift, last.column)))
        for kind, (first, last) in parser.tokens or ()
    ]


def problem_span(parsed: Parsed, line: int, regions: Sequence[Region] = ()) -> Span:
    """Where the syntax error is in a statement that starts on `line`."""
    problem = parsed.problem
    assert problem
    if problem.after_regions:
        region = regions[problem.after_regions - 1]
        line += region.offset + region.height
    return span_on_line(line + problem.line, problem.start, problem.end)


def op_at(chunk: Chunk, position: Position, read: bool = True) -> Operation:
    """The innermost statement that touches `position`, or else the root. `read` lets it read a function."""
    op, below = chunk.root, position.line
    while True:
        below -= op.offset
        for region in op.regions if read or op.is_read else ():
            if inner := _statement_at(region, (below - region.offset, position.column)):
                op, below = inner, below - region.offset
                break
        else:
            return op


def _start_of(block: Block) -> tuple[int, int]:
    return (block.label.offset, block.label.column) if block.label else (0, 0)


def _statement_at(region: Region, place: tuple[int, int]) -> Operation | None:
    """`place` counts lines from the region's first."""
    started = bisect_right(region.blocks, place, key=_start_of)
    # An op touches the place where the next block's label starts.
    for block in region.blocks[max(started - 2, 0) : started]:
        index = bisect_right(block.ops, place, key=lambda op: (op.offset, op.column))
        if index and place <= ((op := block.ops[index - 1]).offset + op.height, op.end_column):
            return op
    return None


def statements_on(chunks: Sequence[Chunk], first: int, last: int) -> Iterator[tuple[Operation, int]]:
    """The statements with text on the lines `first` to `last`, in order, each with its first line.

    It reads no function outside those lines.
    """

    def within(op: Operation, line: int) -> Iterator[tuple[Operation, int]]:
        for region in op.regions:
            base = line + region.offset
            for ops in (block.ops for block in region.blocks):
                skipped = bisect_left(ops, first - base, key=_last_offset) if first > base else 0
                for index in range(skipped, len(ops)):
                    inner = ops[index]
                    if base + inner.offset > last:
                        return
                    checkpoint()
                    yield inner, base + inner.offset
                    if inner.regions:
                        yield from within(inner, base + inner.offset)

    for chunk in chunks:
        if chunk.first_line <= last and first < chunk.first_line + len(chunk.lines):
            yield from within(chunk.root, chunk.first_line)


def _last_offset(op: Operation) -> int:
    return op.offset + op.height


def name_at(op: Operation, position: Position) -> tuple[Operand | Value, Span] | None:
    """The use or definition under the cursor in the op's own text or in one of its labels."""
    parsed = op.parsed
    for slot, span in enumerate(slot_spans(op) if op.name and not op.is_root else ()):
        if span.touches(position):
            used = [
                use for use, named in zip(op.operands, parsed.operands, strict=False) if named.slot == slot
            ]
            defined = [value for value in [*op.results, *op.arguments] if value_span(value) == span]
            found: list[Operand | Value] = [*defined, *used]
            found = found or [use for use in op.operands if span in repeated_spans(use)]
            return (found[0], span) if found else None
    for block in (block for region in op.regions for block in region.blocks):
        if block.label and label_span(block).touches(position):
            spans = zip(block.arguments, _argument_spans(block), strict=False)
            return next(((value, span) for value, span in spans if span.touches(position)), None)
    return None
