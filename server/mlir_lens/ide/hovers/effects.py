"""What an op does to memory, in Markdown: by itself, and through its regions and callees."""

from collections.abc import Iterator, Sequence

from mlir_lens.analysis.bufferization import Bufferization, has_tensor_semantics
from mlir_lens.analysis.memory.facts import Origin, Touch
from mlir_lens.analysis.memory.program import memory_of
from mlir_lens.ide import markdown
from mlir_lens.ide.markdown import code, escape
from mlir_lens.interfaces.buffers import is_memref
from mlir_lens.interfaces.effects import Effect
from mlir_lens.ir.nodes import Operand, Operation, Value
from mlir_lens.text.display import counted

_TOUCHES: tuple[Touch, ...] = ("allocate", "read", "write", "free", "print", "unknown")
_AT_LARGE = "so passes must assume that it can reach any argument or global"


def effects_on(effects: Sequence[Effect] | None, target: Operand | Value | None) -> str:
    return escape(
        ", ".join(dict.fromkeys(_show(effect) for effect in effects or () if effect.target is target))
    )


def _show(effect: Effect) -> str:
    details = [*filter(None, [effect.resource, f"stage {effect.stage}" if effect.stage else ""])]
    return f"{effect.kind} ({', '.join(details)})" if details else effect.kind


def sums_up_others(op: Operation) -> bool:
    """Whether the op's effects are mainly those of its regions or its callee."""
    is_container = (
        bool(op.regions) and not op.has("SymbolTable") and not op.has("DestinationStyleOpInterface")
    )
    return is_container or op.has("CallOpInterface") or op.has("LoopLikeOpInterface")


def own_summary(op: Operation, effects: Sequence[Effect] | None) -> str | None:
    """The effects that no operand's row shows."""
    if op.parsed.definition is None:
        return "We do not know this op, so its effects are not known."
    parts = [
        f"{shown} of {code(value.name)}" for value in op.results if (shown := effects_on(effects, value))
    ]
    sentences = [f"Effects: {'; '.join(parts)}."] if parts else []
    if shown := effects_on(effects, None):
        sentences.append(f"It declares an effect ({shown}) on no particular buffer, {_AT_LARGE}.")
    if sentences:
        return " ".join(sentences)
    if effects or op.regions or sums_up_others(op) or has_tensor_semantics(op):
        return None
    return "This op does not declare its memory effects." if effects is None else "No memory effects."


def _touches(kinds: frozenset[Touch]) -> str:
    return ", ".join("not known" if kind == "unknown" else kind for kind in _TOUCHES if kind in kinds)


def inferred_summary(op: Operation, analysis: Bufferization, uri: str) -> Iterator[str]:
    inferred = memory_of(op).effects(op)
    untouched = "not known" if inferred.at_large - {"print", "allocate"} else "none"
    is_function = op.has("FunctionOpInterface") and bool(op.regions)
    arguments = op.regions[0].arguments if is_function else ()
    buffers = {Origin("argument", value): frozenset[Touch]() for value in arguments if is_memref(value)}
    rows = [
        [code(origin.name), _touches(kinds) or untouched]
        for origin, kinds in (buffers | dict(inferred.buffers)).items()
    ]
    rows += _tensor_rows(op, arguments, analysis)
    # A model reads hundreds of constant globals, which should not crowd out the rest.
    rows.sort(key=lambda row: row[1] == "read" and "@" in row[0])
    if rows:
        yield markdown.table(["buffer", "what the body does" if op.regions else "what the callee does"], rows)
    sentences = [f"It allocates {counted(len(inferred.allocated), 'buffer')}."] * bool(inferred.allocated)
    sentences += _at_large(op) if inferred.at_large - {"unknown"} else ()
    # What an op with a model does to tensors is known, though it may declare no effects.
    if unknown := [other for other in inferred.unknown_ops if not _is_modelled(other, analysis)]:
        more = f" and {len(unknown) - 1} more" if unknown[1:] else ""
        sentences.append(
            f"The effects of {unknown[0].name} on line {unknown[0].line + 1}{more} are not known."
        )
    if sentences or not (rows or any(use.is_tensor for use in op.operands)):
        yield markdown.prose(" ".join(sentences) or "Nothing in it has memory effects.", uri)


def _at_large(op: Operation) -> Iterator[str]:
    """Names the first op that has each effect on no buffer."""
    kinds_by_op: dict[Operation, list[Touch]] = {}
    seen: set[Touch] = {"unknown"}
    for access in memory_of(op).accesses(op):
        if not access.origins and not access.value and access.kind not in seen:
            seen.add(access.kind)
            kinds_by_op.setdefault(access.op, []).append(access.kind)
    for cause, kinds in kinds_by_op.items():
        subject = "The callee" if cause is op else f"{cause.name} on line {cause.line + 1}"
        if "print" in kinds:
            yield f"{subject} prints."
        if verbs := " and ".join(f"{kind}s" for kind in kinds if kind != "print"):
            yield f"{subject} {verbs} memory without saying which, {_AT_LARGE}."


def _is_modelled(op: Operation, analysis: Bufferization) -> bool:
    return not op.has("CallOpInterface") and analysis.facts.model(op) is not None


def _tensor_rows(
    function: Operation, arguments: Sequence[Value], analysis: Bufferization
) -> Iterator[list[str]]:
    tensors = [value for value in arguments if value.is_tensor]
    callee = analysis.as_callee(function) if tensors and analysis.facts.model(function) else None
    if callee and (summary := callee.summary):
        for value in tensors:
            words = ["read"] * (value.index in summary.read) + ["write in place"] * (
                value.index in summary.written
            )
            for pair in (pair for pair in summary.aliasing if pair[0] == value.index):
                words.append(f"{'is' if pair in summary.equivalent else 'may be in'} result {pair[1]}")
            yield [code(value.name), ", ".join(words) or "none"]
