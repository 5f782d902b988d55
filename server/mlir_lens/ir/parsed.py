"""All that an op's text says apart from its SSA names. Ops that read alike share one record of it."""

from collections.abc import Mapping, Sequence
from typing import Any, NamedTuple

from mlir_lens.ir.attributes import Attribute
from mlir_lens.ir.definitions import OpDefinition
from mlir_lens.ir.interface import Implementations
from mlir_lens.ir.types import Type


class Named(NamedTuple):
    """An SSA name in the op's own text, regions left out. `slot` counts those names from 0."""

    slot: int
    type: Type | None


class ResultGroup(NamedTuple):
    slot: int
    size: int


class Problem(NamedTuple):
    """A syntax error. Its line counts from the end of the op's first `after_regions` regions."""

    message: str
    after_regions: int
    line: int
    start: int
    end: int


class Alias(NamedTuple):
    """`#name = text` or `!name = text`. The name includes its sigil."""

    name: str
    text: str


class Parsed:
    """One with no `name` is a statement that is not an op: an alias, resources or stray text.

    An op is `understood` if its definition or the generic form told us its operands and types.
    Otherwise it has no interfaces, and its operands are just the names that it mentions.
    """

    __slots__ = (
        "alias",
        "aliases_used",
        "attributes",
        "definition",
        "generic",
        "interfaces",
        "mismatch",
        "name",
        "operands",
        "problem",
        "region_arguments",
        "remembered",
        "result_groups",
        "result_types",
        "segments",
        "spelling",
        "successors",
        "traits",
        "understood",
    )

    def __init__(self, spelling: str = "", definition: OpDefinition | None = None) -> None:
        self.spelling = spelling
        self.name = definition.name if definition else spelling
        self.definition = definition
        self.understood = False
        self.generic = False
        self.traits: frozenset[str] = frozenset()
        self.interfaces: Implementations = {}
        self.operands: Sequence[Named] = ()
        # The operands under each name that ODS gives them.
        self.segments: Mapping[str, slice] = {}
        self.result_groups: Sequence[ResultGroup] = ()
        self.result_types: Sequence[Type | None] = ()
        # For each region, the entry arguments that the op itself names.
        self.region_arguments: Sequence[Sequence[Named]] = ()
        self.attributes: Mapping[str, Attribute] = {}
        self.successors: Sequence[str] = ()
        self.aliases_used: frozenset[str] = frozenset()
        self.alias: Alias | None = None
        self.problem: Problem | None = None
        # Why the op does not fit the syntax that we know, where other releases spell it differently.
        self.mismatch = ""
        # The results of `per_parse`.
        self.remembered: dict[object, Any] = {}
