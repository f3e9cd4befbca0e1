; Kernels without calls or a stack, for which llc is stopped once more where there is dual issue.
target triple = "amdgcn-amd-amdhsa"

@dynamic = external addrspace(3) global [0 x float], align 16
@fixed = internal addrspace(3) global [65 x float] poison, align 4

define amdgpu_kernel void @both_kinds_of_lds(ptr addrspace(1) %out) {
  %item = call i32 @llvm.amdgcn.workitem.id.x()
  %group = call i32 @llvm.amdgcn.workgroup.id.z()
  %p = getelementptr float, ptr addrspace(3) @dynamic, i32 %item
  %q = getelementptr float, ptr addrspace(3) @fixed, i32 %group
  %hidden = call ptr addrspace(4) @llvm.amdgcn.implicitarg.ptr()
  %x = load float, ptr addrspace(3) %p
  %y = load float, ptr addrspace(3) %q
  %z = load float, ptr addrspace(4) %hidden
  %s = fadd float %x, %y
  %t = fadd float %s, %z
  store float %t, ptr addrspace(1) %out
  ret void
}

define amdgpu_kernel void @traps(ptr addrspace(1) %out) {
  store i32 1, ptr addrspace(1) %out
  call void @llvm.trap()
  ret void
}
