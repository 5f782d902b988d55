"""What to tell the user about an op in an earlier release's spelling, and the edits that update it."""

from collections.abc import Callable, Sequence
from itertools import count, pairwise
from math import prod
from typing import NamedTuple

from mlir_lens.ir.affine import Dim
from mlir_lens.ir.attributes import AffineMapAttr, ArrayAttr, integers
from mlir_lens.ir.nodes import Operation
from mlir_lens.ir.types import INDEX, ShapedType, element_of
from mlir_lens.syntax.chunk import chunk_of
from mlir_lens.syntax.cursor import TokenKind
from mlir_lens.syntax.layout import name_span, operand_span, tokens
from mlir_lens.syntax.lexical import VALUE_NAME
from mlir_lens.text.buffer import indentation, line_length
from mlir_lens.text.edits import TextEdit, insert
from mlir_lens.text.positions import Span

# The last release in which the region of linalg.map has no argument for the init.
_LAST_MAP_WITHOUT_INIT = 21


class Outdated(NamedTuple):
    """`edits` is empty where no edit is sure to keep the op's meaning."""

    message: str
    span: Span
    edits: list[TextEdit]


def outdated(op: Operation) -> Outdated | None:
    """`None` unless the op is written in a way that only releases before MLIR 22 accept."""
    shape = op.shape
    release = shape.definition.last_release if shape.definition else 0
    if op.name == "linalg.map" and op.regions and 0 < len(op.regions[0].arguments) == len(op.operands) - 1:
        release = _LAST_MAP_WITHOUT_INIT
    if not release or shape.problem:
        return None
    written = shape.spelling if "." in shape.spelling else op.name
    today = _REPLACEMENTS.get(written, op.name)
    if today != written:
        message = f"'{written}' exists up to MLIR {release}; MLIR 22 has '{today}' in its place"
    elif written in chunk_of(op).catalog.op_names(written.partition(".")[0]):
        message = f"this is how '{written}' is written up to MLIR {release}; MLIR 22 rejects it"
    else:
        message = f"'{written}' exists up to MLIR {release}; MLIR 22 does not have it"
    return Outdated(message, name_span(op), _edits(op, written, today) if shape.understood else [])


def _edits(op: Operation, written: str, today: str) -> list[TextEdit]:
    renaming = [TextEdit(name_span(op), f'"{today}"' if op.shape.generic else today)] * (today != written)
    if op.shape.generic:
        return renaming if written in _SAME_GENERIC_FORM else []
    update = _UPDATES.get(written)
    changes = update(op) if update else []
    return [] if changes is None else renaming + changes


def _spans(op: Operation, kind: TokenKind) -> list[Span]:
    return [token.span for token in tokens(op) if token.kind == kind]


def _shaped(op: Operation) -> ShapedType | None:
    result = op.results[0].type
    return result if isinstance(result, ShapedType) else None


def _fresh_name(op: Operation, stem: str) -> str:
    taken = {*VALUE_NAME.findall("".join(chunk_of(op).lines))}
    names = (f"%{stem}_{number}" if number else f"%{stem}" for number in count())
    return next(name for name in names if name not in taken)


class _Prelude:
    """New ops to put before `op`."""

    def __init__(self, op: Operation) -> None:
        self._op = op
        self._statements: list[str] = []

    def add(self, stem: str, text: str) -> str:
        """Gives the new result's name. It includes that of `op`, so that fixes made together do not clash."""
        own = self._op.results[0].name[1:] or f"line{self._op.line + 1}"
        name = _fresh_name(self._op, f"{stem}_{own}")
        self._statements.append(f"{name} = {text}")
        return name

    def edits(self) -> list[TextEdit]:
        chunk, start = chunk_of(self._op), self._op.span.start
        line = chunk.lines[start.line - chunk.first_line]
        between = (line[line_length(line) :] or "\n") + indentation(line)
        return [insert(start, statement + between) for statement in self._statements]


def _state_tensor_result(op: Operation) -> list[TextEdit]:
    return [insert(_spans(op, "type")[-1].end, f" to {op.results[0].type}")]


def _state_operand_type(op: Operation) -> list[TextEdit]:
    first, *others = _spans(op, "type")
    return [] if others else [insert(first.start, f"{op.operands[0].type} to ")]


def _state_output_shape(op: Operation) -> list[TextEdit] | None:
    result, groups, source = _shaped(op), op.attributes["reassociation"], op.operands[0]
    if result is None or not isinstance(groups, ArrayAttr):
        return None
    prelude, sizes = _Prelude(op), [*map(str, result.shape)]
    for number, group in enumerate(map(integers, groups.items)):
        if not all(0 <= at < result.rank for at in group):
            return None
        dynamic = [at for at in group if result.shape[at] is None]
        factor = prod(size for at in group if (size := result.shape[at]) is not None)
        if len(dynamic) > 1 or (dynamic and not factor):
            return None
        for at in dynamic:
            index = prelude.add(f"c{number}", f"arith.constant {number} : index")
            dialect = op.name.partition(".")[0]
            sizes[at] = prelude.add(f"dim{number}", f"{dialect}.dim {source.name}, {index} : {source.type}")
            if factor != 1:
                divisor = prelude.add(f"factor{number}", f"arith.constant {factor} : index")
                sizes[at] = prelude.add(f"size{at}", f"arith.divui {sizes[at]}, {divisor} : index")
    if "None" in sizes:
        return None
    return [*prelude.edits(), insert(_spans(op, "attribute")[0].end, f" output_shape [{', '.join(sizes)}]")]


