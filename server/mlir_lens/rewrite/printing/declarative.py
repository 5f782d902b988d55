"""Prints an op by its `assemblyFormat`, whose elements `syntax/formats/interpreter.py` describes."""

from collections.abc import Callable, Sequence
from typing import TypeVar

from mlir_lens.ir.attributes import (
    DYNAMIC,
    Attribute,
    DenseArrayAttr,
    DialectAttr,
    IntegerAttr,
    StringAttr,
    integers,
    show_name,
)
from mlir_lens.ir.definitions import DeclaredAttribute
from mlir_lens.ir.types import Type
from mlir_lens.rewrite.printing.forms import REGION
from mlir_lens.rewrite.printing.printer import OpPrinter, type_of
from mlir_lens.syntax.formats.interpreter import Element
from mlir_lens.syntax.formats.reading import ALL_OPERANDS, ALL_RESULTS, segments

# Gets the printer and the name of each argument of the `custom<…>`, and gives its text.
_Directive = TypeVar("_Directive", bound=Callable[..., str])
_DIRECTIVES: dict[str, Callable[..., str]] = {}
# MLIR prints a list in brackets right behind these, as it does behind a value.
_TAKE_A_LIST = ("low", "high")


def prints_directive(name: str) -> Callable[[_Directive], _Directive]:
    def register(write: _Directive) -> _Directive:
        _DIRECTIVES[name] = write
        return write

    return register


def can_print(out: OpPrinter) -> bool:
    definition = out.op.definition
    if definition.format is None or any(part.sizes_in for part in definition.operands):
        return False
    return all(name in _DIRECTIVES for name, _ in definition.format.directives())


def index_list(out: OpPrinter, group: str, attribute: str) -> str:
    """`%a, 4`, from a dense array and the operands for its dynamic places."""
    names = iter(out.names(group))
    return ", ".join(next(names) if n == DYNAMIC else str(n) for n in integers(out.take(attribute)))


@prints_directive("DynamicIndexList")
def _dynamic_index_list(out: OpPrinter, group: str, attribute: str, *more: str) -> str:
    listed = index_list(out, group, attribute)
    return f"({listed})" if any(name.endswith("Paren") for name in more) else f"[{listed}]"


def declarative_form(out: OpPrinter) -> str:
    walk = _Walk(out)
    walk.sequence(out.op.definition.format.elements)
    return walk.text()


class _Walk:
    def __init__(self, out: OpPrinter) -> None:
        self._out, self._op = out, out.op
        self._declared = {attribute.name: attribute for attribute in out.op.definition.attributes}
        self._regions = len(out.op.regions)
        self._successors = [*out.op.successors]
        # The dictionary comes last, since it holds what nothing else has taken.
        self._words: list[str | Callable[[], str]] = []
        self._last = ""

    def text(self) -> str:
        return "".join([word if isinstance(word, str) else word() for word in self._words])

    def _add(self, text: str, is_attached: bool = False) -> None:
        if text:
            is_attached = is_attached or self._last in ("(", "[", "<") or text in (",", ")", "]", ">")
            self._words.append(text if is_attached else f" {text}")
            self._last = text

    def sequence(self, elements: Sequence[Element]) -> None:
        for element in elements:
            if isinstance(element, str):
                self._add(element, element in ("(", "[", "<") and self._last not in (",", ":", "=", "->"))
            else:
                self._directive(element)

    def _directive(self, element: Element) -> None:
        out = self._out
        match element:
            case ["operand", name]:
                self._add(out.all_uses() if name == ALL_OPERANDS else out.uses(name))
            case ["type", name]:
                self._add(out.spell.listed(self._types(name)))
            case ["functional-type", inputs, results]:
                self._add(
                    f"({out.spell.listed(self._types(inputs))}) -> {out.spell.results(self._types(results))}"
                )
            case ["attribute", name]:
                if value := out.take(name):
                    text = self._attribute(value, self._declared[name])
                    self._add(text, text[0] == "<")
            case ["flag", name]:
                out.take(name)
            case ["region", name]:
                is_list = any(
                    it.name == name and it.arity == "variadic" for it in self._op.definition.regions
                )
                count = self._regions if is_list else min(self._regions, 1)
                self._regions -= count
                self._add(", ".join([REGION] * count))
            case ["successor", _]:
                self._add(self._successors.pop(0))
            case ["optional", present, absent]:
                self.sequence(present if any(map(self._is_present, present)) else absent)
            case ["oilist", clauses]:
                for keyword, elements in clauses.items():
                    if any(map(self._is_present, elements)):
                        self.sequence([keyword, *elements])
            case ["custom", name, arguments]:
                text = _DIRECTIVES[name](out, *[argument for _, argument in arguments])
                self._add(text, text[:1] == "[" and (self._last[:1] == "%" or self._last in _TAKE_A_LIST))
            case ["attr-dict"]:
                self._words.append(out.dictionary)
            case ["attr-dict-with-keyword"]:
                self._words.append(lambda: out.dictionary("attributes "))

    def _types(self, name: str) -> Sequence[Type]:
        op = self._op
        if name == ALL_OPERANDS or name in op.operands:
            return [*map(type_of, op.flat_operands if name == ALL_OPERANDS else op.operands[name])]
        shares = segments(op.definition.results, len(op.results), {}) or {}
        return op.results if name == ALL_RESULTS else op.results[shares.get(name, slice(0))]

    def _is_present(self, element: Element) -> bool:
        match element:
            case ["operand" | "type", name]:
                return bool(self._types(name))
            case ["attribute" | "flag", name]:
                return name in self._op.attributes
            case ["region", _]:
                return self._regions > 0
            case ["custom", _, arguments]:
                return any(map(self._is_present, arguments))
            case ["optional", present, _]:
                return any(map(self._is_present, present))
        return False

    def _attribute(self, value: Attribute, declared: DeclaredAttribute) -> str:
        if declared.kind == "symbol-name" and isinstance(value, StringAttr):
            return f"@{show_name(value.value)}"
        if declared.kind == "dense-array" and isinstance(value, DenseArrayAttr):
            return f"[{value.text.partition(': ')[2][:-1]}]"
        if declared.kind == "enum":
            return "".join([*declared.before, _enum_cases(value, declared), *declared.after])
        return self._out.spell.without_type(value) if declared.type else self._out.spell(value)


def _enum_cases(value: Attribute, declared: DeclaredAttribute) -> str:
    if isinstance(value, IntegerAttr):
        return next(name for name, number in declared.cases.items() if number == value.value)
    if isinstance(value, DialectAttr):
        return value.body if declared.before else value.body.split()[-1]
    return value.value if isinstance(value, StringAttr) else value.text
