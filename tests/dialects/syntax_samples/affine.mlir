#pair = affine_map<(d0)[s0] -> (d0 + s0, 8)>
#inside = affine_set<(d0)[s0] : (s0 - d0 >= 0)>
func.func @f(%m: memref<8x8xf32>, %near: memref<8xf32, 1>, %tag: memref<1xi32>, %n: index, %k: index, %x: f32) {
  %sum = affine.for %i = max #pair(%n)[%k] to %n step 2 iter_args(%acc = %x) -> (f32) {
    %a = affine.load %m[symbol(%k) + %i, -(%n * 2) mod 3 + %i] : memref<8x8xf32>
    affine.store %a, %m[%i, %i] : memref<8x8xf32>
    %v = affine.vector_load %m[0, %i floordiv 2] : memref<8x8xf32>, vector<2xf32>
    affine.vector_store %v, %m[symbol(%n), %n] : memref<8x8xf32>, vector<2xf32>
    affine.prefetch %m[%i, 0], write, locality<2>, data : memref<8x8xf32>
    affine.dma_start %m[%i, %i], %near[%k], %tag[0], %n, %k, %n : memref<8x8xf32>, memref<8xf32, 1>, memref<1xi32>
    affine.dma_wait %tag[%i - %i], %n : memref<1xi32>
    %b = affine.if #inside(%i)[%n] -> f32 {
      affine.yield %a : f32
    } else {
      affine.yield %acc : f32
    }
    affine.yield %b : f32
  } {note}
  %low = affine.min #pair(%n)[%k]
  %high = affine.max #pair(%k)[%k]
  %next = affine.apply affine_map<()[s0] -> (s0 + 1)>()[%n]
  %total = affine.parallel (%i, %j) = (symbol(%k), max(%n, %k + 1)) to (min(%n, 4), %n) step (1, 2) reduce ("addf") -> f32 {
    affine.yield %x : f32
  }
  return
}
