; mcpu: gfx11-generic
; why: llc compiles for the generic processors
; same-as-llc: \.amdgcn_target .*
; require: s_endpgm

target triple = "amdgcn-amd-amdhsa"

define amdgpu_kernel void @store_argument(ptr addrspace(1) %out, i32 %value) {
  store i32 %value, ptr addrspace(1) %out
  ret void
}
