"""Reads an op by its declarative `assemblyFormat`, which is compiled to closures on first use.

A format is a list of elements. A string is a literal, and a list starts with its kind:

    ["operand" | "attribute" | "region" | "successor" | "type", name]
    ["flag", name]                      a unit attribute that is set by getting here
    ["functional-type", name, name]
    ["attr-dict" | "attr-dict-with-keyword" | "prop-dict"]
    ["optional", elements, else elements]
    ["oilist", {keyword: elements}]
    ["custom", directive, [[kind, name], …]]
    ["unread", step]                    never stored: a step that stands in for a directive in C++
"""

from collections.abc import Callable, Iterator, Sequence
from typing import Any, cast

from mlir_lens.ir.attributes import UNIT, DenseArrayAttr
from mlir_lens.ir.definitions import Declared, OpDefinition
from mlir_lens.ir.type_predicates import holds
from mlir_lens.ir.types import I32, Type
from mlir_lens.syntax.formats.attribute_forms import at_attribute, read_attribute
from mlir_lens.syntax.formats.hooks import Slot, TypeInference, find_directive
from mlir_lens.syntax.formats.reading import Reading
from mlir_lens.syntax.lexical import pattern
from mlir_lens.syntax.parser import OpParser

Element = str | list[Any]
Step = Callable[[Reading], object]

_KEY = pattern(r"(?:,\s*)?[A-Za-z]\w*\s*=")


class Format:
    __slots__ = ("_reader", "elements")

    def __init__(self, elements: Sequence[Element]) -> None:
        self.elements = elements
        self._reader: Callable[[OpParser], None] | None = None

    def reader(self, definition: OpDefinition) -> Callable[[OpParser], None]:
        if self._reader is None:
            self._reader = _Compiler(definition).compile(self.elements)
        return self._reader

    def is_readable(self, op_name: str) -> bool:
        """Whether each of its directives has been written."""
        return all(find_directive(name, op_name) for name, _ in self.directives())

    def directives(self) -> list[tuple[str, Sequence[Sequence[str]]]]:
        """The name and the arguments of each `custom<…>`."""
        return [(node[1], node[2]) for node in _walk(self.elements) if node[0] == "custom"]

    def attributes_spelled(self) -> set[str]:
        """The attributes that have a place of their own, outside the attribute dictionary."""
        nodes = [*_walk(self.elements)]
        nodes += [argument for node in nodes if node[0] == "custom" for argument in node[2]]
        return {node[1] for node in nodes if node[0] in ("attribute", "flag")}


def _walk(elements: Sequence[Element]) -> Iterator[list[Any]]:
    for element in elements:
        if isinstance(element, list):
            yield element
            if element[0] in ("optional", "oilist"):
                for branch in element[1:] if element[0] == "optional" else element[1].values():
                    yield from _walk(branch)


def read_format(parser: OpParser) -> None:
    parser.definition.format.reader(parser.definition)(parser)


class _Compiler:
    """`optional` asks for a step that consumes nothing if its element is absent."""

    def __init__(self, definition: OpDefinition) -> None:
        self.definition = definition
        parts = (*definition.operands, *definition.results, *definition.regions, *definition.successors)
        self.parts = {part.name: part for part in parts}
        self.attributes = {attribute.name: attribute for attribute in definition.attributes}
        self.typed: set[str] = set()

    def compile(self, elements: Sequence[Element]) -> Callable[[OpParser], None]:
        steps = self.sequence(elements, in_group=False)
        inference = self.definition.interfaces.get(TypeInference)
        typed = self.typed

        def read(parser: OpParser) -> None:
            reading = Reading(parser)
            steps(reading)
            reading.divide()
            reading.apply_declared_rules()
            if isinstance(inference, TypeInference):
                inference.infer(reading)
                reading.apply_declared_rules()
            reading.finish(typed)

        return read

    def part(self, name: str) -> Declared:
        """The directives that stand for all operands, results, regions or successors act as lists."""
        return self.parts.get(name) or Declared(name, "variadic")

    def sequence(self, elements: Sequence[Element], in_group: bool = True) -> Step:
        steps = [self.step(element, not in_group and self.may_be_absent(element)) for element in elements]

        def read(reading: Reading) -> None:
            for step in steps:
                step(reading)

        return read

    def may_be_absent(self, element: Element) -> bool:
        return element[0] == "attribute" and self.attributes[element[1]].optional

    def step(self, element: Element, optional: bool) -> Step:
        if isinstance(element, str):
            if optional:
                return lambda reading: reading.parser.accept(element)
            return lambda reading: reading.parser.expect(element)
        match element:
            case ["operand", name]:
                return _operands(self.part(name))
            case ["type", name]:
                self.typed.add(name)
                part = self.part(name)
                return _own_type(part) if name in self.definition.own_types else _types(part)
            case ["functional-type", inputs, results]:
                self.typed.add(results)
                return _functional_type(self.part(inputs), self.part(results))
            case ["attribute", name]:
                return self.attribute(name, optional)
            case ["flag", name]:
                return lambda reading: reading.attributes.setdefault(name, UNIT)
            case ["region", name]:
                return _regions(self.part(name), optional)
            case ["successor", name]:
                return _successors(self.part(name), optional)
            case ["optional", present, absent]:
                return self.optional_group(present, absent)
            case ["oilist", clauses]:
                return self.oilist(clauses)
            case ["custom", name, arguments]:
                return self.custom(name, arguments)
            case ["unread", step]:
                return cast(Step, step)
        return self.dictionary(element[0])

    def dictionary(self, kind: str) -> Step:
        """After MLIR 22, an op's own attributes may stand before it as `name = value, …`."""
        read_dictionary = _DICTIONARIES[kind]
        spelled = self.definition.format.attributes_spelled()
        keyed = {_key(name): declared for name, declared in self.attributes.items() if name not in spelled}

        def read(reading: Reading) -> None:
            parser = reading.parser
            while keyed and (head := parser.look(_KEY)) and (declared := keyed.get(_key(head))):
                parser.accept(",")
                parser.keyword()
                parser.expect("=")
                reading.attributes[declared.name] = read_attribute(parser, declared)
            read_dictionary(parser)

        return read

    def attribute(self, name: str, optional: bool) -> Step:
        declared = self.attributes[name]

        def read(reading: Reading) -> None:
            if not optional or at_attribute(reading.parser, declared):
                reading.attributes[name] = read_attribute(reading.parser, declared)

        return read

    def optional_group(self, present: Sequence[Element], absent: Sequence[Element]) -> Step:
        first = self.step(present[0], optional=True)
        rest, otherwise = self.sequence(present[1:]), self.sequence(absent)

        def read(reading: Reading) -> None:
            parser = reading.parser
            start = parser.row, parser.column
            first(reading)
            (otherwise if start == (parser.row, parser.column) else rest)(reading)

        return read

    def oilist(self, clauses: dict[str, Sequence[Element]]) -> Step:
        steps = {keyword: self.sequence(elements) for keyword, elements in clauses.items()}

        def read(reading: Reading) -> None:
            parser, seen = reading.parser, set()
            while keyword := next(filter(parser.peek, steps), None):
                if keyword in seen:
                    parser.fail(f"'{keyword}' can be given only once")
                seen.add(keyword)
                parser.expect(keyword)
                steps[keyword](reading)

        return read

    def custom(self, name: str, arguments: Sequence[Sequence[str]]) -> Step:
        directive = find_directive(name, self.definition.name)
        assert directive, "a format that lacks a directive is not readable"
        typed = [name for kind, name in arguments if kind == "type"]
        self.typed.update(typed)

        def read(reading: Reading) -> None:
            directive(reading.parser, *[Slot(reading, kind, name) for kind, name in arguments])
            for name in typed:
                if reading.types.get(name) == []:
                    del reading.types[name]

        return read


