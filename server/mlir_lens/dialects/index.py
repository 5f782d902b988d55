"""Arithmetic on indices."""

from mlir_lens.dialects.common.integers import ComparesIntegers, computes
from mlir_lens.ir.interface import implements

computes(
    "index",
    signed="add=add sub=sub mul=mul divs=div floordivs=floordiv ceildivs=ceildiv rems=rem mins=min maxs=max "
    "and=and or=or xor=xor casts=cast",
    unsigned="divu=div ceildivu=ceildiv remu=rem minu=min maxu=max castu=cast",
)


@implements("index.cmp")
class Compare(ComparesIntegers):
    attribute = "pred"
