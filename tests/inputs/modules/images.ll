; A pixel shader, whose samples need whole quads, and image access with a descriptor for each lane.
; mcpu: gfx900 gfx1030 gfx1100
; counted: image_sample image_load image_store image_atomic exp
; has: s_wqm_ v_readfirstlane_b32

target triple = "amdgcn-amd-amdpal"

define amdgpu_ps void @shade(<8 x i32> inreg %image, <4 x i32> inreg %sampler, float %u, float %v) {
  %s = fmul float %u, 0.25
  %texel = call <4 x float> @llvm.amdgcn.image.sample.2d.v4f32.f32(i32 15, float %s, float %v, <8 x i32> %image, <4 x i32> %sampler, i1 false, i32 0, i32 0)
  %r = extractelement <4 x float> %texel, i32 0
  %g = extractelement <4 x float> %texel, i32 1
  %a = extractelement <4 x float> %texel, i32 3
  %opaque = fcmp ogt float %a, 0.5
  call void @llvm.amdgcn.kill(i1 %opaque)
  call void @llvm.amdgcn.exp.f32(i32 0, i32 15, float %r, float %g, float 0.0, float %a, i1 true, i1 true)
  ret void
}

define amdgpu_cs void @copy(<8 x i32> inreg %to, <8 x i32> %from, i32 %x, i32 %y) {
  %texel = call <4 x half> @llvm.amdgcn.image.load.2d.v4f16.i32(i32 15, i32 %x, i32 %y, <8 x i32> %from, i32 0, i32 0)
  %negated = fneg <4 x half> %texel
  %old = call i32 @llvm.amdgcn.image.atomic.add.1d.i32.i32(i32 1, i32 %x, <8 x i32> %to, i32 0, i32 0)
  call void @llvm.amdgcn.image.store.2d.v4f16.i32(<4 x half> %negated, i32 15, i32 %old, i32 %y, <8 x i32> %to, i32 0, i32 0)
  ret void
}
