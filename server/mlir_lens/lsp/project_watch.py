"""Notices a change to mlir-lens.toml or to what it names.

Clients cannot be relied on for this: Neovim watches no files, and VS Code none above the opened folder.
"""

import asyncio
from collections.abc import Callable

from mlir_lens.lsp.server import LensServer
from mlir_lens.workspace.project import find_project_file

_SECONDS_BETWEEN_LOOKS = 1.0


async def watch_projects(server: LensServer, reload: Callable[[], None]) -> None:
    while True:
        await asyncio.sleep(_SECONDS_BETWEEN_LOOKS)
        documents = [opened.document for opened in server.documents.values()]
        projects = {document.project.file: document.project for document in documents}
        if any(find_project_file(it.path) != it.project.file for it in documents) or any(
            project.is_stale() for project in projects.values()
        ):
            reload()
