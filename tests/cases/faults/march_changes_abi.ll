; mcpu: gfx900
; flags: -march=amdgcn
; why: with -march=amdgcn and no triple, llc does not use the amdhsa ABI
; expected: an .AMDGPU.config section, and the first kernel argument at offset 0x24
; forbid: \.amdhsa_kernel
; require: \.AMDGPU\.config

define amdgpu_kernel void @store_argument(ptr addrspace(1) %out, i32 %value) {
  store i32 %value, ptr addrspace(1) %out
  ret void
}
