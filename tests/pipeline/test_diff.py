"""The structural diff."""

import random

import pytest
from hypothesis import given
from hypothesis import strategies as st

from mlir_lens.pipeline.diff import sequences
from mlir_lens.pipeline.diff.sequences import common_subsequence
from support import LONG, SHARED, mlir_opt
from support.pipelines import CSE_MAKES_A_COPY, RandomEdits, diff, lit, model


def function(*ops):
    return "\n".join(
        ["func.func @f(%a: f32, %b: f32, %i: index, %j: index, %m: memref<9x9x9xf32>) {", *ops, "return", "}"]
    )


@given(*[st.lists(st.integers(0, 3), max_size=12)] * 2)
def test_the_subsequence_is_a_longest_one(old, new):
    lengths = [0] * (len(new) + 1)
    for item in old:
        above = [*lengths]
        for n, other in enumerate(new):
            lengths[n + 1] = above[n] + 1 if item == other else max(above[n + 1], lengths[n])
    pairs = common_subsequence(old, new)
    assert len(pairs) == lengths[-1] and all(old[a] == new[b] for a, b in pairs)
    assert all([*side] == sorted({*side}) for side in zip(*pairs, strict=True))


def test_long_sequences_are_aligned_a_window_at_a_time(monkeypatch):
    monkeypatch.setattr(sequences, "_WINDOW", 200)
    old = [random.Random(n).randrange(50) for n in range(3000)]
    new = [item for n, item in enumerate(old) if n % 17]
    assert len(common_subsequence(old, new)) == len(new)


@pytest.mark.parametrize(
    ("old", "new"),
    [
        (function("%x = arith.addf %a, %b : f32"), function("// new\n%7 =\n  arith.addf %a,%b:f32 loc(\"m.py\":1:2)")),
        (function("%x = arith.constant 1.0 : f32"), function("%cst = arith.constant 1.000000e+00 : f32")),
        (function('"t.a"() {b = 1, a} : () -> ()'), function('"t.a"() {a, b = 1 : i64} : () -> ()')),
        ('#m = affine_map<(d0) -> (d0)>\n"t.a"() {m = [#m]} : () -> ()', '"t.a"() {m = [affine_map<(d0) -> (d0)>]} : () -> ()'),
        ('!t = f32\n!u = vector<2x!t>\n%x = "t.a"() : () -> !u', '%x = "t.a"() : () -> vector<2xf32>'),
        ('%x:2 = "t.a"() : () -> (f32, f32)\n"t.b"(%x#1) : (f32) -> ()', '%p, %q = "t.a"() : () -> (f32, f32)\n"t.b"(%q) : (f32) -> ()'),
        (function("cf.br ^a(%a : f32)", "^a(%x: f32):"), function("cf.br ^bb1(%a : f32)", "^bb1(%0: f32):")),
        (function("scf.for %k = %i to %j step %j {", "scf.yield", "}"), function("scf.for %k = %i to %j step %j {", "}")),
        (function(), "module {\n" + function().replace("return", "func.return") + "\n}"),
        ('%x = "t.a"() : () -> (f32)', '%x = "t.a"() : () -> f32'),
        ("%x = arith.constant dense<[[-1.0], [-1.00]]> : tensor<2x1xf32>", "%x = arith.constant dense<-1.0> : tensor<2x1xf32>"),
        ("#e = #t.layout<1>\nt.a as #e", "t.a as <1>"),
        (function(), "\ufeff" + function().replace("\n", "\r\n")),
        ('"t.a"() {d = distinct[0]<1>} : () -> ()', '"t.a"() {d = distinct[7]<1>} : () -> ()'),
    ],
)  # fmt: skip
def test_spelling_is_no_change(old, new):
    assert diff(old, new).counts == (0, 0, 0) and lit(old, new) == []


WEIGHTS = '%w = arith.constant dense<"0x{}"> : tensor<2000xi8>'
RESOURCE = '%w = arith.constant dense_resource<w> : tensor<1xi8>\n{{-#\ndialect_resources: {{ builtin: {{\nw: "0x01000000{}"\n}} }}\n#-}}'


