"""Reads One-Shot Bufferize's options as `mlir-opt` spells them."""

from collections.abc import Callable, Iterator
from typing import Any, get_args, get_type_hints

from mlir_lens.interfaces.options import Options
from mlir_lens.syntax.lexical import pattern
from mlir_lens.text.display import did_you_mean
from mlir_lens.workspace.run_lines import PipelineError, closing_brace

DEFAULT_OPTIONS = "bufferize-function-boundaries allow-unknown-ops"

_NAME = pattern(r"\s*+([^\s=]*+)(=?)")
_PIECE = pattern(r"""[^\s,"'{]++|"[^"]*+"|'[^']*+'|.""")
_NUMBER = pattern(r"0[xX][\da-fA-F]{1,16}|0[bB][01]{1,64}|0o?[0-7]{0,21}|[1-9]\d{0,18}")
_BOOLEANS = dict.fromkeys(("", "true", "True", "TRUE", "1"), True) | dict.fromkeys(
    ("false", "False", "FALSE", "0"), False
)


class OptionError(ValueError):
    pass


def parse_options(text: str) -> Options:
    values: dict[str, Any] = {}
    for name, value in _assignments(_unwrapped(text)):
        # These have no bearing on the outcome, but RUN lines and dumps have them.
        if name != "dump-alias-sets" and (name, value) != ("analysis-fuzzer-seed", "0"):
            field = _field(name)
            values[field] = _value(name, value, Options._field_defaults[field], values.get(field, ()))
    options = Options(**values)
    if options.must_infer_memory_space and options.use_encoding_for_memory_space:
        raise OptionError("must-infer-memory-space and use-encoding-for-memory-space exclude each other")
    if options.unknown_type_conversion == "infer-layout-map":
        raise OptionError("unknown-type-conversion cannot be infer-layout-map")
    if options.copy_before_write and options.test_analysis_only:
        raise OptionError("copy-before-write skips the analysis, so it cannot go with test-analysis-only")
    return options


def _assignments(text: str) -> Iterator[tuple[str, str]]:
    end = 0
    while end < len(text) and (name := _NAME.match(text, end)):
        end = _value_end(text, name.end(), str.isspace) if name[2] else name.end()
        yield name[1], _unwrapped(text[name.end() : end])


def _value_end(text: str, start: int, is_separator: Callable[[str], bool]) -> int:
    """Quotes and braces hold a value together."""
    while (piece := _PIECE.match(text, start)) and not is_separator(piece[0]):
        try:
            start = closing_brace(text, start) + 1 if piece[0] == "{" else piece.end()
        except PipelineError as error:
            raise OptionError(error) from None
    return start


def _unwrapped(text: str) -> str:
    text = text.strip()
    return text[1:-1].strip() if len(text) > 1 and text[0] + text[-1] in ("{}", '""', "''") else text


def _elements(text: str) -> Iterator[str]:
    start = 0
    while start < len(text):
        end = _value_end(text, start, ",".__eq__)
        yield _unwrapped(text[start:end])
        start = end + 1


def _field(name: str) -> str:
    fields = {field.replace("_", "-"): field for field in Options._fields}
    if name == "analysis-fuzzer-seed":
        raise OptionError(
            "analysis-fuzzer-seed shuffles the analysis for MLIR's own tests, and is not supported"
        )
    if name not in fields:
        raise OptionError(f"One-Shot Bufferize has no option '{name[:100]}'{did_you_mean(name, fields)}")
    return fields[name]


def _value(name: str, text: str, default: object, earlier: tuple[str, ...]) -> object:
    if isinstance(default, tuple):
        return (*earlier, *filter(None, _elements(text)))
    if isinstance(default, bool):
        if text in _BOOLEANS:
            return _BOOLEANS[text]
        wanted = "true or false"
    elif isinstance(default, int):
        if _NUMBER.fullmatch(text):
            return int(text, 8 if text.startswith("0") and text.isdigit() else 0)
        wanted = "a number"
    else:
        choices = get_args(get_type_hints(Options)[name.replace("-", "_")])
        if text in choices:
            return text
        wanted = f"one of {', '.join(choices)}"
    raise OptionError(f"the option '{name}' must be {wanted}, not '{text[:100]}'")


def show_options(options: Options) -> str:
    """The options that differ from the pass's defaults."""
    words = []
    for field, value in options._asdict().items():
        if value != Options._field_defaults[field]:
            shown = ",".join(value) if isinstance(value, tuple) else str(value).lower()
            words.append(field.replace("_", "-") + ("" if value is True else f"={shown}"))
    return " ".join(words)
