; mcpu: gfx942 gfx1100

define i32 @exponent_of_widened(float %x) {
  %wide = fpext float %x to double
  %parts = call { double, i32 } @llvm.frexp.f64.i32(double %wide)
  %exponent = extractvalue { double, i32 } %parts, 1
  ret i32 %exponent
}

; The conversion flushes a denormal here, and what v_frexp_exp_i32_f32 does with one is not defined.
define i32 @exponent_of_widened_flushed(float %x) "denormal-fp-math-f32"="preserve-sign,preserve-sign" {
  %wide = fpext float %x to double
  %parts = call { double, i32 } @llvm.frexp.f64.i32(double %wide)
  %exponent = extractvalue { double, i32 } %parts, 1
  ret i32 %exponent
}

define float @scaled_logarithm(float %x) {
  %r = call float @llvm.log2.f32(float %x)
  ret float %r
}

define float @rectify(float %x) {
  %r = call float @llvm.maxnum.f32(float %x, float 0.0)
  ret float %r
}

define float @zero_or_infinite(float %x, float %y) {
  %size = call float @llvm.fabs.f32(float %x)
  %infinite = fcmp oeq float %size, 0x7FF0000000000000
  %zero = fcmp oeq float %x, 0.0
  %either = or i1 %infinite, %zero
  %r = select i1 %either, float %x, float %y
  ret float %r
}

define <2 x half> @reciprocal(<2 x half> %x) {
  %r = fdiv <2 x half> splat (half 0xHBC00), %x
  ret <2 x half> %r
}
