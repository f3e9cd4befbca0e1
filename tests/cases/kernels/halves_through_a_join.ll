; mcpu: gfx942 gfx1100
; why: two lanes with a phi each stay in one register

define <2 x half> @masked_load(ptr addrspace(1) %p, i32 %n) {
entry:
  %inside = icmp sgt i32 %n, 0
  br i1 %inside, label %read, label %done
read:
  %v = load <2 x half>, ptr addrspace(1) %p
  %v0 = extractelement <2 x half> %v, i32 0
  %v1 = extractelement <2 x half> %v, i32 1
  br label %done
done:
  %low = phi half [ 0xH0000, %entry ], [ %v0, %read ]
  %high = phi half [ 0xH3C00, %entry ], [ %v1, %read ]
  %a = insertelement <2 x half> poison, half %low, i32 0
  %b = insertelement <2 x half> %a, half %high, i32 1
  %r = fmul <2 x half> %b, %b
  ret <2 x half> %r
}
