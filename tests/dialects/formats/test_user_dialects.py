"""A project's own dialect: from ODS, from a stored table, and from declarations in mlir-lens.toml."""

import json
import shutil
import subprocess
import sys
from pathlib import Path

import pytest

from mlir_lens.dialects.catalog import builtin_catalog
from mlir_lens.ide.facts import op_records
from mlir_lens.ide.findings.collect import all_diagnostics
from mlir_lens.ide.hovers.hover import hover
from mlir_lens.text.positions import Position
from mlir_lens.workspace.document import Document
from mlir_lens.workspace.project import load_project
from mlir_lens.workspace.settings import Settings

TOY = Path(__file__).with_name("toy")
# format-1.json stands for the tables that users have committed. It must load as it is: never regenerate it.
STORED = '[dialects]\ntables = ["format-1.json"]\n'
IMPORTED = '[dialects]\nods = ["ToyOps.td"]\n'
ARGUMENTS = "%m: memref<4xf32>, %n: memref<4xf32>, %t: tensor<4xf32>, %u: tensor<4xf32>, %c: !toy.channel<i8>, %i: index, %f: f32"
TENSOR = "tensor<4xf32>"


@pytest.fixture
def folder(tmp_path, monkeypatch):
    monkeypatch.setenv("XDG_CACHE_HOME", str(tmp_path / "cache"))
    return Path(shutil.copytree(TOY, tmp_path / "my project"))


def load(folder, toml, **settings):
    (folder / "mlir-lens.toml").write_text(toml)
    return load_project(folder / "mlir-lens.toml", Settings(**settings))


def check(folder, toml, body):
    """The facts on the first op of `body`, which has to be read with no complaint."""
    project = load(folder, toml)
    assert project.problems == ()
    document = Document(f"func.func @f({ARGUMENTS}) {{\n{body}\nreturn\n}}\n", project=project)
    assert [found.message for found in all_diagnostics(document) if found.severity == "error"] == []
    return [*op_records(document)][1]


def column(record, key):
    return [operand.get(key) for operand in record["operands"]]


@pytest.fixture(params=[STORED, pytest.param(IMPORTED, marks=pytest.mark.needs_mlir)], ids=["table", "ods"])
def toy(request):
    return request.param


def test_effects_and_documentation(folder, toy):
    blit = check(folder, toy, "toy.blit %m onto %m : memref<4xf32>, memref<4xf32>")
    assert (column(blit, "effects"), column(blit, "full_region")) == ([["read"], ["write"]], [None, True])
    definition = load(folder, toy).catalog.lookup("toy.blit")
    assert (definition.summary, definition.description) == (
        "copies one buffer to another",
        "The buffers may not overlap.",
    )


def test_hover(folder, toy):
    text = f"func.func @f({ARGUMENTS}) {{\ntoy.blit %m onto %n : memref<4xf32>, memref<4xf32>\nreturn\n}}"
    shown = hover(Document(text, project=load(folder, toy)), Position(1, 2)).markdown
    assert "| 0 | `%m` | from | read |\n| 1 | `%n` | onto | write |" in shown
    assert "copies one buffer to another\n\nThe buffers may not overlap" in shown


def test_syntax(folder, toy):
    send = check(folder, toy, "%d = toy.send %c urgent limit %i : <i8>")
    assert (column(send, "type"), send["results"][0]["type"]) == (["!toy.channel<i8>", "index"], "!toy.token")
    assert send["effects"] == ["write"]
    for manner in ("roughly", "exactly"):
        assert check(folder, toy, f"%r = toy.negate {manner} %f : f32")["results"][0]["type"] == "f32"
    assert column(
        check(folder, toy, "toy.gather (%i, %f), (), (%i) : (index, f32), (), (index)"), "value"
    ) == ["%i", "%f", "%i"]


def test_an_op_with_a_directive_in_cpp_has_its_operands_but_no_guessed_type(folder, toy):
    scale = check(folder, toy, "%r = toy.scale %t by 2x")
    assert (column(scale, "value"), scale["effects_known"]) == (["%t"], False)
    assert "type" not in scale["results"][0]


