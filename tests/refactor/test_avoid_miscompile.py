"""With the added copies, MLIR 22's output does what the program means."""

import pytest

from mlir_lens.analysis.bufferization import units_of
from mlir_lens.passes.avoid_miscompiles import avoid_miscompiles
from mlir_lens.rewrite.edits import text_edits
from mlir_lens.rewrite.rewriter import Rewriter
from mlir_lens.text.edits import apply_edits
from mlir_lens.workspace.document import Document
from mlir_lens.workspace.settings import Settings
from support import LONG
from support.compiled import OPTIONS, bufferized_by_mlir
from support.interpreter import run
from support.miscompiled import RIGHT, WRONG
from support.programs.mixed import mixed_program
from support.refactoring import outcomes

pytestmark = pytest.mark.needs_mlir

STRICT = "bufferize-function-boundaries allow-unknown-ops"


def steered(text, options):
    document = Document(text, Settings(forced_options=options))
    rewriter, chunk = Rewriter(document.buffer, document.rewritten), document.chunks[0]
    avoid_miscompiles(rewriter, document.analysis(chunk), [*units_of(chunk.module)])
    return apply_edits(document.buffer, text_edits(rewriter))


def check_all_right(programs, options):
    """Returns how many of them needed a copy."""
    accepted = [text for text, it in zip(programs, bufferized_by_mlir(programs, options), strict=True) if it]
    changed = {text: after for text in accepted if (after := steered(text, options)) != text}
    for text, compiled in zip(changed, bufferized_by_mlir([*changed.values()], options), strict=True):
        assert compiled, changed[text]
        assert run(compiled).refines(run(text)), changed[text]
    return len(changed)


@pytest.mark.parametrize("options", [OPTIONS, STRICT])
def test_each_kind_is_put_right(options):
    assert check_all_right([text for _, text in WRONG.values()], options) >= len(WRONG) - 2


@pytest.mark.parametrize("options", [OPTIONS, STRICT])
def test_random_programs_are_put_right(options):
    assert check_all_right([mixed_program(seed, size=5) for seed in range(1500 if LONG else 25)], options)


def test_nothing_is_added_where_mlir_is_right():
    assert [text for text in RIGHT.values() if steered(text, OPTIONS) != text] == []


def test_the_quick_fix_copies_the_second_of_two_results():
    text = WRONG["one result twice"][1]
    ((after, title),) = outcomes(text, ["quickfix.avoidMiscompile"]).items()
    assert title == "Copy %b first, to avoid the miscompile"
    assert run(*bufferized_by_mlir([after])).refines(run(text))
