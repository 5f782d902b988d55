"""The two things that a declarative format leaves to C++, written by hand in a dialect's file.

A directive gets the parser and one `Slot` for each of its arguments, `ref(…)` ones included. For
`custom<InitialValue>($value, $sizes, type($sizes))`:

    @directive("InitialValue", "toy")
    def initial_value(parser: OpParser, value: Slot, sizes: Slot, size_types: Slot) -> None:
        value.attribute = parser.attribute()
        sizes.uses += parser.uses_in("[]")
        size_types.types += [INDEX] * len(sizes.uses)

It reads regions with `parser.region()`, successors with `parser.successor()` and an `attr-dict` argument
with `parser.attr_dict()`. At the start of an optional group, it consumes nothing to say that the group
is absent.

An inference supplies the types that neither the text nor ODS gives. It runs once the op is read:

    @infers_types("toy.unbox")
    def unbox(op: Reading) -> None:
        box = op.type_of("box")
        op.infer("result", box.element if isinstance(box, ShapedType) else None)
"""

from collections.abc import Callable
from typing import TypeVar

from mlir_lens.ir.attributes import Attribute
from mlir_lens.ir.interface import Interface, attach, implementations_of
from mlir_lens.ir.types import Type
from mlir_lens.syntax.formats.reading import Reading
from mlir_lens.syntax.parser import Use


class Slot:
    """One argument of a directive.

    `kind` is "operand", "type", "attribute", "region", "successor", "attr-dict", "prop-dict", or "code"
    for a string of C++, which is then the `name`. A list of lists is kept flat.
    """

    __slots__ = ("kind", "name", "reading")

    def __init__(self, reading: Reading, kind: str, name: str) -> None:
        self.reading = reading
        self.kind = kind
        self.name = name

    @property
    def uses(self) -> list[Use]:
        return self.reading.uses.setdefault(self.name, [])

    @uses.setter
    def uses(self, uses: list[Use]) -> None:
        self.reading.uses[self.name] = uses

    @property
    def types(self) -> list[Type | None]:
        """Left empty, they are inferred as if the format did not mention them."""
        return self.reading.types.setdefault(self.name, [])

    @types.setter
    def types(self, types: list[Type | None]) -> None:
        self.reading.types[self.name] = types

    @property
    def attribute(self) -> Attribute | None:
        return self.reading.attributes.get(self.name)

    @attribute.setter
    def attribute(self, value: Attribute | None) -> None:
        if value is not None:
            self.reading.attributes[self.name] = value


Directive = Callable[..., None]
_Directive = TypeVar("_Directive", bound=Directive)
_DIRECTIVES: dict[tuple[str, str], Directive] = {}


def directive(name: str, *dialects: str) -> Callable[[_Directive], _Directive]:
    """Make the function `custom<name>` in these dialects, or with none in all that lack their own."""

    def register(read: _Directive) -> _Directive:
        for dialect in dialects or ("",):
            _DIRECTIVES[dialect, name] = read
        return read

    return register


def find_directive(name: str, op_name: str) -> Directive | None:
    return _DIRECTIVES.get((op_name.partition(".")[0], name)) or _DIRECTIVES.get(("", name))


InferenceFunction = Callable[[Reading], None]


class TypeInference(Interface):
    def __init__(self, infer: InferenceFunction) -> None:
        self.infer = infer


def infers_types(*op_names: str) -> Callable[[InferenceFunction], InferenceFunction]:
    """ODS's own rules run before the function, and again on what it adds."""

    def register(infer: InferenceFunction) -> InferenceFunction:
        for name in op_names:
            attach(TypeInference(infer), implementations_of(name))
        return infer

    return register
