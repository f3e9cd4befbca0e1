; LLVM lets an internal function overwrite callee-saved registers, and tells its callers so. That is right
; only if it is compiled before them, wherever it stands in the module.
; mcpu: gfx942 gfx1100
; counted: s_swappc
; order: overwrite: keep:

define amdgpu_kernel void @keep(ptr addrspace(1) %p) {
  %lane = call i32 @llvm.amdgcn.workitem.id.x()
  %at = getelementptr i32, ptr addrspace(1) %p, i32 %lane
  %x = load volatile i32, ptr addrspace(1) %at
  call void @overwrite()
  %r = udiv i32 %x, 7
  store i32 %r, ptr addrspace(1) %at
  ret void
}

define internal void @overwrite() noinline norecurse {
  call void asm sideeffect "; overwrites v40 to v43", "~{v[40:43]}"()
  ret void
}
