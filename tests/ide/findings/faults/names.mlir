func.func @undefined(%count: i32) -> i32 {
  // undefined-value «%cuont» %cuont is not defined; did you mean %count?
  %a = arith.addi %cuont, %count : i32
  %b = arith.addi %cuont, %a : i32
  return %b : i32
}
// -----
func.func @out_of_scope(%c: i1) -> i32 {
  scf.if %c {
    %inner = arith.constant 1 : i32
  }
  // undefined-value «%inner» defined inside 'scf.if'
  return %inner : i32
}
// -----
%outer = arith.constant 1 : i32
func.func @isolated() -> i32 {
  // undefined-value «%outer» defined outside 'func.func'
  return %outer : i32
}
// -----
func.func @no_such_member(%x: i32) -> i32 {
  %r:2 = arith.mulsi_extended %x, %x : i32
  // undefined-value «%r#2» %r is 2 values
  return %r#2 : i32
}
// -----
func.func @redefined(%x: i32, %c: i1) {
  scf.if %c {
    // redefined-value «%x» %x is already defined
    %x = arith.constant 1.0 : f32
  }
  return
}
// -----
func.func @redefined_group(%x: i32) {
  %r = arith.addi %x, %x : i32
  // redefined-value «%r» %r is already defined
  %r:2 = arith.mulsi_extended %x, %x : i32
  return
}
// -----
func.func @a_name_is_free_again_after_its_region(%c: i1) -> i32 {
  %x = scf.if %c -> i32 {
    %x = arith.constant 1 : i32
    scf.yield %x : i32
  } else {
    %x = arith.constant 2 : i32
    scf.yield %x : i32
  }
  return %x : i32
}
// -----
func.func @too_early() {
  // dominance «%late» used before it is defined
  %a = arith.addi %late, %late : i32
  %late = arith.constant 1 : i32
  return
}
// -----
func.func @own_result(%x: i32) {
  // dominance «%a» used by the op that defines it
  %a = arith.addi %a, %x : i32
  return
}
// -----
func.func @one_path(%c: i1) -> i32 {
  cf.cond_br %c, ^left, ^join
^left:
  %x = arith.constant 1 : i32
  cf.br ^join
^join:
  // dominance «%x» not defined on every path
  return %x : i32
}
// -----
func.func @blocks_in_any_order_and_unreachable() -> i32 {
  cf.br ^first
^second:
  return %x : i32
^first:
  %x = arith.constant 1 : i32
  cf.br ^second
^never:
  %y = arith.addi %y, %x : i32
  return %y : i32
}
// -----
%a = arith.addi %b, %b : i32
%b = arith.constant 1 : i32
"graph.op"() ({
  %c = arith.addi %d, %d : i32
  %d = arith.constant 1 : i32
}) : () -> ()
// -----
func.func @other_type(%x: f32, %y: f32) {
  // type-mismatch «%x» %x is f32, but 'arith.addi' uses it as i32
  %a = arith.addi %x, %y : i32
  return
}
// -----
func.func @other_dialect_type(%p: !llvm.ptr<1>) -> !llvm.ptr<3> {
  // type-mismatch «%p» %p is !llvm.ptr<1>
  return %p : !llvm.ptr<3>
}
// -----
func.func @two_spellings(%p: !llvm.ptr<0>, %s: !llvm.array<2 x ptr>) -> (!llvm.ptr, !llvm.array<2x!llvm.ptr>) {
  return %p, %s : !llvm.ptr, !llvm.array<2x!llvm.ptr>
}
// -----
func.func @no_block() {
  // undefined-block «^exti» did you mean ^exit?
  cf.br ^exti
^exit:
  return
}
// -----
func.func @two_blocks() {
  cf.br ^exit
^exit:
  return
// redefined-block «^exit» already defined
^exit:
  return
}
// -----
func.func private @helper()
func.func @no_symbol() {
  // undefined-symbol «@helpre» did you mean @helper?
  call @helpre() : () -> ()
  return
}
// -----
func.func private @outer()
module {
  func.func @in_another_table() {
    // undefined-symbol «@outer» @outer is not defined
    call @outer() : () -> ()
    return
  }
}
// -----
func.func private @twice()
// redefined-symbol «@twice» already defined
func.func private @twice()
// -----
!matrix = tensor<4x4xf32>
// undefined-alias «!matirx» did you mean !matrix?
func.func @no_alias(%m: !matirx) -> !matrix {
  return %m : !matrix
}
// -----
// undefined-alias «!late» used before it is defined
func.func private @alias_too_late(!late)
!late = i32
// -----
func.func @locations() {
  %x = arith.constant 1 : i32 loc(#later)
  // undefined-alias «#nowhere» not defined
  return loc(#nowhere)
}
#later = loc("a.py":1:1)
// -----
#one = 1
// redefined-alias «#one» already defined
#one = 2
// -----
// cyclic-alias «#b» in terms of itself, through #b
#a = [#b]
#b = [#a]
// -----
// syntax «!broken»
!broken = tensor<4x>
func.func @reported_once(%x: !broken) -> f32 {
  %y = arith.addf %x, %x : f32
  return %y : f32
}
// -----
func.func @misspelt(%x: i32) -> i32 {
  // misspelt-op «arith.adid» did you mean 'arith.addi'?
  %y = arith.adid %x, %x : i32
  %z = arith.addi %y, %y : i32
  // misspelt-op «retrun» did you mean 'return'?
  retrun %z : i32
}
// -----
func.func @broken(%x: i32) -> i32 {
  // syntax «%x» expected ','
  %y = arith.addi %x %x : i32
  return %y : i32
}
// -----
// syntax «index» expected ':'
func.func @broken_header(%n index, %m: index) -> index {
  %sum = arith.addi %n, %m : index
  return %sum : index
}
// -----
func.func @unclosed(%c: i1) {
  // syntax «{» never closed
  scf.if %c {
    %x = arith.constant 1 : i32
  return
}
