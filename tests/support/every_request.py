"""Sends each request and command that the server advertises, and follows up on what comes back."""

from support.stdio_client import URI, ResponseError, at, position

RICH_CLIENT = {
    "workspace": {"applyEdit": True, "workspaceEdit": {"documentChanges": True}},
    "textDocument": {
        "hover": {"contentFormat": ["markdown"]},
        "rename": {"prepareSupport": True},
        "publishDiagnostics": {"relatedInformation": True},
        "documentSymbol": {"hierarchicalDocumentSymbolSupport": True},
        "completion": {"completionItem": {"snippetSupport": True}},
        "codeAction": {
            "codeActionLiteralSupport": {"codeActionKind": {"valueSet": []}},
            "dataSupport": True,
            "disabledSupport": True,
            "resolveSupport": {"properties": ["edit"]},
        },
    },
}
_REQUEST_FAILED = -32803
_NOT_ABOUT_A_POSITION = (
    "applyAction", "bytecode", "checkOptions", "diff", "followOp", "openTimeline", "passDiff", "timelineEntries",
    "runTest", "testParts",
)  # fmt: skip


def requests_by_provider(line, character, uri=URI):
    here, document = at(line, character, uri), {"textDocument": {"uri": uri}}
    ranged = document | {"range": {"start": here["position"], "end": position(line + 30, 0)}}
    style = {"options": {"tabSize": 2, "insertSpaces": True}}
    return {
        "hover": {"hover": here},
        "completion": {"completion": here},
        "signatureHelp": {"signatureHelp": here},
        "definition": {"definition": here},
        "references": {"references": here | {"context": {"includeDeclaration": True}}},
        "documentHighlight": {"documentHighlight": here},
        "documentSymbol": {"documentSymbol": document},
        "codeAction": {"codeAction": ranged | {"context": {"diagnostics": []}}},
        "codeLens": {"codeLens": document},
        "workspaceSymbol": {"workspace/symbol": {"query": "f"}},
        "documentFormatting": {"formatting": document | style},
        "documentRangeFormatting": {"rangeFormatting": ranged | style},
        "rename": {"prepareRename": here, "rename": here | {"newName": "renamed"}},
        "foldingRange": {"foldingRange": document},
        "selectionRange": {"selectionRange": document | {"positions": [here["position"]]}},
        "callHierarchy": {"prepareCallHierarchy": here},
        "semanticTokens": {"semanticTokens/full": document, "semanticTokens/range": ranged},
        "inlayHint": {"inlayHint": ranged},
    }


def advertised_requests(capabilities, line, character, uri=URI):
    """Each method with its params. A provider that the table lacks is a KeyError."""
    table = requests_by_provider(line, character, uri)
    for provider in (key.removesuffix("Provider") for key in capabilities if key.endswith("Provider")):
        if provider != "executeCommand":
            for name, params in table[provider].items():
                yield name if name.startswith("workspace/") else f"textDocument/{name}", params
    for command in capabilities["executeCommandProvider"]["commands"]:
        if command.rpartition(".")[2] in _NOT_ABOUT_A_POSITION:
            continue
        argument = {"uri": uri, "position": position(line, character)}
        yield "workspace/executeCommand", {"command": command, "arguments": [argument]}


def _follow_ups(method, result):
    if method == "textDocument/codeAction":
        return [("codeAction/resolve", action) for action in result if "data" in action]
    if method == "textDocument/codeLens":
        return [("codeLens/resolve", lens) for lens in result[:2] if "command" not in lens]
    if method == "textDocument/prepareCallHierarchy" and result:
        return [(f"callHierarchy/{way}Calls", {"item": result[0]}) for way in ("incoming", "outgoing")]
    return []


def answers(client, requests):
    """Each method with its result. A refusal with a reason is a result too; any other error is raised."""
    for method, params in requests:
        try:
            result = client.request(method, params)
        except ResponseError as error:
            if error.code != _REQUEST_FAILED:
                raise AssertionError(f"{method} {params}: {error}\n{client.log[-3000:]}") from None
            yield method, str(error)
        else:
            yield params.get("command", method) if method.endswith("Command") else method, result
            yield from answers(client, _follow_ups(method, result))
