; mcpu: gfx900
; why: v_mad_mixlo_f16 flushes f16 denormals, and this function flushes only f32 denormals; the hardware behaviour rests on the report, and was not measured here or by its author
; report: https://github.com/llvm/llvm-project/pull/224911
; input: a = 2^-14, b = 0.5, c = 0.0
; expected: 0x0200 (2^-15)
; forbid: v_mad_mix(lo|hi)_f16

target triple = "amdgcn-amd-amdhsa"

define half @mad_mix_with_f16_denormals(half %a, half %b, half %c) #0 {
  %x = fpext half %a to float
  %y = fpext half %b to float
  %z = fpext half %c to float
  %wide = call float @llvm.fmuladd.f32(float %x, float %y, float %z)
  %r = fptrunc float %wide to half
  ret half %r
}

attributes #0 = { "denormal-fp-math"="ieee,ieee" "denormal-fp-math-f32"="preserve-sign,preserve-sign" }
