"""Ops that make a tensor, or look at or change one element of it."""

from collections.abc import Iterator, Sequence
from functools import reduce
from itertools import product

from mlir_lens.dialects.common.checks import (
    indexes,
    ranked,
    same_elements,
    show_sizes,
    sized_by,
    sizes_conflict,
)
from mlir_lens.dialects.tensor.slices import copy_into_slice
from mlir_lens.interfaces.bufferizable import (
    Access,
    Allocating,
    Bufferizable,
    Decisions,
    DestinationStyle,
    Facts,
    Refusal,
    Transfer,
    TypeView,
    tensor_type,
)
from mlir_lens.interfaces.indices import (
    Extent,
    Formula,
    IndexFormula,
    Mixed,
    Sized,
    as_written,
    constant,
    dynamic_size,
    mixed,
)
from mlir_lens.interfaces.rewriting import Buffer, Index, InPlace, Rewrite, Writer, allocate_result, listed
from mlir_lens.interfaces.verification import RegionContract, Types, checks
from mlir_lens.ir.affine import Dim
from mlir_lens.ir.attributes import Attribute, IntegerAttr
from mlir_lens.ir.interface import implements
from mlir_lens.ir.layouts import plus
from mlir_lens.ir.nodes import Operand, Operation, Region, Value
from mlir_lens.ir.types import INDEX, DialectType, MemRefType
from mlir_lens.syntax.pieces import Piece, comments_among, pieces_of


@implements("tensor.extract")
class Extract(Bufferizable):
    pass


@implements("tensor.insert")
class Insert(DestinationStyle):
    pass


@implements("tensor.dim", "tensor.rank")
class ShapeQuery(Bufferizable):
    def access(self, operand: Operand, facts: Facts) -> Access:
        return Access()


@implements("tensor.dim")
class Dimension(IndexFormula):
    def formula(self, op: Operation) -> Formula | None:
        dimension = constant(op.operands[1])
        return None if dimension is None else Formula(Dim(0), [Extent(op.operands[0], dimension)], 1)


@implements("tensor.from_elements")
class FromElements(Allocating):
    pass


class _GivenSizes(Allocating, Sized):
    sizes = "dynamicSizes"

    def size(self, result: Value, dimension: int) -> Mixed:
        return dynamic_size(result, self.sizes, dimension)


@implements("tensor.splat")
class Splat(_GivenSizes):
    def verify(self, op: Operation, decisions: Decisions) -> None:
        element = tensor_type(op.results[0]).element
        if isinstance(element, DialectType) and element.name != "ptr.ptr":
            raise Refusal(op, f"a memref cannot hold elements of type {element.text}")


@implements("tensor.generate")
class Generate(_GivenSizes):
    sizes = "dynamicExtents"


@implements("tensor.empty")
class Empty(_GivenSizes):
    vanishes_unused = True

    def defines_contents(self, result: Value) -> bool:
        return False


@implements("tensor.concat")
class Concat(Allocating):
    def transfers(self, op: Operation, decisions: Decisions, view: TypeView) -> Sequence[Transfer]:
        why = f"{op.name} builds a new tensor from its inputs"
        return [
            *super().transfers(op, decisions, view),
            *(Transfer("copy", op, use, why) for use in op.operands if use.is_tensor),
        ]


@implements("tensor.pad")
class Pad(Concat):
    def space(self, result: Value, view: TypeView) -> Attribute | None:
        return view.of(result.op.operands[0]).space

    def predicted_type(self, value: Value, view: TypeView) -> MemRefType:
        return self.buffer_type(value, view)


@implements("tensor.extract")
class ExtractForm(Rewrite):
    memref_name = "memref.load"


@implements("tensor.dim", "tensor.rank")
class ShapeQueryForm(Rewrite):
    def write(self, op: Operation, out: Writer) -> None:
        out.keep(name=op.name.replace("tensor.", "memref."))


def _store(element: Operand, buffer: Buffer, indices: Sequence[Index], out: Writer) -> None:
    place = listed([*map(out.index, indices)])
    out.emit(f"memref.store {out.name(element)}, {buffer.name}[{place}] : {out.spell(buffer.type)}")


@implements("tensor.insert")
class InsertForm(InPlace):
    def update(self, op: Operation, out: Writer) -> None:
        _store(op.operands[0], out.buffer(op.operands[1]), [*map(out.name, op.operands[2:])], out)


@implements("tensor.from_elements")
class FromElementsForm(Rewrite):
    def write(self, op: Operation, out: Writer) -> None:
        buffer = allocate_result(op.results[0], out)
        places = product(*(range(size or 0) for size in buffer.type.shape))
        for element, indices in zip(op.operands, places, strict=True):
            _store(element, buffer, indices, out)


@implements("tensor.empty")
class EmptyForm(Rewrite):
    def write(self, op: Operation, out: Writer) -> None:
        if out.owes("allocation"):
            allocate_result(op.results[0], out)


def _map_header(buffer: Buffer, out: Writer) -> str:
    argument = f"{out.fresh(None, 'init')}: {out.spell(buffer.type.element)}"
    return f"linalg.map outs({buffer.name} : {out.spell(buffer.type)}) ({argument}) "


