; mcpu: gfx1030
; why: an amdgpu_gfx function in the module must not change the USER_SGPR field of the compute shader's COMPUTE_PGM_RSRC2
; expected: register 0x2e13 is 0 in the PAL metadata, as with llc
; same-as-llc: 0x2e13 .*

target triple = "amdgcn-amd-amdpal"

define amdgpu_gfx float @double_value(float %x) {
  %result = fadd float %x, %x
  ret float %result
}

define amdgpu_cs void @store_value(ptr addrspace(1) inreg %out, i32 %value) {
  store i32 %value, ptr addrspace(1) %out
  ret void
}
