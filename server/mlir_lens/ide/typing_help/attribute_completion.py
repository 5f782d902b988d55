"""The names of an op's attributes, and the values of its enums."""

from collections.abc import Iterator, Sequence
from itertools import pairwise

from mlir_lens.dialects.snippets import LISTED_STRINGS
from mlir_lens.ide.typing_help.suggestion import Suggestion
from mlir_lens.ir.definitions import DeclaredAttribute
from mlir_lens.ir.nodes import Operation
from mlir_lens.syntax import layout
from mlir_lens.syntax.tokens import Token, open_brackets


def attribute_suggestions(op: Operation, before: Sequence[Token], in_string: bool) -> list[Suggestion] | None:
    """`before` has the op's tokens up to the word being typed. `None` if that is some other word."""
    definition, opened = op.parsed.definition, open_brackets(before)
    if definition is None or not opened:
        return None
    texts = [token.text for token in before]
    brackets, start = [texts[index] for index in opened], opened[-1]
    if brackets[-1] == "[" and start > 1 and texts[start - 1] == "=" and texts[start - 2] in LISTED_STRINGS:
        quote = "" if in_string else '"'
        return [Suggestion(f"{quote}{it}{quote}", "keyword") for it in LISTED_STRINGS[texts[start - 2]]]
    if in_string:
        return None
    if brackets in (["{"], ["<", "{"]) and texts[-1] in ("{", ","):
        return [*_names(op)]
    for declared in definition.attributes:
        if declared.cases and brackets[-1] == "<" and texts[start - 1] == f"#{declared.qualified}":
            return [Suggestion(case, "keyword", declared.name) for case in declared.cases]
        if declared.cases and declared.qualified and texts[-2:] == [declared.name, "="]:
            return [Suggestion(_in_full(declared, case), "attribute") for case in declared.cases]
    return None


def _names(op: Operation) -> Iterator[Suggestion]:
    definition = op.parsed.definition
    assert definition
    texts = [token.text for token in layout.own_tokens(op)]
    taken = {name for name, following in pairwise(texts) if following == "="}
    if definition.format and not op.parsed.generic:
        taken |= definition.format.attributes_spelled()
    for declared in sorted(definition.attributes, key=lambda declared: not declared.required):
        if declared.name not in taken:
            snippet = None if declared.kind == "unit" else f"{declared.name} = $0"
            yield Suggestion(declared.name, "property", "required" if declared.required else "", snippet)


def _in_full(declared: DeclaredAttribute, case: str) -> str:
    if declared.before:
        return f"#{declared.qualified}<{case}>"
    dialect, _, mnemonic = declared.qualified.partition(".")
    return f"#{dialect}<{mnemonic} {case}>"
