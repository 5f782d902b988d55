"""The example that opens each refactoring's file is true, and is in the manual."""

import re
import runpy

import pytest

from mlir_lens.refactor.manual import entries
from support import ROOT
from support.refactoring import check, check_verifies

EXAMPLES = [
    pytest.param(entry.kind, example, id=f"{entry.kind}-{number}")
    for entry in entries()
    for number, example in enumerate(entry.examples)
]
STYLES = {
    "plain": lambda text: text,
    "crlf": lambda text: text.replace("\n", "\r\n"),
    "tabs": lambda text: re.sub(r"(?m)^(?:  )+", lambda found: "\t" * (len(found[0]) // 2), text),
    "no-final-newline": lambda text: text.rstrip("\n"),
}


def test_every_refactoring_has_a_description_and_an_example():
    assert [entry.kind for entry in entries() if not (entry.description and entry.examples)] == []


@pytest.mark.parametrize("style", STYLES)
@pytest.mark.parametrize(("kind", "example"), EXAMPLES)
def test_example(kind, example, style):
    check(kind, *map(STYLES[style], example))


@pytest.mark.needs_mlir
@pytest.mark.parametrize(("kind", "example"), EXAMPLES)
def test_example_is_valid(kind, example):
    if not kind.startswith("quickfix."):
        check_verifies(example.before.replace("$0", ""))
    check_verifies(example.after)


def test_the_manual_is_current():
    script = runpy.run_path(str(ROOT / "scripts" / "generate_refactoring_docs.py"))
    assert script["PAGE"].read_text(encoding="utf-8") == script["page"](), (
        "run scripts/generate_refactoring_docs.py"
    )