@pytest.mark.parametrize(
    ("old", "new", "counts"),
    [
        (function("%x = arith.subf %a, %b : f32"), function("%x = arith.subf %b, %a : f32"), (0, 0, 1)),
        (function("foo.bar %a fast"), function("foo.bar %a slow"), (0, 0, 1)),
        (function("%x = affine.load %m[%i, %j, %i] : memref<9x9x9xf32>"), function("%x = affine.load %m[%i, %j, %j] : memref<9x9x9xf32>"), (0, 0, 1)),
        ('#m = 1\n"t.a"() {m = #m} : () -> ()', '#m = 2\n"t.a"() {m = #m} : () -> ()', (0, 0, 1)),
        (WEIGHTS.format("00" * 2000), WEIGHTS.format("00" * 1999 + "01"), (0, 0, 1)),
        (RESOURCE.format("00"), RESOURCE.format("01"), (0, 0, 1)),
        (function("foo.a", "foo.b", "foo.c"), function("foo.b", "foo.c", "foo.a"), (0, 0, 1)),
        (function("cf.br ^a", "^a:", "foo.a", "return", "^b:"), function("cf.br ^b", "^a:", "foo.a", "return", "^b:"), (0, 0, 1)),
        ("module {\n}", "module attributes {t.a} {\n}", (0, 0, 1)),
        (function(), f"{function()}\n// -----\n{function().replace('@f', '@g')}", (2, 0, 0)),
        ("%x = arith.constant dense<[1, -1]> : tensor<2xi8>", "%x = arith.constant dense<1> : tensor<2xi8>", (0, 0, 1)),
        ("", function(), (2, 0, 0)),
        ("t.a as #t.b<1>", "t.a as #t.c<1>", (0, 0, 1)),
        ("t.a\nt.b\n// -----\nt.c\n// -----\nt.d", "t.b\n// -----\nt.d", (0, 2, 0)),
    ],
)  # fmt: skip
def test_each_real_change_counts(old, new, counts):
    assert diff(old, new).counts == counts
    assert diff(new, old).counts == (counts[1], counts[0], counts[2])


def test_old_lines_are_shown_in_the_new_names():
    old = function("%0 = arith.negf %a : f32", "%1 = arith.addf %0, %b : f32", "%2 = arith.mulf %1, %1 : f32")
    new = function("%0 = arith.addf %a, %b : f32", "%1 = arith.mulf %0, %0 : f32")
    assert lit(old, new) == [
        "-%old_0 = arith.negf %a : f32",
        "-%0 = arith.addf %old_0, %b : f32",
        "+%0 = arith.addf %a, %b : f32",
    ]


def test_the_users_of_a_replaced_op_have_not_changed():
    old = function("%x = arith.addf %a, %b : f32", "%y = arith.negf %x : f32")
    assert lit(old, old.replace("addf", "mulf").replace("%x", "%z")) == [
        "-%z = arith.addf %a, %b : f32",
        "+%z = arith.mulf %a, %b : f32",
    ]


def test_an_op_that_leaves_a_loop_has_moved():
    invariant, loop, store = "%x = arith.negf %a : f32", "scf.for %k = %i to %j step %j {", "foo.use %x\n}"
    [part] = diff(function(loop, invariant, store), function(invariant, loop, store)).parts
    assert part.counts == (0, 0, 1) and [op.name for op in part.moved] == ["arith.negf"]


def test_the_ops_of_merged_blocks_are_the_same_ops():
    old = function("cf.br ^next(%a : f32)", "^next(%x: f32):", "%y = arith.negf %x : f32")
    [part] = diff(old, function("%y = arith.negf %a : f32")).parts
    assert [op.name for op in part.added if not op.has("Terminator")] == []


def test_aliases_of_aliases_are_not_spelled_out():
    aliases = "#a0 = 1\n" + "".join(f"#a{n + 1} = [#a{n}, #a{n}]\n" for n in range(60))
    text = f"{aliases}foo.bar #a60\n"
    assert diff(text, text.replace("#a0 = 1", "#a0 = 2")).counts == (0, 0, 1)


@pytest.mark.needs_mlir
def test_cse_only_removes_and_costs_a_copy():
    difference = diff(CSE_MAKES_A_COPY, mlir_opt(CSE_MAKES_A_COPY, "--cse").stdout)
    [(name, old, new)] = difference.cost_changes()
    assert (difference.counts, name, new.since(old)) == ((0, 2, 1), "@two", "copies 0 → 1")


@pytest.mark.needs_mlir
def test_the_generic_form_is_no_change():
    assert diff(model(2), mlir_opt(model(2), "--mlir-print-op-generic").stdout).counts == (0, 0, 0)


MODELS = [SHARED / f"corpus/models/{name}.mlir" for name in ("bert", "resnet50", "bert-tiled")]


@pytest.mark.needs_mlir
@pytest.mark.parametrize("path", [None, *(path for path in MODELS if LONG and path.exists())])
def test_random_edits_are_found_after_renumbering(path):
    text = path.read_text() if path else model(40)
    old, named = mlir_opt(text).stdout, mlir_opt(text, "--mlir-print-unique-ssa-ids").stdout
    seen = 0
    for seed in range(50 if LONG else 8):
        rng = random.Random(seed)
        edits = RandomEdits(named, rng, rng.choice([3, 10, 60, 200] if path else [3, 10]))
        [part] = diff(old, mlir_opt("\n".join(edits.lines)).stdout).parts
        changed = {part.partner(op).line for op in part.changed}
        assert (len(part.added), len(part.removed), changed) == (edits.added, edits.removed, edits.changed), (
            seed
        )
        seen += sum(part.counts)
    assert seen > 20
