// Corners of One-Shot Bufferize that random programs do not reach. MLIR's own answers are the expectation.

func.func @from_and_to_memrefs(%m: memref<4xf32>, %n: memref<4xf32, strided<[2]>>, %x: f32, %i: index) -> (f32, memref<4xf32>) {
  %a = bufferization.to_tensor %m restrict : memref<4xf32> to tensor<4xf32>
  %b = bufferization.to_tensor %n restrict writable : memref<4xf32, strided<[2]>> to tensor<4xf32>
  %c = tensor.insert %x into %a[%i] : tensor<4xf32>
  %d = tensor.insert %x into %b[%i] : tensor<4xf32>
  %e = bufferization.to_buffer %c : tensor<4xf32> to memref<4xf32>
  %f = bufferization.to_buffer %d read_only : tensor<4xf32> to memref<4xf32>
  %y = tensor.extract %c[%i] : tensor<4xf32>
  bufferization.materialize_in_destination %d in restrict writable %m : (tensor<4xf32>, memref<4xf32>) -> ()
  bufferization.dealloc_tensor %c : tensor<4xf32>
  return %y, %e : f32, memref<4xf32>
}

// -----

func.func private @reads(tensor<?xf32> {bufferization.access = "read"}) -> f32
func.func private @writes(tensor<?xf32> {bufferization.access = "write"}, tensor<?xf32> {bufferization.access = "none"})
func.func private @opaque(tensor<?xf32>, tensor<?xf32>) -> (tensor<?xf32>, tensor<*xf32>)
func.func @declarations(%a: tensor<?xf32> {bufferization.writable = false}, %b: tensor<?xf32>) -> tensor<?xf32> {
  %x = call @reads(%a) : (tensor<?xf32>) -> f32
  call @writes(%a, %b) : (tensor<?xf32>, tensor<?xf32>) -> ()
  %r:2 = call @opaque(%b, %b) : (tensor<?xf32>, tensor<?xf32>) -> (tensor<?xf32>, tensor<*xf32>)
  return %r#0 : tensor<?xf32>
}

// -----

func.func @stated_layouts(%a: tensor<4x6xf32> {bufferization.buffer_layout = affine_map<(i, j) -> (i, j)>},
                          %b: tensor<4x6xf32> {bufferization.buffer_layout = affine_map<(i, j)[s] -> (i * 8 + j + s)>},
                          %c: tensor<4x6xf32> {bufferization.buffer_layout = strided<[1, 4]>}, %i: index)
    -> (tensor<2xf32>, tensor<24xf32>) {
  %s = tensor.extract_slice %a[1, %i] [1, 2] [1, 2] : tensor<4x6xf32> to tensor<2xf32>
  %t = tensor.extract_slice %b[1, 1] [2, 1] [2, 1] : tensor<4x6xf32> to tensor<2xf32>
  %u = tensor.collapse_shape %c [[0, 1]] : tensor<4x6xf32> into tensor<24xf32>
  %v = tensor.expand_shape %c [[0, 1], [2]] output_shape [2, 2, 6] : tensor<4x6xf32> into tensor<2x2x6xf32>
  return %t, %u : tensor<2xf32>, tensor<24xf32>
}

// -----

func.func @unranked(%t: tensor<*xf32>, %x: f32, %i: index, %shape: tensor<?xindex>) -> (tensor<*xf32>, tensor<*xf32>, index) {
  %a = tensor.cast %t : tensor<*xf32> to tensor<?xf32>
  %b = tensor.insert %x into %a[%i] : tensor<?xf32>
  %c = tensor.cast %b : tensor<?xf32> to tensor<*xf32>
  %d = tensor.reshape %b(%shape) : (tensor<?xf32>, tensor<?xindex>) -> tensor<*xf32>
  %r = tensor.rank %t : tensor<*xf32>
  return %c, %d, %r : tensor<*xf32>, tensor<*xf32>, index
}

// -----

func.func @unranked(%t: tensor<*xf32>, %x: f32, %i: index, %shape: tensor<?xindex>) -> (tensor<*xf32>, tensor<*xf32>, index) {
  return %t, %t, %i : tensor<*xf32>, tensor<*xf32>, index
}
func.func @calls_unranked(%t: tensor<4xf32>, %x: f32, %i: index, %shape: tensor<?xindex>) -> f32 {
  %u = tensor.cast %t : tensor<4xf32> to tensor<*xf32>
  %r:3 = call @unranked(%u, %x, %i, %shape) : (tensor<*xf32>, f32, index, tensor<?xindex>) -> (tensor<*xf32>, tensor<*xf32>, index)
  %y = tensor.extract %t[%i] : tensor<4xf32>
  return %y : f32
}

