"""The custom syntax of NVIDIA's matrix instructions."""

from mlir_lens.syntax.parser import OpParser, syntax

_MATRICES = {"A": "operandA", "B": "operandB", "C": "operandC"}
_SCALARS = {
    "sparseMetadata": ["sparseMetadata"],
    "selector": ["sparsitySelector"],
    "scaleA": ["scaleAData", "byteIdA", "threadIdA"],
    "scaleB": ["scaleBData", "byteIdB", "threadIdB"],
}


@syntax("nvvm.mma.sync", "nvvm.mma.sp.sync", "nvvm.mma.block_scale", "nvvm.mma.sp.block_scale")
def read_multiply_accumulate(parser: OpParser) -> None:
    fragments = {}
    for keyword, group in _MATRICES.items():
        parser.expect(keyword)
        fragments[group] = parser.uses_in("[]")
    declared = {operand.name: operand.type for operand in parser.definition.operands}
    for keyword, groups in _SCALARS.items():
        if groups[0] in declared:
            parser.expect(keyword)
            uses = parser.uses_in("[]")
            if len(uses) != len(groups):
                parser.fail(f"'{keyword}' takes {len(groups)} values")
            for group, use in zip(groups, uses, strict=True):
                parser.operand(group, use, parser.terms.type(declared[group]))
    parser.attr_dict()
    parser.expect(":")
    signature = parser.function_type()
    if len(signature.inputs) < len(fragments):
        parser.fail("expected a type for each of A, B and C")
    for (group, uses), type_ in zip(fragments.items(), signature.inputs, strict=False):
        parser.operands(group, uses, type_)
    parser.results = signature.results
