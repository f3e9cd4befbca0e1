; mcpu: gfx950
; why: the integer is rounded to f32 and then to bf16, and the first rounding creates a tie
; report: https://github.com/llvm/llvm-project/pull/133995 (variant)
; input: x = 0x01010001
; expected: 0x4b81
; forbid: %bb\.0:.*\s+s_waitcnt.*\s+v_cvt_f32_i32\w* (v\d+), v0\s+v_cvt_pk_bf16_f32 v0, \1, \w+\s+s_setpc

target triple = "amdgcn-amd-amdhsa"

define bfloat @i32_to_bf16_double_rounding(i32 %x) {
  %r = sitofp i32 %x to bfloat
  ret bfloat %r
}
