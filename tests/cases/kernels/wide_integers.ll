; mcpu: gfx942 gfx1100
; why: a 64-bit rotate is two funnel shifts, a constant divisor is a multiply, and uniform i128 stays scalar

define i64 @rotate(i64 %x) {
  %r = call i64 @llvm.fshl.i64(i64 %x, i64 %x, i64 13)
  ret i64 %r
}

define i32 @divide(i32 %x) {
  %r = sdiv i32 %x, 10
  ret i32 %r
}

define amdgpu_ps i128 @smaller(i128 inreg %a, i128 inreg %b) {
  %r = call i128 @llvm.umin.i128(i128 %a, i128 %b)
  ret i128 %r
}
