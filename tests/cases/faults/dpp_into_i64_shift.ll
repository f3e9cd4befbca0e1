; mcpu: gfx1100
; why: GCNDPPCombine folds the DPP move into a 64-bit shift, which has no DPP encoding
; input: any
; expected: assembly that llvm-mc accepts
; forbid: ^\s*\w*_dpp v\[

target triple = "amdgcn-amd-amdhsa"

define i64 @dpp_into_i64_shift(i64 %x, i32 %count) {
  %neighbor = call i32 @llvm.amdgcn.update.dpp.i32(i32 0, i32 %count, i32 177, i32 15, i32 15, i1 true)
  %wide = zext i32 %neighbor to i64
  %r = shl i64 %x, %wide
  ret i64 %r
}
