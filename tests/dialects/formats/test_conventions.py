"""A project whose ops have their syntax in C++: found by `dialect init`, and read by convention."""

import json
import re
import shutil
import tomllib
from pathlib import Path

import pytest

from mlir_lens.dialects.table import TableError
from mlir_lens.ide.call_hierarchy import function_at, incoming_calls
from mlir_lens.ide.costs.records import function_records
from mlir_lens.ide.facts import op_records
from mlir_lens.ide.findings.collect import all_diagnostics
from mlir_lens.ide.navigation import definitions
from mlir_lens.refactor.bufferize.files import bufferized
from mlir_lens.text.positions import Position
from mlir_lens.workspace.document import Document
from mlir_lens.workspace.project import load_project
from mlir_lens.workspace.project_setup import set_up_dialects
from mlir_lens.workspace.settings import Settings
from support.command_line import mlir_lens
from support.stdio_client import StdioClient

pytestmark = pytest.mark.needs_mlir

SHOP = Path(__file__).with_name("shop")
ROOT_FILE = "include/shop/IR/ShopOps.td"
T, M = "tensor<4xf32>", "memref<4xf32>"
ARGUMENTS = f"%t: {T}, %u: {T}, %m: {M}, %f: f32, %i: index, %b: !shop.bits"


@pytest.fixture(scope="module", autouse=True)
def private_cache(tmp_path_factory):
    with pytest.MonkeyPatch.context() as patch:
        patch.setenv("XDG_CACHE_HOME", str(tmp_path_factory.mktemp("cache")))
        yield


@pytest.fixture
def folder(tmp_path):
    return Path(shutil.copytree(SHOP, tmp_path / "my shop"))


@pytest.fixture(scope="module")
def project(tmp_path_factory, private_cache):
    folder = Path(shutil.copytree(SHOP, tmp_path_factory.mktemp("shop") / "shop"))
    set_up_dialects(folder, None)
    return load_project(folder / "mlir-lens.toml", Settings())


def declared(tmp_path, toml):
    (tmp_path / "mlir-lens.toml").write_text(toml)
    project = load_project(tmp_path / "mlir-lens.toml", Settings())
    assert project.problems == ()
    return project


def in_function(project, body):
    return Document(f"func.func @f({ARGUMENTS}) {{\n{body}\nreturn\n}}\n", project=project)


def codes(document):
    return [found.code for found in all_diagnostics(document)]


def test_init_finds_the_root_file_and_passes_over_copies_and_broken_files(folder):
    shutil.copytree(folder / "include", folder / "build/include")
    (folder / "build/CMakeCache.txt").touch()
    (folder / "Broken.td").write_text('def Lost_Op : Op<Lost_Dialect, "op">;')
    status, output, errors = mlir_lens("dialect", "init", folder)
    assert (status, "13 ops from 1 file, in shop." in output) == (0, True)
    assert errors.startswith("mlir-lens: Broken.td was skipped: llvm-tblgen failed")
    written = tomllib.loads((folder / "mlir-lens.toml").read_text())
    assert written == {"dialects": {"ods": [ROOT_FILE], "include": ["include"]}}


def test_init_keeps_what_the_file_says_and_adds_nothing_twice(folder):
    file = folder / "mlir-lens.toml"
    file.write_bytes(
        b'# Ours.\r\n[dialects]\r\ninclude = ["elsewhere"] # Why.\r\n[check]\r\nmax-copies = 0\r\n'
    )
    set_up_dialects(folder, None)
    text = file.read_bytes()
    assert tomllib.loads(text.decode()) == {
        "dialects": {"ods": [ROOT_FILE], "include": ["include", "elsewhere"]},
        "check": {"max-copies": 0},
    }
    assert (b"# Why." in text, text.count(b"\n")) == (True, text.count(b"\r\n"))
    set_up_dialects(folder, None)
    assert file.read_bytes() == text


