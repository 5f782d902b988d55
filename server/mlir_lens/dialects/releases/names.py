"""Names that are no misspelling although MLIR 22 lacks them."""

from fnmatch import fnmatchcase

from mlir_lens.dialects.catalog import builtin_catalog

# Ops added after release 22. A star stands for a family that keeps growing.
_NEWER = {
    "acc": "compute_region gpu_shared_memory on_device par_width predicate_region private_local privatize "
    "reduction_accumulate* reduction_combine* reduction_init unwrap_private",
    "amdgpu": "dot ds_async_barrier_* ds_barrier_* global_load_async_to_lds global_prefetch "
    "global_transpose_load",
    "arith": "convertf flush_denormals subui_extended",
    "gpu": "ballot",
    "llvm": "intr.experimental.constrained.* mlir.metadata_as_value named_metadata ptrtoaddr",
    "nvvm": "addf subf barrier.reduction movmatrix tcgen05.ld.red tensormap.replace",
    "rocdl": "*.async.* *asyncmark *dot[248]* cluster.workgroup.id.? permlane*.var ptr.s.buffer.load rsq "
    "swmmac.* wave.barrier wave.id",
    "spirv": "All Any AtomicLoad AtomicStore CL.cbrt CL.clz CL.erfc CL.exp10 CL.exp2 CL.expm1 CL.ldexp "
    "CL.log1[0p] CL.log2 CL.pown CL.rootn CL.trunc ExecutionModeId GL.Atan2 GL.Degrees GL.NClamp GL.NMax "
    "GL.NMin GL.Radians GL.Trunc OuterProduct SampledImage Tosa.*",
    "transform": "apply_patterns.vector.multi_reduction_* apply_patterns.vector.reorder_multi_reduction_dims",
}


def is_of_another_release(name: str) -> bool:
    """Whether an earlier or a later release has an op of this full name, and MLIR 22 has none."""
    if definition := builtin_catalog().lookup(name):
        return definition.last_release != 0
    dialect, _, rest = name.partition(".")
    return any(fnmatchcase(rest, pattern) for pattern in _NEWER.get(dialect, "").split())


def has_open_bare_names(dialect: str) -> bool:
    """Whether ops that we do not know are written without the prefix, as those of an extension are."""
    return dialect in ("emitc", "transform")
