"""Code actions. An edit is built when the user picks the action, unless the client has no way to say so."""

from functools import partial
from typing import Any

from lsprotocol import types
from pygls.exceptions import JsonRpcInvalidParams

from mlir_lens.lsp import records
from mlir_lens.lsp.applying import FILE_CHANGED, apply_edits
from mlir_lens.lsp.lit.updating import with_check_actions
from mlir_lens.lsp.open_document import Json, OpenDocument
from mlir_lens.lsp.server import LensServer, RequestFailed
from mlir_lens.lsp.work import Outdated
from mlir_lens.text.edits import TextEdit
from mlir_lens.text.positions import Position

# For clients that cannot resolve actions.
_APPLY = "mlirLens.applyAction"
_NOT_LISTED = "this is not one of the listed actions"
_OPTIONS = types.CodeActionOptions(
    code_action_kinds=[types.CodeActionKind.QuickFix, types.CodeActionKind.RefactorRewrite],
    resolve_provider=True,
)


def _state(opened: OpenDocument) -> list[int | None]:
    return [opened.document.revision, opened.document.version]


def _listed_in(server: LensServer, data: Any) -> OpenDocument:
    if not isinstance(data, dict) or not data.keys() >= {"uri", "position", "state", "key"}:
        raise JsonRpcInvalidParams(_NOT_LISTED)
    return server.opened(data["uri"])


async def _edits_for(server: LensServer, opened: OpenDocument, data: Json) -> tuple[str, list[TextEdit]]:
    """The title and the edits of the action that was listed with `data`."""
    from mlir_lens.ide.code_actions import built_action

    try:
        cursor = opened.position(types.Position(**data["position"]))
    except (TypeError, ValueError):
        raise JsonRpcInvalidParams(_NOT_LISTED) from None
    if data["state"] != _state(opened):
        raise Outdated
    key = str(data["key"])
    action = await server.run(opened, lambda: built_action(opened.document, cursor, key))
    if action is None:
        raise Outdated
    if action.edits is None:
        raise RequestFailed(action.reason)
    return action.title, action.edits


def _diagnostics_at(
    server: LensServer, opened: OpenDocument, cursor: Position, given: Any
) -> list[records.Diagnostic]:
    """Those of our diagnostics, among the ones that the client sent, that are about the op at the cursor."""
    from mlir_lens.ide.code_actions import op_under

    op = op_under(opened.document, cursor)
    return [
        server.protocol.converter.unstructure(diagnostic)
        for diagnostic in given
        if diagnostic.source == server.name
        and op_under(opened.document, opened.position(diagnostic.range.start)) is op
    ]


def _listed(
    server: LensServer, opened: OpenDocument, params: types.CodeActionParams
) -> list[records.CodeAction | records.Command]:
    from mlir_lens.ide.code_actions import code_actions, op_under
    from mlir_lens.refactor.catalog import is_quick_to_try

    client, context, cursor = server.client, params.context, opened.span(params.range).start
    if not client.has_action_literals and not client.applies_edits:
        return []
    is_explicit = context.trigger_kind != types.CodeActionTriggerKind.Automatic
    shows_near_misses = client.has_action_literals and is_explicit and client.has_disabled_actions
    builds = client.has_action_literals and not client.resolves_actions
    builds = builds and (not client.applies_edits or is_quick_to_try(op_under(opened.document, cursor)))
    place = {"uri": opened.uri, "position": opened.to_position(cursor), "state": _state(opened)}
    listed: list[records.CodeAction | records.Command] = []
    for action in code_actions(opened.document, cursor, context.only, builds):
        data = place | {"key": action.key}
        command: records.Command = {"title": action.title, "command": _APPLY, "arguments": [data]}
        item: records.CodeAction = {"title": action.title, "kind": action.kind}
        if action.kind.startswith(types.CodeActionKind.QuickFix):
            item["diagnostics"] = _diagnostics_at(server, opened, cursor, context.diagnostics)
        if action.reason:
            item["disabled"] = {"reason": action.reason}
        elif action.edits is not None:
            item["edit"] = server.workspace_edit(opened, action.edits)
        elif client.resolves_actions:
            item["data"] = data
        else:
            item["command"] = command
        if shows_near_misses or not action.reason:
            listed.append(item if client.has_action_literals else command)
    return with_check_actions(opened, cursor, context.only, listed) if client.has_action_literals else listed


def register(server: LensServer) -> None:
    server.document_feature(types.TEXT_DOCUMENT_CODE_ACTION, _OPTIONS)(partial(_listed, server))

    @server.feature(types.CODE_ACTION_RESOLVE)
    async def resolve(action: types.CodeAction) -> records.CodeAction:
        item: records.CodeAction = server.protocol.converter.unstructure(action)
        if action.data is not None:
            opened = _listed_in(server, action.data)
            try:
                _, edits = await _edits_for(server, opened, action.data)
                item["edit"] = await server.run(opened, lambda: server.workspace_edit(opened, edits))
            except Outdated:
                # Editors drop this error without a word.
                server.warn(FILE_CHANGED)
                raise
        return item

    @server.command(_APPLY)
    async def apply(data: Any) -> None:
        opened = _listed_in(server, data)
        await apply_edits(server, opened, lambda: _edits_for(server, opened, data))
