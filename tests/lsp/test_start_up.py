"""The server keeps generated code in the user's cache folder, and starts whatever it finds there."""

import os

from support.stdio_client import StdioClient


def check_starts(cache):
    with StdioClient(env=os.environ | {"XDG_CACHE_HOME": str(cache)}) as client:
        client.initialize()
        client.open("%t = tensor.empty() : tensor<4xf32>")
        assert "memref<4xf32>" in client.hover(0, 1)
        assert client.log == ""


def test_an_empty_a_filled_and_a_cut_short_cache(tmp_path):
    check_starts(tmp_path)
    [stored] = tmp_path.glob("mlir-lens/*.marshal")
    written = stored.stat().st_mtime_ns
    check_starts(tmp_path)
    assert stored.stat().st_mtime_ns == written
    stored.write_bytes(stored.read_bytes()[:1000])
    check_starts(tmp_path)
    assert stored.stat().st_size > 1000


def test_a_cache_folder_that_cannot_be_made(tmp_path):
    (tmp_path / "file").touch()
    check_starts(tmp_path / "file")
