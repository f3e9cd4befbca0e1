; mcpu: gfx942 gfx1100
; why: only the division's own steps may run while denormals are switched on

define float @divide(float %a, float %b, float %c) "denormal-fp-math-f32"="preserve-sign,preserve-sign" {
  %scaled = fmul float %a, %c
  %quotient = fdiv float %scaled, %b
  %r = fadd float %quotient, %c
  ret float %r
}
