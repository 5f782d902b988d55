func.func @smt(%a: !smt.array<[!smt.int -> !smt.bv<4>]>, %f: !smt.func<(!smt.int) !smt.bool>) {
  %i = smt.int.constant -3
  %b = smt.bv.constant #smt.bv<5> : !smt.bv<8>
  %e = smt.array.select %a[%i] : !smt.array<[!smt.int -> !smt.bv<4>]>
  %r = smt.bv.repeat 2 times %e : !smt.bv<4>
  %c = smt.bv.concat %r, %e : !smt.bv<8>, !smt.bv<4>
  %same = smt.eq %r, %b : !smt.bv<8>
  %holds = smt.apply_func %f(%i) : !smt.func<(!smt.int) !smt.bool>
  return
}
// -----
!p = !ptr.ptr<#ptr.generic_space>
func.func @ptr(%p: !p, %offsets: vector<2xindex>, %mask: vector<2xi1>, %v: vector<2xf32>) {
  %x = ptr.load %p : !p -> i32
  %y = ptr.load %p atomic monotonic alignment = 4 : !p -> i32
  ptr.store volatile %x, %p : i32, !p
  %many = ptr.ptr_add %p, %offsets : !p, vector<2xindex>
  ptr.scatter %v, %many, %mask : vector<2xf32>, vector<2x!p>
  %z = ptr.masked_load %p, %mask, %v : !p -> vector<2xf32>
  return
}
// -----
shard.grid @grid(shape = 2x?x4)
func.func @targets(%h: vector<2xf16>, %i: i32, %r: vector<4xi32>, %f: f32, %acc: vector<32xf32>,
                   %m: memref<8x16xf16>, %n: index, %s: vector<[4]xf32>, %mask: vector<[4]xi1>, %w: vector<16xi32>) {
  %d = nvvm.mma.sync A[%h, %h, %h, %h] B[%h, %h] C[%h, %h]
      {layoutA = #nvvm.mma_layout<row>, layoutB = #nvvm.mma_layout<col>, shape = #nvvm.shape<m = 16, n = 8, k = 16>}
      : (vector<2xf16>, vector<2xf16>, vector<2xf16>) -> !llvm.struct<(vector<2xf16>, vector<2xf16>)>
  %e = nvvm.mma.sp.sync A[%h, %h] B[%h, %h] C[%h, %h] sparseMetadata[%i] selector[%i]
      {shape = #nvvm.shape<m = 16, n = 8, k = 16>}
      : (vector<2xf16>, vector<2xf16>, vector<2xf16>) -> !llvm.struct<(vector<2xf16>, vector<2xf16>)>
  %l = rocdl.raw.buffer.load %r, %i, %i, %i : f32
  rocdl.raw.buffer.store %l, %r, %i, %i, %i : f32
  %p = amdgpu.mfma 32x32x1 %f * %f + %acc {blocks = 2 : i32} blgp = none : f32, f32, vector<32xf32>
  %t = xegpu.create_nd_tdesc %m : memref<8x16xf16> -> !xegpu.tensor_desc<8x16xf16>
  %u = xegpu.load_nd %t[%n, 0] : !xegpu.tensor_desc<8x16xf16> -> vector<8x16xf16>
  %o = arm_sme.outerproduct %s, %s : vector<[4]xf32>, vector<[4]xf32>
  %b = arm_sve.convert_to_svbool %mask : vector<[4]xi1>
  %k:2 = x86vector.avx512.vp2intersect %w, %w : vector<16xi32>
  return
}
