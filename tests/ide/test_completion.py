import re
from types import SimpleNamespace

import pytest

from mlir_lens.dialects.catalog import builtin_catalog
from mlir_lens.dialects.snippets import HAND_WRITTEN
from mlir_lens.ide.typing_help.completion import completions
from mlir_lens.ide.typing_help.signatures import signature_at
from mlir_lens.ir.definitions import OpDefinition
from mlir_lens.ir.nodes import walk
from mlir_lens.workspace.document import Document
from support.cursor import open_at

BODY = """
#map = affine_map<(d0) -> (d0)>
!row = tensor<4xf32>
module @lib {{ func.func private @inner() }}
func.func private @callee(f32, index) -> i32
func.func @f(%i: index, %x: f32, %n: i32, %t: tensor<4xf32>, %m: memref<4xf32>) -> (i32, f32) {{
  %d = arith.extf %x : f32 to f64
  {}
  %later = arith.constant 0 : i32
  cf.br ^exit(%n : i32)
^exit(%e: i32):
  return %e, %x : i32, f32
}}
"""


def offered(fixture):
    return [suggestion.text for suggestion in completions(*open_at(fixture)).suggestions]


@pytest.mark.parametrize(
    ("line", "first"),
    [
        ("%y = arith.addf %x, %$0", ["%x"]),
        ("%y = arith.addf %x, $0", ["%x"]),
        ("%y = arith.addf %x,\n    $0", ["%x"]),
        ("%y = arith.addf %$0", ["%d", "%x"]),
        ("%y = arith.addi %$0, %n : i32", ["%n"]),
        ("%y = memref.load %$0", ["%m"]),
        ("%y = memref.load %m[%$0]", ["%i"]),
        ("%y = tensor.insert %x into %$0", ["%t"]),
        ("%y = linalg.fill ins(%x : f32) outs(%$0 : !row) -> !row", ["%t"]),
        ("%y = call @callee(%x, %$0", ["%i"]),
        ("return %n, %$0", ["%x"]),
        ("cf.br ^exit(%$0", ["%n"]),
        ("%y = scf.execute_region -> i32 {\n    scf.yield %$0\n  }", ["%n"]),
        ("%g:2 = t.make\n  t.use %g#$0", ["%g#0", "%g#1"]),
        ("cf.br ^$0", ["^exit"]),
        ("call @c$0", ["@callee"]),
        ("t.call @lib::@$0", ["@inner"]),
        ("%y = affine.apply #$0", ["#map"]),
        ("t.op {a = $0}", ["#map", "affine_map"]),
        ("%y = tensor.empty() : !$0", ["!row"]),
        ("%y = arith.addi %n, %n : $0", ["i32", "!row"]),
        ("%y = arith.extf %x : f32 to f6$0", ["f64"]),
        ("%y = tensor.empty() : tensor<4x?xbf$0", ["bf16"]),
        ("%y = tensor.empty() : tensor<4xinde$0>", ["index"]),
        ("%y = arith.addf$0", ["arith.addf"]),
        ("%y = addf$0", ["arith.addf"]),
        ("%y = ari$0", ["arith"]),
        ("retu$0", ["return"]),
        ('"scf.yie$0', ["scf.yield"]),
        ("torch.aten.mm %t\n  %y = torch.$0", ["torch.aten.mm"]),
        ("scf.execute_region { scf.yie$0 }", ["scf.yield"]),
        ("%y = arith.trunci %n : i32 to i1$0", ["i1"]),
        ("%y = arith.trunci %n : i32 to i4$0", ["i4"]),
        ("%y = linalg.fill ins(%x : f32) ou$0", ["outs"]),
        ("%y = linalg.fill ins(%x : f32)\n    ou$0", ["outs"]),
        ("scf.for %k = %i to %i st$0", ["step"]),
        ("scf.for %k = %i to %i step %i it$0 {\n  }", ["iter_args"]),
        ("scf.if %n {\n  } el$0", ["else"]),
        ("%y = arith.cmpi sl$0", ["slt", "sle"]),
        ("%y = arith.cmpi $0, %n, %n : i32", ["eq", "ne", "slt"]),
        ("%y = arith.addf %x, %x fastmath<nn$0> : f32", ["nnan"]),
        ("%y = arith.constant den$0", ["dense"]),
        ("%y = memref.alloc() {ali$0} : memref<4xf32>", ["alignment"]),
        ("linalg.generic {indexing_maps = [#map], $0}", ["iterator_types"]),
        ('linalg.generic {iterator_types = ["par$0"]}', ["parallel"]),
        ('linalg.generic {iterator_types = ["parallel", $0]}', ['"parallel"', '"reduction"']),
        ('%y = "arith.addf"(%x, %x) <{fastmath = #arith.fastmath<nn$0>}> : (f32, f32) -> f32', ["nnan"]),
        ('%y = "arith.addf"(%x, %x) <{fastmath = $0}> : (f32, f32) -> f32', ["#arith.fastmath<none>"]),
    ],
)
def test_best_suggestions(line, first):
    assert offered(BODY.format(line))[: len(first)] == first


