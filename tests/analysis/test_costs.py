"""Each fixture states the hints of a line in a trailing comment. Any other hint fails the test."""

from mlir_lens.ide.costs.explanation import explain_chunk
from mlir_lens.ide.costs.hints import inlay_hints, next_copy
from mlir_lens.ide.findings.collect import all_diagnostics
from mlir_lens.text.positions import Position, Span
from support.cursor import open_at


def check(fixture, *reasons, **settings):
    document, _ = open_at(fixture, **settings)
    hints = inlay_hints(document, Span(Position(0, 0), document.buffer.end))
    lines = enumerate(document.buffer.lines)
    wanted = [
        (n, label.strip()) for n, line in lines for label in line.partition("// ")[2].split(";") if label
    ]
    assert [(hint.position.line, hint.label.removesuffix(" ⚠")) for hint in hints] == wanted
    tooltips = " ".join(hint.tooltip for hint in hints)
    assert [reason for reason in reasons if reason not in tooltips] == [], tooltips
    return document


def test_read_only_buffers():
    check(
        """
        func.func @f(%t: tensor<4xf32> {bufferization.writable = false}, %x: f32, %i: index) {
          %c = arith.constant dense<1.0> : tensor<4xf32>
          %a = tensor.insert %x into %c[%i] : tensor<4xf32>  // copy 16 B
          %b = linalg.fill ins(%x : f32) outs(%t : tensor<4xf32>) -> tensor<4xf32>  // alloc 16 B
          return
        }
        """,
        "%c is copied because this op would write to it, and %c (line 2) is a constant.",
        "%t gets a new buffer because this op would write to it, and %t (line 1) is marked bufferization.writable",
    )


def test_copies_with_every_operand_in_place():
    check(
        """
        func.func @f(%a: tensor<2x4xi8>, %b: tensor<8xi8>, %x: i8) -> tensor<16xi8> {
          %flat = tensor.collapse_shape %a [[0, 1]] : tensor<2x4xi8> into tensor<8xi8>  // copy 8 B
          %both = tensor.concat dim(0) %flat, %b : (tensor<8xi8>, tensor<8xi8>) -> tensor<16xi8>  // alloc 16 B; copy 8 B; copy 8 B
          return %both : tensor<16xi8>
        }
        """,
        "needs contiguous data",
    )


def test_a_layout_change_at_a_call_copies():
    check(
        """
        func.func private @use(tensor<2xf64> {bufferization.access = "read"})
        func.func @f(%t: tensor<8xf64>, %i: index) {
          %s = tensor.extract_slice %t[%i] [2] [1] : tensor<8xf64> to tensor<2xf64>
          func.call @use(%s) : (tensor<2xf64>) -> ()  // copy 16 B
          return
        }
        """,
        "func.call needs memref<2xf64>",
        options="bufferize-function-boundaries function-boundary-type-conversion=identity-layout-map",
    )


def test_dynamic_sizes_and_trip_counts():
    check(
        """
        func.func @f(%t: tensor<?x4xf16>, %n: index, %x: f16) {
          %c0 = arith.constant 0 : index
          %c3 = arith.constant 3 : index
          %c10 = arith.constant 10 : index
          scf.for %i = %c0 to %c10 step %c3 {
            %s = tensor.splat %x[%n] : tensor<?x512xf16>  // alloc %n × 1 KiB × 4
          }
          scf.for %i = %c0 to %n step %c3 {
            %u = tensor.insert %x into %t[%i, %i] : tensor<?x4xf16>  // copy dim(%t, 0) × 8 B per iteration
          }
          return
        }
        """,
        "reads it again in the next iteration",
    )


def test_threads_may_not_share_a_buffer():
    check(
        """
        func.func @f(%x: f32) {
          %e = tensor.empty() : tensor<4xf32>
          scf.forall (%i) in (2) {
            %f = linalg.fill ins(%x : f32) outs(%e : tensor<4xf32>) -> tensor<4xf32>  // alloc 16 B × 2
            %y = tensor.extract %f[%i] : tensor<4xf32>
          }
          return
        }
        """,
        "from every thread of scf.forall on line 3",
    )


TILED = """
    func.func @f(%t: tensor<8xf32>, %x: f32) -> tensor<8xf32> {
      %c0 = arith.constant 0 : index
      %c4 = arith.constant 4 : index
      %c8 = arith.constant 8 : index
      %r = scf.for %i = %c0 to %c8 step %c4 iter_args(%acc = %t) -> tensor<8xf32> {LOOP
        %s = tensor.extract_slice SOURCE[%i] [4] [1] : tensor<8xf32> to tensor<4xf32>
        %u = tensor.insert %x into %s[%c0] : tensor<4xf32>UPDATE
        %n = tensor.insert_slice %u into %acc[%i] [4] [1] : tensor<4xf32> into tensor<8xf32>  // INSERT
        scf.yield %n : tensor<8xf32>
      }
      return %r : tensor<8xf32>
    }
"""


def tiled(**parts):
    text = TILED
    for name, part in parts.items():
        text = text.replace(name, part)
    return text


def test_a_slice_updated_in_place_folds_away():
    document = check(tiled(LOOP="", SOURCE="%acc", UPDATE="", INSERT="copy folds away"))
    assert all_diagnostics(document) == []
    assert next_copy(document, Position(0, 0)) is None


def test_three_copies_have_one_root():
    document = check(
        tiled(LOOP="  // copy 32 B", SOURCE="%t", UPDATE="  // copy 16 B × 2", INSERT="copy 16 B × 2")
    )
    [report] = explain_chunk(document, document.chunks[0])
    [(root, costs)] = report.copy_causes
    assert (root.phrase, len(costs)) == (
        "the slice of %t on line 6, which is not taken from the loop's own %acc",
        3,
    )
    hints = all_diagnostics(document)
    assert [(d.severity, d.span.start.line, d.related[-1].span.start.line) for d in hints] == [
        ("hint", n, 5) for n in (4, 6, 7)
    ]
    assert [next_copy(document, Position(n, 0)).start.line for n in (0, 4, 7)] == [4, 6, 4]


def test_copy_before_write_skips_the_analysis():
    fixture = """
        func.func @f(%t: tensor<4xf32>, %x: f32, %i: index) {
          %u = tensor.insert %x into %t[%i] : tensor<4xf32>  // copy 16 B
          return
        }
    """
    check(fixture, "before every write", options="bufferize-function-boundaries copy-before-write")
    check(fixture, "before every write", options="bufferize-function-boundaries no-analysis-func-filter=f")
    check(
        fixture.replace("// copy 16 B", ""),
        options="bufferize-function-boundaries dialect-filter=func,linalg",
    )


def test_each_kind_of_hint_can_be_switched():
    fixture = "%e = tensor.splat %x : tensor<4xf32>  // LABEL"
    check(fixture.replace("// LABEL", ""), allocation_hints=False)
    check(fixture.replace("LABEL", ": memref<4xf32>"), allocation_hints=False, buffer_type_hints=True)
