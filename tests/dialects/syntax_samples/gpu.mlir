module attributes {gpu.container_module} {
  gpu.module @kernels {
    gpu.func @k(%x: f32) workgroup(%w: memref<4xf32, 3>) private(%p: memref<1xf32, 5> {a}) kernel attributes {b} {
      %sum = gpu.all_reduce add %x uniform {} : (f32) -> f32
      %part = gpu.subgroup_reduce mul %x cluster(size = 4) : (f32) -> f32
      %tile = gpu.subgroup_mma_constant_matrix %x : !gpu.mma_matrix<16x16xf32, "COp">
      gpu.return
    }
  }
  gpu.binary @built <#gpu.select_object<0>> [#gpu.object<#nvvm.target, "">]
  func.func @f(%a: index, %b: index, %c: index, %n: i32, %x: f32, %v: vector<4xf32>) {
    %t = gpu.wait async
    %m, %ready = gpu.alloc async [%t] (%a) : memref<?xf32>
    %host = gpu.alloc host_shared () : memref<4xf32>
    gpu.memset %m, %x : memref<?xf32>, f32
    %done = gpu.launch async [%ready] clusters(%cx, %cy, %cz) in (%ncx = %c, %ncy = %c, %ncz = %c)
        blocks(%bx, %by, %bz) in (%nbx = %a, %nby = %a, %nbz = %b)
        threads(%tx, %ty, %tz) in (%ntx = %b, %nty = %b, %ntz = %a)
        dynamic_shared_memory_size %n workgroup(%w: memref<4xf32, 3>) {
      "use"(%cx, %ncy, %bx, %nby, %tz, %ntx, %w) : (index, index, index, index, index, index, memref<4xf32, 3>) -> ()
      gpu.terminator
    }
    gpu.launch_func [%done] @kernels::@k clusters in (%n, %n, %n) blocks in (%n, %n, %n) threads in (%n, %n, %n)
        : i32 args(%x : f32)
    %r = gpu.warp_execute_on_lane_0(%a)[2] args(%v : vector<4xf32>) -> (vector<4xf32>) {
    ^bb0(%all: vector<8xf32>):
      gpu.yield %all : vector<8xf32>
    }
    return
  }
}
