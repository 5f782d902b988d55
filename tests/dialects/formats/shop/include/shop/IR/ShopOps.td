include "mlir/IR/SymbolInterfaces.td"
include "mlir/Interfaces/CallInterfaces.td"
include "mlir/Interfaces/ControlFlowInterfaces.td"
include "mlir/Interfaces/DestinationStyleOpInterface.td"
include "mlir/Interfaces/FunctionInterfaces.td"
include "mlir/Interfaces/InferTypeOpInterface.td"
include "mlir/Interfaces/SideEffectInterfaces.td"
include "shop/IR/ShopBase.td"
include "shop/IR/Arithmetic.td"

def Shop_FuncOp : Shop_CppOp<"func", [FunctionOpInterface, IsolatedFromAbove]> {
  let arguments = (ins SymbolNameAttr:$sym_name, TypeAttrOf<FunctionType>:$function_type);
  let regions = (region AnyRegion:$body);
}

def Shop_CallOp : Shop_CppOp<"call", [CallOpInterface]> {
  let arguments = (ins FlatSymbolRefAttr:$callee, Variadic<AnyType>:$inputs);
  let results = (outs Variadic<AnyType>:$outputs);
}

def Shop_DoneOp : Shop_CppOp<"done", [Terminator, HasParent<"FuncOp">]> {
  let arguments = (ins Variadic<AnyType>:$values);
}

def Shop_ModuleOp : Shop_CppOp<"module", [Symbol, SymbolTable, IsolatedFromAbove, NoTerminator]> {
  let regions = (region SizedRegion<1>:$body);
}

def Shop_GlobalOp : Shop_Op<"global", [Symbol]> {
  let arguments = (ins OptionalAttr<StrAttr>:$sym_visibility, SymbolNameAttr:$sym_name, TypeAttr:$type);
  let assemblyFormat = "custom<SymbolVisibility>($sym_visibility) $sym_name `:` $type attr-dict";
}

def Shop_AllocOp : Shop_Op<"alloc"> {
  let arguments = (ins Variadic<Index>:$sizes);
  let results = (outs AnyType:$result);
  let assemblyFormat = "`:` custom<SizedType>(type($result), $sizes) attr-dict";
}

def Shop_StoreOp : Shop_CppOp<"store"> {
  let arguments = (ins AnyType:$place, AnyType:$value);
}

def Shop_SortOp : Shop_CppOp<"sort", [DestinationStyleOpInterface, AttrSizedOperandSegments]> {
  let arguments = (ins Variadic<AnyShaped>:$inputs, Variadic<AnyShaped>:$outputs);
  let results = (outs Variadic<AnyRankedTensor>:$results);
}

def Shop_YieldOp : Shop_CppOp<"yield", [Pure, ReturnLike, Terminator]> {
  let arguments = (ins Variadic<AnyType>:$values);
}

def Shop_ScopeOp : Shop_CppOp<"scope", [
    SingleBlockImplicitTerminator<"YieldOp">, RecursiveMemoryEffects,
    DeclareOpInterfaceMethods<RegionBranchOpInterface, ["getEntrySuccessorOperands"]>]> {
  let arguments = (ins Variadic<AnyType>:$inputs);
  let results = (outs Variadic<AnyType>:$results);
  let regions = (region AnyRegion:$body);
}
