"""Random programs print the same after our rewrite as after MLIR's, and get the same marks."""

import re

import pytest
from hypothesis import HealthCheck, Phase, assume, given, settings
from hypothesis import strategies as st

from support import LONG, mlir_opt
from support.bufferize import BOUNDARIES, rewritten, view
from support.interpreter import run
from support.refactoring import printed
from support.tensor_programs import tensor_program

pytestmark = pytest.mark.needs_mlir

SEEDS = st.integers(0, 2**32)
LOOPS = f"{BOUNDARIES} allow-return-allocs-from-loops"
OPTIONS = [
    LOOPS,
    BOUNDARIES,
    f"{LOOPS} function-boundary-type-conversion=identity-layout-map",
    f"{LOOPS} function-boundary-type-conversion=fully-dynamic-layout-map analysis-heuristic=top-down",
]


def seeded(examples):
    return settings(
        max_examples=examples * (20 if LONG else 1),
        derandomize=True,
        database=None,
        # A smaller seed gives no smaller program.
        phases=[Phase.generate],
        deadline=None,
        suppress_health_check=list(HealthCheck),
    )


def both(text, options, copy_op=None):
    """Our output and MLIR's, for a program that neither refuses."""
    ours, theirs = view(text, options, copy_op), mlir_opt(text, f"--one-shot-bufferize={options}")
    # MLIR crashes on a few programs.
    assume(theirs.returncode >= 0)
    assert bool(ours.failure) == bool(theirs.returncode), f"{ours.failure}\n{theirs.stderr}\n{text}"
    assume(not ours.failure)
    return ours.text, theirs.stdout


@seeded(20)
@given(SEEDS, st.sampled_from(OPTIONS), st.sampled_from(["memref.copy", "linalg.copy"]), st.booleans())
def test_the_same_values(seed, options, copy_op, generic):
    text = tensor_program(seed, runnable=True, size=8)
    if generic:
        text = mlir_opt(text, "--mlir-print-op-generic", "--mlir-print-debuginfo").stdout
    ours, theirs = both(text, options, copy_op)
    assert "tensor<" not in ours
    is_miscompiled = "a copy is added here that MLIR leaves out" in ours
    assert "".join(printed(ours)) == "".join(run(text).printed if is_miscompiled else printed(theirs)) != ""


@seeded(4)
@given(SEEDS)
def test_copying_before_each_write_gives_the_same_values(seed):
    """MLIR's own pass hangs on some of these programs under that option, so it runs without it."""
    text = tensor_program(seed, runnable=True, size=8)
    _, theirs = both(text, LOOPS)
    assert printed(rewritten(text, f"{LOOPS} copy-before-write")) == printed(theirs)


@seeded(10)
@given(SEEDS, st.booleans())
def test_the_same_marks(seed, generic):
    text = tensor_program(seed, size=8)
    if generic:
        text = mlir_opt(text, "--mlir-print-op-generic").stdout
    ours, theirs = both(text, f"{LOOPS} test-analysis-only")
    # MLIR also marks the terminator that the syntax of vector.mask leaves out.
    assume(generic or not re.search(r"vector\.mask", text))
    assert mlir_opt(ours).stdout == mlir_opt(theirs).stdout
