"""Ops that make a new tensor."""

from collections.abc import Iterator, Sequence
from functools import reduce
from itertools import product

from mlir_lens.dialects.common.checks import same_elements, show_sizes, sized_by, sizes_conflict
from mlir_lens.dialects.common.sizes import GivenSizes
from mlir_lens.dialects.tensor.elements import store_element
from mlir_lens.dialects.tensor.slices import copy_into_slice
from mlir_lens.interfaces.bufferizable import Decisions, TypeView
from mlir_lens.interfaces.bufferization_records import Refusal, Transfer
from mlir_lens.interfaces.combined_sizes import Combination, CombinesSizes
from mlir_lens.interfaces.indices import Extent, as_written, mixed
from mlir_lens.interfaces.required import ranked, tensor_type
from mlir_lens.interfaces.rewriting import Rewrite, Writer, allocate_result
from mlir_lens.interfaces.standard_models import Allocating
from mlir_lens.interfaces.verification import RegionContract, Types, checks
from mlir_lens.ir.attributes import Attribute, IntegerAttr
from mlir_lens.ir.interface import implements
from mlir_lens.ir.layouts import plus
from mlir_lens.ir.nodes import Operation, Region, Value
from mlir_lens.ir.types import INDEX, MemRefType, fits_in_memref
from mlir_lens.rewrite.names import derived
from mlir_lens.rewrite.ops import Index, shaped_type_of


@implements("tensor.from_elements")
class FromElements(Allocating, Rewrite):
    def write(self, op: Operation, out: Writer) -> None:
        buffer = allocate_result(op.results[0], out)
        places = product(*(range(size or 0) for size in shaped_type_of(buffer).shape))
        for element, indices in zip(op.operands, places, strict=True):
            store_element(element, buffer, indices, out)


@implements("tensor.splat")
class Splat(Allocating, GivenSizes, Rewrite):
    def verify(self, op: Operation, decisions: Decisions) -> None:
        element = tensor_type(op.results[0]).element
        if not fits_in_memref(element):
            raise Refusal(op, f"a memref cannot hold elements of type {element.text}")

    def write(self, op: Operation, out: Writer) -> None:
        buffer = allocate_result(op.results[0], out)
        body = out.builder.region([out.builder.argument(shaped_type_of(buffer).element, "init")])
        out.builder.create("linalg.map", {"init": [buffer]}, regions=[body])
        out.builder_within(body.blocks[0]).create("linalg.yield", [out.scalar(op.operands[0])])


def _fill_from_body(op: Operation, buffer: Value, out: Writer) -> None:
    """The op becomes a `linalg.map` around its own body."""
    body = op.regions[0].blocks[0]
    for index in (index for index in body.arguments if index.uses):
        loop = {"dim": IntegerAttr(index.index)}
        out.bind(index, out.builder_within(body).value("linalg.index", (), INDEX, loop, name=index.name))
    out.rename(body.ops[-1], "linalg.yield")
    out.keep(
        "linalg.map",
        has_results=False,
        operands={"inputs": [], "init": [buffer]},
        arguments={body: [out.builder.argument(shaped_type_of(buffer).element, "init")]},
        attributes=dict.fromkeys(op.attributes),
    )


@implements("tensor.generate")
class Generate(Allocating, GivenSizes, Rewrite):
    segment = "dynamicExtents"

    def write(self, op: Operation, out: Writer) -> None:
        _fill_from_body(op, allocate_result(op.results[0], out), out)


checks("tensor.generate")(sized_by(Generate.segment))


@implements("tensor.empty")
class Empty(Allocating, GivenSizes, Rewrite):
    vanishes_unused = True

    def defines_contents(self, result: Value) -> bool:
        return False

    def write(self, op: Operation, out: Writer) -> None:
        if out.owes("allocation"):
            allocate_result(op.results[0], out)


checks("tensor.empty", "tensor.splat")(sized_by(GivenSizes.segment))


def _sum(terms: Sequence[Index], result: Value, suffix: str, out: Writer) -> Index:
    number = sum(term for term in terms if isinstance(term, int))
    values = [term for term in terms if isinstance(term, Value)]
    if not values:
        return number
    total, *rest = [*values, out.index(number)] if number else values
    for term in rest:
        total = out.builder.value("arith.addi", [total, term], INDEX, name=derived(result, suffix))
    return total


@implements("tensor.concat")
class Concat(Allocating, CombinesSizes, Rewrite):
    def combined(self, result: Value, dimension: int) -> Combination:
        is_joined = result.op.attribute("dim") == IntegerAttr(dimension)
        return "arith.addi", [
            Extent(use, dimension) for use in result.op.operands[: None if is_joined else 1]
        ]

    def transfers(self, op: Operation, decisions: Decisions, view: TypeView) -> Sequence[Transfer]:
        why = f"{op.name} builds a new tensor from its inputs"
        return [
            *super().transfers(op, decisions, view),
            *(Transfer("copy", op, use, why) for use in op.operands if use.is_tensor),
        ]

    def write(self, op: Operation, out: Writer) -> None:
        result, stated = op.results[0], op.attribute("dim")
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
            copy_into_slice(out.buffer(operand), buffer, derived(result, "part"), place, out)


@checks("tensor.concat")
def check_concat(op: Operation) -> Iterator[str]:
    inputs, result, along = [*map(ranked, op.operands)], ranked(op.results[0]), op.attribute("dim")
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


@implements("tensor.pad")
class Pad(Concat):
    def combined(self, result: Value, dimension: int) -> Combination:
        low, high = (mixed(result.op, f"static_{side}", side)[dimension] for side in ("low", "high"))
        return "arith.addi", [low, Extent(result.op.operands[0], dimension), high]

    def space(self, result: Value, view: TypeView) -> Attribute | None:
        return view.of(result.op.operands[0]).space

    def predicted_type(self, value: Value, view: TypeView) -> MemRefType:
        return self.buffer_type(value, view)

    def write(self, op: Operation, out: Writer) -> None:
        source, result = op.operands[0], op.results[0]
        low, high = ([*map(out.mixed, mixed(op, f"static_{side}", side))] for side in ("low", "high"))
        inner = out.sizes(source)
        sizes = [
            _sum(terms, result, "size", out) if static is None else static
            for static, *terms in zip(tensor_type(result).shape, low, inner, high, strict=True)
        ]
        buffer = allocate_result(result, out, sizes)
        _fill_from_body(op, buffer, out)
        place = (low, inner, [1] * len(inner))
        copy_into_slice(out.buffer(source), buffer, derived(result, "inner"), place, out)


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
