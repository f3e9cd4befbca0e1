; mcpu: gfx942
; why: ExpandIRInsts lets an exponent above 127 carry into the sign bit
; report: https://github.com/llvm/llvm-project/pull/200291
; input: the constant 2^168
; expected: 0x7f800000 (infinity)
; require: 0x7f800000

target triple = "amdgcn-amd-amdhsa"

define float @u256_to_float_overflow() {
  %r = uitofp i256 374144419156711147060143317175368453031918731001856 to float
  ret float %r
}
