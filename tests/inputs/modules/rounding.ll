; The rounding mode is the caller's, so even a sum of two constants must be computed.
; mcpu: gfx942 gfx1100
; counted: v_add_f32 v_mul_f32

define float @nudged(float %x) strictfp {
  %above = call float @llvm.experimental.constrained.fadd.f32(float 1.0, float 0x3E10000000000000, metadata !"round.dynamic", metadata !"fpexcept.strict") strictfp
  %r = call float @llvm.experimental.constrained.fmul.f32(float %x, float %above, metadata !"round.dynamic", metadata !"fpexcept.strict") strictfp
  ret float %r
}
