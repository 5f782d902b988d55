"""What is under the cursor, where that is defined, and where it occurs."""

from collections.abc import Iterator, Sequence
from typing import NamedTuple

from mlir_lens.ir.nodes import Block, Operand, Operation, Region, Value
from mlir_lens.ir.remembered import per_region
from mlir_lens.ir.scopes import base_name
from mlir_lens.ir.symbols import is_doubtful, look_up, resolve, tables_around
from mlir_lens.syntax import layout
from mlir_lens.syntax.chunk import Chunk, chunk_of
from mlir_lens.syntax.lexical import ReadError, skip_blank, skip_brackets, symbol_name, unquote
from mlir_lens.syntax.tokens import Token, names_in, names_on, tokens_on
from mlir_lens.syntax.weights import LONG_LINE
from mlir_lens.text.positions import Position, Span, span_on_line
from mlir_lens.workspace.document import Document


class ValueTarget(NamedTuple):
    """`use` is `None` at the definition, where `value` is the first of a group of results."""

    span: Span
    value: Value
    use: Operand | None


class BlockTarget(NamedTuple):
    span: Span
    block: Block


class SymbolTarget(NamedTuple):
    """`op` defines the symbol."""

    span: Span
    op: Operation


class AliasTarget(NamedTuple):
    """`statement` defines the alias, whose `name` includes its sigil."""

    span: Span
    name: str
    statement: Operation


class OpTarget(NamedTuple):
    """An op's name."""

    span: Span
    op: Operation


class LocationTarget(NamedTuple):
    """The whole of `loc(…)`."""

    span: Span


Target = ValueTarget | BlockTarget | SymbolTarget | AliasTarget | OpTarget | LocationTarget


def target_at(document: Document, position: Position) -> Target | None:
    """`None` also for a name that is not defined."""
    lines = document.buffer.lines
    position = document.buffer.clamp(position)
    for token in reversed(names_on(lines, position.line)):
        if token.span.touches(position) and (target := target_of(document, token)):
            return target
    for token in tokens_on(lines, position.line) if "loc" in lines[position.line] else ():
        location = _location_span(lines, token) if token.text == "loc" else None
        if location and location.touches(position):
            return LocationTarget(location)
    op = document.op_at(position)
    if op.name and not op.is_root and (span := layout.name_span(op)).touches(position):
        return OpTarget(span, op)
    return None


def target_of(document: Document, token: Token) -> Target | None:
    text, span = token
    if text[0] in "#!":
        statement = aliases_of(document.source.chunk_at(span.start.line)).get(text)
        return AliasTarget(span, text, statement) if statement and _is_alias(document, span) else None
    op = op_holding(document, token)
    if text[0] == "%":
        return _value_target(op, token)
    if text[0] == "^":
        block = _block_at(op, token)
        return BlockTarget(span, block) if block else None
    defining = symbol_of(document, op, token) if text[0] in '@"' else None
    return SymbolTarget(span, defining) if defining else None


def definition_of(document: Document, target: Target) -> Span | None:
    """The name at the target's definition."""
    match target:
        case ValueTarget(value=value):
            return layout.value_span(value)
        case BlockTarget(block=block):
            return block_name_span(block)
        case SymbolTarget(op=op):
            return symbol_span(document, op)
        case AliasTarget(name=name, statement=statement):
            return span_on_line(statement.line, statement.column, statement.column + len(name))
    return None


def occurrences_of(document: Document, target: Target) -> list[Span]:
    """The definition and all uses, in the order of the text."""
    match target:
        case ValueTarget(value=value, use=use):
            spans = value_uses(document, [v for v in group_of(value) if not use or v.name == value.name])
        case BlockTarget(block=block):
            spans = [span for _, span in branches_to(document, block)]
        case SymbolTarget(op=op):
            spans = [span for _, span in symbol_uses(document, op)]
        case AliasTarget(name=name, statement=statement):
            spans = alias_mentions(document, chunk_of(statement), name)
        case _:
            return []
    return sorted({*spans, definition_of(document, target) or target.span})