def test_init_writes_nothing_where_there_is_no_dialect(tmp_path):
    with pytest.raises(TableError, match=r"no \.td file"):
        set_up_dialects(tmp_path, None)
    assert [*tmp_path.iterdir()] == []


def test_paths_may_be_patterns_and_a_new_match_is_noticed(folder):
    project = declared(folder, '[dialects]\nods = ["**/*Ops.td"]\ninclude = ["incl*"]')
    assert (bool(project.catalog.lookup("shop.add")), project.is_stale()) == (True, False)
    (folder / "include/shop/IR/MoreOps.td").touch()
    assert project.is_stale()


@pytest.mark.parametrize(
    ("text", "operands", "results"),
    [
        ("%r = shop.add %f, %i {a = 1} : f32, index -> i1", {"lhs": "f32", "rhs": "index"}, ["i1"]),
        ("%r = shop.add %f, %i : (f32, index) -> i1 loc(unknown)", {"lhs": "f32", "rhs": "index"}, ["i1"]),
        ("%r = shop.add %f, %f : i64", {"lhs": None, "rhs": None}, [None]),
        ("%r = shop.max %f, %f : f32", {"lhs": "f32", "rhs": "f32"}, ["f32"]),
        ("%r = shop.not %b : i8", {"input": "!shop.bits"}, ["!shop.bits"]),
        ("%r = shop.alloc : tensor<?xf32>{%i} {a}", {"sizes": "index"}, ["tensor<?xf32>"]),
        (f"%r = shop.sort up\n  ins(%t : {T})\n  outs(%u : {T}) -> {T}", {"inputs": T, "outputs": T}, [T]),
    ],
)
def test_what_convention_tells(project, text, operands, results):
    document = in_function(project, text)
    parsed = document.op_at(Position(1, 6)).parsed
    types = {name: parsed.operands[at][0].type for name, at in parsed.segments.items()}
    assert (parsed.understood, codes(document)) == (True, [])
    assert {name: type_ and type_.text for name, type_ in types.items()} == operands
    assert [type_ and type_.text for type_ in parsed.result_types] == results


@pytest.mark.parametrize(
    "text",
    [
        "shop.store %f to %m",
        "%r = shop.alloc : %t as tensor<?xf32>{%i}",
        "%r =\n  shop.add %f",
        "%r = shop.max %f and %f : f32",
        "shop.scope(%x = %f) {\n  shop.yield %x : f32\n}",
        f'%r = "shop.sort"(%t, %t, %u) : ({T}, {T}, {T}) -> {T}',
    ],
)
def test_text_that_convention_cannot_tell_is_no_error(project, text):
    document = in_function(project, text)
    parsed = document.op_at(Position(1, 3)).parsed
    assert (codes(document), {*parsed.segments}) == ([], {"operands"})


def test_a_guessed_type_is_held_against_nobody_but_a_typo_is_found(project):
    assert codes(in_function(project, "%r = shop.max %i, %i : f32\n%s = arith.addi %r, %r : index")) == []
    assert codes(in_function(project, "%r = shop.max %f, %typo : f32")) == ["undefined-value"]


def test_an_imported_op_is_never_said_to_stop_the_pass(project):
    text = f"// RUN: my-opt -one-shot-bufferize\nfunc.func @f(%t: {T}) {{\nshop.store %t, %t\nreturn\n}}"
    assert codes(Document(text, project=project)) == []


FUNCTIONS = f"""\
shop.module @m {{
  shop.global @g : f32
  shop.func private @set(%t: {T}, %f: f32, %i: index) -> {T} {{
    %r = tensor.insert %f into %t[%i] : {T}
    shop.done %r : {T}
  }}
  shop.func @main(%t: {T}, %f: f32, %i: index) -> ({T}, f32) {{
    %r = shop.call @set(%t, %f, %i) : ({T}, f32, index) -> {T}
    %old = tensor.extract %t[%i] : {T}
    shop.done %r, %old : {T}, f32
  }}
}}
"""


