"""Running lit tests and updating their CHECK lines. The layers below are imported on first use."""

from mlir_lens.lsp.lit import running, updating
from mlir_lens.lsp.server import LensServer


def register(server: LensServer) -> None:
    running.register(server)
    updating.register(server)
