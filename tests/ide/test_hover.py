import re

import pytest

from mlir_lens.ide import markdown
from mlir_lens.ide.buffer_highlights import shared_buffer
from mlir_lens.ide.hovers.hover import hover
from mlir_lens.syntax.layout import name_at
from support.cursor import check_marked, open_at

PRODUCTS = """
    func.func @f(%a: tensor<64x64xf32>, %zero: f32) -> (tensor<64x64xf32>, tensor<64x64xf32>) {
      %empty = tensor.empty() : tensor<64x64xf32>
      %init = linalg.fill ins(%zero : f32) outs(%empty : tensor<64x64xf32>) -> tensor<64x64xf32>
      %ab = linalg.matmul ins(%a, %a : tensor<64x64xf32>, tensor<64x64xf32>) outs(%init : tensor<64x64xf32>) -> tensor<64x64xf32>
      %ba = linalg.matmul ins(%a, %a : tensor<64x64xf32>, tensor<64x64xf32>) outs(%init : tensor<64x64xf32>) -> tensor<64x64xf32>
      return %ab, %ba : tensor<64x64xf32>, tensor<64x64xf32>
    }
"""
GLOBALS = """
    memref.global "private" @total : memref<f32> = dense<0.0>
    func.func @add(%from: memref<f32>, %spare: memref<f32>) {
      %x = memref.load %from[] : memref<f32>
      %g = memref.get_global @total : memref<f32>
      memref.store %x, %g[] : memref<f32>
      return
    }
    func.func @main(%m: memref<f32>, %n: index) {
      scf.for %i = %n to %n step %n {
        func.call @add(%m, %m) : (memref<f32>, memref<f32>) -> ()
      }
      return
    }
"""


def at(fixture, text):
    return fixture.replace(text.replace("$0", ""), text, 1)


def check(fixture, *parts, without=(), **settings):
    document, position = open_at(fixture, **settings)
    shown = markdown.to_plain(hover(document, position).markdown)
    assert [part for part in parts if part not in shown] + [
        part for part in without if part in shown
    ] == [], shown


def test_a_value_shows_both_types():
    check(
        at(PRODUCTS, "%b$0a ="), "%ba : tensor<64x64xf32> → memref<64x64xf32>", "shares the buffer of %init"
    )


def test_an_op_shows_each_operand_and_why_one_is_copied():
    check(
        at(PRODUCTS, "linalg.mat$0mul"),
        "| 0 | %a | input | read | in place |",
        "| 2 | %init | init | read, write | copied, 16 KiB |",
        "%init is copied because this op would overwrite it (defined on line 3), and linalg.matmul on line 5 still reads it.",
        "options from the default",
    )


def test_a_use_describes_that_operand():
    check(at(PRODUCTS, "outs(%in$0it"), "Operand 2 (init) of linalg.matmul: read, write · copied, 16 KiB")


def test_lines_are_links_in_a_file():
    document, position = open_at(at(PRODUCTS, "linalg.mat$0mul"))
    document.uri = "file:///my%20(models)/a.mlir"
    assert "[line 5](file:///my%20%28models%29/a.mlir#L5)" in hover(document, position).markdown


@pytest.mark.parametrize(("use", "effect"), [("%$0m, %m", "0 (source) of memref.copy: read"), ("%m, %$0m", "1 (target) of memref.copy: write")])  # fmt: skip
def test_effects_belong_to_operands(use, effect):
    check(
        f"func.func @f(%m: memref<4xf32>) {{\n  memref.copy {use} : memref<4xf32> to memref<4xf32>\n  return\n}}",
        effect,
    )


def test_an_effect_shows_a_resource_that_is_not_the_default():
    check(
        "func.func @f() {\n  %m = memref.all$0oca() : memref<f32>\n  return\n}",
        "allocate (AutomaticAllocationScope",
    )


def test_a_function_sums_up_arguments_and_globals():
    check(at(GLOBALS, "func.f$0unc @add"), "| %from | read |", "| %spare | none |", "| @total | write |")


@pytest.mark.parametrize("op", ["scf.f$0or", "func.c$0all"])
def test_loops_and_calls_sum_up_their_callees(op):
    check(at(GLOBALS, op), "| %m | read |", "| @total | write |")


def test_a_tensor_function_sums_up_its_arguments():
    check(
        """
        func.f$0unc @f(%t: tensor<4xf32>, %x: f32, %i: index) -> tensor<4xf32> {
          %r = tensor.insert %x into %t[%i] : tensor<4xf32>
          return %r : tensor<4xf32>
        }
        """,
        "Becomes (memref<4xf32, strided<[?], offset: ?>>, f32, index) -> memref<4xf32, strided<[?], offset: ?>>",
        "| %t | read, write in place, is result 0 |",
    )


def test_a_layout_is_traced_to_the_boundary_and_names_the_option():
    fixture = """
        func.func @f(%t: tensor<8xf32>) {
          %s$0 = tensor.extract_slice %t[2] [4] [1] : tensor<8xf32> to tensor<4xf32>
          return
        }
    """
    check(
        fixture,
        "strided<[?], offset: ?>",
        "on line 2 %s is a slice of %t",
        "function-boundary-type-conversion=identity",
    )
    identity = "bufferize-function-boundaries function-boundary-type-conversion=identity-layout-map"
    check(fixture, "strided<[1], offset: 2>", without=["Before that"], options=identity)


