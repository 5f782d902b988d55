async.func @f(%t: !async.token, %v: !async.value<memref<4xf32>>) -> !async.token {
  %done, %r = async.execute [%t] (%v as %m : !async.value<memref<4xf32>>) -> !async.value<memref<4xf32>> {
    async.yield %m : memref<4xf32>
  }
  async.await %done : !async.token
  %x = async.await %r : !async.value<memref<4xf32>>
  %y = async.runtime.load %r : !async.value<memref<4xf32>>
  async.return
}
// -----
emitc.include <"stdio.h">
emitc.global static @table : !emitc.array<2xi32> = dense<[1, 2]>
emitc.class @C {
  emitc.field @count : i32 = 3
}
emitc.func @f(%n: i32, %c: i1, %p: !emitc.ptr<i32>) attributes {specifiers = ["static"]} {
  %cell = dereference %p : !emitc.ptr<i32>
  %address = address_of %cell : !emitc.lvalue<i32>
  %value = load %cell : <i32>
  for %i = %n to %value step %n : i32 {
    if %c {
      verbatim "a"
    } else {
      verbatim "b"
    }
  }
  switch %n : i32
  case 1 {
    yield
  }
  default {
    yield
  }
  do {
    verbatim "c"
  } while {
    %again = expression %n, %value noinline : (i32, i32) -> i1 {
      %less = cmp lt, %n, %value : (i32, i32) -> i1
      yield %less : i1
    }
    yield %again : i1
  }
  return
}
// -----
shape.function_library @library {
  func @same(%v: !shape.value_shape) -> !shape.shape {
    %0 = shape_of %v : !shape.value_shape -> !shape.shape
    return %0 : !shape.shape
  }
} mapping {toy.op = @same}
func.func @f(%w: !shape.witness, %start: !shape.size) {
  %s = shape.const_shape [1, 2] : !shape.shape
  %r = shape.assuming %w -> (!shape.size) {
    %n = shape.reduce(%s, %start) : !shape.shape -> !shape.size {
    ^bb0(%i: index, %extent: !shape.size, %so_far: !shape.size):
      shape.yield %so_far : !shape.size
    }
    shape.assuming_yield %n : !shape.size
  }
  return
}
// -----
#sparse = #sparse_tensor.encoding<{map = (i) -> (i : compressed)}>
!space = !sparse_tensor.iter_space<#sparse, lvls = 0>
func.func @f(%t: tensor<8xf32, #sparse>, %init: f32) {
  %s = sparse_tensor.extract_iteration_space %t lvls = 0 : tensor<8xf32, #sparse> -> !space
  %a = sparse_tensor.iterate %it in %s at(%i) iter_args(%sum = %init) : !space -> f32 {
    sparse_tensor.yield %sum : f32
  }
  %b = sparse_tensor.coiterate (%s, %s) at(%i) iter_args(%sum = %init) : (!space, !space) -> f32
  case %left, _ {
    sparse_tensor.yield %sum : f32
  }
  case %left, %right {
    sparse_tensor.yield %sum : f32
  }
  return
}
// -----
tosa.variable @state = dense<1> : tensor<2xi32>
tosa.variable @empty : tensor<2xi32>
func.func @f(%c: tensor<i1>, %x: tensor<4xf32>) {
  %m = tosa.maximum %x, %x {nan_mode = IGNORE} : (tensor<4xf32>, tensor<4xf32>) -> tensor<4xf32>
  %k = tosa.clamp %x {min_val = 0.0 : f32, max_val = 1.0 : f32} : (tensor<4xf32>) -> tensor<4xf32>
  %i = tosa.cond_if %c (%a = %m) : tensor<i1> (tensor<4xf32>) -> tensor<4xf32> {
  ^bb0(%a: tensor<4xf32>):
    tosa.yield %a : tensor<4xf32>
  } else {
  ^bb0(%a: tensor<4xf32>):
    tosa.yield %a : tensor<4xf32>
  }
  %j = tosa.cond_if %c : tensor<i1> -> tensor<4xf32> {
    tosa.yield %x : tensor<4xf32>
  } else {
    tosa.yield %k : tensor<4xf32>
  }
  %w = tosa.while_loop (%a = %c) : (tensor<i1>) -> tensor<i1> {
    tosa.yield %a : tensor<i1>
  } do {
  ^bb0(%a: tensor<i1>):
    tosa.yield %a : tensor<i1>
  }
  return
}
// -----
wasmssa.import_global "g" from "m" as @imported mutable : i32
wasmssa.global exported @own i32 mutable : {
  %0 = wasmssa.const 1 : i32
  wasmssa.return %0 : i32
}
wasmssa.func exported @f(%a: !wasmssa<local ref to i32>) -> i32 {
  %l = wasmssa.local of type f32
  %v = wasmssa.local_get %a : ref to i32
  %w = wasmssa.local_tee %a : ref to i32 to %v : i32
  wasmssa.if %v : {
    wasmssa.block_return
  } else {
    wasmssa.block_return
  } > ^next
^next:
  wasmssa.return %v : i32
}
