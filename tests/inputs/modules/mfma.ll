; A matrix product whose accumulator is carried round a loop.
; mcpu: gfx908 gfx90a gfx942 gfx950
; counted: v_mfma_f32_32x32x8 v_mfma_f32_4x4x1

define amdgpu_kernel void @product(ptr addrspace(1) %c, ptr addrspace(1) %a, ptr addrspace(1) %b, i32 %n) {
entry:
  %lane = call i32 @llvm.amdgcn.workitem.id.x()
  br label %loop
loop:
  %k = phi i32 [ 0, %entry ], [ %next, %loop ]
  %sum = phi <16 x float> [ zeroinitializer, %entry ], [ %more, %loop ]
  %i = add i32 %k, %lane
  %a.at = getelementptr <4 x half>, ptr addrspace(1) %a, i32 %i
  %b.at = getelementptr <4 x half>, ptr addrspace(1) %b, i32 %k
  %x = load <4 x half>, ptr addrspace(1) %a.at
  %y = load <4 x half>, ptr addrspace(1) %b.at
  call void @llvm.amdgcn.sched.barrier(i32 0)
  %more = call <16 x float> @llvm.amdgcn.mfma.f32.32x32x8f16(<4 x half> %x, <4 x half> %y, <16 x float> %sum, i32 0, i32 0, i32 0)
  %next = add i32 %k, 64
  %again = icmp ult i32 %next, %n
  br i1 %again, label %loop, label %done
done:
  %scaled = fmul <16 x float> %more, splat (float 0.5)
  %at = getelementptr <16 x float>, ptr addrspace(1) %c, i32 %lane
  store <16 x float> %scaled, ptr addrspace(1) %at
  ret void
}

define float @constants(float %x) {
  %r = call <4 x float> @llvm.amdgcn.mfma.f32.4x4x1f32(float 1.0, float %x, <4 x float> splat (float 2.0), i32 1, i32 2, i32 3)
  %first = extractelement <4 x float> %r, i32 2
  %sum = fadd float %first, %x
  ret float %sum
}
