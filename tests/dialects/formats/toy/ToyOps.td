include "ToyBase.td"
include "mlir/Interfaces/DestinationStyleOpInterface.td"
include "mlir/Interfaces/InferTypeOpInterface.td"
include "mlir/Interfaces/SideEffectInterfaces.td"

def Toy_BlitOp : Toy_Op<"blit"> {
  let summary = "copies one buffer to another";
  let description = [{
    The buffers may not overlap.
  }];
  let arguments = (ins Arg<AnyMemRef, "", [MemRead]>:$from, Arg<AnyMemRef, "", [MemWriteAt<0, FullEffect>]>:$onto);
  let assemblyFormat = "$from `onto` $onto attr-dict `:` type($from) `,` type($onto)";
}

def Toy_SortOp : Toy_Op<"sort", [DestinationStyleOpInterface]> {
  let arguments = (ins Toy_Order:$order, AnyShaped:$input, AnyShaped:$sorted);
  let results = (outs Optional<AnyRankedTensor>:$result);
  let assemblyFormat = "$order $input `into` $sorted attr-dict `:` functional-type(operands, results)";
  let extraClassDeclaration = [{
    ::mlir::MutableOperandRange getDpsInitsMutable() { return getSortedMutable(); }
  }];
}

def Toy_SendOp : Toy_Op<"send", [MemoryEffects<[MemWrite]>, AttrSizedOperandSegments]> {
  let arguments = (ins Toy_Channel:$channel, Optional<Toy_Token>:$after, Optional<Index>:$limit, UnitAttr:$urgent);
  let results = (outs Toy_Token:$done);
  let assemblyFormat = [{
    $channel oilist(`after` $after | `limit` $limit | `urgent` $urgent) attr-dict `:` type($channel)
  }];
}

def Toy_NegateOp : Toy_Op<"negate", [Pure, SameOperandsAndResultType]> {
  let arguments = (ins AnyFloat:$input, UnitAttr:$exact);
  let results = (outs AnyFloat:$result);
  let assemblyFormat = "(`roughly`) : (`exactly` $exact^)? $input attr-dict `:` type($input)";
}

def Toy_GatherOp : Toy_Op<"gather", [Pure]> {
  let arguments = (ins VariadicOfVariadic<AnyType, "sizes">:$groups, DenseI32ArrayAttr:$sizes);
  let assemblyFormat = "$groups attr-dict `:` type($groups)";
}

def Toy_ScaleOp : Toy_Op<"scale"> {
  let arguments = (ins AnyRankedTensor:$input);
  let results = (outs AnyRankedTensor:$result);
  let assemblyFormat = "$input custom<Factors>(type($input), type($result)) attr-dict";
}
