"""Applies refactorings to fixtures, in which `$0` is the cursor, and runs programs with MLIR 22."""

import subprocess
from functools import cache
from textwrap import dedent

from mlir_lens.ir.nodes import walk
from mlir_lens.refactor.catalog import actions_at
from mlir_lens.rewrite.declined import Declined
from mlir_lens.rewrite.edits import text_edits
from mlir_lens.rewrite.rewriter import Rewriter
from mlir_lens.text.edits import apply_edits
from mlir_lens.workspace.document import Document
from mlir_lens.workspace.settings import Settings
from support import mlir_opt
from support.cursor import without_cursor

BUFFERIZE = (
    "--one-shot-bufferize=bufferize-function-boundaries allow-return-allocs-from-loops "
    "function-boundary-type-conversion=identity-layout-map"
)
LOWER = [
    "--convert-linalg-to-loops",
    "--scf-forall-to-for",
    "--expand-realloc",
    "--expand-strided-metadata",
    "--convert-vector-to-scf",
    "--lower-affine",
    "--convert-scf-to-cf",
    "--convert-vector-to-llvm",
    "--finalize-memref-to-llvm",
    "--convert-to-llvm",
    "--reconcile-unrealized-casts",
]


def fixture(text):
    """A fixture without the indentation and the first line break of its Python literal."""
    return dedent(text).removeprefix("\n") if text.startswith("\n") else text


def at_cursor(text, **settings):
    """The document, and the op at `$0` or else the first."""
    source, cursor = without_cursor(fixture(text))
    document = Document(source, Settings(**settings))
    return document, document.op_at(cursor) if cursor else document.chunks[0].statements[0]


def rewritten(text, rewrite, **settings):
    """The text after `rewrite(rewriter, op)`, with no gate."""
    document, op = at_cursor(text, **settings)
    rewriter = Rewriter(document.buffer, document.rewritten)
    rewrite(rewriter, op)
    return apply_edits(document.buffer, text_edits(rewriter))


def offers(kind, text, **settings):
    document, op = at_cursor(text, **settings)
    return [offer for _, offer in actions_at(document, op, [kind])]


def applied(kind, text, key=None, **settings):
    """The text after the offer with `key`, or after the first. Raises Declined for a near miss."""
    document, op = at_cursor(text, **settings)
    found = [offer for _, offer in actions_at(document, op, [kind]) if key in (None, offer.key)]
    assert found, f"{kind} is not offered"
    if found[0].build is None:
        raise Declined(found[0].reason)
    return apply_edits(document.buffer, found[0].build())


def check(kind, before, after, key=None, **settings):
    assert applied(kind, before, key, **settings) == fixture(after)


def check_declined(kind, text, reason, key=None, **settings):
    """The action is a near miss, and `reason` is part of what it says."""
    try:
        after = applied(kind, text, key, **settings)
    except Declined as refusal:
        assert reason in str(refusal), str(refusal)
    else:
        raise AssertionError(f"{kind} was applied:\n{after}")


def check_not_offered(kind, text, **settings):
    assert offers(kind, text, **settings) == []


def outcomes(text, kinds, **settings):
    """The title of each action that applies anywhere in `text`, by the text that it leaves."""
    document = Document(text, Settings(**settings))
    found = {}
    for op in walk(op for chunk in document.chunks for op in chunk.statements):
        for _, offer in actions_at(document, op, kinds):
            try:
                if offer.build:
                    found[apply_edits(document.buffer, offer.build())] = offer.title
            except Declined:
                continue
    return found


def check_verifies(text):
    done = mlir_opt(text)
    assert done.returncode == 0, f"{done.stderr}\n{text}"


@cache
def _runner():
    libraries = subprocess.check_output(["llvm-config-22", "--libdir"], text=True).strip()
    utilities = f"-shared-libs={libraries}/libmlir_c_runner_utils.so"
    return ["mlir-runner-22", "-O0", "-e", "main", "-entry-point-result=void", utilities]


def printed(text):
    """The words that @main prints. Fails if it cannot be built or dies."""
    lowered = mlir_opt(text, *([BUFFERIZE] if "tensor<" in text else []), *LOWER)
    assert lowered.returncode == 0, f"{lowered.stderr}\n{text}"
    done = subprocess.run(_runner(), input=lowered.stdout, text=True, capture_output=True, timeout=60)
    assert done.returncode == 0, f"{done.stderr}\n{text}"
    return done.stdout.split()


def check_same_output(text, kinds, **settings):
    """Every action of those kinds leaves a program that prints the same. Returns their titles."""
    found = outcomes(text, kinds, **settings)
    expected = printed(text) if found else None
    for after, title in found.items():
        assert printed(after) == expected, f"{title!r} changes the output of\n{text}\nby making it\n{after}"
    return [*found.values()]
