"""Parses an `assemblyFormat` into the elements that `syntax.formats.interpreter` describes."""

from collections.abc import Collection, Mapping
from functools import cache
from typing import Any

from lark import Lark, Token, Transformer, v_args
from lark.exceptions import UnexpectedInput, VisitError

from mlir_lens.dialects.table import Entry, TableError
from mlir_lens.syntax.formats.interpreter import Element

_WHOLE = {"operands": "operand", "results": "result", "regions": "region", "successors": "successor"}


@cache
def _grammar() -> Lark:
    return Lark.open("assembly_format.lark", rel_to=__file__, parser="lalr")


def parse_format(text: str, entry: Entry) -> list[Element]:
    """The op's `entry` says what each variable is."""
    kinds = {
        part["name"]: kind
        for kind in ("successor", "region", "result", "operand", "attribute")
        for part in entry.get(f"{kind}s", ())
    }
    units = [part["name"] for part in entry.get("attributes", ()) if part.get("kind") == "unit"]
    try:
        return _Elements(kinds, units).transform(_grammar().parse(text))
    except UnexpectedInput as error:
        raise TableError(f"the format cannot be read at line {error.line}, column {error.column}") from None
    except VisitError as error:
        unknown = f": it has no ${error.orig_exc.args[0]}" if error.rule == "variable" else ""
        raise TableError(f"the format does not fit the op{unknown}") from None


@v_args(inline=True)
class _Elements(Transformer[Token, list[Element]]):
    def __init__(self, kinds: Mapping[str, str], units: Collection[str]) -> None:
        super().__init__()
        self._kinds = kinds
        self._units = units

    def start(self, elements: list[Element]) -> list[Element]:
        return elements

    def elements(self, *elements: Element) -> list[Element]:
        return [element for element in elements if element]

    def literal(self, token: str) -> str:
        """Blanks only matter to the printer."""
        return token[1:-1].replace("\\n", "").strip()

    def variable(self, token: str) -> Element:
        return [self._kinds[token[1:]], token[1:]]

    def keyword(self, token: str) -> Element:
        return [_WHOLE[token], f"*{token}"] if token in _WHOLE else [str(token)]

    def code(self, token: str) -> Element:
        return ["code", token[1:-1]]

    def call(self, function: str, *arguments: list[str]) -> Element:
        if function in ("qualified", "ref"):
            return arguments[0]
        return [str(function), *[argument[1] for argument in arguments]]

    def custom(self, name: str, *arguments: list[str]) -> Element:
        return ["custom", str(name), [[*argument, ""][:2] for argument in arguments]]

    def anchor(self, element: list[Any]) -> Element:
        return ["flag", element[1]] if element[0] == "attribute" and element[1] in self._units else element

    def optional(self, present: list[Element], absent: list[Element] | None = None) -> Element:
        if present[0][0] == "flag":
            present = [["attribute", present[0][1]], *present[1:]]
        return ["optional", present, absent or []]

    def oilist(self, *clauses: list[Any]) -> Element:
        bodies = {keyword: [self.anchor(*rest)] if len(rest) == 1 else rest for keyword, *rest in clauses}
        return ["oilist", bodies]
