func.func @declared(%f: f32) -> i32 {
  // type-constraint «%f» must be
  %a = arith.addi %f, %f : f32
  // invalid-op «arith.extf» f16 is not wider than f32
  %b = arith.extf %f : f32 to f16
  return %a : i32
}
// -----
func.func @indices(%t: tensor<4x4xf32>, %m: memref<4xf32>, %i: index) {
  // invalid-op «tensor.extract» is given 1 index, but tensor<4x4xf32> has rank 2
  %a = tensor.extract %t[%i] : tensor<4x4xf32>
  // invalid-op «memref.load» is given 2 indices
  %b = memref.load %m[%i, %i] : memref<4xf32>
  // invalid-op «affine.load» is given 0 indices
  %c = affine.load %m[] : memref<4xf32>
  // invalid-op «vector.transfer_read» is given 1 index
  %d = vector.transfer_read %t[%i], %a : tensor<4x4xf32>, vector<4xf32>
  return
}
// -----
func.func @dynamic_sizes(%n: index) {
  // invalid-op «tensor.empty» is given 1 size, but tensor<?x?xf32> has 2 dynamic sizes
  %a = tensor.empty(%n) : tensor<?x?xf32>
  // invalid-op «memref.alloc» is given 1 size
  %b = memref.alloc(%n) : memref<4xf32>
  // invalid-op «bufferization.alloc_tensor» is given 0 sizes
  %c = bufferization.alloc_tensor() : tensor<?xf32>
  return
}
// -----
func.func @slices(%t: tensor<8x8xf32>, %m: memref<8x8xf32>) {
  %reduced = tensor.extract_slice %t[0, 0] [1, 4] [1, 1] : tensor<8x8xf32> to tensor<4xf32>
  // invalid-op «tensor.extract_slice» is given 1 offset
  %a = tensor.extract_slice %t[0] [4] [1] : tensor<8x8xf32> to tensor<4xf32>
  // invalid-op «tensor.insert_slice» the sizes [2, 4]
  %b = tensor.insert_slice %reduced into %t[0, 0] [2, 4] [1, 1] : tensor<4xf32> into tensor<8x8xf32>
  // invalid-op «tensor.extract_slice» reaches position 9 in dimension 1
  %c = tensor.extract_slice %t[0, 6] [4, 4] [1, 1] : tensor<8x8xf32> to tensor<4x4xf32>
  // invalid-op «memref.subview» gives the layout strided<[8, 1], offset: 9>
  %d = memref.subview %m[1, 1] [4, 4] [1, 1] : memref<8x8xf32> to memref<4x4xf32>
  return
}
// -----
func.func @reshapes(%t: tensor<4x6xf32>, %v: vector<4x6xf32>) {
  // invalid-op «tensor.collapse_shape» joins the sizes [4, 6]
  %a = tensor.collapse_shape %t [[0, 1]] : tensor<4x6xf32> into tensor<25xf32>
  // invalid-op «tensor.cast» contradict
  %b = tensor.cast %t : tensor<4x6xf32> to tensor<?x7xf32>
  // invalid-op «tensor.concat» gives the size 8 in dimension 0
  %c = tensor.concat dim(0) %t, %t : (tensor<4x6xf32>, tensor<4x6xf32>) -> tensor<9x6xf32>
  // invalid-op «vector.transpose» the shape [6, 4]
  %d = vector.transpose %v, [1, 0] : vector<4x6xf32> to vector<4x6xf32>
  // invalid-op «vector.extract» lies outside
  %e = vector.extract %v[4] : vector<6xf32> from vector<4x6xf32>
  return
}
// -----
func.func @named(%a: tensor<4x8xf32>, %c: tensor<4x4xf32>, %f: f32) {
  %scaled = linalg.mul ins(%a, %f : tensor<4x8xf32>, f32) outs(%a : tensor<4x8xf32>) -> tensor<4x8xf32>
  // invalid-op «linalg.matmul» needs dimension 0 of operand 1 (tensor<4x8xf32>) to be 8
  %m = linalg.matmul ins(%a, %a : tensor<4x8xf32>, tensor<4x8xf32>) outs(%c : tensor<4x4xf32>) -> tensor<4x4xf32>
  // invalid-op «linalg.fill» its result cannot be tensor<4x8xf32>
  %z = linalg.fill ins(%f : f32) outs(%c : tensor<4x4xf32>) -> tensor<4x8xf32>
  return
}
// -----
func.func @channels(%i: memref<1x8x8x3xf32>, %k: memref<3x3x4x16xf32>, %o: memref<1x6x6x16xf32>) {
  // invalid-op «linalg.conv_2d_nhwc_hwcf» needs dimension 2 of operand 1
  linalg.conv_2d_nhwc_hwcf ins(%i, %k : memref<1x8x8x3xf32>, memref<3x3x4x16xf32>) outs(%o : memref<1x6x6x16xf32>)
  return
}
// -----
#id = affine_map<(i) -> (i)>
func.func @payloads(%m: memref<4xf32>) {
  // invalid-op «linalg.generic» has 2 operands, but 1 indexing map
  linalg.generic {indexing_maps = [#id], iterator_types = ["parallel"]} ins(%m : memref<4xf32>) outs(%m : memref<4xf32>) {
  ^bb0(%in: f32, %out: f32):
    linalg.yield %in : f32
  }
  linalg.generic {indexing_maps = [#id, #id], iterator_types = ["parallel"]} ins(%m : memref<4xf32>) outs(%m : memref<4xf32>) {
  // invalid-op «^bb0» this block has 1 argument, but 'linalg.generic' gives it 2
  ^bb0(%in: f32):
    linalg.yield %in : f32
  }
  linalg.generic {indexing_maps = [#id], iterator_types = ["parallel"]} outs(%m : memref<4xf32>) {
  ^bb0(%out: f32):
    // missing-terminator «arith.addf» such as 'linalg.yield'
    %twice = arith.addf %out, %out : f32
  }
  return
}
