"""Hovers on aliases, blocks and symbols."""

from collections.abc import Iterator, Sequence

from mlir_lens.ide.markdown import code, code_block, escape, line_link
from mlir_lens.ide.outline import header_end
from mlir_lens.ide.targets import AliasTarget, BlockTarget, SymbolTarget, Target, definition_of
from mlir_lens.ir.attributes import StringAttr, show_name
from mlir_lens.ir.dominance import is_reachable, predecessors
from mlir_lens.ir.nodes import Block, Operation
from mlir_lens.ir.terms import LONGEST_TEXT
from mlir_lens.syntax.chunk import chunk_of
from mlir_lens.syntax.tokens import excerpt, is_directive
from mlir_lens.text.display import LONGEST_SHOWN, shortened
from mlir_lens.text.positions import Span
from mlir_lens.workspace.document import Document

_MOST_ITEMS = 20
_LONGEST_REMARK = 300


def entity_hover(document: Document, target: Target) -> list[str]:
    """The paragraphs, in Markdown. There are none for other targets."""
    match target:
        case AliasTarget():
            head, *rest = _alias(document, target)
        case BlockTarget(block=block):
            head, *rest = _block(block)
        case SymbolTarget(op=op):
            head, *rest = _symbol(document, op)
        case _:
            return []
    definition = definition_of(document, target)
    if definition and definition != target.span:
        head += f" · defined on {line_link(document.uri, definition.start.line)}"
    return [head, *rest]


def _alias(document: Document, target: AliasTarget) -> Iterator[str]:
    statement = target.statement
    alias = statement.parsed.alias
    assert alias
    yield f"{'Type' if alias.name[0] == '!' else 'Attribute'} alias {code(alias.name)}"
    yield code_block(excerpt(document.buffer.lines, statement.span, LONGEST_SHOWN))
    if len(alias.text) <= LONGEST_TEXT:
        term = chunk_of(statement).reader.terms.alias(alias.name)
        if term and term.text.split() != alias.text.split() and len(term.text) <= LONGEST_SHOWN:
            yield f"That is {code(term.text)}."
    yield from _remarks(document, statement)


def _block(block: Block) -> Iterator[str]:
    region = block.region
    op = region.op
    within = f"region #{region.index} of " if len(op.regions) > 1 else ""
    owner = code(op.name) + (f" {code('@' + show_name(op.symbol))}" if op.symbol else "")
    yield f"Block #{region.blocks.index(block)} {_name_of(block)} of {within}{owner}"
    arguments = [f"{value.name}: {value.type or '?'}" for value in block.arguments]
    if arguments:
        yield f"Arguments: {_listed([*map(code, arguments)])}"
    for title, blocks in (("Predecessors", predecessors(block)), ("Successors", block.successors)):
        if blocks:
            yield f"{title}: {_listed([*map(_name_of, dict.fromkeys(blocks))])}"
    if not is_reachable(block):
        yield "No path from the entry block leads here."


def _name_of(block: Block) -> str:
    return code(block.label.name) if block.label else "the entry block"


def _listed(items: Sequence[str]) -> str:
    more = f" and {len(items) - _MOST_ITEMS:,} more" if items[_MOST_ITEMS:] else ""
    return ", ".join(items[:_MOST_ITEMS]) + more


def _symbol(document: Document, op: Operation) -> Iterator[str]:
    attributes = dict(op.attributes)
    stated = attributes.pop("sym_visibility", None)
    visibility = stated.value if isinstance(stated, StringAttr) else "public" if op.parsed.understood else ""
    tables = [outer.symbol for outer in op.ancestors() if outer.symbol]
    path = "::".join(f"@{show_name(name)}" for name in [*reversed(tables), op.symbol or ""])
    yield " ".join(filter(None, [f"**{escape(op.name)}**", escape(shortened(visibility)), code(path)]))
    header = excerpt(document.buffer.lines, Span(op.span.start, header_end(op)), LONGEST_SHOWN)
    yield code_block(header)
    yield from _remarks(document, op)
    attributes.pop("sym_name", None)
    if attributes and op.parsed.understood:
        shown = [code(f"{name} = {shortened(value.text, 120)}") for name, value in attributes.items()]
        yield f"Attributes: {_listed(shown)}"


def _remarks(document: Document, op: Operation) -> Iterator[str]:
    """The comment just above a definition."""
    lines, remarks = document.buffer.lines, []
    for line in reversed(lines[max(op.line - _MOST_ITEMS, 0) : op.line]):
        comment = line[:LONGEST_TEXT].strip()
        if not comment.startswith("//") or comment.startswith("// -----") or is_directive(comment):
            break
        remarks.append(comment.lstrip("/")[:_LONGEST_REMARK].strip())
    if any(remarks):
        yield f"Comment: {escape(' '.join(reversed(remarks)))}"
