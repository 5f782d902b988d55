"""The text of the ops that several refactorings write, with types as the file spells them."""

from mlir_lens.ir.nodes import Value
from mlir_lens.syntax.chunk import chunk_of
from mlir_lens.syntax.layout import tokens
from mlir_lens.workspace.document import Document
from mlir_lens.workspace.settings import CopyOp

MATERIALIZE = "bufferization.materialize_in_destination"


def written_type(document: Document, value: Value) -> str:
    """The value's type as the text around it spells it, which may be by an alias."""
    if value.type is None:
        raise LookupError("the value has no type")
    terms = chunk_of(value.op).reader.terms
    for op in [value.op, *(use.op for use in value.uses[:1])]:
        for text in (document.buffer.slice(span) for kind, span in tokens(op) if kind == "type"):
            if "\n" not in text and "\r" not in text and terms.type(text) == value.type:
                return text
    return value.type.text


def materialization(result: str, source: str, destination: str, type_: str) -> str:
    return f"{result} = {MATERIALIZE} {source} in {destination} : ({type_}, {type_}) -> {type_}"


def buffer_copy(copy_op: CopyOp, source: str, source_type: str, target: str, target_type: str) -> str:
    if copy_op == "linalg.copy":
        return f"linalg.copy ins({source} : {source_type}) outs({target} : {target_type})"
    return f"memref.copy {source}, {target} : {source_type} to {target_type}"
