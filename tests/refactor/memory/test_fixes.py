"""Each fix removes its finding, and adds none."""

import pytest

from mlir_lens.ide.findings.collect import all_diagnostics
from mlir_lens.workspace.document import Document
from support.refactoring import applied, check_declined, check_verifies, offers

NEW, FREE, USE = "%a = memref.alloc() : !m", "memref.dealloc %a : !m", "memref.copy %in, %a : !m to !m"
READ = "memref.copy %a, %in : !m to !m"


def program(*body):
    start = "!m = memref<4xf32>\nfunc.func @f(%in: !m, %p: i1, %n: index, %t: tensor<4xf32>) {"
    return "\n".join([start, *body, "return", "}"])


def warnings(text):
    return [it.code for it in all_diagnostics(Document(text.replace("$0", ""))) if it.severity != "hint"]


@pytest.mark.parametrize(
    ("kind", "body", "code"),
    [
        ("insertDealloc", ["%a = $0memref.alloc() : !m", f"scf.if %p {{ {FREE} }}"], "leak"),
        ("moveDealloc", [NEW, USE, f"scf.if %p {{ {FREE} }}", f"$0{READ}", f"scf.if %p {{}} else {{ {FREE} }}"], "use-after-free"),
        ("moveDealloc", [NEW, USE, f"$0{FREE}", READ], "use-after-free"),
        ("moveDealloc", [NEW, FREE, f"$0{FREE}"], "double-free"),
        ("moveDealloc", [NEW, "affine.for %i = 0 to 4 {", f"$0{FREE}", "}"], "double-free"),
        ("moveDealloc", ["memref.dealloc %in : !m", "%y = $0memref.load %in[%n] : !m"], "use-after-free"),
        ("insertFill", [NEW, "%b = memref.alloca() : !m", "memref.copy %a, %b : !m to !m", FREE, "%y = $0memref.load %b[%n] : !m"],
         "uninitialized-read"),
    ],
)  # fmt: skip
def test_the_finding_goes(kind, body, code):
    text = program(*body)
    assert warnings(text) == [code]
    assert warnings(applied(f"quickfix.{kind}", text)) == []


@pytest.mark.needs_mlir
@pytest.mark.parametrize(
    ("combiner", "start"),
    [("addf", "0.0"), ("mulf", "1.0"), ("maximumf", "0xFF800000"), ("minnumf", "0x7F800000")],
)
def test_a_reduction_starts_from_its_neutral_value(combiner, start):
    reduce = f"%r = $0linalg.reduce {{ arith.{combiner} }} ins(%t : tensor<4xf32>) outs(%e : tensor<f32>) dimensions = [0]"
    text = applied("quickfix.insertFill", program("%e = tensor.empty() : tensor<f32>", reduce))
    assert f"arith.constant {start} : f32" in text
    check_verifies(text)


def test_a_title_has_the_gain():
    text = program(
        NEW,
        USE,
        "%b = memref.alloc() : !m",
        "memref.copy %in, %b : !m to !m",
        f"$0{FREE}",
        "memref.dealloc %b : !m",
    )
    (offer,) = offers("quickfix.moveDealloc", text)
    assert offer.title == "Free the buffers of @f as early as is safe (peak 32 B → 16 B)"


def test_a_buffer_that_is_stored_is_not_freed():
    text = program(
        "%a = $0memref.alloc() : !m",
        "%box = memref.alloca() : memref<!m>",
        "memref.store %a, %box[] : memref<!m>",
    )
    check_declined("quickfix.insertDealloc", text, "stores it in memory")


def test_restrict_is_not_promised_twice():
    shown = "bufferization.to_tensor %in : !m to tensor<4xf32>"
    text = program(f"%u = $0{shown}", f"%v = {shown}", "%y = tensor.extract %u[%n] : tensor<4xf32>")
    check_declined("quickfix.addRestrict", text, "makes a tensor of the same memory")
