"""What transform ops do to their handles and to the payload IR.

Using a handle reads it, consuming one reads and frees it, and producing one allocates and writes it.
"""

from collections.abc import Iterable, Sequence
from typing import Literal

from mlir_lens.dialects.common.names import prefixed
from mlir_lens.interfaces.effects import Effect, EffectKind, MemoryEffects, own_effects
from mlir_lens.interfaces.functions import argument_attributes
from mlir_lens.ir.interface import attach, implementations_of, implements
from mlir_lens.ir.nodes import Operand, Operation, Value
from mlir_lens.ir.symbols import referent

HANDLES = "TransformMappingResource"
PAYLOAD = "PayloadIRResource"

_Payload = tuple[Effect, ...]
_IGNORES: _Payload = ()
_READS: _Payload = (Effect("read", resource=PAYLOAD),)
_MODIFIES: _Payload = (*_READS, Effect("write", resource=PAYLOAD))


def _on_handles(targets: Iterable[Operand | Value], *kinds: EffectKind) -> list[Effect]:
    return [Effect(kind, target, resource=HANDLES) for target in targets for kind in kinds]


class _Transform(MemoryEffects):
    """Reads each operand, frees those that it consumes, and produces each result."""

    def __init__(
        self, consumes: Literal["none", "first", "all"] = "none", payload: _Payload = _READS
    ) -> None:
        self._count = {"none": 0, "first": 1, "all": None}[consumes]
        self._payload = payload

    def consumed(self, op: Operation) -> Sequence[Operand] | None:
        return op.operands[: self._count]

    def other_effects(self, op: Operation) -> Sequence[Effect]:
        return self._payload

    def effects(self, op: Operation) -> Sequence[Effect] | None:
        consumed = self.consumed(op)
        if consumed is None:
            return None
        return [
            *_on_handles(op.operands, "read"),
            *_on_handles(consumed, "free"),
            *_on_handles(op.results, "allocate", "write"),
            *self.other_effects(op),
        ]


class _Query(_Transform):
    """Looks at the payload unless it is given parameters alone."""

    def other_effects(self, op: Operation) -> Sequence[Effect]:
        types = [operand.type.text if operand.type else "" for operand in op.operands]
        return _IGNORES if all(text.startswith(_PARAMETER_TYPES) for text in types) else _READS


_PARAMETER_TYPES = ("!transform.param", "!transform.any_param", "!transform.affine_map", "!transform.type")


class _ConsumesUnless(_Transform):
    def __init__(self, flag: str) -> None:
        super().__init__("all", _MODIFIES)
        self._flag = flag

    def consumed(self, op: Operation) -> Sequence[Operand]:
        return () if self._flag in op.attributes else op.operands


class _Include(_Transform):
    def consumed(self, op: Operation) -> Sequence[Operand] | None:
        callee = referent(op, "target")
        if callee is None:
            return None
        return [use for use in op.operands if "transform.consumed" in argument_attributes(callee, use.index)]


class _Alternatives(_Transform):
    def other_effects(self, op: Operation) -> Sequence[Effect]:
        return [*_on_handles(op.arguments, "allocate", "write"), *_MODIFIES]


def _effects_within(op: Operation) -> list[Effect] | None:
    found: list[Effect] = []
    for child in op.children:
        effects = own_effects(child)
        if effects is None and (child.name.startswith("transform.") or not child.parsed.understood):
            return None
        found += effects or ()
    return found


@implements("transform.foreach", "PossibleTopLevelTransformOpTrait")
class _Sequence(MemoryEffects):
    """Does to each operand what the body does to the argument that stands for it."""

    def effects(self, op: Operation) -> Sequence[Effect] | None:
        inner = _effects_within(op)
        if inner is None:
            return None
        stands_for = dict(zip(op.arguments, op.operands, strict=False))
        found = [*_on_handles(op.operands, "read"), *_on_handles(op.results, "allocate", "write")]
        for effect in inner:
            used = effect.target.value if isinstance(effect.target, Operand) else None
            if used and used in stands_for:
                found.append(effect._replace(target=stands_for[used]))
            elif effect.resource == PAYLOAD or not (op.operands or isinstance(effect.target, Value)):
                found.append(effect._replace(target=None))
        return [*dict.fromkeys(found)]


_BY_TRAIT = {
    "FunctionalStyleTransformOpTrait": _Transform("all", _MODIFIES),
    "NavigationTransformOpTrait": _Query(),
    "ParamProducerTransformOpTrait": _Query(),
    "AtMostOneOpMatcher": _Transform(),
    "SingleOpMatcher": _Transform(),
    "SingleValueMatcher": _Transform(),
}
_BY_NAME = {
    _Transform("all", _MODIFIES): """
        affine.simplify_min_max_affine_ops func.deduplicate_func_args func.replace_func_signature
        loop.promote_if_one_iteration memref.alloca_to_global nvgpu.create_async_groups structured.replace""",
    _Transform("first", _MODIFIES): """
        affine.simplify_bounded_affine_ops apply_registered_pass foreach_match structured.fuse
        structured.fuse_into_containing_op structured.pack structured.pack_greedily structured.pad
        structured.pad_tiling_interface structured.split structured.tile_using_for
        structured.tile_using_forall structured.vectorize xegpu.set_desc_layout""",
    _Transform("none", _MODIFIES): """
        annotate apply_cse apply_dce apply_licm apply_patterns bufferization.buffer_loop_hoisting
        bufferization.eliminate_empty_tensors func.cast_and_call loop.hoist_loop_invariant_subsets
        memref.erase_dead_alloc_and_stores scf.take_assumed_branch structured.eliminate_empty_tensors
        structured.hoist_pad.build_packing_loop_nest structured.promote_tensor xegpu.convert_layout
        xegpu.insert_prefetch xegpu.set_gpu_launch_threads xegpu.set_op_layout_attr""",
    _Transform("none", _READS): """
        cast collect_matching dlti.query get_type irdl.collect_matching match.structured.yield pdl_match
        tune.knob""",
    _Transform("none", _IGNORES): """
        match.param.cmpi merge_handles named_sequence replicate smt.constrain_params split_handle
        tune.alternatives verify yield""",
    _Transform("none", (*_READS, Effect("write"))): "print",
    _ConsumesUnless("preserve_handles"): "apply_conversion_patterns",
    _ConsumesUnless("bufferize_destination_only"): "structured.bufferize_to_allocation",
    _Include(payload=_MODIFIES): "include",
    _Alternatives("all"): "alternatives",
}


@implements("transform.structured.multitile_sizes", "transform.structured.continuous_tile_sizes")
class _TileSizes(_Transform):
    """Sizes that are not returned as parameters are computed by new ops in the payload."""

    def other_effects(self, op: Operation) -> Sequence[Effect]:
        static = any(size.type and size.type.text.startswith(_PARAMETER_TYPES) for size in op.results)
        return _READS if static else _MODIFIES


for _trait, _model in _BY_TRAIT.items():
    attach(_model, implementations_of(_trait))
for _model, _names in _BY_NAME.items():
    for _name in prefixed("transform.", _names):
        attach(_model, implementations_of(_name))