// -----

func.func @even(%t: tensor<4xf32>, %x: f32, %i: index) -> tensor<4xf32> {
  %a = tensor.insert %x into %t[%i] : tensor<4xf32>
  %r = call @odd(%a, %x, %i) : (tensor<4xf32>, f32, index) -> tensor<4xf32>
  return %r : tensor<4xf32>
}
func.func @odd(%t: tensor<4xf32>, %x: f32, %i: index) -> tensor<4xf32> {
  %r = call @even(%t, %x, %i) : (tensor<4xf32>, f32, index) -> tensor<4xf32>
  %y = tensor.extract %t[%i] : tensor<4xf32>
  return %r : tensor<4xf32>
}

// -----

func.func @two_returns(%p: i1, %a: tensor<4xf32>, %b: tensor<4xf32>) -> (tensor<4xf32>, tensor<4xf32>) {
  cf.cond_br %p, ^left, ^right(%b : tensor<4xf32>)
^left:
  %e = tensor.empty() : tensor<4xf32>
  return %a, %e : tensor<4xf32>, tensor<4xf32>
^right(%c: tensor<4xf32>):
  return %a, %c : tensor<4xf32>, tensor<4xf32>
}
func.func @caller(%p: i1, %a: tensor<4xf32>, %x: f32, %i: index) -> (tensor<4xf32>, f32) {
  %r:2 = call @two_returns(%p, %a, %a) : (i1, tensor<4xf32>, tensor<4xf32>) -> (tensor<4xf32>, tensor<4xf32>)
  %w = tensor.insert %x into %r#1[%i] : tensor<4xf32>
  %y = tensor.extract %r#0[%i] : tensor<4xf32>
  return %w, %y : tensor<4xf32>, f32
}

// -----

ml_program.global private mutable @state(dense<0> : tensor<4xi32>) : tensor<4xi32>
func.func @globals(%x: i32, %i: index) -> (i32, tensor<4xindex>) {
  %old = ml_program.global_load @state : tensor<4xi32>
  %new = tensor.insert %x into %old[%i] : tensor<4xi32>
  ml_program.global_store @state = %new : tensor<4xi32>
  %y = tensor.extract %new[%i] : tensor<4xi32>
  %cast = arith.index_cast %new : tensor<4xi32> to tensor<4xindex>
  return %y, %cast : i32, tensor<4xindex>
}

// -----

func.func @regions(%t: tensor<4xf32>, %x: f32, %i: index, %p: i1) -> (tensor<4xf32>, tensor<?xf32>) {
  %w = shape.const_witness true
  %a = shape.assuming %w -> tensor<4xf32> {
    %b = tensor.insert %x into %t[%i] : tensor<4xf32>
    shape.assuming_yield %b : tensor<4xf32>
  }
  %g = tensor.generate %i {
  ^bb0(%j: index):
    %c = tensor.insert %x into %a[%j] : tensor<4xf32>
    %y = tensor.extract %t[%j] : tensor<4xf32>
    tensor.yield %y : f32
  } : tensor<?xf32>
  %r = scf.execute_region -> tensor<4xf32> {
    cf.cond_br %p, ^one(%a : tensor<4xf32>), ^two
  ^two:
    %e = tensor.empty() : tensor<4xf32>
    cf.br ^one(%e : tensor<4xf32>)
  ^one(%u: tensor<4xf32>):
    %v = tensor.insert %x into %u[%i] : tensor<4xf32>
    scf.yield %v : tensor<4xf32>
  }
  return %r, %g : tensor<4xf32>, tensor<?xf32>
}

// -----

func.func @loops_that_are_not_bufferized(%t: tensor<4xf32>, %x: f32, %n: index) -> tensor<4xf32> {
  %r = affine.for %i = 0 to 4 iter_args(%a = %t) -> tensor<4xf32> {
    %b = tensor.insert %x into %a[%i] : tensor<4xf32>
    affine.yield %b : tensor<4xf32>
  }
  %e = tensor.empty() : tensor<4xf32>
  scf.parallel (%i) = (%n) to (%n) step (%n) {
    %y = tensor.extract %r[%i] : tensor<4xf32>
    %f = linalg.fill ins(%y : f32) outs(%e : tensor<4xf32>) -> tensor<4xf32>
    %z = tensor.extract %f[%i] : tensor<4xf32>
  }
  return %r : tensor<4xf32>
}

