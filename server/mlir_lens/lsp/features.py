"""Builds the server from its features. Each module has `register(server)`."""

from importlib import import_module

from mlir_lens.lsp.server import LensServer

_FEATURES = (
    "synchronization",
    "diagnostics",
    "hover",
    "costs",
    "lenses",
    "views",
    "optimization",
    "transforms",
    "pipeline",
    "code_actions",
    "navigation",
    "rename",
    "symbols",
    "structure",
    "semantic_tokens",
    "completion",
    "dialects",
    "lit",
    "warm_up",
)


def create_server() -> LensServer:
    server = LensServer()
    for name in _FEATURES:
        import_module(f"mlir_lens.lsp.{name}").register(server)
    return server
