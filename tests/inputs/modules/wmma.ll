; Matrix instructions of gfx11, with a uniform operand that must move to VGPRs.
; mcpu: gfx1100 gfx1150
; counted: v_wmma_f32 v_wmma_i32 v_wmma_f16

define amdgpu_kernel void @product(ptr addrspace(1) %out, <16 x half> %b, <4 x i32> %bytes) {
  %lane = call i32 @llvm.amdgcn.workitem.id.x()
  %at = getelementptr <8 x float>, ptr addrspace(1) %out, i32 %lane
  %a = load <16 x half>, ptr addrspace(1) %at
  %h = call <16 x half> @llvm.amdgcn.wmma.f16.16x16x16.f16(<16 x half> %a, <16 x half> %b, <16 x half> %a, i1 true)
  %f = call <8 x float> @llvm.amdgcn.wmma.f32.16x16x16.f16(<16 x half> %h, <16 x half> %b, <8 x float> zeroinitializer)
  %whole = fptosi <8 x float> %f to <8 x i32>
  %i = call <8 x i32> @llvm.amdgcn.wmma.i32.16x16x16.iu8(i1 true, <4 x i32> %bytes, i1 false, <4 x i32> %bytes, <8 x i32> %whole, i1 true)
  store <8 x i32> %i, ptr addrspace(1) %at
  ret void
}
