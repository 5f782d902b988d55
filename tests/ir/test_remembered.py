"""A result is kept until its scope changes, or something that it read does."""

from mlir_lens.analysis.costs import costs_of
from mlir_lens.interfaces.functions import called_function
from mlir_lens.ir.remembered import per_chunk, per_function, survey
from mlir_lens.pausing import Job
from mlir_lens.text.positions import Position, Span
from mlir_lens.workspace.document import Document

T = "tensor<4xf32>"
TEXT = """\
func.func @leaf() {
  %a = arith.constant 1 : i32
  return
}
func.func @caller() {
  call @leaf() : () -> ()
  return
}
func.func @other() {
  %b = arith.constant 2 : i32
  return
}
"""


def insert(document, line, text):
    document.edit(Span(Position(line, 0), Position(line, 0)), f"{text}\n")


def callees(function):
    return [*filter(None, (called_function(op) for op in function.walk() if op.has("CallOpInterface")))]


def test_a_result_goes_with_its_function_and_with_what_it_read():
    asked = []

    @per_function
    def size(function):
        asked.append(function.symbol)
        return len([*function.walk()]) + sum(map(size, callees(function)))

    document = Document(TEXT)
    functions = document.chunks[0].statements
    assert [*map(size, functions)] == [3, 6, 3]
    asked.clear()
    insert(document, 1, "  %c = arith.constant 3 : i32")
    assert [*map(size, functions)] == [4, 7, 3]
    assert asked == ["leaf", "caller"]


def test_a_symbol_that_was_missing_is_followed():
    known = per_function(lambda function: len(callees(function)))
    document = Document(TEXT.replace("call @leaf", "call @later"))
    caller = document.chunks[0].statements[1]
    assert known(caller) == 0
    insert(document, 0, "func.func private @later()")
    assert known(caller) == 1


def test_a_result_for_the_chunk_goes_with_any_change():
    count = per_chunk(lambda root: len([*root.walk()]))
    document = Document(TEXT)
    before = count(document.chunks[0].statements[0])
    insert(document, 9, "  %c = arith.constant 3 : i32")
    assert count(document.chunks[0].root) == before + 1


def test_no_chain_of_calls_is_too_long():
    @per_function
    def depth(function):
        return 1 + max((depth.if_known(callee) or 0 for callee in callees(function)), default=0)

    calls = (
        f"func.func @f{n}() {{\n  call @f{(n + 1) % 300}() : () -> ()\n  return\n}}\n" for n in range(300)
    )
    assert depth.callees_first(callees, Document("".join(calls)).chunks[0].statements[0]) == 300


def chains(count):
    ops = (
        f"%e{n} = tensor.empty() : {T}\n%r{n} = tensor.insert %x into %e{n}[%i] : {T}\n" for n in range(count)
    )
    return Document(f"func.func @f(%x: f32, %i: index) {{\n{''.join(ops)}return\n}}\n")


def test_a_survey_asks_again_only_where_the_facts_may_have_changed():
    document, asked = chains(50), []
    [function], analysis = document.chunks[0].statements, document.analysis(document.chunks[0])

    def kinds(op):
        asked.append(op.results[0].name if op.results else op.name)
        return [cost.transfer.kind for cost in costs_of(analysis, op)]

    assert survey(function, kinds) == ["allocation"] * 50
    asked.clear()
    # Two writes to %r7, of which the first now has to copy.
    insert(document, 41, "\n".join(f"%w{n} = tensor.insert %x into %r7[%i] : {T}" for n in range(2)))
    assert survey(function, kinds).count("copy") == 1
    assert sorted(asked) == ["%e7", "%r7", "%w0", "%w1", "func.func"]


def test_a_cancelled_survey_keeps_its_work():
    [function], asked = chains(5).chunks[0].statements, []

    def name(op):
        asked.append(op)
        return [op]

    job = Job(lambda: survey(function, name))
    for _ in range(4):
        job.advance(0)
    job.cancel()
    assert len(asked) == 4
    assert survey(function, name) == asked == [*function.walk()]
