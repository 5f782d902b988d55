"""The shortest text that an op's format allows, with placeholders, in the snippet syntax of editors."""

import re
from collections.abc import Iterator, Sequence
from itertools import count

from mlir_lens.ir.definitions import DeclaredAttribute, OpDefinition
from mlir_lens.syntax.formats.interpreter import Element

_NO_BLANK_BEFORE = (",", ")", "]", ">", "(", "[", "<")
_NO_BLANK_AFTER = ("(", "[", "<")
_BRACKETS = {"string": '"{}"', "array": "[{}]", "dense-array": "[{}]", "symbol": "@{}", "symbol-name": "@{}"}


def snippet(definition: OpDefinition) -> str | None:
    """What follows the op's name, or `None` for an op with no declarative format."""
    if definition.format is None:
        return None
    text = ""
    for piece in _Writer(definition).pieces(definition.format.elements):
        joined = text.endswith(_NO_BLANK_AFTER) or (
            piece.startswith(_NO_BLANK_BEFORE) and not text.endswith((",", ":", "=", "->"))
        )
        text += piece if joined else f" {piece}"
    return text


def _escaped(text: str) -> str:
    return re.sub(r"[$}\\]", r"\\\g<0>", text)


class _Writer:
    def __init__(self, definition: OpDefinition) -> None:
        self.definition = definition
        self.attributes = {attribute.name: attribute for attribute in definition.attributes}
        self.stops = count(1)

    def stop(self, hint: str) -> str:
        return f"${{{next(self.stops)}:{hint.lstrip('*')}}}"

    def pieces(self, elements: Sequence[Element]) -> Iterator[str]:
        for element in elements:
            match element:
                case str():
                    yield _escaped(element)
                case ["operand", name]:
                    yield self.stop(f"%{name.lstrip('*')}")
                case ["successor", name]:
                    yield self.stop(f"^{name.lstrip('*')}")
                case ["type", _]:
                    yield self.stop("type")
                case ["functional-type", *_]:
                    yield from ("(", self.stop("types"), ")", "->", "(", self.stop("types"), ")")
                case ["region", _]:
                    yield f"{{\n\t${next(self.stops)}\n}}"
                case ["attribute", name] if not self.attributes[name].optional:
                    yield from self.attribute(self.attributes[name])
                case ["optional", _, absent]:
                    yield from self.pieces(absent)
                case ["custom", "DynamicIndexList", [[_, name], *rest]]:
                    opener, closer = "()" if rest[-1][1].endswith("Paren") else "[]"
                    yield from (opener, self.stop(name), closer)
                case ["custom", name, _]:
                    yield self.stop(name)
                case ["attr-dict" | "attr-dict-with-keyword" as kind]:
                    yield from self.required_attributes("attributes " if kind != "attr-dict" else "")

    def attribute(self, declared: DeclaredAttribute) -> Iterator[str]:
        if declared.kind == "enum":
            yield from map(_escaped, declared.before)
            choices = [re.sub(r"[,|\\]", r"\\\g<0>", case) for case in declared.cases]
            yield f"${{{next(self.stops)}|{','.join(choices)}|}}"
            yield from map(_escaped, declared.after)
        else:
            yield _BRACKETS.get(declared.kind, "{}").format(self.stop(declared.name))

    def required_attributes(self, keyword: str) -> Iterator[str]:
        spelled = self.definition.format.attributes_spelled()
        names = [it.name for it in self.definition.attributes if it.required and it.name not in spelled]
        if names:
            entries = ", ".join([f"{name} = {self.stop('value')}" for name in names])
            yield f"{keyword}{{{entries}}}"
