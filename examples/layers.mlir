// Two layers of a network, as a frontend writes them. Press "Optimize memory" above the function.
func.func @layers(%x: tensor<64x512xf32>, %w1: tensor<512x512xf32>, %w2: tensor<512x512xf32>) -> tensor<64x512xf32> {
  %zero = arith.constant 0.0 : f32
  %empty = tensor.empty() : tensor<64x512xf32>
  %zeros = linalg.fill ins(%zero : f32) outs(%empty : tensor<64x512xf32>) -> tensor<64x512xf32>
  %square = tensor.empty() : tensor<512x512xf32>
  %w1_t = linalg.transpose ins(%w1 : tensor<512x512xf32>) outs(%square : tensor<512x512xf32>) permutation = [1, 0]
  %sum = linalg.matmul ins(%x, %w1_t : tensor<64x512xf32>, tensor<512x512xf32>)
                       outs(%zeros : tensor<64x512xf32>) -> tensor<64x512xf32>
  %hidden = linalg.tanh ins(%sum : tensor<64x512xf32>) outs(%empty : tensor<64x512xf32>) -> tensor<64x512xf32>
  %w2_t = linalg.transpose ins(%w2 : tensor<512x512xf32>) outs(%square : tensor<512x512xf32>) permutation = [1, 0]
  %y = linalg.matmul ins(%hidden, %w2_t : tensor<64x512xf32>, tensor<512x512xf32>)
                     outs(%zeros : tensor<64x512xf32>) -> tensor<64x512xf32>
  return %y : tensor<64x512xf32>
}