// -----

func.func @while_changes_types(%t: tensor<4xf32>, %u: tensor<2xf32>, %p: i1) -> tensor<2xf32> {
  %r:2 = scf.while (%a = %t, %b = %u) : (tensor<4xf32>, tensor<2xf32>) -> (tensor<2xf32>, tensor<4xf32>) {
    scf.condition(%p) %b, %a : tensor<2xf32>, tensor<4xf32>
  } do {
  ^bb0(%c: tensor<2xf32>, %d: tensor<4xf32>):
    scf.yield %d, %c : tensor<4xf32>, tensor<2xf32>
  }
  return %r#0 : tensor<2xf32>
}

// -----

func.func @swapping_loop(%t: tensor<4xf32>, %n: index) -> tensor<4xf32> {
  %e = bufferization.alloc_tensor() : tensor<4xf32>
  %r:2 = scf.for %i = %n to %n step %n iter_args(%a = %t, %b = %e) -> (tensor<4xf32>, tensor<4xf32>) {
    %c = linalg.exp ins(%a : tensor<4xf32>) outs(%b : tensor<4xf32>) -> tensor<4xf32>
    scf.yield %c, %a : tensor<4xf32>, tensor<4xf32>
  }
  return %r#1 : tensor<4xf32>
}

// -----

func.func @memory_spaces(%t: tensor<4xf32, 2>, %x: f32, %i: index) -> (tensor<4xf32>, tensor<4xf32>, tensor<4xf32, 2>) {
  %a = bufferization.alloc_tensor() {memory_space = 1 : i64} : tensor<4xf32>
  %b = linalg.fill ins(%x : f32) outs(%a : tensor<4xf32>) -> tensor<4xf32>
  %c = tensor.insert %x into %b[%i] : tensor<4xf32>
  %d = bufferization.alloc_tensor() copy(%b) : tensor<4xf32>
  %s = tensor.extract_slice %d[1] [2] [1] : tensor<4xf32> to tensor<2xf32>
  %p = tensor.pad %s low[1] high[1] {
  ^bb0(%j: index):
    tensor.yield %x : f32
  } : tensor<2xf32> to tensor<4xf32>
  %k = arith.constant dense<1.0> : tensor<4xf32, 2>
  %l = tensor.insert %x into %k[%i] : tensor<4xf32, 2>
  return %c, %p, %l : tensor<4xf32>, tensor<4xf32>, tensor<4xf32, 2>
}

// -----

#twice = affine_map<(i) -> (i * 2)>
func.func @equal_slices(%t: tensor<?xf32>, %x: f32, %i: index) -> (tensor<?xf32>, f32) {
  %c0 = arith.constant 0 : index
  %a = affine.apply #twice(%i)
  %b = arith.addi %i, %i : index
  %n = tensor.dim %t, %c0 : tensor<?xf32>
  %m = tensor.dim %t, %c0 : tensor<?xf32>
  %s = tensor.extract_slice %t[%a] [%n] [1] : tensor<?xf32> to tensor<?xf32>
  %f = linalg.fill ins(%x : f32) outs(%s : tensor<?xf32>) -> tensor<?xf32>
  %r = tensor.insert_slice %f into %t[%b] [%m] [1] : tensor<?xf32> into tensor<?xf32>
  %lo = affine.min affine_map<(i) -> (i, 4)>(%i)
  %also = affine.min affine_map<(i) -> (i, 4)>(%i)
  %s2 = tensor.extract_slice %r[0] [%lo] [1] : tensor<?xf32> to tensor<?xf32>
  %f2 = linalg.fill ins(%x : f32) outs(%s2 : tensor<?xf32>) -> tensor<?xf32>
  %r2 = tensor.insert_slice %f2 into %r[%c0] [%also] [1] : tensor<?xf32> into tensor<?xf32>
  %y = tensor.extract %f2[%i] : tensor<?xf32>
  return %r2, %y : tensor<?xf32>, f32
}

// -----

