"""What we send, as typed JSON. Building lsprotocol's objects only to take them apart again is slow."""

from typing import Any, NotRequired, TypedDict


class Position(TypedDict):
    line: int
    character: int


class Range(TypedDict):
    start: Position
    end: Position


class Location(TypedDict):
    uri: str
    range: Range


class TextEdit(TypedDict):
    range: Range
    newText: str


class VersionedDocument(TypedDict):
    uri: str
    version: int | None


class DocumentEdit(TypedDict):
    textDocument: VersionedDocument
    edits: list[TextEdit]


class WorkspaceEdit(TypedDict, total=False):
    changes: dict[str, list[TextEdit]]
    documentChanges: list[DocumentEdit]


class RelatedInformation(TypedDict):
    location: Location
    message: str


class Diagnostic(TypedDict):
    range: Range
    severity: int
    code: str
    source: str
    message: str
    relatedInformation: NotRequired[list[RelatedInformation]]


class Command(TypedDict):
    title: str
    command: str
    arguments: NotRequired[list[Any]]


class CodeLens(TypedDict):
    range: Range
    command: NotRequired[Command]
    data: NotRequired[Any]


class Disabled(TypedDict):
    reason: str


class CodeAction(TypedDict):
    title: str
    kind: str
    diagnostics: NotRequired[list[Diagnostic]]
    disabled: NotRequired[Disabled]
    edit: NotRequired[WorkspaceEdit]
    command: NotRequired[Command]
    data: NotRequired[Any]


class InlayHint(TypedDict):
    position: Position
    label: str
    kind: NotRequired[int]
    tooltip: NotRequired[str]
    paddingLeft: NotRequired[bool]


class MarkupContent(TypedDict):
    kind: str
    value: str


class Hover(TypedDict):
    contents: MarkupContent
    range: Range


class SemanticTokens(TypedDict):
    data: list[int]


class Symbol(TypedDict):
    """A document symbol, or with a `uri` an item of the call hierarchy."""

    name: str
    kind: int
    detail: str
    range: Range
    selectionRange: Range
    children: NotRequired[list["Symbol"]]
    uri: NotRequired[str]


class SymbolInformation(TypedDict):
    name: str
    kind: int
    containerName: str
    location: Location
