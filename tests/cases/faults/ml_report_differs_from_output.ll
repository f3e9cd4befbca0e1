; mcpu: gfx1100
; expected: with --from selected, the report gives the metrics of the emitted code
; flags: --from selected
; check: report-matches

target triple = "amdgcn-amd-amdhsa"

@tile = external addrspace(3) global [0 x float], align 4

define amdgpu_kernel void @ml_report_differs_from_output(ptr addrspace(1) %out, i32 %count) {
entry:
  %id = call i32 @llvm.amdgcn.workitem.id.x()
  %base = getelementptr inbounds nuw float, ptr addrspace(3) @tile, i32 %id
  br label %loop

loop:
  %index = phi i32 [ 0, %entry ], [ %next_index, %loop ]
  %sum0 = phi float [ 0.0, %entry ], [ %sum4, %loop ]
  fence syncscope("workgroup") seq_cst
  call void @llvm.amdgcn.s.barrier()
  %address_a0 = getelementptr inbounds nuw i8, ptr addrspace(3) %base, i32 4100
  %a0 = load float, ptr addrspace(3) %address_a0
  %address_b0 = getelementptr inbounds nuw i8, ptr addrspace(3) %base, i32 4232
  %b0 = load float, ptr addrspace(3) %address_b0
  %sum1 = call float @llvm.fma.f32(float %a0, float %b0, float %sum0)
  %address_a1 = getelementptr inbounds nuw i8, ptr addrspace(3) %base, i32 8200
  %a1 = load float, ptr addrspace(3) %address_a1
  %address_b1 = getelementptr inbounds nuw i8, ptr addrspace(3) %base, i32 8332
  %b1 = load float, ptr addrspace(3) %address_b1
  %sum2 = call float @llvm.fma.f32(float %a1, float %b1, float %sum1)
  %address_a2 = getelementptr inbounds nuw i8, ptr addrspace(3) %base, i32 12300
  %a2 = load float, ptr addrspace(3) %address_a2
  %address_b2 = getelementptr inbounds nuw i8, ptr addrspace(3) %base, i32 12432
  %b2 = load float, ptr addrspace(3) %address_b2
  %sum3 = call float @llvm.fma.f32(float %a2, float %b2, float %sum2)
  %address_a3 = getelementptr inbounds nuw i8, ptr addrspace(3) %base, i32 16400
  %a3 = load float, ptr addrspace(3) %address_a3
  %address_b3 = getelementptr inbounds nuw i8, ptr addrspace(3) %base, i32 16532
  %b3 = load float, ptr addrspace(3) %address_b3
  %sum4 = call float @llvm.fma.f32(float %a3, float %b3, float %sum3)
  %next_index = add i32 %index, 1
  %is_done = icmp eq i32 %next_index, %count
  br i1 %is_done, label %exit, label %loop

exit:
  %product = fmul float %sum4, %a0
  %narrow = fptrunc float %product to half
  store half %narrow, ptr addrspace(1) %out
  ret void
}
