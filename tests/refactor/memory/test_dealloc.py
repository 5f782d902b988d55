"""The dealloc pass frees everything once, and as early as is safe."""

import pytest

from mlir_lens.ide.costs.records import function_records
from mlir_lens.ide.findings.collect import all_diagnostics
from mlir_lens.passes.dealloc import insert_deallocs
from mlir_lens.refactor.bufferize.files import bufferized
from mlir_lens.workspace.document import Document
from mlir_lens.workspace.settings import Settings
from support import LONG
from support.command_line import mlir_lens
from support.compiled import OPTIONS
from support.interpreter import run
from support.programs.mixed import mixed_program
from support.programs.ownership import leaking_program
from support.refactoring import check_verifies, printed, rewritten

START = "!m = memref<4xf32>\nfunc.func private @external(!m)\nfunc.func @f(%in: !m, %p: i1, %n: index) {\n"
SETTINGS = Settings(options=OPTIONS)
COPY = "memref.copy {}, %in : !m to !m"


def freed(text, unfreed=None):
    def rewrite(rewriter, op):
        (unfreed if unfreed is not None else []).extend(insert_deallocs(rewriter, [*op.ancestors()][-1]))

    return rewritten(text, rewrite)


def lines(*body):
    """The body after the pass, and the reasons for what it leaves."""
    unfreed = []
    text = freed(START + "\n".join([*body, "return", "}"]), unfreed)
    return [line.strip() for line in text.split("\n")[3:-2]] + [it.reason for it in unfreed]


def test_a_late_dealloc_moves_up_with_its_comment():
    first, second = "%a = memref.alloc() : !m", "%b = memref.alloc() : !m"
    late = ["// Done.", "memref.dealloc %a : !m"]
    rest = [second, COPY.format("%b"), "%k = arith.constant 0 : index"]
    end = "memref.dealloc %b : !m"
    assert lines(first, COPY.format("%a"), *rest, *late, end) == [first, COPY.format("%a"), *late, *rest, end]


def test_ownership_that_is_handed_on_needs_no_flag():
    text = "\n".join(
        lines(
            "%a = memref.alloc() : !m",
            "%b = scf.if %p -> !m { %c = memref.alloc() : !m\nscf.yield %c : !m } else { scf.yield %a : !m }",
            "%r = affine.for %i = 0 to %n iter_args(%old = %b) -> !m {",
            "%new = memref.alloc() : !m\nmemref.copy %old, %new : !m to !m\naffine.yield %new : !m }",
        )
    )
    assert [text.count(f"dealloc {name} ") for name in ("%a", "%old", "%r")] == [1, 1, 1]
    assert (text.count("dealloc"), "i1" in text) == (3, False)


def test_a_flag_is_added_where_paths_disagree():
    found = lines(
        "%b = scf.if %p -> !m { %c = memref.alloc() : !m\nscf.yield %c : !m } else { scf.yield %in : !m }"
    )
    assert "i1" in "".join(found)
    assert found[-3].startswith("scf.if %b")


def test_what_unknown_code_is_given_outlives_its_later_calls():
    calls = ["call @external(%a) : (!m) -> ()", "call @external(%in) : (!m) -> ()"]
    assert lines("%a = memref.alloc() : !m", *calls)[1:] == [*calls, "memref.dealloc %a : !m"]


@pytest.mark.parametrize(
    ("use", "reason"),
    [
        ("%box = memref.alloca() : memref<!m>\nmemref.store %a, %box[] : memref<!m>", "stores it in memory"),
        ('"other.keep"(%a) : (!m) -> ()', "is not known"),
        ("%token = async.execute { memref.copy %a, %in : !m to !m\nasync.yield }", "may run later"),
    ],
)
def test_what_cannot_be_freed_is_named(use, reason):
    *body, said = lines("%a = memref.alloc() : !m", use)
    assert reason in said
    assert "dealloc" not in "".join(body)


def test_the_result_of_a_recursive_function_is_freed():
    text = """!m = memref<f32>
        func.func private @down(%n: index, %m: !m) -> !m {
          %c1 = arith.constant 1 : index
          %more = arith.cmpi ugt, %n, %c1 : index
          %r = scf.if %more -> !m {
            %new = memref.alloc() : !m
            %less = arith.subi %n, %c1 : index
            %deeper = func.call @down(%less, %new) : (index, !m) -> !m
            scf.yield %deeper : !m
          } else {
            scf.yield %m : !m
          }
          return %r : !m
        }
        func.func @main() {
          %c4 = arith.constant 4 : index
          %m = memref.alloca() : !m
          %r = call @down(%c4, %m) : (index, !m) -> !m
          return
        }"""
    after = run(freed(text))
    assert (after.trap, after.leaks, after.allocations) == (None, 0, 3)


@pytest.mark.parametrize("seed", range(600 if LONG else 10))
def test_random_memref_programs(seed):
    text = leaking_program(seed, is_opaque=seed % 2)
    document = Document(after := freed(text))
    before, outcome = run(text), run(after)
    assert (outcome.printed, outcome.trap, outcome.leaks) == (before.printed, None, 0)
    assert [it.message for it in all_diagnostics(document) if it.severity != "hint"] == []
    peak = [*function_records(document)][-1]["peak_bytes"]
    assert peak >= outcome.peak_bytes if seed % 2 or LONG else peak == outcome.peak_bytes
    assert run(freed(after))[:3] == outcome[:3]


@pytest.mark.parametrize("seed", range(600 if LONG else 16))
def test_random_tensor_programs(seed):
    text, _, refusal = bufferized(Document(mixed_program(seed), SETTINGS))
    outcome = run(freed(text))
    assert outcome.refines(run(text))
    # What stays on tensors hides its memrefs from the pass.
    assert outcome.leaks == 0 or (refusal and LONG)


@pytest.mark.needs_mlir
@pytest.mark.parametrize("seed", [1, 3, 11])
def test_mlir_runs_the_result(seed):
    text = leaking_program(seed)
    check_verifies(after := freed(text))
    assert printed(after) == run(text).printed


def test_the_command_names_what_it_leaves():
    text = (
        START + '%a = memref.alloc() : !m\n%b = memref.alloc() : !m\n"other.keep"(%b) : (!m) -> ()\nreturn\n}'
    )
    status, output, errors = mlir_lens("bufferize", "--dealloc", "-", given=text.encode())
    assert (status, output.count("dealloc")) == (0, 1)
    assert errors.startswith("-:5:1: warning: %b is not freed: ")
