; Under strictfp, an operation stays on its side of a change of mode, and a product is not fused.
; SelectionDAG merges the two adds of @rounded_twice, so their count is not llc's.
; mcpu: gfx900 gfx942 gfx1100
; counted: s_setreg v_mul_f32
; order: v_add_f32 s_setreg v_add_f32 v_mul_f32 v_mul_f32 v_add_f32

define float @rounded_twice(float %x, float %y) strictfp {
  %near = call float @llvm.experimental.constrained.fadd.f32(float %x, float %y, metadata !"round.dynamic", metadata !"fpexcept.strict") strictfp
  call void @llvm.amdgcn.s.setreg(i32 2049, i32 3) strictfp
  %down = call float @llvm.experimental.constrained.fadd.f32(float %x, float %y, metadata !"round.dynamic", metadata !"fpexcept.strict") strictfp
  %r = call float @llvm.experimental.constrained.fmul.f32(float %near, float %down, metadata !"round.dynamic", metadata !"fpexcept.strict") strictfp
  ret float %r
}

define float @apart(float %x, float %y) strictfp {
  %product = call float @llvm.experimental.constrained.fmul.f32(float %x, float %y, metadata !"round.tonearest", metadata !"fpexcept.strict") strictfp
  %sum = call float @llvm.experimental.constrained.fadd.f32(float %product, float 1.0, metadata !"round.tonearest", metadata !"fpexcept.strict") strictfp
  ret float %sum
}
