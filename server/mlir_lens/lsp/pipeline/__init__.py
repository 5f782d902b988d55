"""Following a pipeline, timelines and structural diffs. The layers below are imported on first use."""

from mlir_lens.lsp.pipeline import following, timelines
from mlir_lens.lsp.server import LensServer


def register(server: LensServer) -> None:
    timelines.register(server, following.Follower(server))
