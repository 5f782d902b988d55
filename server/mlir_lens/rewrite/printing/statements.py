"""The text of an op or a block label as it now is."""

from collections.abc import Sequence
from itertools import groupby

from mlir_lens.ir.nodes import Block, Operation, Value
from mlir_lens.ir.scopes import base_name
from mlir_lens.rewrite.printing.composing import Composer, names_in_text
from mlir_lens.rewrite.printing.forms import Form, Piece, Pieces, comments_among
from mlir_lens.rewrite.printing.lines import reindented
from mlir_lens.rewrite.printing.merging import merged
from mlir_lens.rewrite.printing.printer import type_of
from mlir_lens.rewrite.tree import EditedTree
from mlir_lens.text.buffer import split_lines


def own_text(op: Operation, tree: EditedTree, indent: str | None = None) -> list[str]:
    """The text around each of the op's regions, for a line with `indent` or else where it was written."""
    form, location = tree.text_of(op)
    if indent not in (None, form.indent) and any("\n" in it.text for it in (*form.head, *form.pieces)):
        # Blanks within a token may be part of what it means.
        head, pieces = (
            [
                it._replace(text=reindented(it.text, form.indent, indent or "")) if it.kind == "gap" else it
                for it in part
            ]
            for part in (form.head, form.pieces)
        )
        form = Form(head, pieces, form.parsed)
    parts = form.filled(names_in_text(op))
    parts[0] = _head(op.results, form.head) + parts[0]
    parts[-1] += location
    return parts


def first_line_of(op: Operation, tree: EditedTree) -> str:
    return split_lines(own_text(op, tree)[0] + "{" * bool(op.regions))[0].rstrip()


def _head(results: Sequence[Value], written: Pieces) -> str:
    """The result names and the `=`."""
    if not results or not results[0].name:
        return "".join(piece.text for piece in comments_among(written)).lstrip()
    if len(results) == 1 and len(written) in (0, 4) and not comments_among(written):
        return results[0].name + ("".join([piece.text for piece in written[1:]]) or " = ")
    groups = [(name, len([*group])) for name, group in groupby(base_name(value.name) for value in results)]
    words = [piece for piece in written if piece.kind != "gap"]
    sizes = [
        int(words[n + 2].text, 0) if words[n + 1].text == ":" else 1
        for n, it in enumerate(words)
        if it.number >= 0
    ]
    if sizes == [size for _, size in groups]:
        return "".join(groups[piece.number][0] if piece.number >= 0 else piece.text for piece in written)
    equals = next((index for index, piece in enumerate(written) if piece.text == "="), None)
    names = ", ".join(name if size == 1 else f"{name}:{size}" for name, size in groups)
    if equals is None:
        return f"{names} = "
    comments = "".join(piece.text for piece in comments_among(written[:equals])).lstrip()
    return f"{comments}{names} {''.join(piece.text for piece in written[equals:])}"


def label_text(block: Block, tree: EditedTree, composer: Composer) -> str:
    assert block.label
    owner = block.region.op
    spell = composer.spelling(owner, owner.parsed.aliases_used | block.label.parsed.aliases_used)
    space = Piece("gap", " ")
    pieces = [Piece("label", block.label.name)]
    for value in block.arguments:
        pieces += [Piece("punctuation", ","), space] if value.index else [Piece("punctuation", "(")]
        pieces += [
            Piece("argument", value.name),
            Piece("punctuation", ":"),
            space,
            Piece("type", spell(type_of(value))),
        ]
        if location := tree.argument_locations.get(value):
            pieces += [space, Piece("location", location)]
    pieces += [Piece("punctuation", ")")] * bool(block.arguments) + [Piece("punctuation", ":")]
    if source := tree.source_labels.get(block):
        names = [piece for piece in source.pieces if piece.kind == "argument"]
        if len(names) == len(block.arguments) and not any(piece.kind == "location" for piece in pieces):
            pieces = _with_locations(pieces, source.pieces)
        pieces = merged(source.pieces, _text, pieces, _text, composer.chunk.reader.terms)
    return "".join(piece.text for piece in pieces)


def _with_locations(pieces: Pieces, written: Pieces) -> list[Piece]:
    """For a label whose arguments were only renamed."""
    words = [piece for piece in written if piece.kind != "gap"]
    following = (words[index + 1] for index, piece in enumerate(words) if piece.kind == "type")
    result = []
    for piece in pieces:
        result.append(piece)
        if piece.kind == "type" and (after := next(following)).kind == "location":
            result += [Piece("gap", " "), after]
    return result


def _text(piece: Piece) -> str:
    return piece.text
