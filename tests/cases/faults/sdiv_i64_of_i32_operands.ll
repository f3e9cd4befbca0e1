; mcpu: gfx942
; why: AMDGPUCodeGenPrepare narrows the division to 32 bits and sign-extends the quotient, but 2^31 needs 33 bits
; report: https://github.com/llvm/llvm-project/pull/204469
; input: a = -2^31, b = -1
; expected: 0x0000000080000000
; forbid: v_ashrrev_i32\w* v1, 31, v0\s+s_setpc

target triple = "amdgcn-amd-amdhsa"

define i64 @sdiv_i64_of_i32_operands(i32 %a, i32 %b) {
  %x = sext i32 %a to i64
  %y = sext i32 %b to i64
  %q = sdiv i64 %x, %y
  ret i64 %q
}
