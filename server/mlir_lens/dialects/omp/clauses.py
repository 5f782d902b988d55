"""OpenMP's clauses. A modifier that no feature asks for is read but not kept."""

from mlir_lens.dialects.common.clauses import colon_type, read_symbol, read_typed_use
from mlir_lens.ir.attributes import ArrayAttr, Attribute, StringAttr
from mlir_lens.ir.parsed import Named
from mlir_lens.syntax.formats.hooks import Slot, directive
from mlir_lens.syntax.formats.reading import Reading
from mlir_lens.syntax.parser import OpParser

# The clauses that give the region its arguments, in the order of the text and of those arguments.
_BINDING_CLAUSES = {
    "has_device_addr": "has_device_addr",
    "host_eval": "host_eval",
    "in_reduction": "in_reduction",
    "map_entries": "map",
    "private": "private",
    "reduction": "reduction",
    "task_reduction": "task_reduction",
    "use_device_addr": "use_device_addr",
    "use_device_ptr": "use_device_ptr",
}


@directive("SynchronizationHint", "omp")
@directive("MapClause", "omp")
@directive("ClauseAttr", "omp")
@directive("CaptureType", "omp")
def keywords(parser: OpParser, attribute: Slot) -> None:
    attribute.attribute = StringAttr(", ".join(parser.separated(parser.keyword)))


@directive("OrderClause", "omp")
def order(parser: OpParser, kind: Slot, _modifier: Slot) -> None:
    if parser.accept_keyword("reproducible", "unconstrained"):
        parser.expect(":")
    keywords(parser, kind)


@directive("ScheduleClause", "omp")
def schedule(parser: OpParser, kind: Slot, _modifier: Slot, _simd: Slot, chunk: Slot, type_: Slot) -> None:
    kind.attribute = StringAttr(parser.keyword())
    if parser.accept("="):
        read_typed_use(parser, chunk, type_)
    while parser.accept(","):
        parser.keyword()


@directive("GrainsizeClause", "omp")
@directive("NumTasksClause", "omp")
def granularity(parser: OpParser, _modifier: Slot, value: Slot, type_: Slot) -> None:
    if parser.accept("strict"):
        parser.expect(",")
    read_typed_use(parser, value, type_)


@directive("MembersIndex", "omp")
def member_indices(parser: OpParser, indices: Slot) -> None:
    indices.attribute = ArrayAttr(parser.separated(parser.attribute))


@directive("AllocateAndAllocator", "omp")
def allocations(parser: OpParser, values: Slot, types: Slot, allocators: Slot, allocator_types: Slot) -> None:
    def item() -> None:
        read_typed_use(parser, allocators, allocator_types)
        parser.expect("->")
        read_typed_use(parser, values, types)

    parser.separated(item)


@directive("AlignedClause", "omp")
def aligned(parser: OpParser, values: Slot, types: Slot, alignments: Slot) -> None:
    def item() -> Attribute:
        read_typed_use(parser, values, types)
        parser.expect("->")
        return parser.attribute()

    alignments.attribute = ArrayAttr(parser.separated(item))


@directive("LinearClause", "omp")
def linear(parser: OpParser, values: Slot, types: Slot, steps: Slot) -> None:
    def item() -> None:
        values.uses.append(parser.use())
        parser.expect("=")
        read_typed_use(parser, steps, types)

    parser.separated(item)


@directive("Copyprivate", "omp")
def copy_private(parser: OpParser, values: Slot, types: Slot, functions: Slot) -> None:
    def item() -> Attribute:
        values.uses.append(parser.use())
        parser.expect("->")
        function = read_symbol(parser)
        types.types.append(colon_type(parser))
        return function

    functions.attribute = ArrayAttr(parser.separated(item))


@directive("DependVarList", "omp")
def dependences(parser: OpParser, values: Slot, types: Slot, kinds: Slot) -> None:
    def item() -> Attribute:
        kind = StringAttr(parser.keyword())
        parser.expect("->")
        read_typed_use(parser, values, types)
        return kind

    kinds.attribute = ArrayAttr(parser.separated(item))


@directive("LoopTransformClis", "omp")
def transformed_loops(parser: OpParser, generated: Slot, transformed: Slot) -> None:
    if parser.peek("("):
        generated.uses = parser.uses_in("()")
    parser.expect("<", "-")
    transformed.uses = parser.uses_in("()")


@directive("PrivateRegion", "omp")
@directive("PrivateReductionRegion", "omp")
@directive("InReductionPrivateRegion", "omp")
@directive("InReductionPrivateReductionRegion", "omp")
@directive("TaskReductionRegion", "omp")
@directive("TargetOpRegion", "omp")
@directive("UseDeviceAddrUseDevicePtrRegion", "omp")
def region_with_arguments(parser: OpParser, region: Slot, *slots: Slot) -> None:
    allowed = {slot.name for slot in slots}
    arguments: list[Named] = []
    for keyword, prefix in _BINDING_CLAUSES.items():
        if f"{prefix}_vars" in allowed and parser.accept(keyword):
            arguments += _read_binding_clause(region.reading, prefix)
    parser.region(arguments)


def _read_binding_clause(op: Reading, prefix: str) -> list[Named]:
    """`([mod: m,] [byref] [@recipe] %value -> %argument [[map_idx=0]], … : types) [private_barrier]`"""
    parser = op.parser
    uses = op.uses[f"{prefix}_vars"] = []
    recipes: list[Attribute] = []

    def binding() -> int:
        parser.accept("byref")
        if parser.peek("@"):
            recipes.append(read_symbol(parser))
        uses.append(parser.use())
        parser.expect("->")
        name = parser.use("argument")
        if parser.peek("["):
            parser.bracketed()
        return name

    parser.expect("(")
    if parser.accept("mod"):
        parser.expect(":")
        parser.keyword()
        parser.expect(",")
    names = parser.separated(binding)
    parser.expect(":")
    types = op.types[f"{prefix}_vars"] = [*parser.types()]
    parser.expect(")")
    parser.accept("private_barrier")
    if recipes:
        op.attributes[f"{prefix}_syms"] = ArrayAttr(recipes)
    if len(names) != len(types):
        parser.fail(f"{len(names)} values are given {len(types)} types")
    return [*map(Named, names, types)]
