include "mlir/IR/AttrTypeBase.td"
include "mlir/IR/EnumAttr.td"
include "mlir/IR/OpBase.td"

def Toy_Dialect : Dialect {
  let name = "toy";
  let cppNamespace = "::toy";
}

def Toy_Channel : TypeDef<Toy_Dialect, "Channel"> {
  let mnemonic = "channel";
  let parameters = (ins "::mlir::Type":$element);
  let assemblyFormat = "`<` $element `>`";
}

def Toy_Token : TypeDef<Toy_Dialect, "Token"> {
  let mnemonic = "token";
}

def Toy_Order : I32EnumAttr<"Order", "", [I32EnumAttrCase<"up", 0>, I32EnumAttrCase<"down", 1>]> {
  let cppNamespace = "::toy";
}

class Toy_Op<string mnemonic, list<Trait> traits = []> : Op<Toy_Dialect, mnemonic, traits>;
