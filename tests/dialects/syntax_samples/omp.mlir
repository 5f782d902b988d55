omp.private {type = private} @own : i32
omp.declare_reduction @add : f32 init {
^bb0(%a: f32):
  omp.yield(%a : f32)
} combiner {
^bb0(%a: f32, %b: f32):
  omp.yield(%a : f32)
}
omp.critical.declare @lock hint(uncontended, speculative)
func.func private @copy(!llvm.ptr, !llvm.ptr)
func.func @f(%p: !llvm.ptr, %q: !llvm.ptr, %i: i32, %n: index) {
  omp.parallel allocate(%i : i32 -> %p : !llvm.ptr) proc_bind(close) private(@own %q -> %mine : !llvm.ptr) {
    omp.wsloop linear(%p = %i : !llvm.ptr) order(reproducible:concurrent) schedule(dynamic = %i : i32, monotonic)
        reduction(mod: inscan, @add %p -> %sum : !llvm.ptr) {
      omp.loop_nest (%a, %b) : index = (%n, %n) to (%n, %n) inclusive step (%n, %n) collapse(2) tiles(4, 4) {
        omp.yield
      }
    } {linear_var_types = [i32]}
    omp.single copyprivate(%p -> @copy : !llvm.ptr) {
      omp.terminator
    }
    omp.terminator
  }
  omp.simd aligned(%p : !llvm.ptr -> 32 : i64) {
    omp.loop_nest (%a) : i32 = (%i) to (%i) step (%i) {
      omp.yield
    }
  }
  omp.taskloop grainsize(strict, %i : i32) {
    omp.loop_nest (%a) : i32 = (%i) to (%i) step (%i) {
      omp.yield
    }
  }
  %member = omp.map.info var_ptr(%q : !llvm.ptr, i32) map_clauses(to) capture(ByRef) -> !llvm.ptr
  %map = omp.map.info var_ptr(%p : !llvm.ptr, i32) map_clauses(always, tofrom) capture(ByRef)
      members(%member : [0, 1] : !llvm.ptr) -> !llvm.ptr
  omp.target depend(taskdependin -> %q : !llvm.ptr) map_entries(%map -> %mapped : !llvm.ptr)
      private(@own %q -> %mine [map_idx=0] : !llvm.ptr) {
    omp.terminator
  }
  %loop = omp.new_cli
  %grid = omp.new_cli
  %tile = omp.new_cli
  omp.canonical_loop(%loop) %iv : i32 in range(%i) {
    omp.terminator
  }
  omp.tile (%grid, %tile) <- (%loop) sizes(%i : i32)
  omp.unroll_heuristic(%tile)
  %memory = omp.target_allocmem %i : i32, vector<3xi32>, %n
  return
}
