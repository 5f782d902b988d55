"""Reads One-Shot Bufferize's options as `mlir-opt` spells them."""

from difflib import get_close_matches
from typing import Any, get_args, get_type_hints

from mlir_lens.interfaces.options import Options
from mlir_lens.syntax.lexical import pattern

DEFAULT_OPTIONS = "bufferize-function-boundaries allow-unknown-ops"

_OPTION = pattern(r"""([^\s=]+)(?:=("[^"]*"|'[^']*'|\{[^}]*\}|\S*))?""")
_BOOLEANS = {"": True, "true": True, "1": True, "false": False, "0": False}
# Accepted so that a test's RUN line can be used as it is. They have no bearing on the outcome.
_IGNORED = ("dump-alias-sets", "analysis-fuzzer-seed=0")


class OptionError(ValueError):
    pass


def parse_options(text: str) -> Options:
    values: dict[str, Any] = {}
    for found in _OPTION.finditer(text):
        name, value = found[1], (found[2] or "").strip("\"'{}")
        if name not in _IGNORED and found[0] not in _IGNORED:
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


def _field(name: str) -> str:
    fields = {field.replace("_", "-"): field for field in Options._fields}
    if name == "analysis-fuzzer-seed":
        raise OptionError(
            "analysis-fuzzer-seed shuffles the analysis for MLIR's own tests, and is not supported"
        )
    if name not in fields:
        hint = "".join(f"; did you mean '{near}'?" for near in get_close_matches(name[:100], fields, 1))
        raise OptionError(f"One-Shot Bufferize has no option '{name[:100]}'{hint}")
    return fields[name]


def _value(name: str, text: str, default: object, earlier: tuple[str, ...]) -> object:
    if isinstance(default, tuple):
        return (*earlier, *filter(None, map(str.strip, text.split(","))))
    if isinstance(default, bool):
        if text.lower() in _BOOLEANS:
            return _BOOLEANS[text.lower()]
        wanted = "true or false"
    elif isinstance(default, int):
        if text.isascii() and text.isdigit() and len(text) < 20:
            return int(text)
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
