; mcpu: gfx942
; flags: --from selected
; why: without alias analysis, the read of @front also waits for the DMA into @back
; expected: s_waitcnt vmcnt(1) before the first ds_read_b32, as with llc
; require: vmcnt\(1\)[\s\S]*ds_read

target triple = "amdgcn-amd-amdhsa"

@front = internal addrspace(3) global [64 x float] poison, align 4
@back = internal addrspace(3) global [64 x float] poison, align 4

define amdgpu_kernel void @read_double_buffer(ptr addrspace(1) %in, ptr addrspace(1) %out, i32 %i, i32 %j) {
  %next = getelementptr float, ptr addrspace(1) %in, i64 64
  call void @llvm.amdgcn.global.load.lds(ptr addrspace(1) %in, ptr addrspace(3) @front, i32 4, i32 0, i32 0)
  call void @llvm.amdgcn.global.load.lds(ptr addrspace(1) %next, ptr addrspace(3) @back, i32 4, i32 0, i32 0)
  %front.address = getelementptr float, ptr addrspace(3) @front, i32 %i
  %back.address = getelementptr float, ptr addrspace(3) @back, i32 %j
  %front.value = load float, ptr addrspace(3) %front.address
  call void @llvm.amdgcn.wave.barrier()
  %back.value = load float, ptr addrspace(3) %back.address
  %sum = fadd float %front.value, %back.value
  store float %sum, ptr addrspace(1) %out
  ret void
}
