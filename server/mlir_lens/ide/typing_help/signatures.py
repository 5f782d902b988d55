"""What the op, call or branch at the cursor takes, and which of those is being typed."""

from collections.abc import Iterator, Sequence
from typing import NamedTuple

from mlir_lens.ide.targets import BlockTarget, SymbolTarget, target_of
from mlir_lens.ide.typing_help.context import surroundings_at, tokens_before
from mlir_lens.ide.typing_help.trial_reading import operand_at
from mlir_lens.interfaces.functions import is_variadic, signature_of
from mlir_lens.ir.definitions import Declared, OpDefinition
from mlir_lens.ir.invalid import InvalidIR
from mlir_lens.ir.nodes import Operation, Value
from mlir_lens.ir.type_predicates import Predicate, describe
from mlir_lens.ir.types import FunctionType, Type, show_results
from mlir_lens.syntax.formats.interpreter import Element
from mlir_lens.syntax.layout import name_span
from mlir_lens.syntax.tokens import CLOSERS, OPENERS, Token, names_on, open_brackets
from mlir_lens.text.display import printable, shortened
from mlir_lens.text.positions import Position, Span
from mlir_lens.workspace.document import Document

_ARITY_MARKS = {"one": "", "optional": "?", "variadic": "…"}


class Parameter(NamedTuple):
    """A value fits if it has `type`. Where that is not known, `accepts` may narrow the choice."""

    label: str
    type: Type | None = None
    accepts: Predicate = None


class Signature(NamedTuple):
    """Reads as `name(parameters) -> results`. `active` is `None` outside the parameters."""

    name: str
    parameters: Sequence[Parameter]
    results: str
    active: int | None
    summary: str = ""


def signature_at(document: Document, position: Position) -> Signature | None:
    op = surroundings_at(document, position).statement
    if op is None or not op.name or position <= name_span(op).end:
        return None
    name = _name_being_typed(document, position)
    tokens = tokens_before(op, name.start)
    signature = _of_target(document, tokens) or _of_return(op, tokens)
    definition = op.parsed.definition
    if signature is None and definition and definition.operands:
        signature = _of_op(op, definition, tokens, name)
    return signature


def _name_being_typed(document: Document, position: Position) -> Span:
    line, column = position
    for text, span in names_on(document.buffer.lines, line):
        if text[0] == "%" and span.touches(position):
            return span
    has_sigil = document.buffer.lines[line].endswith("%", 0, column)
    return Span(Position(line, column - has_sigil), position)


def _shown(text: str) -> str:
    return printable(shortened(text))


def _typed(name: str, type_: Type | None) -> Parameter:
    return Parameter(_shown(": ".join(filter(None, [name, type_.text if type_ else None]))), type_)


def _of_values(values: Sequence[Value]) -> list[Parameter]:
    return [_typed(value.name, value.type) for value in values]


def _place_in_list(tokens: Sequence[Token], parameters: Sequence[Parameter]) -> int | None:
    """After a colon come the types of the same list."""
    index = depth = 0
    for text, _ in tokens:
        depth += (text in OPENERS) - (text in CLOSERS)
        if depth == 0 and text in (",", ":"):
            index = index + 1 if text == "," else 0
    return index if index < len(parameters) else None


def _function_type(function: Operation) -> FunctionType | None:
    try:
        return signature_of(function)
    except InvalidIR:
        return None


def _of_target(document: Document, tokens: Sequence[Token]) -> Signature | None:
    """For a cursor within `@callee(…)` or `^block(…)`."""
    opened = [index for index in open_brackets(tokens) if tokens[index].text == "("]
    index = next((n for n in reversed(opened) if n and tokens[n - 1].text[0] in "@^"), 0)
    if not index or len(tokens[index - 1].text) == 1:
        return None
    span = tokens[index - 1].span
    name, results = document.buffer.slice(span), ""
    match target_of(document, Token(name, span)):
        case BlockTarget(block=block):
            parameters = _of_values(block.arguments)
        case SymbolTarget(op=callee) if not callee.span.touches(span.start) or _in_body(callee, span.start):
            arguments = callee.regions[0].arguments if callee.regions else ()
            stated = _function_type(callee)
            if not (arguments or stated):
                return None
            parameters = _of_values(arguments) or [_typed("", it) for it in (stated.inputs if stated else ())]
            parameters += [_typed("...", None)] * is_variadic(callee)
            results = _shown(show_results(stated.results)) if stated and stated.results else ""
        case _:
            return None
    return Signature(_shown(name), parameters, results, _place_in_list(tokens[index + 1 :], parameters))