def test_a_destination_style_op_writes_its_destination(folder, toy):
    sort = f"%r = toy.sort up %t into %u : ({TENSOR}, {TENSOR}) -> {TENSOR}"
    assert column(check(folder, toy, sort), "in_place") == [True, True]
    record = check(folder, toy, f"{sort}\n%old = tensor.extract %u[%i] : {TENSOR}")
    assert (column(record, "writes"), column(record, "in_place")) == ([False, True], [True, False])
    on_buffers = check(folder, toy, "toy.sort down %m into %n : (memref<4xf32>, memref<4xf32>) -> ()")
    assert column(on_buffers, "effects") == [["read"], ["read", "write"]]


FILL = '[ops."their.fill"]\nreads = [0]\nwrites = [1]\naliases = { 0 = 1 }\n'


@pytest.mark.parametrize(
    "op",
    [
        f'%r = "their.fill"(%t, %u) : ({TENSOR}, {TENSOR}) -> {TENSOR}',
        f"%r = their.fill %t into %u : {TENSOR}",
    ],
)
def test_declared_tensor_op(folder, op):
    uses = f"%new = tensor.extract %r[%i] : {TENSOR}\n%old = tensor.extract %u[%i] : {TENSOR}"
    record = check(folder, FILL, f"{op}\n{uses}")
    assert [column(record, key) for key in ("reads", "writes", "in_place", "copies")] == [
        [True, False],
        [False, True],
        [True, False],
        [None, False],
    ]
    assert (column(record, "effects"), record["results"][0]["buffer_type"]) == ([[], []], "memref<4xf32>")


def test_declared_buffer_ops(folder):
    assert column(check(folder, FILL, "their.fill %m into %n"), "effects") == [["read"], ["write"]]
    grow = check(folder, '[ops."their.grow"]\nfrees = [0]\nallocates = [-1]', "%r = their.grow %m by %i")
    assert (column(grow, "effects"), grow["results"][0]["effects"]) == ([["read", "free"], []], ["allocate"])


@pytest.mark.parametrize("op", ['"their.part"(%a) : (memref<4xf32>) -> memref<4xf32>', "their.part %a"])
@pytest.mark.parametrize(
    ("key", "codes"), [("aliases", ["use-after-free"]), ("views", ["use-after-free"]), ("", [])]
)
def test_a_declared_result_is_in_its_operands_buffer(folder, op, key, codes):
    project = load(folder, '[ops."their.part"]\nreads = []\n' + (key and f"{key} = {{ 0 = 0 }}"))
    body = f"%a = memref.alloc() : memref<4xf32>\n%r = {op}\nmemref.dealloc %a : memref<4xf32>"
    text = f"func.func @f({ARGUMENTS}) {{\n{body}\nmemref.store %f, %r[%i] : memref<4xf32>\nreturn\n}}"
    assert [found.code for found in all_diagnostics(Document(text, project=project))] == codes


def test_a_declaration_completes_an_imported_op(folder):
    toml = f'{STORED}[ops."toy.scale"]\nformat = "$input `by` `two` attr-dict `:` type($input) `to` type($result)"\nreads = ["input"]'
    scale = check(folder, toml, f"%r = toy.scale %t by two : {TENSOR} to tensor<8xf32>")
    assert (column(scale, "writes"), scale["results"][0]["buffer_type"]) == ([False], "memref<8xf32>")


def test_a_project_leaves_the_builtin_catalog_alone(folder):
    catalog = load(folder, STORED + FILL).catalog
    assert catalog.lookup("arith.addf") is builtin_catalog().lookup("arith.addf")
    assert (catalog.knows_dialect("toy"), catalog.knows_dialect("their")) == (True, False)
    assert catalog.op_names("their") == ["their.fill"]
    assert builtin_catalog().lookup("toy.blit") is None


