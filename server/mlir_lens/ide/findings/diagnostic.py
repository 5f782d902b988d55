"""A finding about a place in a document."""

from collections.abc import Sequence
from typing import Literal, NamedTuple

from mlir_lens.text.positions import Span

Severity = Literal["error", "warning", "information", "hint"]


class Related(NamedTuple):
    span: Span
    message: str


class Diagnostic(NamedTuple):
    """Only invalid IR is an `error`. `code` names the rule, by which users can turn it off."""

    span: Span
    severity: Severity
    code: str
    message: str
    related: Sequence[Related] = ()
