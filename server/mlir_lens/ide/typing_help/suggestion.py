"""One thing that completion offers."""

from typing import Literal, NamedTuple

SuggestionKind = Literal[
    "op",
    "dialect",
    "value",
    "function",
    "module",
    "global",
    "block",
    "type",
    "attribute",
    "keyword",
    "property",
]


class Suggestion(NamedTuple):
    """`text` is inserted, or `snippet` where the editor can. `documentation` is Markdown."""

    text: str
    kind: SuggestionKind
    detail: str = ""
    snippet: str | None = None
    documentation: str = ""
