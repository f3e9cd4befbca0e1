; mcpu: gfx942
; flags: --from generic
; why: llc's bank selection has no mapping for the FAKE_USE after merged scalar loads
; expected: eggsel's code from generic MIR
; check: eggsel-code

target triple = "amdgcn-amd-amdhsa"

define amdgpu_kernel void @multiply_tiles(ptr addrspace(1) %out, ptr addrspace(1) %a, ptr addrspace(1) %b, ptr addrspace(1) %c, ptr addrspace(1) %d) {
  %id = call i32 @llvm.amdgcn.workitem.id.x()
  %a.address = getelementptr float, ptr addrspace(1) %a, i32 %id
  %b.address = getelementptr float, ptr addrspace(1) %b, i32 %id
  %c.address = getelementptr <4 x float>, ptr addrspace(1) %c, i32 %id
  %a.value = load float, ptr addrspace(1) %a.address
  %b.value = load float, ptr addrspace(1) %b.address
  %accumulator = load <4 x float>, ptr addrspace(1) %c.address
  %product = call <4 x float> @llvm.amdgcn.mfma.f32.16x16x4f32(float %a.value, float %b.value, <4 x float> %accumulator, i32 0, i32 0, i32 0)
  store <4 x float> %product, ptr addrspace(1) %out
  store <4 x float> %product, ptr addrspace(1) %d
  ret void
}