def test_functions_have_costs_summaries_and_callers(project):
    document = Document(FUNCTIONS, project=project)
    assert codes(document) == ["buffer-copy"]
    assert [(it["name"], it["copies"]) for it in function_records(document)] == [("set", 0), ("main", 1)]
    [calls] = incoming_calls(document, function_at(document, Position(2, 22)))
    assert calls.function.name == "main"
    without_boundaries = Document(FUNCTIONS, Settings(forced_options="allow-unknown-ops"), project)
    assert next(function_records(without_boundaries))["copies"] == 1


def test_definition_goes_to_the_td_file(project):
    [(path, span)] = definitions(in_function(project, "shop.add %f, %f"), Position(1, 2)).files
    assert path.read_text().splitlines()[span.start.line].startswith("def Shop_AddOp")


def test_a_stored_table_finds_its_sources_after_a_move(folder, tmp_path):
    mlir_lens("dialect", "import", ROOT_FILE, "-I", "include", "-o", "include/t.json", cwd=folder)
    project = declared(folder.rename(tmp_path / "moved"), '[dialects]\ntables = ["include/t.json"]')
    assert definitions(in_function(project, "shop.add %f, %f"), Position(1, 2)).files


def test_an_import_never_replaces_its_source(folder):
    before = (folder / ROOT_FILE).read_bytes()
    ran = mlir_lens("dialect", "import", ROOT_FILE, "-I", "include", "-o", ROOT_FILE, cwd=folder)
    assert (ran.status, (folder / ROOT_FILE).read_bytes()) == (2, before)


@pytest.fixture(params=["shop", "their"])
def scope(request, project, tmp_path):
    """The name of a dialect with a `scope` op, and a project that knows it from ODS or by declaration."""
    toml = '[ops."their.scope"]\narguments = [0]\nyields = "their.yield"'
    return request.param, project if request.param == "shop" else declared(tmp_path, toml)


def scoped(dialect, value, type_, body, yielded):
    return f"%r = {dialect}.scope({value} : {type_}) {{\n^bb0(%x: {type_}):\n{body}\n{dialect}.yield {yielded} : {type_}\n}} -> {type_}\n"


@pytest.mark.parametrize(("read", "in_place"), [("%r", True), ("%t", False)])
def test_tensors_flow_through_a_region(scope, read, in_place):
    dialect, project = scope
    body = scoped(dialect, "%t", T, f"%y = tensor.insert %f into %x[%i] : {T}", "%y")
    records = op_records(in_function(project, f"{body}%e = tensor.extract {read}[%i] : {T}"))
    [insert] = [record for record in records if record["name"] == "tensor.insert"]
    assert insert["operands"][1]["in_place"] is in_place


def test_buffers_flow_through_a_region(scope):
    dialect, project = scope
    body = f"%a = memref.alloc() : {M}\n{scoped(dialect, '%a', M, '', '%x')}memref.dealloc %a : {M}\n"
    assert codes(in_function(project, f"{body}memref.store %f, %r[%i] : {M}")) == ["use-after-free"]


def test_a_buffer_that_leaves_in_a_wrapper_is_no_leak(project):
    body = f"%r = shop.scope() {{\n%a = memref.alloc() : {M}\nshop.yield %a : {M}\n}} -> !shop.bits\nshop.store %r, %r"
    assert codes(in_function(project, body)) == []


def test_coverage_ranks_what_is_left_and_its_declarations_load(folder):
    set_up_dialects(folder, None)
    body = "shop.add %f, %f\nshop.store %f to %m\nshop.store %f to %m\nother.op %f"
    (folder / "a.mlir").write_text(in_function(None, body).buffer.text)
    report = json.loads(mlir_lens("dialect", "coverage", "--format", "json", folder).output)
    assert [report[key] for key in ("understood", "loose", "foreign")] == [1, 2, 1]
    assert [(it["name"], it["count"]) for it in report["unknown"]] == [("shop.store", 2), ("other.op", 1)]
    printed = mlir_lens("dialect", "coverage", folder).output
    assert "1 of the project's 3 ops (33.3%)" in printed
    declared(folder, (folder / "mlir-lens.toml").read_text() + printed)


