; mcpu: gfx1100 gfx1201
; why: with true16 each lane is read and written in place, so a pair needs no shift and no pack

define <2 x half> @roots(<2 x half> %x) {
  %minus = fneg <2 x half> %x
  %r = call <2 x half> @llvm.sqrt.v2f16(<2 x half> %minus)
  ret <2 x half> %r
}
