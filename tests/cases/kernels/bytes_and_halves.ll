; mcpu: gfx942 gfx1100
; why: SDWA reads bytes in place where there is SDWA, and op_sel swaps and splats packed halves

define i32 @bytes(i32 %a, i32 %b) {
  %shifted = lshr i32 %a, 8
  %byte = and i32 %shifted, 255
  %word = ashr i32 %b, 16
  %r = sub i32 %byte, %word
  ret i32 %r
}

define <2 x half> @halves(<2 x half> %a, <2 x half> %b) {
  %swapped = shufflevector <2 x half> %a, <2 x half> poison, <2 x i32> <i32 1, i32 0>
  %high = shufflevector <2 x half> %b, <2 x half> poison, <2 x i32> <i32 1, i32 1>
  %r = fsub <2 x half> %swapped, %high
  ret <2 x half> %r
}
