from mlir_lens.ide import call_hierarchy
from mlir_lens.ide.outline import flattened, outline
from mlir_lens.ide.workspace_symbols import MOST_MATCHES, SymbolIndex
from mlir_lens.text.positions import Position
from support.cursor import open_at

MODULE = """
    #map = affine_map<(d0) -> (d0)>
    #loc = loc("a.py":1:1)
    module {
      memref.global "private" constant @weights : memref<2xi8> = dense<1>
      func.func @main(%a: i32) -> i32 {
        func.call @leaf() : () -> ()
        t.call @leaf()
        %w = memref.get_global @weights : memref<2xi8>
        %b = func.call @main(%a) : (i32) -> i32
        return %b : i32
      }
      func.func private @leaf()
      hw.module @top() {
        hw.instance "i" @leaf() -> ()
      }
    }
"""


def listed(document):
    return [(outer, entry.name, entry.kind, entry.detail) for entry, outer in flattened(outline(document))]


def test_outline_reads_no_function():
    document, _ = open_at(MODULE)
    assert listed(document) == [
        ("", "#map", "attribute", "affine_map<(d0) -> (d0)>"),
        ("", "module", "module", ""),
        ("module", "weights", "global", "memref.global"),
        ("module", "main", "function", "(%a: i32) -> i32"),
        ("module", "leaf", "function", "()"),
        ("module", "top", "module", "hw.module"),
    ]
    assert not document.chunks[0].module.children[1].is_read


def test_pass_dumps_are_named_for_their_pass():
    dump = "// -----// IR Dump After {} //----- //\nfunc.func private @f()\n\n"
    document, _ = open_at(dump.format("CSE (cse)") + dump.format("Inliner (inline)"))
    assert [row[:2] for row in listed(document)] == [
        ("", "After CSE (cse)"),
        ("After CSE (cse)", "f"),
        ("", "After Inliner (inline)"),
        ("After Inliner (inline)", "f"),
    ]


def calls(fixture, find):
    document, position = open_at(fixture)
    found = find(document, call_hierarchy.function_at(document, position))
    return [(function.name, [span.start.line for span in spans]) for function, spans in found]


def test_incoming_calls():
    fixture = MODULE.replace("func.call @leaf", "func.c$0all @leaf")
    assert calls(fixture, call_hierarchy.incoming_calls) == [("main", [5, 6]), ("top", [13])]


def test_outgoing_calls():
    fixture = MODULE.replace("func.func @main", "func.func @$0main")
    assert calls(fixture, call_hierarchy.outgoing_calls) == [("leaf", [5, 6]), ("main", [8])]


def test_a_global_has_no_calls():
    assert call_hierarchy.function_at(*open_at(MODULE.replace("@weights", "@$0weights", 1))) is None


def test_a_function_is_found_after_it_moved():
    document, _ = open_at(MODULE)
    assert call_hierarchy.function_named(document, "leaf", Position(4, 13)).line == 11


def search(index, query, folder, documents=()):
    return [(m.name, *m.span.start) for m in index.search(query, lambda: documents, [folder])]


def test_files_on_disk_give_what_open_ones_do(tmp_path):
    generic = '"func.func"() <{function_type = () -> (), sym_name = "é f"}> ({}) : () -> ()\n'
    document, _ = open_at(f"func.func private @first()\n{generic}{MODULE}", line_end="\r\n")
    (tmp_path / "a.mlir").write_bytes(document.buffer.text.encode())
    opened = [
        row
        for row in search(SymbolIndex(), "", tmp_path / "none", [document])
        if row[0] not in ("#map", "module")
    ]
    assert search(SymbolIndex(), "", tmp_path) == opened
    assert len(opened) == 6


def test_search_ranks_follows_changes_and_prefers_the_open_text(tmp_path):
    index, file = SymbolIndex(), tmp_path / "a.mlir"
    file.write_text(
        "".join(f"func.func private @{name}()\n" for name in ["m_a_t", "format", "matmul", "Mat", "x"])
    )
    (tmp_path / "binary.mlir").write_bytes(b"ML\xefR\xff\x00")
    (tmp_path / "gone.mlir").symlink_to(tmp_path / "nothing")
    assert [row[0] for row in search(index, "@mat", tmp_path)] == ["Mat", "matmul", "format", "m_a_t"]
    file.write_text("func.func private @f()\n" * 1000)
    assert len(search(index, "f", tmp_path)) == MOST_MATCHES
    assert search(index, "", tmp_path, [open_at("func.func private @g()", path=file)[0]]) == [("g", 0, 18)]
