; mcpu: gfx942
; why: in generic MIR the memory operands of an LDS DMA have no alias scope while the LDS reads have one, and then no wait is inserted between them
; expected: s_waitcnt vmcnt before each LDS read, as with llc
; require: global_load_lds_dword[\s\S]*vmcnt\(0\)[\s\S]*ds_read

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
  %back.value = load float, ptr addrspace(3) %back.address
  %sum = fadd float %front.value, %back.value
  store float %sum, ptr addrspace(1) %out
  ret void
}
