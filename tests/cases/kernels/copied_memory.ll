; mcpu: gfx942
; why: a short copy moves sixteen bytes at a time, and an offset that cannot wrap goes in the scratch access

define void @copy(ptr addrspace(1) %to, ptr addrspace(5) %from) {
  call void @llvm.memcpy.p1.p5.i64(ptr addrspace(1) align 4 %to, ptr addrspace(5) align 4 %from, i64 44, i1 false)
  ret void
}
