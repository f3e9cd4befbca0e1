; Static and dynamic LDS, used by kernels and by a function that two of them call.
; mcpu: gfx700 gfx942 gfx1100 gfx1201
; counted: s_barrier s_swappc
; has: ds_

@tile = internal addrspace(3) global [256 x float] poison, align 16
@shared = internal addrspace(3) global [8 x i64] poison, align 8
@dynamic = external addrspace(3) global [0 x i32], align 4

define internal void @record(i32 %i, i64 %value) noinline {
  %at = getelementptr i64, ptr addrspace(3) @shared, i32 %i
  store i64 %value, ptr addrspace(3) %at
  ret void
}

define amdgpu_kernel void @reverse(ptr addrspace(1) %data) "amdgpu-flat-work-group-size"="256,256" {
  %lane = call i32 @llvm.amdgcn.workitem.id.x()
  %at = getelementptr float, ptr addrspace(1) %data, i32 %lane
  %x = load float, ptr addrspace(1) %at
  %to = getelementptr float, ptr addrspace(3) @tile, i32 %lane
  store float %x, ptr addrspace(3) %to
  call void @record(i32 0, i64 1)
  fence syncscope("workgroup") release
  call void @llvm.amdgcn.s.barrier()
  fence syncscope("workgroup") acquire
  %other = sub i32 255, %lane
  %from = getelementptr float, ptr addrspace(3) @tile, i32 %other
  %y = load float, ptr addrspace(3) %from
  store float %y, ptr addrspace(1) %at
  ret void
}

define amdgpu_kernel void @sized_at_launch(ptr addrspace(1) %out, i32 %i) {
  call void @record(i32 %i, i64 2)
  %at = getelementptr i32, ptr addrspace(3) @dynamic, i32 %i
  %x = load i32, ptr addrspace(3) %at
  %flat = addrspacecast ptr addrspace(3) %at to ptr
  store volatile i32 1, ptr %flat
  store i32 %x, ptr addrspace(1) %out
  ret void
}
