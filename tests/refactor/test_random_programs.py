"""Every action that is offered anywhere in a random program keeps what the program does.

The program has to mean the same, and to run the same once MLIR has bufferized it, and must not start to leak.
`MLIR_LENS_LONG` tries enough programs for over 5,000 actions, and `MLIR_LENS_SEED` starts at another one.
"""

import os
from collections import Counter
from functools import partial

import pytest

from mlir_lens.ir.nodes import walk
from mlir_lens.refactor.catalog import REFACTORINGS, actions_at
from mlir_lens.rewrite.declined import Declined
from mlir_lens.text.edits import apply_edits
from mlir_lens.workspace.document import Document
from mlir_lens.workspace.settings import Settings
from support import LONG
from support.compiled import OPTIONS, bufferized_by_mlir, through_mlir
from support.interpreter import run
from support.programs import functions, loops, mixed, models, patterns

pytestmark = pytest.mark.needs_mlir

FIRST_SEED = int(os.environ.get("MLIR_LENS_SEED", "0"))
# The loops of one have to keep their buffers, and the other has the layouts that are not plain.
OPTION_SETS = (OPTIONS, "bufferize-function-boundaries allow-unknown-ops")
# Each family of programs, how many of them a quick run takes, and the actions that must come up in it.
FAMILIES = {
    "copies": (
        patterns.patterns("update", "insert", "tiles"),
        6,
        "removeCopy eliminateEmpty emptyToAllocTensor",
    ),
    "yields": (patterns.patterns("carry", "update"), 4, "materializeYield"),
    "stores": (patterns.patterns("store", "insert"), 4, "eliminateEmpty"),
    "mixed": (partial(mixed.mixed_program, size=5), 8, "bufferize"),
    "peeking": (partial(mixed.mixed_program, size=5, peeks=True), 4, "bufferize"),
    "models": (models.model_program, 3, "optimize ownDestination writeOverInput readThroughMaps"),
    "memref functions": (functions.memref_functions, 6, "outParams"),
    "tensor functions": (functions.tensor_functions, 6, "dropEquivalentResults"),
    "memref loops": (loops.memref_loop, 20, "hoistToIterArgs"),
    "tensor loops": (loops.tensor_loop, 10, "hoistToIterArgs addIterArg"),
    "allocating loops": (loops.allocating_nest, 10, "hoistAllocation"),
}


def edited_texts(text, settings):
    """The kind and the title of each action, by the text that it leaves."""
    document, found = Document(text, settings), {}
    for op in walk(document.chunks[0].statements):
        for kind, offer in actions_at(document, op, REFACTORINGS):
            try:
                if offer.build:
                    found[apply_edits(document.buffer, offer.build())] = kind.rpartition(".")[2], offer.title
            except Declined:
                continue
    return found


def fault(before, after, compiled_before, compiled_after):
    """`before` and `after` are outcomes, and so are the compiled ones unless MLIR refuses the text."""
    # A look at the memref behind a tensor shows writes in place, which the meaning leaves open.
    allowed = [before, *(it for it in [compiled_before] if it and not it.trap)]
    if not any(map(after.refines, allowed)):
        return f"it gives {after} and not {before}"
    if compiled_before and not compiled_after:
        return "MLIR refuses to bufferize the result"
    if compiled_before and not compiled_before.trap and not any(map(compiled_after.refines, allowed)):
        # One miscompile may show as another once the garbage differs.
        return compiled_before.refines(before) and f"bufferized, it gives {compiled_after} and not {before}"
    return None


def check_program(text, seed):
    options = OPTION_SETS[seed % 2]
    settings = Settings(forced_options=options, copy_op=("memref.copy", "linalg.copy")[seed // 2 % 2])
    before, edited = run(text), edited_texts(text, settings)
    assert before.trap is None, f"{before.trap} in\n{text}"
    texts = [text, *edited]
    has_tensors = "tensor<" in text
    valid = through_mlir(texts)
    compiled = (
        [it and run(it) for it in bufferized_by_mlir(texts, options)] if has_tensors else [None] * len(texts)
    )
    for (after, (kind, title)), is_valid, outcome in zip(
        edited.items(), valid[1:], compiled[1:], strict=True
    ):
        if not is_valid:
            problem = "the result is not valid"
        elif (result := run(after)).leaks and not before.leaks and not has_tensors:
            problem = f"it leaks {result.leaks} buffers"
        elif "This peeks" not in text and not result.refines(before):
            problem = f"it gives {result} and not {before}"
        else:
            problem = fault(before, result, compiled[0], outcome)
        assert not problem, f"seed {seed}, {options!r}, {title!r}: {problem}\n{text}\nbecomes\n{after}"
        yield kind


@pytest.mark.parametrize("family", FAMILIES)
def test_every_action_keeps_the_behaviour(family):
    program, count, expected = FAMILIES[family]
    seeds = range(FIRST_SEED, FIRST_SEED + count * (30 if LONG else 1))
    applied = Counter(kind for seed in seeds for kind in check_program(program(seed), seed))
    print(f"{applied.total()} actions: {dict(applied)}")
    assert set(expected.split()) <= applied.keys()
