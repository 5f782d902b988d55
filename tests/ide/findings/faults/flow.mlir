func.func private @callee(i32) -> f32
func.func @calls(%i: i32, %f: f32) {
  // call-mismatch «%f» passes %f of type f32, but the argument of @callee is i32
  %a = call @callee(%f) : (f32) -> f32
  // call-mismatch «@callee» passes 2 values, but @callee has 1 argument
  %b = call @callee(%i, %i) : (i32, i32) -> f32
  // call-mismatch «%c» the result of @callee is f32
  %c = call @callee(%i) : (i32) -> i32
  return
}
// -----
memref.global @table : memref<4xf32>
func.func @not_a_function() {
  // call-mismatch «@table» is a 'memref.global'
  call @table() : () -> ()
  // invalid-op «@table» the global has memref<4xf32>
  %t = memref.get_global @table : memref<5xf32>
  return
}
// -----
func.func @returns(%f: f32) -> i32 {
  // return-mismatch «%f» the result of @returns is i32
  return %f : f32
}
// -----
llvm.func @returns_nothing() -> i32 {
  // return-mismatch «llvm.return» returns 0 values
  llvm.return
}
// -----
func.func @yields(%n: index, %f: f32) {
  %r = scf.for %i = %n to %n step %n iter_args(%x = %f) -> f32 {
    // yield-mismatch «%i» the result of 'scf.for' is f32
    scf.yield %i : index
  }
  return
}
// -----
func.func @condition(%c: i1, %f: f32) {
  %r = scf.while (%x = %f) : (f32) -> f32 {
    // yield-mismatch «scf.condition» yields 0 values
    scf.condition(%c)
  } do {
  ^bb0(%y: f32):
    scf.yield %y : f32
  }
  return
}
// -----
func.func @implicit_yield(%n: index, %f: f32) {
  // missing-terminator «scf.for» has to end with 'scf.yield'
  %r = scf.for %i = %n to %n step %n iter_args(%x = %f) -> f32 {
  }
  return
}
// -----
func.func @no_else(%c: i1, %f: f32) {
  // invalid-op «scf.if» needs an 'else' region
  %r = scf.if %c -> f32 {
    scf.yield %f : f32
  }
  return
}
// -----
func.func @branches(%c: i1, %f: f32) {
  // branch-mismatch «%f» the argument of ^a is i32
  cf.cond_br %c, ^a(%f : f32), ^b
^a(%x: i32):
  // branch-mismatch «^b» passes 1 value, but ^b has 0 arguments
  cf.br ^b(%x : i32)
^b:
  return
}
// -----
func.func @no_terminator() {
  // missing-terminator «arith.constant» such as 'func.return'
  %x = arith.constant 1 : i32
}
// -----
// missing-terminator «{» empty body
func.func @empty() {
}
// -----
func.func @may_end_in_an_unknown_op() {
  "my.return"() : () -> ()
}
// -----
func.func @early_return() {
  // misplaced-terminator «return» no op can follow it
  return
  arith.constant 1 : i32
  return
}
// -----
func.func @return_in_a_loop(%n: index) {
  scf.for %i = %n to %n step %n {
    // wrong-parent «func.return» belongs directly in 'func.func', not in 'scf.for'
    func.return
  }
  return
}
// -----
// invalid-op «func.func» has to be 'private'
func.func @public_declaration()
