// Declares the ops that MLIR defines in C++ alone, so that they get table entries like the rest.

include "mlir/Dialect/Affine/IR/AffineOps.td"

def AffineDmaStartOp : Op<Affine_Dialect, "dma_start", [MemRefsNormalizable]> {
  let arguments = (ins Variadic<AnyType>:$operands);
}

def AffineDmaWaitOp : Op<Affine_Dialect, "dma_wait", [MemRefsNormalizable]> {
  let arguments = (ins AnyMemRef:$tag, Variadic<AnyType>:$operands);
}
