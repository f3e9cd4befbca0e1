; mcpu: gfx942
; expected: eggsel's code: Triton sets only FP16_OVFL (bit 23 of MODE) before its fp8 conversions
; check: eggsel-code

target triple = "amdgcn-amd-amdhsa"

define i32 @ml_fp8_overflow_mode(float %x, float %y) {
  call void @llvm.amdgcn.s.setreg(i32 1473, i32 1)
  %packed = call i32 @llvm.amdgcn.cvt.pk.fp8.f32(float %x, float %y, i32 0, i1 false)
  ret i32 %packed
}
