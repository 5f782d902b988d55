"""What the server does so that large files and slow tools keep nobody waiting."""

import sys

import pytest

from mlir_lens.ide.brief_hover import brief_hover, is_unread_at
from mlir_lens.text.positions import Position, Span
from mlir_lens.workspace.document import Document
from support.stdio_client import URI, StdioClient, position

T = "tensor<4xf32>"
LARGE = "\n".join(
    [
        f"func.func @f(%t: {T}, %x: f32, %i: index) -> {T} {{",
        *(f"  %n{n} = arith.addf %x, %x : f32" for n in range(1100)),
        f"  %r = tensor.insert %x into %t[%i] : {T}",
        f"  return %t : {T}",
        "}\n",
    ]
)
COPY = 1101


@pytest.fixture
def client():
    with StdioClient() as client:
        client.initialize()
        yield client
        assert client.log == ""


def marks(client, version):
    return [(it["code"], it["range"]["start"]["line"]) for it in client.diagnostics(version)]


def test_errors_come_first_and_the_other_marks_stay_on_their_lines(client):
    version = client.open(LARGE)
    assert [marks(client, version) for _ in range(2)] == [[], [("buffer-copy", COPY)]]
    version = client.edit((1, 0), (1, 0), "  %new = arith.addf %x, %typo : f32\n")
    assert marks(client, version) == [("undefined-value", 1), ("buffer-copy", COPY + 1)]
    # No figure rests on broken text.
    assert marks(client, version) == [("undefined-value", 1)]


def test_the_first_hover_has_the_type_and_the_facts_follow(client):
    client.open(LARGE)
    assert f"%r : {T}" in client.hover(COPY, 3)
    assert "memref<4xf32>" in client.facts(COPY, 3)


def test_a_brief_hover_reads_only_its_statement():
    document = Document(LARGE)
    assert brief_hover(document, Position(COPY, 3)).markdown.startswith(f"`%r` : `{T}`")
    assert "`tensor.insert`" in brief_hover(document, Position(COPY, 9)).markdown
    assert brief_hover(document, Position(COPY, 0)) is None
    assert is_unread_at(document, Position(COPY, 3))
    assert not document.chunks[0].is_read


def test_a_batch_of_changes(client):
    client.open(LARGE.replace("%n8 = arith.addf %x, %x : f32", '"a.é😀"() : () -> ()'))
    rows = range(COPY + 1, 0, -1)
    changes = [{"range": {"start": position(n, 0), "end": position(n, 2)}, "text": "\t"} for n in rows]
    changes.append(
        {"range": {"start": position(9, 7), "end": position(9, 7)}, "text": 'z"() : () -> ()\n"a.b'}
    )
    document = {"uri": URI, "version": 9}
    client.notify("textDocument/didChange", {"textDocument": document, "contentChanges": changes})
    assert client.facts(COPY + 1, 2).startswith("%r : ")
    assert client.hover(9, 3).startswith("a.é😀z")


def test_a_large_edit_is_read_when_it_is_needed():
    document = Document(LARGE * 2)
    before = document.op_at(Position(COPY, 3))
    document.edit(Span(Position(0, 0), Position(0, 0)), "\n" * 2000)
    assert not document.chunks[0].is_read
    assert document.op_at(Position(COPY + 2000, 3)).name == before.name


def test_a_long_dump_is_read_only_where_the_user_looks():
    document = Document("".join(f"// -----// IR Dump After P (p{n}) //----- //\n{LARGE}" for n in range(100)))
    assert document.chunks_in_sight == []
    for chunk in document.chunks[1:41]:
        assert document.look_at(chunk.first_line, chunk.first_line + 50)
        assert chunk.statements
    in_sight = document.chunks_in_sight
    assert in_sight == [chunk for chunk in document.chunks if chunk.is_read]
    assert in_sight[-1] is document.chunks[40]
    assert document.chunks[1] not in in_sight


@pytest.mark.skipif(sys.platform == "win32", reason="the stand-in is a shell script")
def test_a_hung_tblgen_holds_up_no_request(tmp_path):
    tool, started, release = (tmp_path / name for name in ("tblgen", "started", "release"))
    tool.write_text(f"#!/bin/sh\ntouch {started}\nwhile [ ! -e {release} ]; do sleep 0.05; done\nexit 1\n")
    tool.chmod(0o755)
    (tmp_path / "Ops.td").touch()
    (tmp_path / "mlir-lens.toml").write_text('[dialects]\nods = ["Ops.td"]\n')
    uri = (tmp_path / "a.mlir").as_uri()
    with StdioClient(timeout=15) as client:
        client.initialize(initializationOptions={"tools": {"tblgen": str(tool)}})
        client.open(f"%t = tensor.empty() : {T}", uri)
        try:
            assert "memref<4xf32>" in client.hover(0, 1, uri)
        finally:
            release.touch()
        client.notification("textDocument/publishDiagnostics", lambda it: "Ops.td" in str(it["diagnostics"]))
    assert started.exists()


def test_the_settings_are_asked_for_at_the_start():
    with StdioClient() as client:
        client.initialize({"workspace": {"configuration": True}})
        assert client.notification("workspace/configuration") == {"items": [{"section": "mlirLens"}]}
