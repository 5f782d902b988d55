"""Code actions. A client that can resolve them gets each edit only when the user picks the action."""

from typing import Any

from lsprotocol import types
from pygls.exceptions import JsonRpcInvalidParams

from mlir_lens.lsp.open_document import Json, OpenDocument
from mlir_lens.lsp.server import LensServer, RequestFailed
from mlir_lens.lsp.work import Outdated
from mlir_lens.text.positions import Position

# For clients that know only commands, and not action literals.
_APPLY = "mlirLens.applyAction"
_SUPPORT = "text_document.code_action"
_OPTIONS = types.CodeActionOptions(
    code_action_kinds=[types.CodeActionKind.QuickFix, types.CodeActionKind.RefactorRewrite],
    resolve_provider=True,
)


def _state(opened: OpenDocument) -> list[int | None]:
    return [opened.document.revision, opened.document.version]


async def _edit_for(server: LensServer, data: Any) -> tuple[str, Json]:
    """The title and the edit of the action that was listed with `data`."""
    from mlir_lens.ide.code_actions import built_action

    try:
        opened = server.opened(data["uri"])
        cursor = opened.position(types.Position(**data["position"]))
        state, kind, key = data["state"], str(data["kind"]), str(data["key"])
    except (LookupError, TypeError, ValueError):
        raise JsonRpcInvalidParams("this is not one of the listed actions") from None
    if state != _state(opened):
        raise Outdated
    action = await server.run(opened, lambda: built_action(opened.document, cursor, kind, key))
    if action is None:
        raise Outdated
    if action.edits is None:
        raise RequestFailed(action.reason)
    return action.title, server.workspace_edit(opened, action.edits)


def _diagnostics_at(server: LensServer, opened: OpenDocument, cursor: Position, given: Any) -> list[Json]:
    """Those of our diagnostics, among the ones that the client sent, that are about the op at the cursor."""
    from mlir_lens.ide.code_actions import op_under

    op = op_under(opened.document, cursor)
    return [
        server.protocol._converter.unstructure(diagnostic)
        for diagnostic in given
        if diagnostic.source == server.name
        and op_under(opened.document, opened.position(diagnostic.range.start)) is op
    ]


def _listed(server: LensServer, opened: OpenDocument, params: types.CodeActionParams) -> list[Json]:
    from mlir_lens.ide.code_actions import code_actions

    client, context, cursor = server.client, params.context, opened.span(params.range).start
    has_literals = client.has(f"{_SUPPORT}.code_action_literal_support")
    if not has_literals and not client.has("workspace.apply_edit"):
        return []
    resolves = client.has(f"{_SUPPORT}.data_support") and client.lists(
        f"{_SUPPORT}.resolve_support.properties", "edit"
    )
    is_explicit = context.trigger_kind != types.CodeActionTriggerKind.Automatic
    shows_near_misses = has_literals and is_explicit and client.has(f"{_SUPPORT}.disabled_support")
    place = {"uri": opened.uri, "position": opened.to_position(cursor), "state": _state(opened)}
    listed = []
    for action in code_actions(opened.document, cursor, context.only, build=has_literals and not resolves):
        data = place | {"kind": action.kind, "key": action.key}
        item: Json = {"title": action.title, "kind": action.kind}
        if action.kind.startswith(types.CodeActionKind.QuickFix):
            item["diagnostics"] = _diagnostics_at(server, opened, cursor, context.diagnostics)
        if action.reason:
            listed += [item | {"disabled": {"reason": action.reason}}] if shows_near_misses else []
        elif not has_literals:
            listed.append({"title": action.title, "command": _APPLY, "arguments": [data]})
        elif action.edits is None:
            listed.append(item | {"data": data})
        else:
            listed.append(item | {"edit": server.workspace_edit(opened, action.edits)})
    return listed


def register(server: LensServer) -> None:
    @server.document_feature(types.TEXT_DOCUMENT_CODE_ACTION, _OPTIONS)
    def actions(opened: OpenDocument, params: types.CodeActionParams) -> list[Json]:
        return _listed(server, opened, params)

    @server.feature(types.CODE_ACTION_RESOLVE)
    async def resolve(action: types.CodeAction) -> Json:
        item: Json = server.protocol._converter.unstructure(action)
        return item if action.data is None else item | {"edit": (await _edit_for(server, action.data))[1]}

    @server.command(_APPLY)
    async def apply(data: Any) -> None:
        title, edit = await _edit_for(server, data)
        params = server.protocol._converter.structure(
            {"label": title, "edit": edit}, types.ApplyWorkspaceEditParams
        )
        server.workspace_apply_edit(params)
