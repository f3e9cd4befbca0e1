; mcpu: gfx90a
; why: v_dot2c_f32_f16 flushes denormals on gfx90a in every mode, and this function preserves them; the hardware behaviour rests on the report, and was not measured here
; report: https://github.com/llvm/llvm-project/pull/205101
; input: accumulator = 0x00000001, a = b = <0.0, 0.0>
; expected: 0x00000001
; forbid: v_dot2c?_f32_f16

target triple = "amdgcn-amd-amdhsa"

define float @dot2_with_denormal_accumulator(float %accumulator, <2 x half> %a, <2 x half> %b) {
  %a0 = extractelement <2 x half> %a, i32 0
  %a1 = extractelement <2 x half> %a, i32 1
  %b0 = extractelement <2 x half> %b, i32 0
  %b1 = extractelement <2 x half> %b, i32 1
  %x0 = fpext half %a0 to float
  %x1 = fpext half %a1 to float
  %y0 = fpext half %b0 to float
  %y1 = fpext half %b1 to float
  %inner = call contract float @llvm.fma.f32(float %x1, float %y1, float %accumulator)
  %r = call contract float @llvm.fma.f32(float %x0, float %y0, float %inner)
  ret float %r
}
