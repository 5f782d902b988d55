"""Eliminating a tensor.empty, and turning it into an alloc_tensor."""

import pytest

from mlir_lens.ide.findings.collect import all_diagnostics
from mlir_lens.workspace.document import Document
from support.refactoring import applied, check_declined, check_verifies, offers

ELIMINATE, ALLOCATE = "refactor.rewrite.eliminateEmpty", "refactor.rewrite.emptyToAllocTensor"
EMPTY = "%e = $0tensor.empty() : !half"
FILL = "%f = linalg.fill ins(%x : f32) outs(%e : !half) -> !half"
INSERT = "%r = tensor.insert_slice %f into %row[%i] [4] [1] : !half into !row"
STORE = "bufferization.materialize_in_destination %f in restrict writable %m : (!half, memref<4xf32>) -> ()"
SLICE = "tensor.extract_slice %row[%i] [4] [1] : !row to !half"


def function(*lines):
    head = "func.func @f(%row: !row, %h: !half, %m: memref<4xf32>, %x: f32, %i: index, %p: i1) {"
    body = "".join(f"  {line}\n" for line in [*lines, "return"])
    return f"!row = tensor<8xf32>\n!half = tensor<4xf32>\n{head}\n{body}}}\n"


ELIMINATED = {
    "keeps the location and the comment": (
        [f'{EMPTY} loc("a":1:2) // scratch', FILL, INSERT],
        [f'%e = {SLICE} loc("a":1:2) // scratch', FILL, INSERT],
    ),
    "brings a late offset along": (
        [EMPTY, FILL, "%at = arith.addi %i, %i : index // twice", INSERT.replace("%i", "%at")],
        [
            "%at = arith.addi %i, %i : index // twice",
            f"%e = {SLICE}".replace("%i", "%at"),
            FILL,
            INSERT.replace("%i", "%at"),
        ],
    ),
    "leaves the empty to its other users": (
        [EMPTY, FILL.replace("%f", "%g"), FILL, INSERT],
        [EMPTY, FILL.replace("%f", "%g"), f"%e_1 = {SLICE}", FILL.replace("%e", "%e_1"), INSERT],
    ),
    "uses a whole destination as it is": (
        [EMPTY, FILL, "%r = bufferization.materialize_in_destination %f in %h : (!half, !half) -> !half"],
        [
            FILL.replace("%e", "%h"),
            "%r = bufferization.materialize_in_destination %f in %h : (!half, !half) -> !half",
        ],
    ),
    "moves restrict to the new tensor": (
        [EMPTY, FILL, STORE],
        [
            "%e = bufferization.to_tensor %m restrict writable : memref<4xf32> to !half",
            FILL,
            STORE.replace("restrict ", ""),
        ],
    ),
}
PARALLEL = [
    "%r = scf.forall (%t) in (2) shared_outs(%o = %row) -> !row {",
    "  %at = affine.apply affine_map<(t) -> (t * 4)>(%t)",
    f"  {FILL}",
    "  scf.forall.in_parallel { tensor.parallel_insert_slice %f into %o[%at] [4] [1] : !half into !row }",
    "}",
]
ELIMINATED["enters a parallel loop"] = (
    [EMPTY, *PARALLEL],
    [*PARALLEL[:2], "  %e = tensor.extract_slice %o[%at] [4] [1] : !row to !half", *PARALLEL[2:]],
)


@pytest.mark.parametrize("name", ELIMINATED)
def test_eliminates(name):
    before, after = ELIMINATED[name]
    assert applied(ELIMINATE, function(*before)) == function(*after).replace("$0", "")


@pytest.mark.needs_mlir
def test_the_expected_texts_are_valid():
    for _, after in ELIMINATED.values():
        check_verifies(function(*after).replace("$0", ""))


@pytest.mark.parametrize(
    ("lines", "reason"),
    [
        ([], "Nothing that is computed in %e"),
        (["scf.if %p {", STORE, "}"], "does not run just as often"),
        (["%v = memref.load %m[%i] : memref<4xf32>", STORE], "memref.load on line 6 may read %m"),
        (['"some.op"() : () -> ()', STORE], "some.op on line 6 may use %m"),
        ([STORE.replace("restrict ", "")], "does not say `restrict`"),
        ([STORE, "%g = tensor.insert %x into %f[%i] : !half"], "uses %f, which would be %m"),
        (['cf.assert %p, "in bounds"', INSERT], "cf.assert on line 6 may be what guards"),
        (['%at = "some.op"() : () -> index', INSERT.replace("%i", "%at")], "effects that are not known"),
        (
            [
                "%v = tensor.extract %f[%i] : !half",
                "%late = tensor.splat %v : !row",
                INSERT.replace("%row", "%late"),
            ],
            "depends on the linalg.fill",
        ),
    ],
)
def test_near_misses(lines, reason):
    check_declined(ELIMINATE, function(EMPTY, FILL, *lines), reason)


def test_a_tensor_that_is_a_memref_is_not_written_early():
    view = "%t = bufferization.to_tensor %m restrict writable : memref<4xf32> to !half"
    load = "%v = memref.load %m[%i] : memref<4xf32>"
    store = "%r = bufferization.materialize_in_destination %f in %t : (!half, !half) -> !half"
    check_declined(ELIMINATE, function(view, EMPTY, FILL, load, store), "may read %m")


def test_no_copy_is_left_in_a_memref_destination():
    def copies(text):
        return [it for it in all_diagnostics(Document(text)) if it.code == "buffer-copy"]

    text = function(EMPTY, FILL, STORE)
    assert (len(copies(text.replace("$0", ""))), copies(applied(ELIMINATE, text))) == (1, [])


def test_all_empties_of_the_function_and_no_others():
    other = "func.func @g() {\n  %e = tensor.empty() : tensor<f32>\n  return\n}\n"
    text = function(EMPTY, '%d = "tensor.empty"(%i) : (index) -> tensor<?xf32> // tensor.empty') + other
    sizes = "<{operandSegmentSizes = array<i32: 1, 0, 0>}>"
    assert applied(ALLOCATE, text, "all") == other.join(
        [
            function(
                "%e = bufferization.alloc_tensor() : !half",
                f'%d = "bufferization.alloc_tensor"(%i) {sizes} : (index) -> tensor<?xf32> // tensor.empty',
            ),
            "",
        ]
    )


def test_a_lone_empty_has_one_action():
    assert [offer.key for offer in offers(ALLOCATE, function(EMPTY))] == [""]
