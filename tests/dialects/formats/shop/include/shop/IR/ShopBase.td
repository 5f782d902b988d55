#ifndef SHOP_BASE
#define SHOP_BASE
include "mlir/IR/AttrTypeBase.td"
include "mlir/IR/OpBase.td"

def Shop_Dialect : Dialect {
  let name = "shop";
  let cppNamespace = "::shop";
}

def Shop_Bits : TypeDef<Shop_Dialect, "Bits"> {
  let mnemonic = "bits";
  let hasCustomAssemblyFormat = 1;
}

class Shop_Op<string mnemonic, list<Trait> traits = []> : Op<Shop_Dialect, mnemonic, traits>;

class Shop_CppOp<string mnemonic, list<Trait> traits = []> : Shop_Op<mnemonic, traits> {
  let hasCustomAssemblyFormat = 1;
}
#endif
