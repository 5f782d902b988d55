"""Where MLIR's website describes an op."""

from urllib.parse import quote

from mlir_lens.dialects.catalog import builtin_catalog

_PAGES = (
    "AMDGPU AMX Affine ArithOps ArmNeon ArmSME ArmSVE AsyncDialect BufferizationOps Builtin ComplexOps "
    "EmitC Func GPU IRDL IndexOps LLVM Linalg MPI MathOps MemRef NVGPU NVVMDialect PDLOps PtrOps "
    "QuantDialect ROCDLDialect SCFDialect SMT Shard ShapeDialect TOSA TensorOps Transform UBOps Vector "
    "X86Vector XeGPU XeVMDialect"
)
_PAGE_OF = {page.removesuffix("Ops").removesuffix("Dialect").lower(): page for page in _PAGES.split()} | {
    "acc": "OpenACCDialect",
    "cf": "ControlFlowDialect",
    "mlprogram": "MLProgramOps",
    "omp": "OpenMPDialect",
    "pdlinterp": "PDLInterpOps",
    "sparsetensor": "SparseTensorOps",
    "spirv": "SPIR-V",
}


def documentation_url(op_name: str) -> str | None:
    """The dialect's page, scrolled to the op. Its anchors hold C++ names, so this uses a text fragment."""
    page = _PAGE_OF.get(op_name.partition(".")[0].replace("_", ""))
    if page is None or builtin_catalog().lookup(op_name) is None:
        return None
    return f"https://mlir.llvm.org/docs/Dialects/{page}/#:~:text={quote(op_name)}%20%28"
