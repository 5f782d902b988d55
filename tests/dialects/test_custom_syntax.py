"""Hand-written syntax, directives and result types of the dialects outside the core."""

import re
from pathlib import Path

import pytest

from mlir_lens.dialects.catalog import builtin_catalog
from mlir_lens.dialects.constraints import constraint_violations
from mlir_lens.ir.symbols import references_in
from mlir_lens.syntax.source import SourceFile
from support import mlir_opt

SAMPLES = sorted(Path(__file__).with_name("syntax_samples").glob("*.mlir"))
each_sample = pytest.mark.parametrize("sample", SAMPLES, ids=lambda path: path.stem)


def read(text):
    chunks = SourceFile(text, builtin_catalog()).chunks
    return [op for chunk in chunks for op in chunk.root.walk() if op.name]


def structure(text):
    """Each op with its values numbered, leaving out what the custom form may leave implicit."""
    ops = [
        op for op in read(text) if op.name != "builtin.module" and (op.operands or not op.has("Terminator"))
    ]
    numbers = {value: n for n, value in enumerate(v for op in ops for v in defined_by(op))}
    # The body of an expression calls its arguments by the names of its operands.
    for op in ops:
        if op.name == "emitc.expression":
            numbers |= {
                value: numbers[use.value] for value, use in zip(op.arguments, op.operands, strict=False)
            }
    return [
        (
            op.name,
            [(numbers[use.value], spelled(use.type)) for use in op.operands],
            [spelled(value.type) for value in defined_by(op)],
        )
        for op in ops
    ]


def defined_by(op):
    return [*op.results, *(() if op.name == "emitc.expression" else op.arguments)]


def spelled(type_):
    """Aliases are not resolved inside a dialect's type, so the sparse encoding cannot be compared."""
    return re.sub(r"(!sparse_tensor\.\w+).*", r"\1", type_.text.replace(" ", "").partition("#sparse")[0])


@each_sample
def test_every_op_is_understood_and_valid(sample):
    for op in read(sample.read_text()):
        assert op.is_root or op.parsed.understood, (op, op.parsed.problem, op.parsed.mismatch)
        assert not constraint_violations(op.parsed)
        assert all(use.value for use in op.operands), op
        assert all(value.type for value in [*op.results, *op.arguments]), op


@pytest.mark.needs_mlir
@each_sample
def test_custom_form_reads_like_the_generic_form(sample):
    text = sample.read_text()
    generic = mlir_opt(text, "--split-input-file", "--mlir-print-op-generic", "--mlir-print-local-scope")
    assert generic.returncode == 0, generic.stderr
    assert structure(text) == structure(generic.stdout)


@pytest.mark.parametrize(
    ("text", "symbols"),
    [
        ("transform.foreach_match in %h @m -> @a, @n -> @b : (!t.h) -> !t.h", {"m", "a", "n", "b"}),
        ("omp.parallel private(@p %a -> %b : i32) reduction(@r %c -> %d : i32) {}", {"p", "r"}),
        ("acc.private varPtr(%a : memref<f32>) recipe(@r) -> memref<f32>", {"r"}),
        ('spirv.EntryPoint "GLCompute" @f, @v', {"f", "v"}),
    ],
)
def test_symbol_references_are_kept(text, symbols):
    assert {reference.path[0] for reference in references_in(read(text)[1])} == symbols


@pytest.mark.parametrize(
    "text",
    [
        "%a, %b = transform.structured.split %h after 4 {dimension = 0} : !transform.any_op",
        "%0 = emitc.expression : i32 {}",
        "irdl.operands(%0, %1)",
        "%0 = tosa.cond_if %c -> (tensor<f32>) {} else {}",
        '%0 = tosa.maximum %a, %b {nan_mode = "IGNORE"} : (tensor<f32>, tensor<f32>) -> tensor<f32>',
    ],
)
def test_older_spellings_are_understood(text):
    assert read(text)[1].parsed.understood


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("acc.copyin ptr(%a : memref<f32>) -> memref<f32>", "expected 'varPtr' or 'var', not 'ptr'"),
        ("transform.foreach_match in %h @m -> a : (!t.h) -> !t.h", "expected a name such as @f, not 'a'"),
        ("shape.reduce(%s, %a) : !shape.shape {}", "'shape.reduce' cannot take 2 operands"),
        ("omp.parallel private(@p %a -> %b : i32 {}", "expected ')', not '{'"),
        ("sparse_tensor.iterate %i in %s : (i32, i32) {}", "1 operands are given 2 types"),
    ],
)
def test_mistakes_are_reported(text, message):
    assert read(text)[1].parsed.problem.message == message


def test_syntax_of_another_release_is_no_error():
    parsed = read("acc.parallel private(@recipe -> %a : memref<f32>) {\n  acc.yield\n}")[1].parsed
    assert (parsed.problem, parsed.understood) == (None, False)
    assert parsed.mismatch == "expected ':', not '@recipe'"
