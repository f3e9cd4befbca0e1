; mcpu: gfx1030
; why: after s_wqm the first active lane may be a helper lane, which an instruction under the exact mask did not write
; input: a quad whose first lane is a helper lane, and %mode != 0
; expected: v_readfirstlane runs under a mask no wider than that of the v_cvt_u32_f32 whose result it reads
; forbid: s_and_b32 exec_lo, exec_lo, \w+\n(?:(?!.*s_wqm).*\n)*\s*v_cvt_u32_f32\w* (v\d+),.*\n(?:(?!\s*v_\w+ \1,).*\n)*\s*s_wqm_b32 exec_lo.*\n(?:(?!.*s_and_b32 exec_lo|\s*v_\w+ \1,).*\n)*\s*v_readfirstlane_b32 s\d+, \1$

target triple = "amdgcn-amd-amdpal"

define amdgpu_ps <4 x float> @shade(<8 x i32> inreg %image, <4 x i32> inreg %sampler, ptr addrspace(8) inreg %buffer, float inreg %scale, i32 inreg %mode, float %u, float %tag) {
entry:
  call void @llvm.amdgcn.raw.ptr.buffer.store.f32(float %tag, ptr addrspace(8) %buffer, i32 0, i32 0, i32 0)
  %count = fptoui float %scale to i32
  call void @llvm.amdgcn.raw.ptr.buffer.store.i32(i32 %count, ptr addrspace(8) %buffer, i32 4, i32 0, i32 0)
  %skip = icmp eq i32 %mode, 0
  br i1 %skip, label %exit, label %sample

sample:
  %a = mul i32 %count, %mode
  %b = xor i32 %a, %count
  %c = mul i32 %b, %a
  %d = lshr i32 %c, 3
  %e = mul i32 %d, %b
  %coordinate = fmul float %u, %u
  %texel = call <4 x float> @llvm.amdgcn.image.sample.1d.v4f32.f32.v8i32.v4i32(i32 15, float %coordinate, <8 x i32> %image, <4 x i32> %sampler, i1 false, i32 0, i32 0)
  %bits = bitcast i32 %e to float
  %tagged = insertelement <4 x float> %texel, float %bits, i32 3
  br label %exit

exit:
  %color = phi <4 x float> [ zeroinitializer, %entry ], [ %tagged, %sample ]
  ret <4 x float> %color
}
