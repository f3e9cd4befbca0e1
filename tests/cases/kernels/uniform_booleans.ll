; mcpu: gfx942 gfx1100
; why: a uniform condition stays in SCC for scalar selects, and becomes a lane mask only for the vector one

define amdgpu_ps { i32, i32, float } @booleans(i32 inreg %a, i32 inreg %b, i32 inreg %c, float %x, float %y) {
  %less = icmp slt i32 %a, %c
  %first = select i1 %less, i32 %b, i32 7
  %second = select i1 %less, i32 9, i32 %b
  %third = select i1 %less, float %x, float %y
  %r0 = insertvalue { i32, i32, float } poison, i32 %first, 0
  %r1 = insertvalue { i32, i32, float } %r0, i32 %second, 1
  %r2 = insertvalue { i32, i32, float } %r1, float %third, 2
  ret { i32, i32, float } %r2
}
