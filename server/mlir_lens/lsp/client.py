"""What the client can do, worked out once."""

from functools import partial
from typing import Any, NamedTuple

from lsprotocol import types


def _capability(capabilities: types.ClientCapabilities, path: str) -> Any:
    """The value at a dotted path such as "text_document.hover.content_format", or `None`."""
    value: Any = capabilities
    for name in path.split("."):
        value = value.get(name) if isinstance(value, dict) else getattr(value, name, None)
    return value


class Client(NamedTuple):
    # Our own VS Code extension has views, and says whether the user trusts the folder.
    has_views: bool
    is_untrusted: bool
    applies_edits: bool
    checks_versions: bool
    gives_configuration: bool
    watches_files: bool
    refreshes_hints: bool
    refreshes_lenses: bool
    shows_progress: bool
    asks_the_user: bool
    has_related_information: bool
    has_symbol_trees: bool
    has_action_literals: bool
    has_disabled_actions: bool
    resolves_actions: bool
    has_markdown_hovers: bool
    has_markdown_completions: bool
    has_snippets: bool
    has_parameter_offsets: bool
    most_folds: int | None


def client_with(capabilities: types.ClientCapabilities) -> Client:
    value = partial(_capability, capabilities)

    def has(path: str) -> bool:
        return bool(value(path))

    def lists(path: str, item: str) -> bool:
        return item in (value(path) or ())

    action, item = "text_document.code_action", "text_document.completion.completion_item"
    parameter = "text_document.signature_help.signature_information.parameter_information"
    return Client(
        has_views=has("experimental.mlirLensViews"),
        is_untrusted=has("experimental.mlirLensUntrusted"),
        applies_edits=has("workspace.apply_edit"),
        checks_versions=has("workspace.workspace_edit.document_changes"),
        gives_configuration=has("workspace.configuration"),
        watches_files=has("workspace.did_change_watched_files.dynamic_registration"),
        refreshes_hints=has("workspace.inlay_hint.refresh_support"),
        refreshes_lenses=has("workspace.code_lens.refresh_support"),
        shows_progress=has("window.work_done_progress"),
        asks_the_user=has("window.show_message"),
        has_related_information=has("text_document.publish_diagnostics.related_information"),
        has_symbol_trees=has("text_document.document_symbol.hierarchical_document_symbol_support"),
        has_action_literals=has(f"{action}.code_action_literal_support"),
        has_disabled_actions=has(f"{action}.disabled_support"),
        resolves_actions=has(f"{action}.data_support")
        and lists(f"{action}.resolve_support.properties", "edit"),
        has_markdown_hovers=lists("text_document.hover.content_format", types.MarkupKind.Markdown),
        has_markdown_completions=lists(f"{item}.documentation_format", types.MarkupKind.Markdown),
        has_snippets=has(f"{item}.snippet_support"),
        has_parameter_offsets=has(f"{parameter}.label_offset_support"),
        most_folds=value("text_document.folding_range.range_limit"),
    )
