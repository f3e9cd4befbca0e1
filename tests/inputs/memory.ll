; Loads and stores in every address space, with offsets on both sides of each generation's limits.

@shared = addrspace(3) global [64 x i32] poison

define void @lane_addresses(ptr addrspace(1) %p) {
  %a = getelementptr i8, ptr addrspace(1) %p, i64 2044
  %b = getelementptr i8, ptr addrspace(1) %p, i64 4092
  %c = getelementptr i8, ptr addrspace(1) %p, i64 4096
  %d = getelementptr i8, ptr addrspace(1) %p, i64 -2052
  %e = getelementptr i8, ptr addrspace(1) %p, i64 8388608
  %x = load volatile i32, ptr addrspace(1) %a
  store volatile i32 %x, ptr addrspace(1) %b
  %y = load volatile <3 x i32>, ptr addrspace(1) %c, align 4
  store volatile <3 x i32> %y, ptr addrspace(1) %d, align 4
  %z = load volatile i8, ptr addrspace(1) %e
  %wide = sext i8 %z to i16
  store volatile i16 %wide, ptr addrspace(1) %p
  ret void
}

define void @uniform_addresses(ptr addrspace(4) inreg %p, i32 inreg %i, ptr addrspace(1) inreg %out) {
  %a = getelementptr i8, ptr addrspace(4) %p, i64 1020
  %b = getelementptr i8, ptr addrspace(4) %p, i64 1024
  %c = getelementptr i8, ptr addrspace(4) %p, i64 1048576
  %index = zext i32 %i to i64
  %d = getelementptr i8, ptr addrspace(4) %p, i64 %index
  %far = getelementptr i8, ptr addrspace(1) %out, i64 16
  %x = load i32, ptr addrspace(4) %a
  store volatile i32 %x, ptr addrspace(1) %far
  %y = load <3 x i32>, ptr addrspace(4) %b, align 4
  %all = call i32 @llvm.vector.reduce.add(<3 x i32> %y)
  store volatile i32 %all, ptr addrspace(1) %out
  %z = load i64, ptr addrspace(4) %c, align 4
  store volatile i64 %z, ptr addrspace(1) %out
  %w = load <2 x i32>, ptr addrspace(4) %d, align 4
  store volatile <2 x i32> %w, ptr addrspace(1) %out
  %h = load i16, ptr addrspace(4) %p, align 2
  %sum = add i16 %h, 77
  store volatile i16 %sum, ptr addrspace(1) %out
  ret void
}

define i32 @local(ptr addrspace(3) %p, i32 %v) {
  %a = getelementptr i8, ptr addrspace(3) %p, i32 16
  %b = getelementptr i8, ptr addrspace(3) %p, i32 65536
  %pair = load volatile <2 x i32>, ptr addrspace(3) %a, align 4
  store volatile <2 x i32> %pair, ptr addrspace(3) %b, align 8
  %four = load volatile <4 x i32>, ptr addrspace(3) %p, align 16
  store volatile <4 x i32> %four, ptr addrspace(3) %a, align 8
  %old = atomicrmw add ptr addrspace(3) %a, i32 %v monotonic
  ret i32 %old
}

define i16 @private(ptr addrspace(5) %p, i32 %i) {
  %array = alloca [8 x i32], addrspace(5)
  %a = getelementptr i8, ptr addrspace(5) %p, i32 16
  %b = getelementptr i8, ptr addrspace(5) %array, i32 16
  %c = getelementptr i32, ptr addrspace(5) %array, i32 %i
  %x = load volatile <2 x i32>, ptr addrspace(5) %a, align 4
  store volatile <2 x i32> %x, ptr addrspace(5) %b, align 4
  %y = load volatile i16, ptr addrspace(5) %c
  ret i16 %y
}

define amdgpu_kernel void @kernel(ptr addrspace(8) %buffer, i32 %offset) {
  %array = alloca [8 x i32], addrspace(5)
  %lane = call i32 @llvm.amdgcn.workitem.id.x()
  %x = call i32 @llvm.amdgcn.raw.ptr.buffer.load.i32(ptr addrspace(8) %buffer, i32 %lane, i32 4, i32 1)
  %slot = getelementptr i32, ptr addrspace(3) @shared, i32 %lane
  store i32 %x, ptr addrspace(3) %slot
  call void @llvm.amdgcn.s.barrier()
  %y = load i32, ptr addrspace(3) @shared
  %odd = trunc i32 %x to i1
  br i1 %odd, label %keep, label %end

keep:
  %element = getelementptr i32, ptr addrspace(5) %array, i32 3
  store volatile i32 %y, ptr addrspace(5) %element
  call void @llvm.amdgcn.raw.ptr.buffer.store.i32(i32 %y, ptr addrspace(8) %buffer, i32 %lane, i32 0, i32 0)
  br label %end

end:
  call void @llvm.amdgcn.raw.ptr.buffer.store.i32(i32 %x, ptr addrspace(8) %buffer, i32 %lane, i32 %offset, i32 2)
  ret void
}