def _index_position(op: Operation) -> list[TextEdit]:
    """`[%i : i32]` becomes `[%index]`."""
    prelude, edits = _Prelude(op), []
    for position in op.segment("position"):
        name = position.name
        if position.type != INDEX:
            name = prelude.add("index", f"arith.index_castui {name} : {position.type} to index")
        edits.append(TextEdit(Span(operand_span(position).start, _spans(op, "type")[0].end), name))
    return prelude.edits() + edits


def _state_extracted_type(op: Operation) -> list[TextEdit]:
    return [*_index_position(op), insert(_spans(op, "type")[-1].start, f"{op.results[0].type} from ")]


def _state_inserted_type(op: Operation) -> list[TextEdit]:
    return [*_index_position(op), insert(_spans(op, "type")[-1].start, f"{op.operands[0].type} into ")]


def _state_maps(op: Operation) -> list[TextEdit]:
    return [insert(name_span(op).end, f" indexing_maps = {op.attributes['indexing_maps']}")]


def _state_kind(op: Operation) -> list[TextEdit] | None:
    """Unlike the old ops, linalg.elementwise converts no elements and needs a map for a scalar."""
    types = [operand.type for operand in op.operands if operand.type]
    if not types or not isinstance(types[-1], ShapedType) or len(set(map(element_of, types))) > 1:
        return None
    text, rank = f" kind={op.attributes['kind']}", types[-1].rank
    ranks = [type_.rank if isinstance(type_, ShapedType) else 0 for type_ in types]
    if set(ranks) != {rank}:
        maps = [AffineMapAttr(rank, 0, [*map(Dim, range(own))]) for own in ranks]
        text += f" indexing_maps = {ArrayAttr(maps)}"
    edits = [insert(name_span(op).end, text)]
    if op.attributes.keys() <= {"kind", "fun", "cast"}:
        edits += [
            TextEdit(Span(before.span.end, token.span.end), "")
            for before, token in pairwise(tokens(op))
            if token.kind == "attribute" and before.span.end.line == token.span.start.line
        ]
    return edits


def _add_init_argument(op: Operation) -> list[TextEdit] | None:
    init = op.operands[-1].type
    if init is None or op.regions[0].blocks[0].label:
        return None
    closing = _spans(op, "punctuation")[-1]
    return [insert(closing.start, f", {_fresh_name(op, 'init')}: {element_of(init)}")]


def _yield_from_gpu(op: Operation) -> list[TextEdit]:
    return [
        TextEdit(name_span(last), "gpu.yield") for last in op.children[-1:] if last.name == "vector.yield"
    ]


def _comma_after_format(op: Operation) -> list[TextEdit]:
    return [insert(_spans(op, "attribute")[-1].end, ",")]


def _drop_size(op: Operation) -> list[TextEdit]:
    return [TextEdit(Span(_spans(op, "attribute")[0].start, operand_span(op.operands[0]).start), "")]


def _drop_op(op: Operation) -> list[TextEdit]:
    return [TextEdit(op.span, "")]


# The ops that keep their old definition here, because their operands differ from their replacement's.
_REPLACEMENTS = {
    "vector.extractelement": "vector.extract",
    "vector.insertelement": "vector.insert",
    "vector.splat": "vector.broadcast",
}
_SAME_GENERIC_FORM: Sequence[str] = (
    "bufferization.to_memref",
    "llvm.intr.experimental.stepvector",
    "tensor.pack",
    "tensor.unpack",
    "tosa.int_div",
    "tosa.reduce_prod",
    "tosa.variable.read",
    "tosa.variable.write",
    "vector.splat",
)
# The edits besides the new name, or `None` if the op cannot be updated.
_UPDATES: dict[str, Callable[[Operation], list[TextEdit] | None]] = {
    "bufferization.to_memref": _state_operand_type,
    "bufferization.to_tensor": _state_tensor_result,
    "gpu.module_end": _drop_op,
    "gpu.printf": _comma_after_format,
    "linalg.batch_matmul_transpose_a": _state_maps,
    "linalg.batch_matmul_transpose_b": _state_maps,
    "linalg.elemwise_binary": _state_kind,
    "linalg.elemwise_unary": _state_kind,
    "linalg.map": _add_init_argument,
    "linalg.matmul_transpose_a": _state_maps,
    "linalg.matmul_transpose_b": _state_maps,
    "llvm.intr.lifetime.end": _drop_size,
    "llvm.intr.lifetime.start": _drop_size,
    "memref.expand_shape": _state_output_shape,
    "tensor.expand_shape": _state_output_shape,
    "vector.extractelement": _state_extracted_type,
    "vector.insertelement": _state_inserted_type,
    "vector.splat": _state_operand_type,
    "vector.warp_execute_on_lane_0": _yield_from_gpu,
}
