; mcpu: gfx1201
; why: llc commutes a DPP instruction to fold the constant, so the lane permutation moves to x
; report: https://github.com/llvm/llvm-project/pull/218393
; input: x = 1.0 in lane 0, x = 0.5 in lane 1
; expected: 0.25 in lane 1
; forbid: %bb\.0:.*\s+(?:s_wait.*\s+)+v_mul_f32\w*_dpp v\d+, v0, 

target triple = "amdgcn-amd-amdhsa"

define float @dpp_commuted_with_float_constant(float %x) {
  %half_or_zero = call float @llvm.amdgcn.update.dpp.f32(float 0.0, float 0.5, i32 273, i32 15, i32 15, i1 true)
  %product = fmul float %half_or_zero, %x
  %r = call float @llvm.amdgcn.fmed3.f32(float %product, float 0.0, float 1.0)
  ret float %r
}
