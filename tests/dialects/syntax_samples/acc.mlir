func.func private @callee()
acc.routine @routine func(@callee) bind("c" [#acc.device_type<nvidia>], @callee) gang(dim: 1 : i64)
acc.routine @other func(@callee) worker([#acc.device_type<nvidia>]) nohost
func.func @f(%m: memref<f32>, %i: i32, %n: index) {
  %in = acc.copyin varPtr(%m : memref<f32>) varType(f32) async(%i : i32) -> memref<f32>
  acc.enter_data async wait(%i, %n : i32, index) dataOperands(%in : memref<f32>)
  acc.parallel num_gangs({%i : i32, %n : index} [#acc.device_type<nvidia>]) num_workers(%n : index)
      async([#acc.device_type<host>], %i : i32 [#acc.device_type<nvidia>]) wait({devnum: %n : index, %i : i32}) {
    acc.loop combined(parallel) gang({num=%i : i32, static=%n : index}) vector tile({%i : i32})
        control(%k : index) = (%n : index) to (%n : index) step (%n : index) {
      acc.yield
    } attributes {independent = [#acc.device_type<none>]}
    acc.yield
  }
  acc.copyout accPtr(%in : memref<f32>) to varPtr(%m : memref<f32>)
  return
}
