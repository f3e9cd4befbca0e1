; Kernels whose descriptors and metadata depend on state that MIR may not carry.
target triple = "amdgcn-amd-amdhsa"

@shared = internal addrspace(3) global [64 x i32] poison, align 16
@other = internal addrspace(3) global [32 x i32] poison, align 4
@own = internal addrspace(3) global [48 x i32] poison, align 4
@dynamic = external addrspace(3) global [0 x i32], align 16

define internal i32 @reads_shared(i32 %i) noinline {
  %p = getelementptr i32, ptr addrspace(3) @shared, i32 %i
  %v = load i32, ptr addrspace(3) %p
  ret i32 %v
}

define internal i32 @reads_other(i32 %i) noinline {
  %p = getelementptr i32, ptr addrspace(3) @other, i32 %i
  %v = load i32, ptr addrspace(3) %p
  ret i32 %v
}

; LDS that several kernels reach through calls is found by a table.
define amdgpu_kernel void @calls_both(ptr addrspace(1) %out, i32 %i) {
  %a = call i32 @reads_shared(i32 %i)
  %b = call i32 @reads_other(i32 %a)
  store i32 %b, ptr addrspace(1) %out
  ret void
}

define amdgpu_kernel void @calls_shared(ptr addrspace(1) %out, i32 %i) {
  %a = call i32 @reads_shared(i32 %i)
  store i32 %a, ptr addrspace(1) %out
  ret void
}

define amdgpu_kernel void @calls_other(ptr addrspace(1) %out, i32 %i) {
  %a = call i32 @reads_other(i32 %i)
  %group = call i32 @llvm.amdgcn.workgroup.id.y()
  %sum = add i32 %a, %group
  store i32 %sum, ptr addrspace(1) %out
  ret void
}

define amdgpu_kernel void @static_and_dynamic_lds(ptr addrspace(1) %out) {
  %id = call i32 @llvm.amdgcn.workitem.id.x()
  %p = getelementptr i32, ptr addrspace(3) @own, i32 %id
  store i32 %id, ptr addrspace(3) %p
  fence syncscope("workgroup") seq_cst
  call void @llvm.amdgcn.s.barrier()
  %q = getelementptr i32, ptr addrspace(3) @dynamic, i32 %id
  %v = load i32, ptr addrspace(3) %q
  store i32 %v, ptr addrspace(1) %out
  ret void
}

define amdgpu_kernel void @lds_argument(ptr addrspace(1) %out, ptr addrspace(3) %in) {
  %v = load i32, ptr addrspace(3) %in
  store i32 %v, ptr addrspace(1) %out
  ret void
}

; The allocas need names in MIR, and the arguments must stay without.
define amdgpu_kernel void @unnamed_scratch(ptr addrspace(1) %0, i32 %1) {
  %3 = alloca [300 x i32], addrspace(5)
  %4 = alloca [200 x i32], addrspace(5)
  call void @llvm.lifetime.start.p5(ptr addrspace(5) %3)
  %p = getelementptr i32, ptr addrspace(5) %3, i32 %1
  store volatile i32 %1, ptr addrspace(5) %p
  call void @llvm.lifetime.end.p5(ptr addrspace(5) %3)
  call void @llvm.lifetime.start.p5(ptr addrspace(5) %4)
  %q = getelementptr i32, ptr addrspace(5) %4, i32 %1
  %v = load volatile i32, ptr addrspace(5) %q
  call void @llvm.lifetime.end.p5(ptr addrspace(5) %4)
  store i32 %v, ptr addrspace(1) %0
  ret void
}

define amdgpu_kernel void @dynamic_stack(ptr addrspace(1) %out, i32 %n) {
  %array = alloca i32, i32 %n, addrspace(5)
  store volatile i32 %n, ptr addrspace(5) %array
  ret void
}

declare i32 @external(i32)

define amdgpu_kernel void @calls_external(ptr addrspace(1) %out, i32 %i) {
  %v = call i32 @external(i32 %i)
  store i32 %v, ptr addrspace(1) %out
  ret void
}

define amdgpu_kernel void @no_ids(ptr addrspace(1) %out) #0 {
  store i32 1, ptr addrspace(1) %out
  ret void
}

define amdgpu_kernel void @no_arguments() #0 {
  ret void
}

define amdgpu_kernel void @preloaded(ptr addrspace(1) inreg %out, i32 inreg %v) "denormal-fp-math-f32"="preserve-sign" {
  store i32 %v, ptr addrspace(1) %out
  ret void
}

attributes #0 = {
  "amdgpu-no-dispatch-id" "amdgpu-no-dispatch-ptr" "amdgpu-no-implicitarg-ptr" "amdgpu-no-lds-kernel-id"
  "amdgpu-no-queue-ptr" "amdgpu-no-workgroup-id-x" "amdgpu-no-workgroup-id-y" "amdgpu-no-workgroup-id-z"
  "amdgpu-no-cluster-id-x" "amdgpu-no-cluster-id-y" "amdgpu-no-cluster-id-z"
  "amdgpu-no-workitem-id-x" "amdgpu-no-workitem-id-y" "amdgpu-no-workitem-id-z"
}
