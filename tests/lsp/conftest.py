"""A real server process for each test, spoken to as each of three editors does."""

import sys

import pytest_lsp
from lsprotocol import types
from pytest_lsp import ClientServerConfig, LanguageClient, client_capabilities

CONFIG = ClientServerConfig(server_command=[sys.executable, "-m", "mlir_lens", "serve"])


async def start(client, editor):
    @client.feature(types.CLIENT_REGISTER_CAPABILITY)
    @client.feature(types.WORKSPACE_INLAY_HINT_REFRESH)
    @client.feature(types.WORKSPACE_CODE_LENS_REFRESH)
    def accept(params):
        return None

    await client.initialize_session(types.InitializeParams(capabilities=client_capabilities(editor)))


@pytest_lsp.fixture(config=CONFIG)
async def client(lsp_client: LanguageClient):
    """VS Code, which counts columns in UTF-16."""
    await start(lsp_client, "visual-studio-code")
    yield
    await lsp_client.shutdown_session()


@pytest_lsp.fixture(config=CONFIG, params=["visual-studio-code", "neovim", "emacs"])
async def any_client(request, lsp_client: LanguageClient):
    """UTF-16, UTF-8 and UTF-32 in turn."""
    await start(lsp_client, request.param)
    yield
    await lsp_client.shutdown_session()
