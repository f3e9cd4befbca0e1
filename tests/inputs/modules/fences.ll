; A barrier for LDS only, which must not flush the vector cache, beside a function that eggsel selects.
; mcpu: gfx1030 gfx1100
; falls-back: gfx1030 gfx1100
; counted: buffer_gl0_inv s_barrier

define amdgpu_kernel void @exchange(ptr addrspace(3) %tile, ptr addrspace(1) %out) {
  store i32 1, ptr addrspace(3) %tile
  fence syncscope("workgroup") release, !mmra !0
  call void @llvm.amdgcn.s.barrier()
  fence syncscope("workgroup") acquire, !mmra !0
  %x = load i32, ptr addrspace(3) %tile
  store i32 %x, ptr addrspace(1) %out
  ret void
}

define i32 @for_all_memory(i32 %x) {
  fence syncscope("workgroup") acquire
  %r = udiv i32 %x, 7
  ret i32 %r
}

!0 = !{!"amdgpu-synchronize-as", !"local"}