func.func @linalg_forms(%a: tensor<4x4xf32>, %v: tensor<4xf32>, %w: tensor<1x1xf32>, %img: tensor<1x4x4x1xf32>)
    -> (tensor<4x4xf32>, tensor<4xf32>, tensor<1x4x4x1xf32>) {
  %t = linalg.transpose ins(%a : tensor<4x4xf32>) outs(%a : tensor<4x4xf32>) permutation = [1, 0]
  %m = linalg.map { arith.addf } ins(%t, %t : tensor<4x4xf32>, tensor<4x4xf32>) outs(%t : tensor<4x4xf32>)
  %b = linalg.broadcast ins(%v : tensor<4xf32>) outs(%m : tensor<4x4xf32>) dimensions = [0]
  %r = linalg.reduce { arith.addf } ins(%b : tensor<4x4xf32>) outs(%v : tensor<4xf32>) dimensions = [1]
  %s = linalg.softmax dimension(1) ins(%b : tensor<4x4xf32>) outs(%b : tensor<4x4xf32>) -> tensor<4x4xf32>
  %e = linalg.elementwise kind=#linalg.elementwise_kind<exp> ins(%s : tensor<4x4xf32>) outs(%s : tensor<4x4xf32>) -> tensor<4x4xf32>
  %p = linalg.pooling_nhwc_max ins(%img, %w : tensor<1x4x4x1xf32>, tensor<1x1xf32>) outs(%img : tensor<1x4x4x1xf32>) -> tensor<1x4x4x1xf32>
  %x = linalg.map ins(%r : tensor<4xf32>) outs(%r : tensor<4xf32>) (%in: f32, %init: f32) {
    linalg.yield %init : f32
  }
  return %e, %x, %p : tensor<4x4xf32>, tensor<4xf32>, tensor<1x4x4x1xf32>
}

// -----

func.func @vectors(%t: tensor<8xf32>, %v: vector<4xf32>, %at: vector<4xi32>, %mask: vector<4xi1>, %i: index) -> (tensor<8xf32>, vector<4xf32>) {
  %s = vector.scatter %t[%i] [%at], %mask, %v : tensor<8xf32>, vector<4xi32>, vector<4xi1>, vector<4xf32> -> tensor<8xf32>
  %g = vector.gather %t[%i] [%at], %mask, %v : tensor<8xf32>, vector<4xi32>, vector<4xi1>, vector<4xf32> into vector<4xf32>
  %part = tensor.extract_slice %s[%i] [4] [1] : tensor<8xf32> to tensor<4xf32>
  %c0 = arith.constant 0 : index
  %w = vector.transfer_write %v, %part[%c0], %mask : vector<4xf32>, tensor<4xf32>
  %u = vector.transfer_write %g, %s[%i] : vector<4xf32>, tensor<8xf32>
  return %u, %g : tensor<8xf32>, vector<4xf32>
}

// -----

#sparse = #sparse_tensor.encoding<{map = (i) -> (i : compressed)}>
func.func @sparse(%s: tensor<8xf32, #sparse>, %t: tensor<8xf32>, %x: f32, %i: index) -> (tensor<8xf32>, memref<?xf32>) {
  %d = sparse_tensor.convert %s : tensor<8xf32, #sparse> to tensor<8xf32>
  %l = sparse_tensor.load %s : tensor<8xf32, #sparse>
  %v = sparse_tensor.values %l : tensor<8xf32, #sparse> to memref<?xf32>
  %n = sparse_tensor.number_of_entries %l : tensor<8xf32, #sparse>
  %c = sparse_tensor.concatenate %s, %t {dimension = 0 : index} : tensor<8xf32, #sparse>, tensor<8xf32> to tensor<16xf32>
  %e = tensor.insert %x into %d[%i] : tensor<8xf32>
  return %e, %v : tensor<8xf32>, memref<?xf32>
}

// -----

func.func @scalars(%t: tensor<f32>, %x: f32) -> (tensor<f32>, tensor<1x1xf32>) {
  %u = tensor.expand_shape %t [] output_shape [1, 1] : tensor<f32> into tensor<1x1xf32>
  %v = tensor.collapse_shape %u [] : tensor<1x1xf32> into tensor<f32>
  %w = tensor.insert %x into %v[] : tensor<f32>
  %s = tensor.extract_slice %u[0, 0] [1, 1] [1, 1] : tensor<1x1xf32> to tensor<f32>
  return %w, %u : tensor<f32>, tensor<1x1xf32>
}

// -----

func.func @indirect(%t: tensor<4xf32>, %f: (tensor<4xf32>) -> tensor<4xf32>, %p: i1) -> tensor<4xf32> {
  %r = func.call_indirect %f(%t) : (tensor<4xf32>) -> tensor<4xf32>
  %sum = arith.addf %r, %t : tensor<4xf32>
  cf.switch %p : i1, [default: ^end(%sum : tensor<4xf32>)]
^end(%last: tensor<4xf32>):
  return %last : tensor<4xf32>
}
