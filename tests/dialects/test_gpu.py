"""Launches. syntax_samples/gpu.mlir has the syntax of MLIR 22."""

import pytest

from mlir_lens.interfaces.control_flow import RegionFlow
from support.op_fixtures import find


def launch(before="", size="%c4", after=""):
    return find(
        f"gpu.launch {before} blocks(%a, %b, %c) in (%d = %c4, %e = %c4, %f = %c4)\n"
        f"  threads(%g, %h, %k) in (%l = %c4, %o = %c4, %q = {size}) {after} {{\n  gpu.terminator\n}}"
    )


@pytest.mark.parametrize(("size", "count"), [("%c4", 4**6), ("%i", None)])
def test_every_thread_runs_the_body(size, count):
    op = launch(size=size)
    flow = op.interface(RegionFlow)
    assert (flow.is_parallel(op), flow.trip_count(op)) == (True, count)


def test_later_releases_have_streams_and_cooperative_launches():
    op = launch("<%p : !llvm.ptr>", after="cooperative")
    assert op.operand("asyncObject").name == "%p"


def test_a_token_needs_a_name():
    assert launch("async").parsed.problem.message == "an op that is 'async' needs a name for its token"
