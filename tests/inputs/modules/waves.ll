; Code that reads other lanes, among them lanes that are not active.
; mcpu: gfx900 gfx942 gfx1030 gfx1100
; counted: row_shr:1 row_shr:2 quad_perm ds_bpermute ds_swizzle
; has: s_or_saveexec v_readlane_b32

define amdgpu_kernel void @scan(ptr addrspace(1) %data, i32 %n) {
  %lane = call i32 @llvm.amdgcn.workitem.id.x()
  %inside = icmp ult i32 %lane, %n
  br i1 %inside, label %work, label %done
work:
  %at = getelementptr i32, ptr addrspace(1) %data, i32 %lane
  %x = load i32, ptr addrspace(1) %at
  %all = call i32 @llvm.amdgcn.set.inactive.i32(i32 %x, i32 0)
  %left = call i32 @llvm.amdgcn.update.dpp.i32(i32 0, i32 %all, i32 273, i32 15, i32 15, i1 false)
  %two = add i32 %all, %left
  %far = call i32 @llvm.amdgcn.update.dpp.i32(i32 0, i32 %two, i32 274, i32 15, i32 15, i1 false)
  %four = add i32 %two, %far
  %last = call i32 @llvm.amdgcn.readlane.i32(i32 %four, i32 15)
  %total = call i32 @llvm.amdgcn.strict.wwm.i32(i32 %last)
  %own = call i32 @llvm.amdgcn.strict.wwm.i32(i32 %four)
  %r = sub i32 %total, %own
  store i32 %r, ptr addrspace(1) %at
  br label %done
done:
  ret void
}

define float @shuffles(float %x, i32 %from) {
  %swapped = call float @llvm.amdgcn.update.dpp.f32(float poison, float %x, i32 177, i32 15, i32 15, i1 true)
  %sum = fadd float %x, %swapped
  %bits = bitcast float %sum to i32
  %a = call i32 @llvm.amdgcn.ds.bpermute(i32 %from, i32 %bits)
  %b = call i32 @llvm.amdgcn.ds.swizzle(i32 %a, i32 16415)
  %positive = fcmp ogt float %sum, 0.0
  %votes = call i64 @llvm.amdgcn.ballot.i64(i1 %positive)
  %count = call i64 @llvm.ctpop.i64(i64 %votes)
  %short = trunc i64 %count to i32
  %most = call i32 @llvm.amdgcn.wave.reduce.umax.i32(i32 %b, i32 0)
  %c = add i32 %most, %short
  %r = bitcast i32 %c to float
  ret float %r
}
