!op = !transform.any_op
!size = !transform.param<i64>
module attributes {transform.with_named_sequence} {
  transform.named_sequence @eat(%a: !op {transform.consumed}, %b: !op {transform.readonly}) {
    %0 = transform.structured.generalize %a : (!op) -> !op
    transform.yield
  }
  transform.named_sequence @matcher(%a: !op {transform.readonly}) -> !op {
    %m = transform.match.structured failures(propagate) %a : (!op) -> !op {
    ^bb0(%s: !op):
      %rank = transform.match.structured.rank %s : (!op) -> !size
      transform.match.structured.dim %s[except(0, -1)] {parallel} : !op
      %d = transform.match.structured.dim %s[all] : (!op) -> !size
      transform.match.structured.input %s[0, 1] : !op
      transform.match.structured.yield %s : !op
    }
    transform.yield %m : !op
  }
  transform.named_sequence @action(%a: !op {transform.readonly}) {
    transform.print %a : !op
    transform.yield
  }
  transform.named_sequence @main(%root: !op {transform.consumed}) {
    %n = transform.param.constant 4 : i64 -> !size
    %count = transform.num_associations %n : (!size) -> !size
    %h = transform.structured.match ops{["linalg.matmul"]} in %root : (!op) -> !op
    %p:8 = transform.split_handle %h : (!op) -> (!op, !op, !op, !op, !op, !op, !op, !op)
    transform.include @eat failures(propagate) (%p#0, %root) : (!op, !op) -> ()
    %t:2 = transform.structured.tile_using_forall %p#1 num_threads *(%n) : (!op, !size) -> (!op, !op)
    %u:2 = transform.structured.tile_using_forall %p#2 tile_sizes [%n, 8] : (!op, !size) -> (!op, !op)
    %halves = transform.structured.split %p#3 after %n {dimension = 0} : !op, !size
    %parts = transform.structured.split %halves after 4 {dimension = 1} : !op
    %static:3 = transform.structured.multitile_sizes %p#4 {dimension = 0, target_size = 3} : (!op) -> !size
    %dynamic:3 = transform.structured.multitile_sizes %p#4 {dimension = 0, target_size = 3} : (!op) -> !op
    %c:2 = transform.structured.continuous_tile_sizes %p#4 {dimension = 0, target_size = 9} : (!op) -> !size
    %e:2 = transform.structured.continuous_tile_sizes %p#4 {dimension = 0, target_size = 9} : (!op) -> !op
    %b:2 = transform.structured.bufferize_to_allocation %p#4 {bufferize_destination_only} : !op
    %f = transform.apply_registered_pass "cse" with options = {"a" = [%n, 2], b = true} to %p#4 : (!op, !size) -> !op
    transform.foreach %p#5, %n : !op, !size {
    ^bb0(%each: !op, %k: !size):
      %g = transform.structured.generalize %each : (!op) -> !op
    }
    transform.sequence %p#6, %n : !op, !size failures(propagate) {
    ^bb0(%inner: !op, %k: !size):
      transform.print %inner : !op
    }
    transform.alternatives %p#7 : !op {
    ^bb0(%first: !op):
    }, {
    ^bb0(%second: !op):
    }
    transform.tune.alternatives<"choice"> selected_region = %n : !size {
      transform.yield
    }
    %r = transform.foreach_match in %root @matcher -> @action : (!op) -> !op
    transform.yield
  }
}
// -----
transform.with_pdl_patterns {
^bb0(%root: !transform.any_op):
  pdl.pattern @any : benefit(1) {
    %0 = operation
    rewrite %0 with "transform.dialect"
  }
  sequence %root : !transform.any_op failures(propagate) {
  ^bb0(%inner: !transform.any_op):
    %0 = pdl_match @any in %inner : (!transform.any_op) -> !transform.any_op
    %1 = transform.structured.generalize %0 : (!transform.any_op) -> !transform.any_op
  }
}
