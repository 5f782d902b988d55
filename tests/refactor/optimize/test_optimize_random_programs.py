"""Optimized programs keep their meaning and free everything once, by our bufferization and by MLIR's."""

from collections import Counter
from functools import partial

import pytest

from support import LONG
from support.compiled import OPTIONS, bufferized_by_mlir, through_mlir
from support.interpreter import run
from support.optimize import optimized
from support.programs import functions, mixed, models, patterns

pytestmark = pytest.mark.needs_mlir

FAMILIES = {
    "models": (partial(models.model_program, size=10), 12),
    "mixed": (partial(mixed.mixed_program, size=4), 4),
    "patterns": (patterns.patterns("update", "insert", "tiles", "carry"), 4),
    "functions": (functions.tensor_functions, 4),
}


def programs_of(family):
    """Those that MLIR accepts, each with its outcome once MLIR has bufferized it."""
    program, count = FAMILIES[family]
    texts = [program(seed) for seed in range(count * (40 if LONG else 1))]
    return [(text, run(it)) for text, it in zip(texts, bufferized_by_mlir(texts), strict=True) if it]


@pytest.mark.parametrize("family", FAMILIES)
def test_on_memrefs(family):
    results, totals = [], Counter()
    for number, (text, plain) in enumerate(programs_of(family)):
        options = (OPTIONS, OPTIONS, "bufferize-function-boundaries")[number % 3]
        after, report = optimized(text, options, arena=(None, "function")[number % 2])
        outcome = run(after)
        assert outcome.refines(run(text)), f"{outcome.trap}\n{text}\nbecomes\n{after}"
        assert "tensor<" not in after
        assert not outcome.leaks or report.unfreed, after
        results.append(after)
        totals.update(ours=outcome.peak_bytes, plain=plain.peak_bytes, leaking=bool(outcome.leaks))
    assert all(through_mlir(results))
    assert totals["ours"] < totals["plain"]
    assert not totals["leaking"] or family == "mixed"


def test_on_tensors_mlir_then_copies_less():
    pairs = programs_of("models")
    afters = [optimized(text, stops_at_tensors=True)[0] for text, _ in pairs]
    cleaned = through_mlir(bufferized_by_mlir(afters), "--cse", "--canonicalize")
    for (text, _), after, compiled in zip(pairs, afters, cleaned, strict=True):
        assert run(after).refines(run(text)), after
        assert run(compiled).refines(run(text)), after
    assert sum(run(it).copied_bytes for it in cleaned) < sum(plain.copied_bytes for _, plain in pairs) * 0.8
