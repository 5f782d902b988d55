pdl.pattern : benefit(1) {
  %type = type
  %value = operand
  %attribute = attribute
  %op = operation "a.b"(%value : !pdl.value) {"name" = %attribute} -> (%type : !pdl.type)
  rewrite %op {
    %all = results of %op
    %one = results 0 of %op -> !pdl.value
    %joined = range %value, %all : !pdl.value, !pdl.range<value>
    %none = range : !pdl.range<type>
  }
}
// -----
%zero = arith.constant 0 : i32
pdl_interp.func @f(%ops: !pdl.range<operation>, %a: !pdl.attribute, %t: !pdl.type) {
  %types = pdl_interp.create_range %t : !pdl.type
  %x = pdl_interp.create_operation "a.b" {"name" = %a} -> (%t : !pdl.type)
  %y = pdl_interp.create_operation "arith.addi" -> <inferred>
  pdl_interp.foreach %op : !pdl.operation in %ops {
    pdl_interp.continue
  } -> ^done
^done:
  pdl_interp.finalize
}
// -----
irdl.dialect @toy {
  irdl.type @plain
  irdl.operation @op {
    %0 = irdl.any
    %1 = irdl.region
    irdl.operands(first: %0, rest: variadic %0)
    irdl.attributes {"name" = %0}
    irdl.regions(body: %1)
  }
}
