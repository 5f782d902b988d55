!pair = !llvm.struct<"pair", packed (i8, array<2 x struct<(ptr<1>, vector<2xf32>)>>)>
llvm.comdat @group {
  llvm.comdat_selector @any any
}
llvm.mlir.global internal hidden thread_local unnamed_addr constant @count(1 : i32) comdat(@group::@any) : i32
llvm.mlir.global @text("hi")
llvm.mlir.alias private @same : i32 {
  %address = llvm.mlir.addressof @count : !llvm.ptr
  llvm.return %address : !llvm.ptr
}
llvm.func @print(!llvm.ptr {llvm.noundef}, ...) -> i32
llvm.func @personality(...) -> i32
llvm.func internal fastcc @f(%p: !llvm.ptr, %n: i32, %s: !pair, %v: vector<2xf32>) vscale_range(1, 2)
    attributes {personality = @personality} {
  %null = llvm.mlir.zero : !llvm.ptr
  %slot = llvm.alloca inalloca %n x !pair {alignment = 8} : (i32) -> !llvm.ptr
  %field = llvm.getelementptr inbounds|nuw %slot[%n, 1, %n] : (!llvm.ptr, i32, i32) -> !llvm.ptr, !pair
  %inner = llvm.extractvalue %s[1, 0, 1] : !pair
  %far = llvm.extractvalue %s[1, 1, 0] : !pair
  %changed = llvm.insertvalue %v, %s[1, 0, 1] : !pair
  %wide = llvm.shufflevector %v, %v [0, 1, 2] : vector<2xf32>
  %swapped = llvm.cmpxchg %p, %p, %slot acq_rel monotonic : !llvm.ptr, !llvm.ptr
  %less = llvm.fcmp "olt" %v, %v : vector<2xf32>
  %equal = llvm.icmp "eq" %p, %slot : !llvm.ptr
  llvm.intr.assume %equal ["align"(%p, %n : !llvm.ptr, i32)] : i1
  %a = llvm.call tail @print(%p, %n) vararg(!llvm.func<i32 (ptr, ...)>) : (!llvm.ptr {llvm.noundef}, i32) -> i32
  llvm.call coldcc %p(%n) ["x"(), "y"(%v : vector<2xf32>)] : !llvm.ptr, (i32) -> ()
  %b = llvm.call_intrinsic "llvm.ctpop"(%n) : (i32) -> i32
  %c = llvm.invoke %p(%v) to ^next(%n : i32) unwind ^caught : !llvm.ptr, (vector<2xf32>) -> i32
^next(%i: i32):
  llvm.switch %i : i32, ^end [
    -1: ^next(%a : i32),
    2: ^jump
  ]
^jump:
  llvm.indirectbr %p : !llvm.ptr, [^end, ^next(%b : i32)]
^caught:
  %e = llvm.landingpad cleanup (catch %null : !llvm.ptr) : !llvm.struct<(ptr, i32)>
  llvm.br ^end
^end:
  llvm.return
}
