"""Parses one statement: an op in generic or custom form, a block label, an alias or resources."""

from collections.abc import Callable
from contextlib import suppress

from mlir_lens.ir.definitions import Catalog, OpDefinition
from mlir_lens.ir.parsed import Alias, Named, Parsed, Problem
from mlir_lens.syntax import lexical
from mlir_lens.syntax.formats.interpreter import read_format
from mlir_lens.syntax.lexical import ReadError, pattern
from mlir_lens.syntax.literals import string_error
from mlir_lens.syntax.parser import LABEL, OpParser, Syntax
from mlir_lens.syntax.tolerant import read_loosely

_OP_NAME = pattern(lexical.WORD)
_GENERIC_NAME = pattern(lexical.STRING)
_ALIAS_NAME = pattern(rf"[#!]{lexical.SUFFIX}")
# Names resolve the same whether or not the rest of the op can be read.
_SCOPE_TRAITS = frozenset({"IsolatedFromAbove", "SymbolTable"})


def read_statement(start: Callable[[], OpParser], catalog: Catalog) -> tuple[Parsed, OpParser]:
    """`start` gives a parser at the statement. It is called again to recover from a syntax error."""
    parser = start()
    try:
        if parser.peek("^"):
            return _read_label(parser), parser
        if parser.peek("{-#"):
            return _read_resources(parser), parser
        parsed = _read_alias(parser) if parser.look(lexical.ALIAS_HEAD) else _read_op(parser, catalog)
        if bad_string := _string_error(parser):
            raise bad_string
        return (_lacks_attributes(parsed) and _read_earlier_form(start, catalog, parsed)) or (parsed, parser)
    except ReadError as first_error:
        consulted = parser.terms.used
        if guess := _read_other_guess(start, catalog, vars(parser).get("definition")):
            guess[0].aliases_used |= consulted
            return guess
        parser = start()
        # The error may lie in an alias, and go when that changes.
        parser.terms.used |= consulted
        parsed, is_whole = (_recover_label(parser), False) if parser.peek("^") else _recover(parser, catalog)
        # A string that runs on hides brackets, and so causes whatever else went wrong.
        bad_string = _string_error(parser)
        error = bad_string or first_error
        if not bad_string and (earlier := _read_earlier_form(start, catalog, parsed)):
            return earlier
        varies = parsed.definition and parsed.definition.syntax_varies and not parsed.generic
        if is_whole and varies and not bad_string:
            parsed.mismatch, parser.repeatable = error.message, False
            return parsed, parser
        ends = [parser.origin[0]] + [row + region.height for region, row, _ in parser.regions]
        after = max(index for index, row in enumerate(ends) if row <= error.row)
        row = min(error.row, parser.end_row)
        parsed.problem = Problem(error.message, after, row - ends[after], error.start, error.end)
        return parsed, parser
    except Exception:
        # A fault of ours costs what we know of this op, and is no error in the file.
        import logging

        logging.getLogger(__name__).exception("A statement could not be read")
        parser = start()
        parser.repeatable = False
        return _recover(parser, catalog)[0], parser


def _string_error(parser: OpParser) -> ReadError | None:
    """The first in the text that was read, regions left out."""
    starts = [parser.origin, *((row + region.height, region.end_column) for region, row, _ in parser.regions)]
    ends = [*((row, region.column) for region, row, _ in parser.regions), (parser.end_row, parser.end_column)]
    for (first, start), (last, end) in zip(starts, ends, strict=True):
        for row in range(first, min(last + 1, parser.limit)):
            columns = start if row == first else 0, end if row == last else None
            if '"' in parser.lines[row] and (error := string_error(parser.lines, row, *columns)):
                return error
    return None


def _lacks_attributes(parsed: Parsed) -> bool:
    definition = parsed.definition
    if not (definition and parsed.understood) or (Syntax in definition.interfaces and not parsed.generic):
        return False
    missing = {it.name for it in definition.attributes if it.required and it.name not in parsed.attributes}
    return bool(missing) and (parsed.generic or not missing <= definition.format.attributes_spelled())


def _read_other_guess(
    start: Callable[[], OpParser], catalog: Catalog, misfit: OpDefinition | None
) -> tuple[Parsed, OpParser] | None:
    """For an op of a project's whose syntax we only guess at. The last guess is to read it loosely."""
    for form in misfit.other_guesses if misfit else ():
        parser = start()
        parser.repeatable = False
        with suppress(ReadError):
            parsed = _read_op(parser, catalog, form)
            return None if _string_error(parser) else (parsed, parser)
    return None


def _read_earlier_form(
    start: Callable[[], OpParser], catalog: Catalog, misfit: Parsed
) -> tuple[Parsed, OpParser] | None:
    """The op as the newest earlier release that accepts its text reads it."""
    for form in misfit.definition.earlier_forms() if misfit.definition else ():
        parser = start()
        with suppress(ReadError):
            parsed = _read_op(parser, catalog, form)
            if parsed.understood and not _lacks_attributes(parsed):
                return parsed, parser
    return None


