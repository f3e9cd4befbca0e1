; Arrays that stay in scratch, one that is realigned, and one whose size is known only at run time.
; mcpu: gfx803 gfx90a gfx942 gfx1100
; GlobalISel cannot select a stack restore.
; drops-candidate: gfx803 gfx90a gfx942 gfx1100
; has: .amdhsa_uses_dynamic_stack

define i32 @realigned(i32 %i, i32 %j) {
  %1 = alloca [600 x i32], align 256, addrspace(5)
  call void @llvm.lifetime.start.p5(ptr addrspace(5) %1)
  call void @llvm.memset.p5.i32(ptr addrspace(5) %1, i8 0, i32 2400, i1 false)
  %to = getelementptr i32, ptr addrspace(5) %1, i32 %i
  store i32 %j, ptr addrspace(5) %to
  %from = getelementptr i32, ptr addrspace(5) %1, i32 %j
  %r = load i32, ptr addrspace(5) %from
  call void @llvm.lifetime.end.p5(ptr addrspace(5) %1)
  ret i32 %r
}

define amdgpu_kernel void @sized_at_run_time(ptr addrspace(1) %out, i32 %n) {
  %lane = call i32 @llvm.amdgcn.workitem.id.x()
  %count = add i32 %n, %lane
  %array = alloca i32, i32 %count, addrspace(5)
  %at = getelementptr i32, ptr addrspace(5) %array, i32 %lane
  store volatile i32 %n, ptr addrspace(5) %at
  %r = load volatile i32, ptr addrspace(5) %array
  store i32 %r, ptr addrspace(1) %out
  ret void
}

define void @restored(i32 inreg %n) {
  %saved = call ptr addrspace(5) @llvm.stacksave.p5()
  %array = alloca i64, i32 %n, addrspace(5)
  store volatile i64 1, ptr addrspace(5) %array
  call void @llvm.stackrestore.p5(ptr addrspace(5) %saved)
  ret void
}