def op_holding(document: Document, token: Token) -> Operation:
    return document.op_at(_inside(token.span))


def _inside(span: Span) -> Position:
    """A place that an op which ends where the span starts does not touch."""
    return Position(span.start.line, span.start.column + 1)


def _location_span(lines: list[str], keyword: Token) -> Span | None:
    line, column = keyword.span.end
    column = skip_blank(lines[line], column)
    if not lines[line].startswith("(", column):
        return None
    try:
        end = Position(*skip_brackets(lines, line, column, len(lines)))
    except ReadError:
        return keyword.span
    return Span(keyword.span.start, end)


def _names_with(document: Document, chunk: Chunk, *needles: str) -> Iterator[Token]:
    """The tokens on the chunk's lines that may contain one of `needles`, which share their sigil."""
    # Looking for one character runs through weights many times faster than looking for a word.
    sigil = needles[0][0]
    with_sigil = [(row, line) for row, line in enumerate(chunk.lines) if sigil in line]
    rows = {row for needle in needles for row, line in with_sigil if len(line) > LONG_LINE or needle in line}
    for row in sorted(rows):
        yield from names_on(document.buffer.lines, chunk.first_line + row)


def _value_target(op: Operation, token: Token) -> ValueTarget | None:
    found = layout.name_at(op, _inside(token.span))
    if found and isinstance(found[0], Value):
        return ValueTarget(token.span, found[0], None)
    # An affine map may name one operand several times.
    use = next((use for use in op.operands if use.name == token.text), None)
    return ValueTarget(token.span, use.value, use) if use and use.value else None


def group_of(value: Value) -> Sequence[Value]:
    """The values that one name defines: the results of `%x:2`, or an argument of several regions."""
    if isinstance(value.owner, Operation):
        results = value.owner.results if "#" in value.name else [value]
        return [result for result in results if base_name(result.name) == base_name(value.name)]
    span = layout.value_span(value)
    return [it for it in value.op.arguments if it.name == value.name and layout.value_span(it) == span]


def value_uses(document: Document, values: Sequence[Value]) -> list[Span]:
    """Where some members of one group are used."""
    spans = []
    for op in dict.fromkeys(use.op for value in values for use in value.uses):
        parsed = op.parsed
        defining = {named[0] for names in (parsed.result_groups, *parsed.region_arguments) for named in names}
        names = {use.name for use in op.operands if use.value in values}
        for slot, span in enumerate(layout.slot_spans(op)):
            if slot not in defining and document.buffer.slice(span) in names:
                spans.append(span)
    return spans


def block_name_span(block: Block) -> Span:
    assert block.label
    line, column = layout.label_span(block).start
    return span_on_line(line, column, column + len(block.label.name))


def _block_at(op: Operation, token: Token) -> Block | None:
    for block in (block for region in op.regions for block in region.blocks):
        if block.label and block.label.name == token.text and block_name_span(block) == token.span:
            return block
    return op.block.region.block_named(token.text) if token.text in op.parsed.successors else None


def branches_to(document: Document, block: Block) -> list[tuple[Operation, Span]]:
    label = block.label
    if label is None or block.region.block_named(label.name) is not block:
        return []
    ops = [op for other in block.region.blocks for op in other.ops if label.name in op.parsed.successors]
    return [(op, token.span) for op in ops for token in own_names(document, op) if token.text == label.name]


def own_names(document: Document, op: Operation) -> Iterator[Token]:
    """The tokens in the op's text around its regions. A function not yet read gives its header's."""
    if op.is_read:
        return names_in(document.buffer.lines, *layout.own_spans(op))
    return names_in(document.buffer.lines, Span(op.span.start, Position(op.line + 1, 0)))


def symbol_span(document: Document, op: Operation) -> Span:
    """`@name` where `op` defines it, or the string of `sym_name = "name"`."""
    first = None
    for text, span in own_names(document, op):
        if text[0] == '"' and _is_symbol_name_attribute(document, span) and unquote(text) == op.symbol:
            return span
        if first is None and text[0] == "@" and symbol_name(text) == op.symbol:
            first = span
    return first or layout.name_span(op)


