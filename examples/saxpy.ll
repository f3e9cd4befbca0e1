; y[i] = max(a * x[i] - |y[i]|, 0) for each i below n, in workgroups of 256.
target triple = "amdgcn-amd-amdhsa"

define amdgpu_kernel void @saxpy(ptr addrspace(1) %y, ptr addrspace(1) %x, float %a, i32 %n) {
entry:
  %group = call i32 @llvm.amdgcn.workgroup.id.x()
  %lane = call i32 @llvm.amdgcn.workitem.id.x()
  %first = shl i32 %group, 8
  %i = add i32 %first, %lane
  %inside = icmp ult i32 %i, %n
  br i1 %inside, label %work, label %done

work:
  %index = zext i32 %i to i64
  %x.at = getelementptr float, ptr addrspace(1) %x, i64 %index
  %y.at = getelementptr float, ptr addrspace(1) %y, i64 %index
  %x.value = load float, ptr addrspace(1) %x.at
  %y.value = load float, ptr addrspace(1) %y.at
  %magnitude = call float @llvm.fabs.f32(float %y.value)
  %negated = fneg float %magnitude
  %sum = call float @llvm.fma.f32(float %a, float %x.value, float %negated)
  %result = call float @llvm.maxnum.f32(float %sum, float 0.0)
  store float %result, ptr addrspace(1) %y.at
  br label %done

done:
  ret void
}
