; mcpu: gfx900
; why: on gfx900 the hardware computes the register range of a d16 gather4 as if it were not d16, so four VGPRs must be allocated
; source: FeatureImageGather4D16Bug in llvm/lib/Target/AMDGPU/AMDGPU.td
; expected: image_gather4_lz v[0:3] and at least 4 VGPRs, as with llc
; forbid: ; NumVgprs: [0-3]$

target triple = "amdgcn-amd-amdpal"

define amdgpu_ps <2 x float> @gather_halves(<8 x i32> inreg %image, <4 x i32> inreg %sampler, float %u, float %v) {
  %texels = call <4 x half> @llvm.amdgcn.image.gather4.lz.2d.v4f16.f32.v8i32.v4i32(i32 1, float %u, float %v, <8 x i32> %image, <4 x i32> %sampler, i1 false, i32 0, i32 0)
  %result = bitcast <4 x half> %texels to <2 x float>
  ret <2 x float> %result
}
