func.func @f(%m: memref<4x?xf32>, %near: memref<8xf32, 1>, %tag: memref<1xi32>, %i: index, %n: index) {
  memref.prefetch %m[%i, %n], read, locality<3>, instr : memref<4x?xf32>
  memref.dma_start %m[%i, %i], %near[%n], %n, %tag[%i], %n, %i : memref<4x?xf32>, memref<8xf32, 1>, memref<1xi32>
  memref.dma_wait %tag[%i], %n : memref<1xi32>
  %t = memref.transpose %m (i, j) -> (j, i) : memref<4x?xf32> to memref<?x4xf32, strided<[1, ?]>>
  %a, %b = memref.distinct_objects %m, %tag : memref<4x?xf32>, memref<1xi32>
  %r = memref.alloca_scope -> (f32) {
    %old = memref.generic_atomic_rmw %near[%i] : memref<8xf32, 1> {
    ^bb0(%now: f32):
      memref.atomic_yield %now : f32
    }
    memref.alloca_scope.return %old : f32
  }
  return
}
