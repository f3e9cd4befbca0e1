; mcpu: gfx1200
; why: the driver needs .dynamic_vgpr_saved_count to reserve scratch memory for the dynamic VGPRs of a compute shader
; expected: `.dynamic_vgpr_saved_count: 0x70` in the PAL metadata, as with llc and with --effort fast
; same-as-llc: \.dynamic_vgpr_saved_count: \w+

target triple = "amdgcn-amd-amdpal"

define amdgpu_cs void @store_sum(ptr addrspace(1) inreg %out, i32 %a, i32 %b) #0 {
  %sum = add i32 %a, %b
  store i32 %sum, ptr addrspace(1) %out
  ret void
}

attributes #0 = { "amdgpu-dynamic-vgpr-block-size"="16" }

!amdgpu.pal.metadata.msgpack = !{!0}
!0 = !{!"\81\AEamdpal.version\92\03\00"}