def _in_body(function: Operation, position: Position) -> bool:
    return any(region.span.touches(position) for region in function.regions)


def _of_return(op: Operation, tokens: Sequence[Token]) -> Signature | None:
    definition = op.parsed.definition
    ends_function = definition and "Terminator" in definition.traits and not definition.successors
    stated = _function_type(op.block.region.op) if ends_function else None
    if stated is None or not stated.results:
        return None
    parameters = [_typed("", type_) for type_ in stated.results]
    return Signature(op.name, parameters, "", _place_in_list(tokens, parameters))


def _declared(part: Declared) -> str:
    constraint = part.type or (describe(part.accepts) if part.accepts else "")
    return _shown(": ".join(filter(None, [part.name + _ARITY_MARKS[part.arity], constraint])))


def _of_op(op: Operation, definition: OpDefinition, tokens: Sequence[Token], name: Span) -> Signature:
    parts, keywords = _in_text_order(definition)
    used, active = _assign(parts, keywords, tokens)
    stated = None
    if whole := operand_at(op, name):
        parsed, index = whole
        role = next((role for role, at in parsed.segments.items() if at.start <= index < at.stop), None)
        active = next((n for n, part in enumerate(parts) if part.name == role), active)
        stated = parsed.operands[index].type
    types = {use.name: use.type for use in op.operands}
    parameters = []
    for number, part in enumerate(parts):
        alike = [other for group in definition.same_types if part.name in group for other in group]
        implied = next((types.get(used[other]) for other in alike if other in used), None)
        accepts = ["is", part.type] if part.type else part.accepts
        parameters.append(
            Parameter(_declared(part), (stated if number == active else None) or implied, accepts)
        )
    results = ", ".join(map(_declared, definition.results))
    return Signature(op.name, parameters, results and f"({results})", active, definition.summary)


def _flattened(elements: Sequence[Element]) -> Iterator[Element]:
    for element in elements:
        match element:
            case ["optional", present, absent]:
                yield from _flattened([*present, *absent])
            case ["oilist", clauses]:
                for keyword, clause in clauses.items():
                    yield from _flattened([keyword, *clause])
            case ["custom", _, arguments]:
                yield from arguments
            case _:
                yield element


def _in_text_order(definition: OpDefinition) -> tuple[list[Declared], dict[str, int]]:
    """The operands, and for each keyword of the format the index of the operand that comes next."""
    declared = {part.name: part for part in definition.operands}
    ordered: list[Declared] = []
    keywords: dict[str, int] = {}
    for element in _flattened(definition.format.elements if definition.format else ()):
        if isinstance(element, str):
            if element[:1].isalpha():
                keywords.setdefault(element, len(ordered))
        elif element[0] == "operand" and element[1] in declared:
            ordered.append(declared.pop(element[1]))
    return [*ordered, *declared.values()], keywords


def _assign(
    parts: Sequence[Declared], keywords: dict[str, int], tokens: Sequence[Token]
) -> tuple[dict[str, str], int | None]:
    """A value for each operand typed so far, and the index of the next. A list ends with its bracket."""
    used: dict[str, str] = {}
    index = depth = 0
    texts = [token.text for token in tokens]
    for text, following in zip(texts, [*texts[1:], ""], strict=False):
        # Attributes and types have brackets of their own.
        depth = max(depth + (text in ("{", "<")) - (text in ("}", ">")), 0)
        if depth == 0 and text in keywords:
            index = keywords[text]
        elif depth == 0 and index < len(parts):
            is_list = parts[index].arity == "variadic"
            if text[0] == "%" and following != "=":
                used.setdefault(parts[index].name, text)
                index += not is_list
            elif text in (")", "]"):
                index += is_list
    return used, index if index < len(parts) else None
