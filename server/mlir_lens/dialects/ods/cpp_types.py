"""Recognises the C++ with which ODS builds a type, or derives one from another."""

import re
from typing import Any

from mlir_lens.dialects.ods.records import Record, compact, instances, last_name
from mlir_lens.ir.types import KEYWORD_TYPES

# Types that MLIR defines in C++ alone.
_UNDECLARED = {
    "gpu::AsyncTokenType": "gpu.async.token",
    "gpu::MMAMatrixType": "gpu.mma_matrix",
    "gpu::SparseDnTensorHandleType": "gpu.sparse.dntensor_handle",
    "gpu::SparseSpMatHandleType": "gpu.sparse.spmat_handle",
    "gpu::SparseSpGEMMOpHandleType": "gpu.sparse.spgemmop_handle",
    "LLVM::LLVMPointerType": "llvm.ptr",
    "LLVM::LLVMTokenType": "llvm.token",
}
_BUILT = re.compile(r"getType<([\w:]+)>\((.*)\)|([\w:]+)::get\((?:getContext\(\),?)?(.*)\)")
_SELF = r"cast<\w+>\(\$_self\)"
_I1 = r"IntegerType::get\((?:\$_ctxt|\$_self.getContext\(\)),1\)"
_ROW = rf"VectorType\(VectorType::Builder\({_SELF}\).dropDim\(0\)"
_TRANSFORMS = {
    "same": r"\$_self|cast<Type>\(\$_self\)",
    "element": rf"{_SELF}.getElementType\(\)",
    "element-or-self": r"getElementTypeOrSelf\(\$_self\)",
    "every-element": rf"SmallVector<Type,2>\({_SELF}.getNumElements\(\),{_SELF}.getElementType\(\)\)",
    "i1": rf"(?:getI1SameShape|getUnaryOpResultType)\(\$_self\)|{_SELF}.clone(?:\(|With\({{}},){_I1}\)",
    "inputs": rf"{_SELF}.getInputs\(\)",
    "results": rf"{_SELF}.getResults\(\)",
    "row": rf"{_ROW}\)",
    "row-mask": rf"{_ROW}.setElementType\({_I1}\)\)",
    "doubled": r"\[&\].*builder.setDim\(lastDim,vectorType.getDimSize\(lastDim\)\*2\);}\(\)",
    "halved": r"\[&\].*=vectorType.getDimSize\(lastDim\)/2;.*",
}


def transform_of(transformer: str) -> str | None:
    """A key of `ir.type_rules.TRANSFORMS`, or "same"."""
    code = compact(transformer)
    return next((name for name, pattern in _TRANSFORMS.items() if re.fullmatch(pattern, code)), None)


def builtin_scalar(class_name: str) -> str | None:
    """`bf16` for `BFloat16Type`, `F32Type` and the like."""
    name = class_name.removesuffix("Type")
    short = re.sub(r"^B(?:Float|F)", "bf", re.sub(r"^(?:Float|F)(?=\d)", "f", name))
    short = {"Index": "index", "None": "none", "FloatTF32": "tf32", "TF32": "tf32"}.get(short, short)
    if re.fullmatch(r"I\d+", short):
        return short.lower()
    return short if short in KEYWORD_TYPES else None


class CppTypes:
    def __init__(self, dump: dict[str, Any]) -> None:
        self._names = dict(_UNDECLARED)
        for record in instances(dump, "TypeDef"):
            if record["mnemonic"] and record["dialect"]["name"] != "builtin":
                self._names[compact(record["cppType"])] = f"{record['dialect']['name']}.{record['mnemonic']}"

    def dialect_type(self, cpp_class: str | None) -> str:
        """`llvm.ptr` for its C++ class, and nothing for a class that is not a dialect's type."""
        name = compact(cpp_class)
        if name in self._names or "::" in name or not name:
            return self._names.get(name, "")
        found = {text for known, text in self._names.items() if last_name(known) == name}
        return found.pop() if len(found) == 1 and not (cpp_class or "").strip().startswith("::") else ""

    def only_type(self, constraint: Record | None) -> str:
        """The one type that a constraint allows, if it says how to build it."""
        code = compact(constraint["builderCall"] if constraint else None)
        return self._built(code.replace("$_builder.", "").rstrip(";")) or ""

    def _built(self, code: str) -> str | None:
        if found := re.fullmatch(r"getIntegerType\((\d+)(?:,(true|false))?\)", code):
            return {None: "i", "true": "si", "false": "ui"}[found[2]] + found[1]
        if found := re.fullmatch(r"get(\w+Type)\(\)", code):
            return builtin_scalar(found[1])
        if found := re.fullmatch(r"VectorType::get\({([\d,]+)},(.*)\)", code):
            element = self._built(found[2])
            return element and f"vector<{found[1].replace(',', 'x')}x{element}>"
        if not (found := _BUILT.fullmatch(code)):
            return None
        cpp_class, argument = found[1] or found[3], found[2] or found[4]
        name = self.dialect_type(cpp_class)
        if not argument:
            return builtin_scalar(cpp_class) or (f"!{name}" if name and name != "pdl.range" else None)
        if name == "llvm.ptr" and argument.isdigit():
            return "!llvm.ptr" if argument == "0" else f"!llvm.ptr<{argument}>"
        if name == "pdl.range" and (element := self._built(argument)):
            return f"!pdl.range<{element.removeprefix('!pdl.')}>"
        return None