LOOP = """
    func.func @f(%n: index) {
      %whole = bufferization.alloc_tensor(%n) : tensor<?xf32>
      %last = scf.for %i = %n to %n step %n iter_args(%rest = %whole) -> tensor<?xf32> {
        %next = tensor.extract_slice %rest[1] [%i] [1] : tensor<?xf32> to tensor<?xf32>
        scf.yield %next : tensor<?xf32>
      }
      return
    }
"""


def test_a_loop_mismatch_explains_the_layout_and_the_cast():
    options = "bufferize-function-boundaries allow-return-allocs-from-loops"
    check(
        at(LOOP, "%re$0st ="),
        "memref<?xf32, strided<[?], offset: ?>>",
        "starts %rest as %whole but yields %next",
        options=options,
    )
    check(
        at(LOOP, "= %wh$0ole)"),
        "A memref.cast before this op turns %whole from memref<?xf32> into",
        options=options,
    )


def test_a_refusal_is_shown_with_what_is_known():
    check(at(LOOP, "scf.yi$0eld"), "| 0 | %next |", "would stop here: %next is not the buffer of %rest")


def test_a_constant_is_read_only():
    check(
        "%c$0 = arith.constant dense<1> : tensor<2xi8>",
        "%c is a constant, so its buffer is never written in place",
    )


def test_a_memory_space_is_traced():
    check(
        """
        func.func @f(%x: f32, %i: index) {
          %t = bufferization.alloc_tensor() {memory_space = 3} : tensor<4xf32>
          %r$0 = tensor.insert %x into %t[%i] : tensor<4xf32>
          return
        }
        """,
        "memref<4xf32, 3>",
        "Its memory space is that of %t on line 2",
    )


def test_what_rests_on_an_unknown_op_says_so_even_across_a_call():
    fixture = """
        func.func @inner(%t: tensor<4xf32>) {
          other.use %t : tensor<4xf32>
          return
        }
        func.func @outer(%a: tensor<4xf32>, %b: tensor<4xf32>) {
          func.call @inner(%a) : (tensor<4xf32>) -> ()
          return
        }
    """
    check(at(fixture, "(%$0a:"), "Assumed: other.use on line 2")
    check(at(fixture, "%$0b:"), without=["Assumed"])


def test_the_files_text_stays_text():
    document, position = open_at('"x.[a](command:run)<b>*"$0() : () -> ()')
    assert hover(document, position).markdown.startswith(r"**x.\[a\](command:run)\<b\>\***")
    assert markdown.code("a`b\x1b") == "`` a`b\\x1b ``"
    assert markdown.table(["h"], [[markdown.code("a|b")]]).endswith(r"| `a\|b` |")


def test_a_huge_literal_is_not_quoted():
    document, position = open_at(f'%t$0 = "a.b"() : () -> tensor<4xf32, "{"x" * 100_000}">')
    assert len(hover(document, position).markdown) < 2000


@pytest.mark.parametrize("kind", ["read", "write"])
def test_highlights_tell_reads_from_writes(kind):
    def find(document, position):
        value, _ = name_at(document.op_at(position), position)
        return [span for span, found in shared_buffer(document, value) if found == kind]

    def marked(name, when):
        return f"«{name}»" if kind == when else name

    check_marked(
        f"""
        func.func @f(%t$0: tensor<4xf32>, %x: f32, %i: index) {{
          %u = tensor.insert %x into {marked("%t", "write")}[%i] : tensor<4xf32>
          %y = tensor.extract {marked("%u", "read")}[%i] : tensor<4xf32>
          return
        }}
        """,
        find,
    )
    check_marked(
        f"""
        func.func @f(%m$0: memref<4xf32>) {{
          %v = memref.cast %m : memref<4xf32> to memref<?xf32>
          memref.copy {marked("%m", "read")}, {marked("%v", "write")} : memref<4xf32> to memref<?xf32>
          return
        }}
        """,
        find,
    )


COPIED = """
func.func @f(%t: tensor<4xf32>, %x: f32, %i: index) -> (tensor<4xf32>, tensor<4xf32>) {
  %u = tensor.insert %x into %t[%i] : tensor<4xf32>
  return %t, %u : tensor<4xf32>, tensor<4xf32>
}
"""


@pytest.mark.parametrize("word", ["into %", "tensor.ins", "  %"])
def test_the_cause_and_the_size_stand_once(word):
    text = hover(*open_at(COPIED.replace(word, f"{word}$0"))).markdown
    assert (text.count("still reads it"), text.count("16 B")) == (1, 1)


def test_what_a_diagnostic_beside_it_says_is_left_out():
    text = hover(*open_at(COPIED.replace("into %", "into %$0")), beside_diagnostics=True).markdown
    assert ("copied" in text, "still reads it" in text, "16 B" in text) == (True, False, False)


def test_an_effect_on_no_buffer_names_its_op():
    text = hover(*open_at('func.f$0unc @f(%c: i1) {\n  cf.assert %c, "no"\n  return\n}')).markdown
    assert re.search(r"cf.assert`? on .*line 2.* (writes memory without saying which|prints)", text)


@pytest.mark.parametrize("word", ["into %", "tensor.ins", "  %"])
def test_no_figure_rests_on_broken_text(word):
    broken = COPIED.replace("  return", "  scf.for %k = %i to %i setp %i {\n  }\n  return")
    text = hover(*open_at(broken.replace(word, f"{word}$0"))).markdown
    assert "has an error" in text and not re.search("16 B|copied|in place|no copy", text)
