// A fragment: it has no includes of its own.

def Shop_AddOp : Shop_CppOp<"add", [Pure]> {
  let arguments = (ins AnyType:$lhs, AnyType:$rhs);
  let results = (outs AnyType:$sum);
}

def Shop_NotOp : Shop_Op<"not", [Pure, SameOperandsAndResultType]> {
  let arguments = (ins Shop_Bits:$input);
  let results = (outs Shop_Bits:$result);
  let assemblyFormat = "$input attr-dict `:` type($input)";
}

def Shop_MaxOp : Shop_Op<"max", [Pure]> {
  let arguments = (ins AnyType:$lhs, AnyType:$rhs);
  let results = (outs AnyType:$result);
  let assemblyFormat = [{
    $lhs `,` $rhs attr-dict `:` custom<SameTypes>(type($lhs), type($rhs), type($result))
  }];
}