def find_definition(catalog: Catalog, spelling: str, default_dialect: str) -> OpDefinition | None:
    if "." in spelling:
        return catalog.lookup(spelling)
    return catalog.lookup(f"{default_dialect}.{spelling}") or catalog.lookup(f"builtin.{spelling}")


def _read_name(parser: OpParser, catalog: Catalog, form: OpDefinition | None = None) -> Parsed:
    """Just the op's name, which is empty if no name comes next."""
    if literal := parser.accept_match(_GENERIC_NAME, "name"):
        spelling = lexical.unquote(literal)
        parsed = Parsed(spelling, form or catalog.lookup(spelling))
        parsed.generic = True
    else:
        spelling = parser.accept_match(_OP_NAME, "name") or ""
        parsed = Parsed(spelling, form or find_definition(catalog, spelling, parser.default_dialect))
    if parsed.definition:
        parser.definition = parsed.definition
        parsed.traits = parsed.definition.traits & _SCOPE_TRAITS
        parser.default_dialect = parsed.definition.default_dialect or parser.default_dialect
    elif "." in spelling and not parsed.generic:
        parser.default_dialect = spelling.partition(".")[0]
    return parsed


def _read_op(parser: OpParser, catalog: Catalog, form: OpDefinition | None = None) -> Parsed:
    parser.read_result_names()
    parsed = _read_name(parser, catalog, form)
    definition = parsed.definition
    if not parsed.spelling:
        parser.expected("an op")
    if parsed.generic:
        _read_generic(parser, definition)
    elif definition and isinstance(custom := definition.interfaces.get(Syntax), Syntax):
        custom.read(parser)
    elif definition and definition.format is not None:
        read_format(parser)
    else:
        read_loosely(parser, parsed)
        return parser.finish(parsed)
    parser.optional_location()
    _expect_end(parser)
    parser.check_result_count()
    parsed.understood = True
    if definition:
        parsed.traits, parsed.interfaces = parser.definition.traits, definition.interfaces
    return parser.finish(parsed)


def _expect_end(parser: OpParser) -> None:
    """What is left on the op's last line belongs to it, unless that can start another statement."""
    if (
        parser.row == parser.end_row
        and parser.text
        and not (parser.look(lexical.LIKELY_START) or parser.look(lexical.RESULTS))
    ):
        parser.expected("the end of the op")


def _read_generic(parser: OpParser, definition: OpDefinition | None) -> None:
    uses = parser.uses_in("()")
    if parser.peek("["):
        parser.delimited("[]", parser.successor)
    if parser.accept("<"):
        parser.attr_dict() if parser.peek("{") else parser.attribute()
        parser.expect(">")
    if parser.peek("("):
        parser.delimited("()", parser.region)
    parser.attr_dict()
    parser.expect(":")
    signature = parser.function_type()
    parser.results = signature.results
    if definition and len(uses) == len(signature.inputs):
        parser.split_into_groups(uses, signature.inputs)
    else:
        parser.operands("operands", uses, signature.inputs)


def _recover(parser: OpParser, catalog: Catalog) -> tuple[Parsed, bool]:
    row = parser.row
    try:
        if parser.look(lexical.RESULTS):
            parser.read_result_names()
    except ReadError:
        parser.result_groups = []
    # A half-typed `%x =` must not take the op on the next line for its own.
    parsed = _read_name(parser, catalog) if parser.row == row else Parsed()
    is_whole = read_loosely(parser, parsed)
    return parser.finish(parsed), is_whole


def _read_label(parser: OpParser) -> Parsed:
    parsed = Parsed(parser.accept_match(LABEL, "label") or parser.expected("a block name"))
    arguments = parser.delimited("()", parser.typed_argument) if parser.peek("(") else []
    parser.expect(":")
    parser.finish(parsed).region_arguments = [arguments]
    return parsed


def _recover_label(parser: OpParser) -> Parsed:
    """Keep the block and the names of its arguments, up to the line's end or a brace."""
    row = parser.row
    parsed = Parsed(parser.accept_match(LABEL, "label") or "^")
    arguments = []
    while parser.text and parser.row == row and not parser.text.startswith(("{", "}"), parser.column):
        if parser.look(lexical.VALUE_NAME):
            arguments.append(Named(parser.use("argument"), None))
        else:
            parser.skip_token()
    parser.finish(parsed).region_arguments = [arguments]
    return parsed


def _read_alias(parser: OpParser) -> Parsed:
    name = parser.accept_match(_ALIAS_NAME, "result") or ""
    parser.expect("=")
    row, column = parser.row, parser.column
    parser.skip_type() if name[0] == "!" else parser.skip_attribute()
    _expect_end(parser)
    parsed = Parsed()
    parsed.alias = Alias(name, parser.text_since(row, column))
    return parsed


def _read_resources(parser: OpParser) -> Parsed:
    for row in range(parser.row, parser.limit):
        column = parser.lines[row].find("#-}", parser.column if row == parser.row else 0)
        if column >= 0:
            parser.move_past(row, column + 3, "other")
            return Parsed()
    raise ReadError("this '{-#' is never closed by '#-}'", parser.row, parser.column, parser.column + 3)
