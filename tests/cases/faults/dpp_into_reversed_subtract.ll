; mcpu: gfx942
; why: GCNDPPCombine forms v_subrev_u32_dpp, in which the hardware permutes src1 and not src0; the hardware behaviour rests on the report, and was not measured here
; report: https://github.com/llvm/llvm-project/pull/216835
; input: lane 0: x = 1, y = 10; lane 1: x = 2, y = 30
; expected: 8 in lane 0
; forbid: v_subrev_\w*u32_dpp v\d+, v0, v1

target triple = "amdgcn-amd-amdhsa"

define i32 @dpp_into_reversed_subtract(i32 %x, i32 %y) {
  %neighbor = call i32 @llvm.amdgcn.update.dpp.i32(i32 0, i32 %x, i32 177, i32 15, i32 15, i1 true)
  %r = sub i32 %y, %neighbor
  ret i32 %r
}