def test_the_server_offers_the_import_and_carries_it_out(folder):
    uri = (folder / "a.mlir").as_uri()
    with StdioClient(timeout=60) as client:
        client.initialize({"window": {"showMessage": {}}}, rootUri=folder.as_uri())
        client.open("shop.mx\n", uri)
        assert "define shop." in client.notification("window/showMessageRequest")["message"]
        assert not (folder / "mlir-lens.toml").exists()
        command = {"command": "mlir-lens.importDialects", "arguments": [{"uri": uri}]}
        assert client.request("workspace/executeCommand", command) is None
        published = client.notification("textDocument/publishDiagnostics", lambda it: it["diagnostics"])
        assert "did you mean 'shop.max'" in published["diagnostics"][0]["message"]


def on_buffers(project, body):
    """The bufferized text, which has to be valid."""
    result = bufferized(Document(f"func.func @f({ARGUMENTS}) -> {T} {{\n{body}\n}}\n", project=project))
    assert (result.failure, "Not bufferized" in result.text) == ("", False)
    assert not [
        it for it in all_diagnostics(Document(result.text, project=project)) if it.severity == "error"
    ]
    return re.sub(r", strided<\[\?\], offset: \?>", "", result.text)


def test_a_destination_style_op_gets_its_memref_form(project):
    text = on_buffers(project, f"%r = shop.sort ins(%t : {T}) outs(%u : {T}) -> {T}\nreturn %r : {T}")
    assert f"shop.sort ins(%t : {M}) outs(%u : {M})\nreturn %u" in text


def test_one_that_we_cannot_spell_on_memrefs_stays_on_tensors_and_lands_in_its_destination(project):
    text = on_buffers(project, f"%r = shop.sort ins(%t) outs(%u) : {T}\nreturn %r : {T}")
    assert "to_tensor %u" in text
    assert "materialize_in_destination %r in writable %u" in text


def test_a_declared_op_with_a_new_result_stays_on_tensors(tmp_path):
    project = declared(tmp_path, '[ops."their.copy"]\nreads = [0]')
    text = on_buffers(project, f'%r = "their.copy"(%t) : ({T}) -> {T}\nreturn %r : {T}')
    assert "materialize_in_destination %r in writable %r_new" in text


def test_the_body_of_a_region_op_is_bufferized(scope):
    dialect, project = scope
    body = scoped(dialect, "%t", T, f"%y = tensor.insert %f into %x[%i] : {T}", "%y")
    text = on_buffers(project, f"{body}return %r : {T}")
    assert (f"^bb0(%x: {T})" in text, "memref.store %f, %x_buffer[%i]" in text) == (True, True)


def test_a_projects_functions_are_bufferized(project):
    text = bufferized(Document(FUNCTIONS.partition("\n")[2].removesuffix("}\n"), project=project)).text
    assert ("tensor" in text, text.count("memref.copy")) == (False, 1)


def test_a_function_stays_on_tensors_if_a_call_of_it_cannot_be_read(project):
    source = FUNCTIONS.partition("\n")[2].removesuffix("}\n")
    tied = f"    %tied = shop.call @set(%r, %f, %i) : ({T}, f32, index) -> %r\n    %old ="
    text = bufferized(Document(source.replace("    %old =", tied), project=project)).text
    assert (f"@set(%t: {T}" in text, "memref.store" in text, "@main(%t: memref" in text) == (True, True, True)
    assert text.count(f": ({T}, f32, index) ->") == 2
    assert [it for it in all_diagnostics(Document(text, project=project)) if it.severity == "error"] == []