def test_only_what_the_syntax_takes_is_offered():
    assert offered(BODY.format("scf.for %k = %i $0")) == ["to"]


@pytest.mark.parametrize(
    "line",
    [
        *("// %$0", 't.op "%$0"', "%$0", "%y = arith.constant 1.$0", "// arith.$0"),
        *("%y = tensor.empty() : tensor<4x6$0>", "%y = tensor.empty() : tensor<4x?$0>"),
    ],
)
def test_nothing_is_offered(line):
    assert offered(BODY.format(line)) == []


def test_a_value_that_would_turn_a_dictionary_into_a_region():
    assert "%x" in offered(BODY.format("%y = arith.addf %x, %x {a %$0 = 1} : f32"))


def test_an_op_of_the_users_dialect_has_its_description():
    definition = OpDefinition("toy.add", {}, summary="Adds", description="Adds *two*\n  things.\n\nExactly.")
    catalog = SimpleNamespace(
        lookup={"toy.add": definition}.get, op_names=lambda _: ["toy.add"], knows_dialect=lambda _: True
    )
    document = Document("toy.", project=Document("").project._replace(catalog=catalog))
    [add] = completions(document, document.buffer.end).suggestions
    assert (add.detail, add.documentation) == ("Adds", "Adds \\*two\\* things.\n\nExactly.")


def test_only_values_in_scope():
    line = "scf.execute_region {\n    %gone = t.make\n  }\n  %own = scf.for %k = %i to %i step %i {\n    %y = t.use %$0\n  }"
    assert offered(BODY.format(line)) == ["%k", "%d", "%i", "%x", "%n", "%t", "%m"]


def test_values_of_dominating_blocks_only():
    text = (
        "func.func @f(%c: i1) {\n  cf.cond_br %c, ^a, ^b\n^a:\n  %a = t.make\n  cf.br ^b\n^b:\n  t.use %$0\n}"
    )
    assert offered(text) == ["%c"]


def test_the_typed_name_is_replaced_with_its_sigil():
    document, position = open_at('%value = t.make\nt.use "é", %va$0')
    assert document.buffer.slice(completions(document, position).span) == "%va"


def test_an_op_has_a_snippet_unless_text_follows():
    def snippet(fixture):
        return completions(*open_at(fixture)).suggestions[0].snippet

    assert snippet("arith.addf$0").startswith("arith.addf ${1:%lhs}, ${2:%rhs}")
    assert snippet("scf.for$0").startswith("scf.for ${1:%i} = ")
    assert snippet("arith.addf$0 %a, %b : f32") is None


@pytest.mark.parametrize("name", HAND_WRITTEN)
def test_hand_written_snippets_can_be_read(name):
    defaults = dict(re.findall(r"\$\{(\d):([^}]*)\}", HAND_WRITTEN[name]))
    text = re.sub(r"\$\{(\d):[^}]*\}|\$(\d)", lambda it: defaults.get(it[1] or it[2], ""), HAND_WRITTEN[name])
    document, _ = open_at(
        f"#map = affine_map<(d0) -> (d0)>\n#set = affine_set<(d0) : (d0 >= 0)>\n{name}{text}\n"
    )
    ops = [op for op in walk(document.chunks[0].statements) if op.name]
    assert ops[0].parsed.definition is builtin_catalog().lookup(name)
    assert [(op.parsed.problem, op.parsed.understood) for op in ops] == [(None, True)] * len(ops)


@pytest.mark.parametrize(
    ("line", "name", "active"),
    [
        ("%y = call @callee($0", "@callee", "f32"),
        ("%y = call @callee(%x, $0) : (f32, index) -> i32", "@callee", "index"),
        ("t.call @f(%i, %x$0", "@f", "%x: f32"),
        ("cf.br ^exit($0", "^exit", "%e: i32"),
        ("return %n, $0", "func.return", "f32"),
        ("memref.store %x, $0", "memref.store", "memref"),
        ("memref.store %x, %m[%i, $0", "memref.store", "indices…"),
        ("scf.for %k = %i to %i step $0", "scf.for", "step"),
        ("linalg.matmul ins(%t, $0", "linalg.matmul", "inputs…"),
        ("linalg.matmul ins(%t, %t : !row, !row) outs($0", "linalg.matmul", "outputs…"),
        ("%y = tensor.extract_slice %t[0] [$0", "tensor.extract_slice", "sizes…"),
    ],
)
def test_signature(line, name, active):
    signature = signature_at(*open_at(BODY.format(line)))
    assert signature.name == name
    assert signature.parameters[signature.active].label.startswith(active)


@pytest.mark.parametrize("line", ["$0", "t.op %x, $0", "arith.ad$0df"])
def test_no_signature(line):
    assert signature_at(*open_at(BODY.format(line))) is None
