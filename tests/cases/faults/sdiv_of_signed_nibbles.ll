; mcpu: gfx942
; why: AMDGPUCodeGenPrepare sign-extends the quotient from the operands' 4 bits, but -8 / -1 needs 5 bits
; report: https://github.com/llvm/llvm-project/pull/203436
; input: a = 0x80000000, b = 0xffffffff
; expected: 8
; forbid: v_bfe_i32 v0, v\d+, 0, 4\s+s_setpc

target triple = "amdgcn-amd-amdhsa"

define i32 @sdiv_of_signed_nibbles(i32 %a, i32 %b) {
  %x = ashr i32 %a, 28
  %y = ashr i32 %b, 28
  %q = sdiv i32 %x, %y
  ret i32 %q
}
