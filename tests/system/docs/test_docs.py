"""The manual's commands, examples and links are true."""

import json
import os
import re
import shutil
import subprocess
import sys
from pathlib import Path

import pytest

from mlir_lens.interfaces.options import Options
from mlir_lens.workspace.project import load_project
from mlir_lens.workspace.settings import Settings
from support import ROOT

PAGES = [ROOT / "README.md", *sorted(ROOT.glob("docs/*.md"))]
ENVIRONMENT = os.environ | {"PATH": f"{Path(sys.executable).parent}{os.pathsep}{os.environ['PATH']}"}


def blocks(page, language):
    return re.findall(rf"^```{language}\n(.*?)^```", page.read_text(), re.MULTILINE | re.DOTALL)


@pytest.mark.parametrize(
    "page", [page for page in PAGES if blocks(page, "console")], ids=lambda page: page.name
)
def test_commands_print_what_is_shown(page, tmp_path):
    shutil.copytree(ROOT / "examples", tmp_path / "examples")
    for step in re.split(r"^\$ ", "".join(blocks(page, "console")), flags=re.MULTILINE)[1:]:
        command, _, shown = step.partition("\n")
        if "mlir-opt-22" in command and not shutil.which("mlir-opt-22"):
            pytest.skip("the rest of this page needs MLIR 22's tools")
        printed = subprocess.check_output(command, shell=True, cwd=tmp_path, env=ENVIRONMENT, text=True)
        assert [line.rstrip() for line in printed.splitlines()] == shown.splitlines(), command


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)
def test_links_lead_somewhere(page):
    for path, anchor in re.findall(r"\]\((?!https:)([^)#]*)#?([^)]*)\)", page.read_text()):
        target = page.parent / path if path else page
        assert target.exists(), path
        if anchor:
            headings = re.findall(r"^#+ (.*)", target.read_text(), re.MULTILINE)
            assert anchor in [
                re.sub(r"[^\w -]", "", heading).lower().replace(" ", "-") for heading in headings
            ]


def test_the_readme_lists_every_page():
    assert [page.name for page in PAGES[1:] if f"(docs/{page.name})" not in PAGES[0].read_text()] == []


def test_every_option_and_setting_is_documented():
    manifest = json.loads((ROOT / "vscode-extension/package.json").read_text())
    settings = set(
        re.findall(r'"mlirLens\.([\w.]+)": \{', json.dumps(manifest["contributes"]["configuration"]))
    )
    names = [*settings, *(field.replace("_", "-") for field in Options._fields)]
    assert settings
    assert [name for name in names if f"`{name}`" not in (ROOT / "docs/settings.md").read_text()] == []


def test_the_project_file_example_loads(tmp_path):
    (tmp_path / "mlir-lens.toml").write_text(*blocks(ROOT / "docs/settings.md", "toml"))
    project = load_project(tmp_path / "mlir-lens.toml", Settings())
    assert (project.problems, project.settings.copy_op) == ((), "linalg.copy")


def test_one_file_adds_an_op(tmp_path):
    shutil.copytree(ROOT / "server/mlir_lens", tmp_path / "mlir_lens")
    (tmp_path / "mlir_lens/dialects/linalg/winograd.py").write_text(
        blocks(ROOT / "docs/architecture.md", "python")[0]
    )
    types = "ins(%f : tensor<2x3x3x5xf32>) outs(%o : tensor<6x6x5x2xf32>)"
    text = f"""
        func.func @f(%f: tensor<2x3x3x5xf32>, %o: tensor<6x6x5x2xf32>) -> tensor<6x6x5x2xf32> {{
          %r = linalg.winograd_filter_transform fmr(F_4_3) {types} -> tensor<6x6x5x2xf32>
          return %r : tensor<6x6x5x2xf32>
        }}
    """

    def run(command, text):
        return subprocess.check_output(
            [sys.executable, "-m", "mlir_lens", command, "-"], input=text, text=True, cwd=tmp_path
        )

    def operands(text, *facts):
        return [
            [operand.get(fact) for fact in facts]
            for operand in json.loads(run("analyze", text))["ops"][1]["operands"]
        ]

    assert operands(text, "reads", "writes", "in_place") == [[True, False, True], [False, True, True]]
    assert operands(run("bufferize", text), "value", "effects") == [["%f", ["read"]], ["%o", ["write"]]]


def test_two_files_and_a_line_add_a_refactoring(tmp_path):
    package = shutil.copytree(ROOT / "server/mlir_lens", tmp_path / "mlir_lens")
    _, pass_, refactoring, line = blocks(ROOT / "docs/architecture.md", "python")
    (package / "passes/clones.py").write_text(pass_)
    (package / "refactor/expand_clone.py").write_text(refactoring)
    catalog, opening = package / "refactor/catalog.py", "REFACTORINGS: dict[str, str] = {\n"
    catalog.write_text(catalog.read_text().replace(opening, opening + line))
    script = """
from mlir_lens.passes.clones import expand_clones
from mlir_lens.refactor.manual import entry_of
from support.refactoring import check, rewritten

kind = "refactor.rewrite.expandClone"
[(before, after)] = entry_of(kind).examples
check(kind, before, after)
assert rewritten(before, lambda rewriter, op: expand_clones(rewriter, op.block.region.op)) == after
"""
    environment = os.environ | {"PYTHONPATH": str(ROOT / "tests")}
    subprocess.run([sys.executable, "-c", script], cwd=tmp_path, env=environment, check=True)
