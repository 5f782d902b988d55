"""Drop results that are just an argument.

Where every return gives back one and the same argument, the result goes and each caller uses the value that
it passed. The argument may travel through loops and branches, and a memref may be cast once, which the
callers then do. A tensor that was updated is a new value and stays, even if it will share the argument's
buffer. Every use of the function has to be a direct call.

Before:

    $0func.func private @clear(%m: memref<8xf32>, %zero: f32) -> memref<8xf32> {
      linalg.fill ins(%zero : f32) outs(%m : memref<8xf32>)
      return %m : memref<8xf32>
    }
    func.func @caller(%buffer: memref<8xf32>, %zero: f32, %i: index) -> f32 {
      %cleared = call @clear(%buffer, %zero) : (memref<8xf32>, f32) -> memref<8xf32>
      %x = memref.load %cleared[%i] : memref<8xf32>
      return %x : f32
    }

After:

    func.func private @clear(%m: memref<8xf32>, %zero: f32) {
      linalg.fill ins(%zero : f32) outs(%m : memref<8xf32>)
      return
    }
    func.func @caller(%buffer: memref<8xf32>, %zero: f32, %i: index) -> f32 {
      call @clear(%buffer, %zero) : (memref<8xf32>, f32) -> ()
      %x = memref.load %buffer[%i] : memref<8xf32>
      return %x : f32
    }
"""

from collections.abc import Iterator
from functools import partial

from mlir_lens.interfaces.functions import has_body
from mlir_lens.ir.nodes import Operation
from mlir_lens.passes.signatures.callers import editable_calls, editable_returns, is_function, signature_note
from mlir_lens.passes.signatures.equivalent_results import arguments_returned, drop_results
from mlir_lens.refactor.action import Offer
from mlir_lens.rewrite.declined import Declined
from mlir_lens.workspace.document import Document


def offers(document: Document, op: Operation) -> Iterator[Offer]:
    arguments = arguments_returned(op) if is_function(op) and has_body(op) else {}
    if not arguments:
        return
    named = " and ".join(dict.fromkeys(argument.name for argument in arguments.values()))
    subject = "result of @{} that is" if len(arguments) == 1 else "results of @{} that are"
    title = f"Drop the {subject.format(op.symbol)} just {named}"
    try:
        editable_returns(op)
        calls = editable_calls(op)
    except Declined as refusal:
        yield Offer(title, reason=str(refusal))
    else:
        yield Offer(
            title + signature_note(op), partial(drop_results, function=op, calls=calls, arguments=arguments)
        )
