"""What completion puts after an op's name. Hand-written syntax has no format to derive that from."""

from mlir_lens.ir.definitions import OpDefinition
from mlir_lens.syntax.formats.snippets import snippet

_TYPE = "tensor<?xf32>"
_INS_OUTS = f"ins(${{1:%in}} : ${{2:{_TYPE}}}) outs(${{3:%out}} : ${{4:{_TYPE}}})"
_FUNCTION = " @${1:name}($2) {\n\t$0\n}"
_BODY = "{\n\t$0\n}"

HAND_WRITTEN = {
    "affine.apply": " ${1:#map}(${2:%i})",
    "affine.for": f" ${{1:%i}} = ${{2:0}} to ${{3:%n}} {_BODY}",
    "affine.if": f" ${{1:#set}}(${{2:%i}}) {_BODY}",
    "affine.load": " ${1:%memref}[${2:%i}] : ${3:memref<?xf32>}",
    "affine.max": " ${1:#map}(${2:%i})",
    "affine.min": " ${1:#map}(${2:%i})",
    "affine.parallel": f" (${{1:%i}}) = (${{2:0}}) to (${{3:10}}) {_BODY}",
    "affine.store": " ${1:%value}, ${2:%memref}[${3:%i}] : ${4:memref<?xf32>}",
    "arith.constant": " ${1:0} : ${2:index}",
    "arith.select": " ${1:%condition}, ${2:%true}, ${3:%false} : ${4:f32}",
    "bufferization.alloc_tensor": "($1) : ${2:tensor<4xf32>}",
    "builtin.module": f" {_BODY}",
    "func.func": _FUNCTION,
    "gpu.func": _FUNCTION,
    "linalg.broadcast": f" {_INS_OUTS} dimensions = [${{5:0}}]",
    "linalg.copy": f" {_INS_OUTS} -> $4",
    "linalg.fill": f" ins(${{1:%value}} : ${{2:f32}}) outs(${{3:%out}} : ${{4:{_TYPE}}}) -> $4",
    "linalg.generic": (
        ' {indexing_maps = [${5:#map}, ${6:#map}], iterator_types = [${7:"parallel"}]} '
        f"{_INS_OUTS} {{\n^bb0(%x: ${{8:f32}}, %y: $8):\n\tlinalg.yield ${{9:%x}} : $8\n}} -> $4"
    ),
    "linalg.map": f" {{ ${{5:math.exp}} }} {_INS_OUTS}",
    "linalg.reduce": f" {{ ${{5:arith.addf}} }} {_INS_OUTS} dimensions = [${{6:0}}]",
    "linalg.transpose": f" {_INS_OUTS} permutation = [${{5:1, 0}}]",
    "linalg.yield": " ${1:%value} : ${2:f32}",
    "llvm.func": _FUNCTION,
    "memref.alloca_scope": f" {_BODY}",
    "scf.execute_region": f" {_BODY}",
    "scf.for": f" ${{1:%i}} = ${{2:%lower}} to ${{3:%upper}} step ${{4:%step}} {_BODY}",
    "scf.forall": f" (${{1:%i}}) in (${{2:%n}}) {_BODY}",
    "scf.forall.in_parallel": f" {_BODY}",
    "scf.if": f" ${{1:%condition}} {_BODY}",
    "scf.parallel": f" (${{1:%i}}) = (${{2:%lower}}) to (${{3:%upper}}) step (${{4:%step}}) {_BODY}",
    "scf.while": (
        " (${1:%x} = ${2:%init}) : (${3:i32}) -> $3 {\n\tscf.condition(${4:%condition}) $1 : $3\n"
        "} do {\n^bb0(${5:%y}: $3):\n\tscf.yield $5 : $3\n}"
    ),
    "transform.named_sequence": _FUNCTION,
    "vector.transfer_read": " ${1:%source}[${2:%i}], ${3:%padding} : ${4:memref<?xf32>}, ${5:vector<4xf32>}",
    "vector.transfer_write": " ${1:%vector}, ${2:%target}[${3:%i}] : ${4:vector<4xf32>}, ${5:memref<?xf32>}",
}

# The attributes that are lists of an enum's cases, written as strings.
LISTED_STRINGS = {"iterator_types": ("parallel", "reduction")}


def snippet_for(definition: OpDefinition) -> str | None:
    if definition.name in HAND_WRITTEN:
        return HAND_WRITTEN[definition.name]
    is_structured = [operand.name for operand in definition.operands] == ["inputs", "outputs"]
    if is_structured and definition.format is None and definition.name.startswith("linalg."):
        return " ins(${1:%inputs} : ${2:types}) outs(${3:%out} : ${4:type}) -> $4"
    return snippet(definition)
