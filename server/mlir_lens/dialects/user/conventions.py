"""The ways to read a project's op whose syntax is wholly or partly in C++, the surest first."""

from collections.abc import Callable, Iterator, Sequence
from typing import Any

from mlir_lens.dialects.common.functions import read_function
from mlir_lens.dialects.table import Entry
from mlir_lens.ir.attributes import TypeAttr
from mlir_lens.ir.definitions import GUESSED, Declared, OpDefinition
from mlir_lens.ir.parsed import Parsed
from mlir_lens.ir.types import FunctionType
from mlir_lens.syntax.formats.interpreter import Element, Format
from mlir_lens.syntax.formats.unread import A_DICTIONARY, A_REGION, A_TYPE, Unread, is_at_next_statement
from mlir_lens.syntax.parser import OpParser, Syntax, SyntaxFunction
from mlir_lens.syntax.tolerant import read_loosely

_STARTS = {
    "operand": ("%",),
    "type": (A_TYPE,),
    "functional-type": ("(",),
    "region": (A_REGION,),
    "successor": ("^",),
    "attr-dict": (A_DICTIONARY,),
    "attr-dict-with-keyword": ("attributes",),
    "prop-dict": ("<",),
}
_ATTRIBUTE_STARTS = {"symbol": "@", "symbol-name": "@", "string": '"', "array": "[", "dense-array": "["}


def with_conventions(definition: OpDefinition, entry: Entry, is_loose_enough: bool) -> OpDefinition:
    """Text that fits none of these ways is read loosely, and is no error.

    With `is_loose_enough`, a declaration has told us what the op does with the values that it mentions.
    """
    if definition.format and not _is_doubtful(definition, entry):
        return definition
    told = definition.interfaces | {Syntax: Syntax(_read_in_text_order)} if is_loose_enough else {}
    if "WithoutODS" in definition.traits and "FunctionOpInterface" not in definition.traits:
        return definition._replace(interfaces=told or definition.interfaces)
    loose = definition._replace(format=None, interfaces=told, traits=definition.traits | {GUESSED})
    # In generic form too, we may fail to divide the operands among several lists.
    undivided = loose._replace(operands=[Declared("operands", "variadic")], interfaces={})
    forms = [*_forms(definition, entry), loose, undivided]
    return forms[0]._replace(other_guesses=forms[1:])


def _read_in_text_order(parser: OpParser) -> None:
    read_loosely(parser, Parsed(parser.definition.name, parser.definition))


def _is_doubtful(definition: OpDefinition, entry: Entry) -> bool:
    """A directive of the project's may only share its name with one of ours."""
    lists = [sum(it.arity != "one" for it in parts) for parts in (definition.operands, definition.results)]
    return bool(
        entry.get("syntax_varies") or definition.own_types or definition.format.directives() or max(lists) > 1
    )


def _forms(definition: OpDefinition, entry: Entry) -> Iterator[OpDefinition]:
    def reading(read: SyntaxFunction, *traits: str) -> OpDefinition:
        interfaces = definition.interfaces | {Syntax: Syntax(_to_the_end(read))}
        return definition._replace(interfaces=interfaces, traits=definition.traits.union(traits))

    if definition.format:
        yield definition
    if "FunctionOpInterface" in definition.traits:
        yield reading(read_function)
        yield reading(_read_initializer, GUESSED)
    elif "format" not in entry:
        yield reading(_reader(definition, [_whole(definition)]), GUESSED)
    elif Format(entry["format"]).directives():
        yield reading(_reader(definition, _Directives(definition).replaced(entry["format"], ())), GUESSED)


def _reader(definition: OpDefinition, elements: Sequence[Element]) -> SyntaxFunction:
    format_ = Format(elements)
    return format_.reader(definition._replace(format=format_))


