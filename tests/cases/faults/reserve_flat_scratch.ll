; mcpu: gfx900
; why: a kernel that does not use flat scratch must not reserve SGPRs for it
; expected: .amdhsa_reserve_flat_scratch 0, as with llc
; same-as-llc: \.amdhsa_reserve_flat_scratch \d

target triple = "amdgcn-amd-amdhsa"

define amdgpu_kernel void @store_argument(ptr addrspace(1) %out, i32 %value) {
  store i32 %value, ptr addrspace(1) %out
  ret void
}
