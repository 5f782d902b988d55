"""What ODS declares about an op."""

from collections.abc import Callable, Mapping, Sequence
from typing import Any, Literal, NamedTuple, Protocol

from mlir_lens.ir.interface import Implementations

Arity = Literal["one", "optional", "variadic"]
# The trait of a project's ops, for which its compiler may have models that ODS does not show.
IMPORTED = "Imported"
# The trait of a project's functions, calls and returns.
BOUNDARY = "FunctionBoundary"
# The trait of an op that was read by convention alone. No error may rest on its types or regions.
GUESSED = "Guessed"


class Declared(NamedTuple):
    """A named operand, result, region or successor.

    `type` is set where ODS allows only one, and `stripped` names the dialect type that may be written
    as just its `<body>`. A list of lists keeps its sizes in the attribute `sizes_in`. `accepts` is the
    type constraint, as `ir.type_predicates` reads it.
    """

    name: str
    arity: Arity = "one"
    type: str = ""
    stripped: str = ""
    sizes_in: str = ""
    accepts: Any = None


AttributeKind = Literal[
    "any", "unit", "string", "array", "symbol", "symbol-name", "dense-array", "enum", "dialect"
]


class DeclaredAttribute(NamedTuple):
    """An attribute or a property.

    A format may leave out an `optional` one. One with a default value is neither that nor `required`.
    `type` is that of a literal, or of a dense array's elements. A dialect's attribute is `#qualified<…>`.
    An enum's `cases` stand between the literals `before` and `after`, several if it has a `separator`.
    """

    name: str
    kind: AttributeKind = "any"
    optional: bool = False
    required: bool = False
    type: str = ""
    qualified: str = ""
    cases: Mapping[str, int] = {}
    separator: str = ""
    before: Sequence[str] = ()
    after: Sequence[str] = ()


class TypeRule(NamedTuple):
    """The type of `target` follows from that of `source`, by one of `ir.type_rules.TRANSFORMS`."""

    source: str
    target: str
    transform: str


class OpDefinition(NamedTuple):
    """`traits` holds bare trait and interface names, such as "Terminator" and "IsolatedFromAbove".

    `default_dialect` is the prefix of bare op names in the op's regions, and `format` the parsed
    `assemblyFormat`, if the op has one that we can read. Each of `same_types` lists operands, results and
    attributes that have one type, and each of `alike` those that agree in "element type", "shape" or
    "rank". If there are `parents`, the op stands directly in one of them.
    """

    name: str
    interfaces: Implementations
    operands: Sequence[Declared] = ()
    results: Sequence[Declared] = ()
    regions: Sequence[Declared] = ()
    successors: Sequence[Declared] = ()
    traits: frozenset[str] = frozenset()
    default_dialect: str = ""
    format: Any = None
    attributes: Sequence[DeclaredAttribute] = ()
    same_types: Sequence[Sequence[str]] = ()
    type_rules: Sequence[TypeRule] = ()
    alike: Sequence[tuple[str, Sequence[str]]] = ()
    parents: Sequence[str] = ()
    # Releases disagree so much on the op's syntax that text which we cannot read is no error.
    syntax_varies: bool = False
    # Where we only guess at a project's syntax: the forms to try on text that does not fit, with no mark.
    other_guesses: Sequence["OpDefinition"] = ()
    # For a form of the op that MLIR 22 rejects: the last release that accepts it.
    last_release: int = 0
    # The forms to try, newest first, on text that does not fit this one.
    earlier_forms: Callable[[], Sequence["OpDefinition"]] = tuple
    # Only for a dialect that the user imported.
    summary: str = ""
    description: str = ""
    # The operands and results whose type may be written without its `!dialect.name`, in any way at all.
    own_types: Sequence[str] = ()
    # The .td file that defines it, and the line there, from 0.
    source: tuple[str, int] | None = None

    def matches_in_pairs(self, names: Sequence[str]) -> bool:
        """Whether one of `same_types` equates lists of types, item by item."""
        lists = [part for part in (*self.operands, *self.results) if part.arity == "variadic"]
        is_uniform = not self.traits.isdisjoint(("SameOperandsAndResultType", "SameTypeOperands"))
        return not is_uniform and set(names) <= {part.name for part in lists}


class Catalog(Protocol):
    """The ops that are known."""

    def lookup(self, name: str) -> OpDefinition | None: ...

    def knows_dialect(self, dialect: str) -> bool: ...

    def dialects(self) -> Sequence[str]: ...

    def op_names(self, dialect: str) -> Sequence[str]:
        """The full names of a dialect's ops."""
