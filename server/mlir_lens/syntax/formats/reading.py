"""What a declarative format has read of one op, and the types that follow from it."""

from collections.abc import Collection, Iterable, Sequence
from itertools import accumulate, pairwise

from mlir_lens.ir.attributes import Attribute
from mlir_lens.ir.definitions import Declared
from mlir_lens.ir.type_rules import TRANSFORMS
from mlir_lens.ir.types import Type
from mlir_lens.syntax.parser import OpParser, Use, segment_sizes

# What the directives `operands` and `results` stand for. No variable can have these names.
ALL_OPERANDS = "*operands"
ALL_RESULTS = "*results"


def segments(
    declared: Sequence[Declared], count: int, attributes: dict[str, Attribute]
) -> dict[str, slice] | None:
    """Which of `count` values go by each declared name, or `None` if there cannot be that many."""
    sizes = segment_sizes(declared, count, attributes)
    if sizes is None:
        return None
    bounds = pairwise(accumulate(sizes, initial=0))
    return {part.name: slice(*at) for part, at in zip(declared, bounds, strict=True)}


class Reading:
    """Operands, results and attributes go by their ODS names."""

    __slots__ = ("_inferred", "attributes", "definition", "parser", "successors", "types", "uses")

    def __init__(self, parser: OpParser) -> None:
        self.parser = parser
        self.definition = parser.definition
        self.attributes = parser.attributes
        self.uses: dict[str, list[Use]] = {}
        # The types that the text states.
        self.types: dict[str, list[Type | None]] = {}
        self.successors: dict[str, list[str]] = {}
        self._inferred: dict[str, Type | Sequence[Type | None]] = {}

    def type_of(self, name: str) -> Type | None:
        """The type of an attribute, or of the first value of an operand or result, as far as is known."""
        known = self.types.get(name) or self._inferred.get(name)
        if known:
            return known if isinstance(known, Type) else known[0]
        return self.attributes[name].type if name in self.attributes else None

    def infer(self, name: str, types: Type | Sequence[Type | None] | None) -> None:
        """Give types to an operand or result, unless the text states them. One type goes for all values."""
        if types is not None:
            self._inferred[name] = types

    def divide(self) -> None:
        """Share out what was read for all operands or all results among the declared ones."""
        operands, results = self.definition.operands, self.definition.results
        if (uses := self.uses.pop(ALL_OPERANDS, None)) is not None:
            self.uses = {name: uses[at] for name, at in self._segments(operands, len(uses), "operands")}
        if (types := self.types.pop(ALL_OPERANDS, None)) is not None:
            count = sum(map(len, self.uses.values()))
            if count != len(types):
                self.parser.fail(f"{count} operands are given {len(types)} types")
            remaining = iter(types)
            for operand in operands:
                self.types[operand.name] = [next(remaining) for _ in self.uses.get(operand.name, ())]
        if (types := self.types.pop(ALL_RESULTS, None)) is not None:
            self.types |= {name: types[at] for name, at in self._segments(results, len(types), "results")}

    def _segments(self, declared: Sequence[Declared], count: int, what: str) -> Iterable[tuple[str, slice]]:
        found = segments(declared, count, self.attributes if what == "operands" else {})
        if found is None:
            self.parser.fail(f"'{self.definition.name}' cannot have {count} {what}")
        return found.items()

    def apply_declared_rules(self) -> None:
        definition = self.definition
        for part in (*definition.operands, *definition.results):
            if part.type:
                self._inferred.setdefault(part.name, self.parser.terms.type(part.type))
        known = -1
        while known < len(self._inferred):
            known = len(self._inferred)
            for names in definition.same_types:
                known_of = self.types.get if definition.matches_in_pairs(names) else self.type_of
                if shared := next(filter(None, map(known_of, names)), None):
                    for name in names:
                        self._inferred.setdefault(name, shared)
            for source, target, transform in definition.type_rules:
                if target not in self._inferred and (type_ := self.type_of(source)):
                    self.infer(target, TRANSFORMS[transform](type_))

    def finish(self, typed_by_format: Collection[str]) -> None:
        """Hand the operands, results and successors to the parser."""
        parser, definition = self.parser, self.definition
        for name, *_ in definition.operands:
            types = self.types[name] if name in self.types else self._inferred.get(name)
            if uses := self.uses.get(name, ()):
                parser.operands(name, uses, types)
            elif self.types.get(name):
                parser.operands(name, (), types)
        parser.results = self._result_types(typed_by_format)
        if len(self.successors) > 1 and len(parser.successors) == sum(map(len, self.successors.values())):
            parser.successors = [
                label for part in definition.successors for label in self.successors.get(part.name, ())
            ]

    def _result_types(self, typed_by_format: Collection[str]) -> list[Type | None]:
        results: list[Type | None] = []
        uncounted: tuple[int, Type | None] | None = None
        for name, arity, *_ in self.definition.results:
            types = self.types.get(name) or self._inferred.get(name)
            if types is not None and not isinstance(types, Type):
                results += types
            elif arity == "one":
                results.append(types)
            elif name not in typed_by_format and ALL_RESULTS not in typed_by_format:
                uncounted = len(results), types
        if uncounted:
            at, type_ = uncounted
            results[at:at] = [type_] * (self.parser.named_results - len(results))
        return results
