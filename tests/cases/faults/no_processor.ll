; mcpu: none
; flags: -mtriple=amdgcn
; why: llc compiles for a default processor when there is no -mcpu and no "target-cpu" attribute
; require: s_endpgm

define amdgpu_kernel void @store_argument(ptr addrspace(1) %out, i32 %value) {
  store i32 %value, ptr addrspace(1) %out
  ret void
}
