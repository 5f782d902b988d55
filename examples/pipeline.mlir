// RUN: mlir-opt %s --linalg-generalize-named-ops --canonicalize --cse \
// RUN:   --one-shot-bufferize="bufferize-function-boundaries"

// Each product has zeros of its own, and yet one is copied. Which of the passes above is to blame?
// Give the path of your mlir-opt in the setting mlirLens.tools.mlirOpt, and run "Follow Pipeline".
func.func @two_products(%a: tensor<64x64xf32>, %b: tensor<64x64xf32>) -> (tensor<64x64xf32>, tensor<64x64xf32>) {
  %zero = arith.constant 0.0 : f32
  %ab_empty = tensor.empty() : tensor<64x64xf32>
  %ab_zeros = linalg.fill ins(%zero : f32) outs(%ab_empty : tensor<64x64xf32>) -> tensor<64x64xf32>
  %ab = linalg.matmul ins(%a, %b : tensor<64x64xf32>, tensor<64x64xf32>)
                      outs(%ab_zeros : tensor<64x64xf32>) -> tensor<64x64xf32>
  %ba_empty = tensor.empty() : tensor<64x64xf32>
  %ba_zeros = linalg.fill ins(%zero : f32) outs(%ba_empty : tensor<64x64xf32>) -> tensor<64x64xf32>
  %ba = linalg.matmul ins(%b, %a : tensor<64x64xf32>, tensor<64x64xf32>)
                      outs(%ba_zeros : tensor<64x64xf32>) -> tensor<64x64xf32>
  return %ab, %ba : tensor<64x64xf32>, tensor<64x64xf32>
}
