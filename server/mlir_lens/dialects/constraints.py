"""Checks an op against what ODS declares. It is silent wherever a type or a constraint is not understood."""

from collections.abc import Callable, Iterator, Mapping, Sequence
from typing import Literal, NamedTuple

from mlir_lens.dialects.common.checks import sizes_conflict
from mlir_lens.ir.definitions import Declared, OpDefinition
from mlir_lens.ir.parsed import Parsed
from mlir_lens.ir.remembered import per_parse
from mlir_lens.ir.terms import surely_differ
from mlir_lens.ir.type_predicates import describe, holds
from mlir_lens.ir.type_rules import TRANSFORMS
from mlir_lens.ir.types import DialectType, ShapedType, Type, element_of
from mlir_lens.syntax.formats.reading import segments
from mlir_lens.syntax.parser import Syntax

Culprit = Literal["operand", "result", "op"]


class Violation(NamedTuple):
    """`number` is the index of the operand or result that is at fault."""

    place: Culprit
    number: int
    message: str


class _Typed(NamedTuple):
    place: Culprit
    number: int
    label: str
    type: Type


@per_parse
def constraint_violations(parsed: Parsed) -> Sequence[Violation]:
    """At most one for each operand and result."""
    first: dict[object, Violation] = {}
    if parsed.understood and parsed.definition:
        for violation in _violations(parsed, parsed.definition):
            first.setdefault(violation if violation.place == "op" else violation[:2], violation)
    return [*first.values()]


def _violations(parsed: Parsed, definition: OpDefinition) -> Iterator[Violation]:
    for message in _missing_parts(parsed, definition):
        yield Violation("op", 0, f"'{parsed.name}' {message}")
    values = _typed_values(parsed, definition)
    refused: set[Type] = set()
    for part in (*definition.operands, *definition.results):
        for place, number, label, type_ in values[part.name]:
            # Where one written type goes for several values, once is enough.
            if type_ not in refused and holds(part.accepts, type_) is False:
                refused.add(type_)
                message = f"{label} of '{parsed.name}' must be {describe(part.accepts)}, not {type_.text}"
                yield Violation(place, number, message)
    if not refused:
        yield from _unlike_values(definition, values)
        yield from _broken_rules(definition, values)


def _missing_parts(parsed: Parsed, definition: OpDefinition) -> Iterator[str]:
    # A hand-written syntax or directive need not keep every attribute that it reads.
    if parsed.generic or Syntax not in definition.interfaces:
        spelled = () if parsed.generic else definition.format.attributes_spelled()
        for attribute in definition.attributes:
            if (
                attribute.required
                and attribute.name not in parsed.attributes
                and attribute.name not in spelled
            ):
                yield f"needs the attribute '{attribute.name}'"
    if parsed.generic:
        for what, declared, count in (
            ("result", definition.results, len(parsed.result_types)),
            ("region", definition.regions, len(parsed.region_arguments)),
            ("successor", definition.successors, len(parsed.successors)),
        ):
            least = sum(part.arity == "one" for part in declared)
            if count < least or (count > least and least == len(declared)):
                wanted = f"{'at least ' * (least < len(declared))}{least} {what}{'s' * (least != 1)}"
                yield f"has {wanted}, not {count}"


def _typed_values(parsed: Parsed, definition: OpDefinition) -> dict[str, list[_Typed]]:
    """Each operand, result and attribute whose type is known, by its ODS name."""

    def typed(
        place: Culprit, declared: Sequence[Declared], at: Mapping[str, slice], types: Sequence[Type | None]
    ) -> dict[str, list[_Typed]]:
        return {
            name: [
                _Typed(place, number, f"{place} {number} ({name})", type_)
                for number in range(len(types))[at.get(name, slice(0))]
                if (type_ := types[number])
            ]
            for name, *_ in declared
        }

    result_sizes = parsed.attributes.get("resultSegmentSizes")
    results_at = None if result_sizes else segments(definition.results, len(parsed.result_types), {})
    return {
        **{
            name: [_Typed("op", 0, f"'{name}'", it.type)] for name, it in parsed.attributes.items() if it.type
        },
        **typed("operand", definition.operands, parsed.segments, [named.type for named in parsed.operands]),
        **typed("result", definition.results, results_at or {}, parsed.result_types),
    }


def _elements_differ(first: Type, second: Type) -> bool:
    if isinstance(first, DialectType) or isinstance(second, DialectType):
        return False
    return surely_differ(element_of(first), element_of(second))


def _ranks_differ(first: Type, second: Type) -> bool:
    if not isinstance(first, ShapedType) or not isinstance(second, ShapedType):
        return False
    return first.ranked and second.ranked and first.rank != second.rank


def _shapes_differ(first: Type, second: Type) -> bool:
    if not isinstance(first, ShapedType) or not isinstance(second, ShapedType):
        return False
    return first.ranked and second.ranked and sizes_conflict(first.shape, second.shape)


def _incompatible(first: Type, second: Type) -> bool:
    if isinstance(first, ShapedType) and isinstance(second, ShapedType):
        return _elements_differ(first, second) or _shapes_differ(first, second)
    return first.exact and second.exact and first != second


_DIFFER: dict[str, Callable[[Type, Type], bool]] = {
    "element type": _elements_differ,
    "rank": _ranks_differ,
    "shape": _shapes_differ,
}


def _unlike_values(definition: OpDefinition, values: Mapping[str, list[_Typed]]) -> Iterator[Violation]:
    # This one trait lets a dynamic size stand for any other.
    types_differ = _incompatible if "SameOperandsAndResultType" in definition.traits else surely_differ
    same = [("type", names) for names in definition.same_types if not definition.matches_in_pairs(names)]
    for aspect, names in (*same, *definition.alike):
        differ = _DIFFER.get(aspect, types_differ)
        group = [value for name in names for value in values.get(name, ())]
        for value in group[1:]:
            if differ(group[0].type, value.type):
                message = (
                    f"{value.label} of '{definition.name}' must have the same {aspect} as {group[0].label}: "
                    f"{value.type.text} differs from {group[0].type.text}"
                )
                yield Violation(value.place, value.number, message)


def _broken_rules(definition: OpDefinition, values: Mapping[str, list[_Typed]]) -> Iterator[Violation]:
    for source, target, transform in definition.type_rules:
        for origin in values.get(source, [])[:1]:
            wanted = TRANSFORMS[transform](origin.type)
            for value in values.get(target, ()):
                if isinstance(wanted, Type) and surely_differ(wanted, value.type):
                    message = (
                        f"{value.label} of '{definition.name}' must be {wanted.text}, not {value.type.text}, "
                        f"as {origin.label} is {origin.type.text}"
                    )
                    yield Violation(value.place, value.number, message)