@pytest.mark.parametrize(
    ("toml", "problem"),
    [
        ('[dialects]\ntblgen = "make"', "[dialects]: 'tblgen' is not one of include, ods, tables"),
        ('[dialects]\nods = "a.td"', "[dialects]: 'ods' must be a list"),
        ('[dialects]\nods = ["gone.td"]', "gone.td: there is no such file"),
        ('[dialects]\ntables = ["gone.json"]', "gone.json: No such file or directory"),
        ('[dialects]\ntables = ["ToyOps.td"]', "ToyOps.td: this is not a table that 'mlir-lens dialect import' made"),
        ("[ops.their.fill]\nreads = [0]", '[ops."their"]: write the full name of the op in quotes, as in [ops."toy.fill"]'),
        ('[ops."arith.addf"]\nwrites = [0]', "[ops.\"arith.addf\"]: MLIR's own ops cannot be declared"),
        (f'{STORED}[ops."toy.blit"]\nwrites = ["to"]', "[ops.\"toy.blit\"]: 'to' names no operand; give a number, from, onto"),
        (f'{STORED}[ops."toy.blit"]\nwrites = [2]', '[ops."toy.blit"]: there is no operand 2; they count from 0'),
        (f'{STORED}[ops."toy.scale"]\nformat = "$input )"', '[ops."toy.scale"]: the format cannot be read at line 1, column 8'),
        (f'{STORED}[ops."toy.scale"]\nformat = "$by"', "[ops.\"toy.scale\"]: the format does not fit the op: it has no $by"),
        (f'{STORED}[ops."toy.scale"]\nformat = "$result"', "[ops.\"toy.scale\"]: the format does not fit the op"),
    ],
)  # fmt: skip
def test_mistakes_are_reported_and_cost_only_themselves(folder, toml, problem):
    project = load(folder, f"{toml}\n{FILL}")
    assert project.problems == (problem,)
    assert project.catalog.lookup("their.fill")


def test_a_released_project_file_loads_whole(folder):
    toml = (folder / "released.toml").read_text()
    project = load(folder, toml)
    assert (project.settings.copy_op, project.settings.disabled_rules) == ("linalg.copy", ("buffer-copy",))
    assert column(check(folder, toml, "their.fill %m into %n"), "effects") == [["read"], ["write"]]
    assert column(check(folder, toml, f"%r = toy.scale %t : {TENSOR} to {TENSOR}"), "reads") == [True]


def test_a_table_of_another_format(folder):
    (folder / "format-1.json").write_text('{"format": 2}')
    [problem] = load(folder, STORED).problems
    assert "has format 2, and this mlir-lens reads format 1" in problem


def test_without_tblgen(folder, monkeypatch):
    monkeypatch.setenv("PATH", str(folder))
    assert "llvm-tblgen is not on PATH" in load(folder, IMPORTED).problems[0]
    assert "'my-tblgen' is not a program" in load(folder, IMPORTED, tblgen="my-tblgen").problems[0]


@pytest.mark.needs_mlir
def test_an_import_is_cached_until_an_included_file_changes(folder, monkeypatch):
    assert load(folder, IMPORTED).problems == ()
    monkeypatch.setenv("PATH", str(folder))
    assert load(folder, IMPORTED).catalog.lookup("toy.blit")
    with (folder / "ToyBase.td").open("a") as base:
        base.write("// changed\n")
    assert "not on PATH" in load(folder, IMPORTED).problems[0]


def run_import(folder, *arguments):
    command = [sys.executable, "-m", "mlir_lens", "dialect", "import", *arguments]
    return subprocess.run(command, cwd=folder, text=True, capture_output=True)


@pytest.mark.needs_mlir
def test_the_import_command(folder):
    (folder / "include").mkdir()
    (folder / "ToyBase.td").rename(folder / "include/ToyBase.td")
    failed = run_import(folder, "ToyOps.td")
    assert (failed.returncode, "ToyBase.td" in failed.stderr) == (2, True)
    done = run_import(folder, "ToyOps.td", "-I", "include")
    assert "Wrote 6 ops" in done.stdout
    assert "read by convention: toy.scale" in done.stdout
    assert json.loads((folder / "ToyOps.mlir-lens.json").read_text())["format"] == 1
    assert load(folder, done.stdout[done.stdout.index("[dialects]") :]).catalog.lookup("toy.sort")