def _operands(part: Declared) -> Step:
    def read(reading: Reading) -> None:
        parser = reading.parser
        if part.sizes_in:
            lists = parser.separated(lambda: parser.uses_in("()")) if parser.peek("(") else []
            reading.attributes[part.sizes_in] = DenseArrayAttr([len(uses) for uses in lists], I32)
            reading.uses[part.name] = [use for uses in lists for use in uses]
        elif part.arity == "variadic":
            reading.uses[part.name] = parser.uses()
        elif part.arity == "one" or parser.at_use():
            reading.uses[part.name] = [parser.use()]

    return read


def _types(part: Declared) -> Step:
    def read(reading: Reading) -> None:
        parser = reading.parser
        types: Sequence[Type]
        if part.sizes_in:
            lists = parser.separated(lambda: parser.delimited("()", parser.type)) if parser.peek("(") else []
            types = [type_ for listed in lists for type_ in listed]
        elif part.arity == "variadic":
            types = parser.types()
        elif part.stripped and parser.peek("<"):
            types = [parser.terms.type(f"!{part.stripped}<{parser.bracketed('type')}>")]
        else:
            types = [parser.type()] if part.arity == "one" or parser.at_type() else []
        reading.types[part.name] = [*types]

    return read


def _own_type(part: Declared) -> Step:
    """Its dialect may well spell it `i32`, so only a type that is known to fit is taken at its word."""
    usual = _types(part)

    def read(reading: Reading) -> None:
        parser = reading.parser
        if parser.peek("!") or (part.stripped and parser.peek("<")):
            usual(reading)
            return
        type_ = parser.type() if parser.at_type() else None
        if type_ is None:
            if not parser.peek("<"):
                parser.keyword()
            if parser.peek("<"):
                parser.bracketed()
        if type_ and holds(part.accepts, type_):
            reading.types[part.name] = [type_]

    return read


def _functional_type(inputs: Declared, results: Declared) -> Step:
    def read(reading: Reading) -> None:
        signature = reading.parser.function_type()
        for part, types in ((inputs, signature.inputs), (results, signature.results)):
            if part.arity != "variadic" and len(types) not in (1, part.arity == "one"):
                reading.parser.fail(f"'{part.name}' takes one type, not {len(types)}")
            reading.types[part.name] = [*types]

    return read


def _regions(part: Declared, optional: bool) -> Step:
    def read(reading: Reading) -> None:
        parser = reading.parser
        if parser.peek("{") or not (optional or part.arity == "variadic"):
            parser.separated(parser.region) if part.arity == "variadic" else parser.region()

    return read


def _successors(part: Declared, optional: bool) -> Step:
    def read(reading: Reading) -> None:
        parser = reading.parser
        before = len(parser.successors)
        if parser.peek("^") or not (optional or part.arity == "variadic"):
            parser.separated(parser.successor) if part.arity == "variadic" else parser.successor()
        reading.successors[part.name] = parser.successors[before:]

    return read


def _key(text: str) -> str:
    """The same for `isNegated` and `, is_negated =`."""
    return "".join(filter(str.isalnum, text)).lower()


def read_properties(parser: OpParser) -> None:
    if parser.accept("<"):
        parser.attr_dict()
        parser.expect(">")


_DICTIONARIES: dict[str, Callable[[OpParser], None]] = {
    "attr-dict": OpParser.attr_dict,
    "attr-dict-with-keyword": OpParser.attr_dict_with_keyword,
    "prop-dict": read_properties,
}