def _to_the_end(read: SyntaxFunction) -> Callable[[OpParser], None]:
    """What a wrong guess leaves over would be taken for another op."""

    def read_all(parser: OpParser) -> None:
        read(parser)
        parser.optional_location()
        if not is_at_next_statement(parser):
            parser.expected("the end of the op")

    return read_all


def _read_initializer(parser: OpParser) -> None:
    """A function that is only a body."""
    parser.attributes["function_type"] = TypeAttr(FunctionType([], []))
    parser.attr_dict_with_keyword()
    parser.region()


def _whole(definition: OpDefinition) -> Element:
    attributes = [declared.name for declared in definition.attributes]
    if not definition.traits.isdisjoint(("Symbol", "SymbolOpInterface")):
        attributes += ["sym_name", "sym_visibility"]
    operands, typed = definition.operands, [*definition.operands, *definition.results]
    unread = Unread("", operands, typed, attributes, definition.regions, definition.successors, (), True)
    return ["unread", unread]


class _Directives:
    """Puts an `Unread` in place of each `custom<…>` of a format."""

    def __init__(self, definition: OpDefinition) -> None:
        parts = (*definition.operands, *definition.results, *definition.regions, *definition.successors)
        self._parts = {part.name: part for part in parts}
        self._attributes = {declared.name: declared for declared in definition.attributes}
        # A directive that names one of these only refers to it.
        self._read: set[tuple[str, str]] = set()

    def replaced(self, elements: Sequence[Element], follow: Sequence[str]) -> list[Element]:
        return [
            self._replaced(element, self._starts(elements[index + 1 :], follow))
            for index, element in enumerate(elements)
        ]

    def _replaced(self, element: Element, follow: Sequence[str]) -> Element:
        match element:
            case ["optional", present, absent]:
                return ["optional", self.replaced(present, follow), self.replaced(absent, follow)]
            case ["oilist", clauses]:
                return [
                    "oilist",
                    {key: self.replaced(it, [*clauses, *follow]) for key, it in clauses.items()},
                ]
            case ["custom", name, arguments]:
                return ["unread", self._unread(name, arguments, follow)]
            case [kind, name]:
                self._read.add((kind, name))
        return element

    def _unread(self, name: str, arguments: Sequence[Sequence[str]], follow: Sequence[str]) -> Unread:
        own = [(kind, part) for kind, part in arguments if (kind, part) not in self._read]
        self._read.update(own)

        def parts(wanted: str) -> list[Declared]:
            return [self._parts.get(it) or Declared(it, "variadic") for kind, it in own if kind == wanted]

        attributes = [part for kind, part in own if kind == "attribute"]
        kinds = (parts("operand"), parts("type"), attributes, parts("region"), parts("successor"))
        return Unread(name, *kinds, follow, False)

    def _starts(self, elements: Sequence[Element], follow: Sequence[str]) -> list[str]:
        """What the text of these elements may start with, or if there is none, what follows."""
        starts: list[str] = []
        for element in elements:
            own, may_be_absent = self._start(element)
            starts += own
            if not may_be_absent:
                return starts
        return [*starts, *follow]

    def _start(self, element: Any) -> tuple[Sequence[str], bool]:
        match element:
            case str():
                return [element], False
            case ["optional", present, absent]:
                return self._starts(present[:1], ()) + self._starts(absent, ()), True
            case ["oilist", clauses]:
                return [*clauses], True
            case ["attribute", name]:
                declared = self._attributes[name]
                opener = "@" if name == "sym_name" else _ATTRIBUTE_STARTS.get(declared.kind)
                return [opener] if opener else declared.before[:1] or [*declared.cases], declared.optional
            case ["custom", _, arguments]:
                kinds = {kind for kind, name in arguments if (kind, name) not in self._read}
                return [A_REGION] * ("region" in kinds) + ["@"] * (
                    ["attribute", "sym_name"] in arguments
                ), True
        part = self._parts.get(element[1]) if len(element) == 2 else None
        return _STARTS.get(element[0], ()), element[0] != "functional-type" and (
            not part or part.arity != "one"
        )