def _text_before(document: Document, span: Span) -> str:
    line, column = span.start
    return document.buffer.lines[line][max(column - 40, 0) : column].rstrip()


def _text_after(document: Document, span: Span) -> str:
    line, column = span.end
    return document.buffer.lines[line][column : column + 40].lstrip()


def _is_symbol_name_attribute(document: Document, string: Span) -> bool:
    return _text_before(document, string).rstrip(' \t="').endswith("sym_name")


def symbol_path(document: Document, op: Operation, token: Token) -> list[str]:
    """`["a", "b"]` for the `@b` of `@a::@b::@c`."""
    path = [symbol_name(token.text)]
    earlier: list[Token] = []
    if _text_before(document, token.span).endswith("::"):
        earlier = [m for m in own_names(document, op) if m.text[0] == "@" and m.span < token.span]
    while earlier and document.buffer.slice(Span(earlier[-1].span.end, token.span.start)).strip() == "::":
        token = earlier.pop()
        path.insert(0, symbol_name(token.text))
    return path


def symbol_of(document: Document, op: Operation, token: Token) -> Operation | None:
    """The op that defines the symbol which a token in `op`'s own text names or defines."""
    if op.symbol is not None and symbol_span(document, op) == token.span:
        return op if defines_symbol(op) else resolve(op, [op.symbol])
    if token.text[0] != "@":
        return None
    path = symbol_path(document, op, token)
    tables = tables_for(op)
    if _text_after(document, token.span).startswith("::") or len(path) > 1:
        # Some dialects look a nested reference up from further out.
        tables += op.ancestors()
    return next((found for table in tables if (found := look_up(table, path))), None)


def tables_for(op: Operation) -> list[Operation]:
    """Where the references in a statement's own text are looked up, in order."""
    if not op.name and op.parsed.alias:
        return [chunk_of(op).module]
    return [*tables_around(op), *([op] if op.has("SymbolTable") else [])]


def defines_symbol(op: Operation) -> bool:
    """False too for an unknown `foo.bar @name` where no symbol can stand, or where `@name` is another op."""
    if op.symbol is None or not is_doubtful(op):
        return op.symbol is not None
    return next(tables_around(op)) is op.parent and resolve(op, [op.symbol]) is op


def symbol_mentions(document: Document, chunk: Chunk, name: str) -> Iterator[tuple[Operation, Token]]:
    """Each `@name`, whatever it means, with the statement that holds it."""
    for token in _names_with(document, chunk, f"@{name}", '@"'):
        if token.text[0] == "@" and symbol_name(token.text) == name:
            yield op_holding(document, token), token


def symbol_uses(document: Document, symbol: Operation) -> list[tuple[Operation, Span]]:
    """The references to a symbol, each with the op that holds it."""
    definition = symbol_span(document, symbol)
    return [
        (op, token.span)
        for op, token in symbol_mentions(document, chunk_of(symbol), symbol.symbol or "")
        if token.span != definition and symbol_of(document, op, token) is symbol
    ]


@per_region
def _aliases(region: Region) -> dict[str, Operation]:
    statements = reversed(region.blocks[0].ops)
    return {op.parsed.alias.name: op for op in statements if not op.name and op.parsed.alias}


def aliases_of(chunk: Chunk) -> dict[str, Operation]:
    """The statement that defines each alias. Of two with one name, the first."""
    return _aliases(chunk.root.regions[0])


def _is_alias(document: Document, span: Span) -> bool:
    """`#name<…>` belongs to the dialect `name`."""
    return not document.buffer.lines[span.end.line].startswith("<", span.end.column)


def alias_mentions(document: Document, chunk: Chunk, name: str) -> list[Span]:
    """The definition too."""
    tokens = _names_with(document, chunk, name)
    return [span for text, span in tokens if text == name and _is_alias(document, span)]
