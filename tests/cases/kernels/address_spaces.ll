; mcpu: gfx942 gfx1100
; why: each address space has its own instructions, scalar base and immediate offset

define amdgpu_kernel void @spaces(ptr addrspace(1) %global, ptr addrspace(4) %table, ptr addrspace(3) %local, ptr %flat) {
  %slots = alloca [16 x i32], align 4, addrspace(5)
  %lane = call i32 @llvm.amdgcn.workitem.id.x()
  %next = add nuw nsw i32 %lane, 3
  %g = getelementptr i32, ptr addrspace(1) %global, i32 %next
  %loaded = load i32, ptr addrspace(1) %g
  %t = getelementptr i32, ptr addrspace(4) %table, i32 5
  %entry = load i32, ptr addrspace(4) %t
  %l = getelementptr i16, ptr addrspace(3) %local, i32 %next
  %short = load i16, ptr addrspace(3) %l
  %signed = sext i16 %short to i32
  %s = getelementptr i32, ptr addrspace(5) %slots, i32 2
  store volatile i32 %signed, ptr addrspace(5) %s
  %sum = add i32 %loaded, %entry
  store i32 %sum, ptr %flat
  ret void
}