@implements("tensor.splat")
class SplatForm(Rewrite):
    def write(self, op: Operation, out: Writer) -> None:
        buffer = allocate_result(op.results[0], out)
        element = f"{out.name(op.operands[0])} : {out.spell(buffer.type.element)}"
        out.emit(f"{_map_header(buffer, out)}{{ linalg.yield {element} }}")


def _fill_from_body(op: Operation, buffer: Buffer, out: Writer) -> None:
    """The op becomes a `linalg.map` around its own body."""
    body = op.regions[0].blocks[0]
    used = [index for index in body.arguments if index.uses]
    out.relabel(body, (), [f"{index.name} = linalg.index {index.index} : index" for index in used])
    out.rename(body.ops[-1], "linalg.yield")
    out.keep([Piece("other", _map_header(buffer, out)), *comments_among(pieces_of(op)), Piece("region", "")])


@implements("tensor.generate")
class GenerateForm(Rewrite):
    def write(self, op: Operation, out: Writer) -> None:
        _fill_from_body(op, allocate_result(op.results[0], out), out)


def _sum(terms: Sequence[Index], result: Value, suffix: str, out: Writer) -> Index:
    number = sum(term for term in terms if isinstance(term, int))
    names = [term for term in terms if isinstance(term, str)]
    if not names:
        return number
    total, *rest = [*names, out.index(number)] if number else names
    for term in rest:
        earlier, total = total, out.fresh(result, suffix)
        out.emit(f"{total} = arith.addi {earlier}, {term} : index")
    return total


@implements("tensor.pad")
class PadForm(Rewrite):
    def write(self, op: Operation, out: Writer) -> None:
        source, result = op.operands[0], op.results[0]
        low, high = ([*map(out.name, mixed(op, f"static_{side}", side))] for side in ("low", "high"))
        inner = out.sizes(source)
        sizes = [
            _sum(terms, result, "size", out) if static is None else static
            for static, *terms in zip(tensor_type(result).shape, low, inner, high, strict=True)
        ]
        buffer = allocate_result(result, out, sizes)
        _fill_from_body(op, buffer, out)
        place = (low, inner, [1] * len(inner))
        copy_into_slice(out.buffer(source), buffer, out.fresh(result, "inner"), place, out)


@implements("tensor.concat")
class ConcatForm(Rewrite):
    def write(self, op: Operation, out: Writer) -> None:
        result, stated = op.results[0], op.attributes["dim"]
        assert isinstance(stated, IntegerAttr)
        axis, shape = stated.value, tensor_type(result).shape
        parts = [*map(out.sizes, op.operands)]
        starts: list[Index] = [0]
        for part in parts if shape[axis] is None else parts[:-1]:
            starts.append(_sum([starts[-1], part[axis]], result, "offset", out))
        buffer = allocate_result(result, out, [*parts[0][:axis], starts[-1], *parts[0][axis + 1 :]])
        for operand, start, part in zip(op.operands, starts, parts, strict=False):
            offsets = [start if dimension == axis else 0 for dimension in range(len(shape))]
            place = (offsets, part, [1] * len(shape))
            copy_into_slice(out.buffer(operand), buffer, out.fresh(result, "part"), place, out)


checks("tensor.extract")(indexes("tensor"))
checks("tensor.insert")(indexes("dest"))
checks("tensor.empty", "tensor.splat")(sized_by(Splat.sizes))
checks("tensor.generate")(sized_by(Generate.sizes))


@implements("tensor.generate", "tensor.pad")
class ElementByIndex(RegionContract):
    counterpart = "element type"

    def entry_types(self, region: Region) -> Types:
        return [INDEX] * ranked(region.op.results[0]).rank

    def yielded_types(self, region: Region) -> Types:
        return [ranked(region.op.results[0]).element]


@checks("tensor.pad")
def check_pad(op: Operation) -> Iterator[str]:
    source, result = ranked(op.operands[0]), ranked(op.results[0])
    low, high = (as_written(mixed(op, f"static_{side}", side)) for side in ("low", "high"))
    if len(low) != source.rank or len(high) != source.rank:
        yield f"needs a low and a high padding for each dimension of {source}"
    padded = [plus(size, plus(*pair)) for size, *pair in zip(source.shape, low, high, strict=True)]
    if sizes_conflict(padded, result.shape):
        yield f"gives the shape {show_sizes(padded)}, which is not that of {result}"


@checks("tensor.concat")
def check_concat(op: Operation) -> Iterator[str]:
    inputs, result, along = [*map(ranked, op.operands)], ranked(op.results[0]), op.attributes["dim"]
    if not isinstance(along, IntegerAttr):
        return
    if along.value >= result.rank:
        yield f"joins along dimension {along.value}, but {result} has rank {result.rank}"
    for part in inputs:
        yield from same_elements(part, result)
        if sizes_conflict(
            [None if at == along.value else n for at, n in enumerate(part.shape)], result.shape
        ):
            yield f"cannot make {part} a part of {result}"
    total = reduce(plus, [part.shape[along.value] for part in inputs])
    if sizes_conflict([total], [result.shape[along.value]]):
        yield f"gives the size {total} in dimension {along.value}, which is not that of {result}"
