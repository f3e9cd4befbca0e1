; mcpu: gfx942
; why: SIPreEmitPeephole deletes the s_and_b64 that defines SCC for s_cselect_b32
; report: https://github.com/llvm/llvm-project/issues/215745
; input: any, with u0 != u1
; expected: u0 if x < y, and otherwise u1
; forbid: \A(?:(?!^\ts_(?!load|wait|mov|nop|setreg|cselect|delay|clause))[\s\S])*?^\ts_cselect

target triple = "amdgcn-amd-amdhsa"

define amdgpu_kernel void @k(ptr addrspace(1) noalias %out, ptr addrspace(1) noalias %in, i32 %u0, i32 %u1, i32 %u2) {
entry:
  %tid = call i32 @llvm.amdgcn.workitem.id.x()
  %i = getelementptr [256 x i8], ptr addrspace(1) %in, i32 %tid
  %o = getelementptr [256 x i8], ptr addrspace(1) %out, i32 %tid
  call void @llvm.set.rounding(i32 1)
  %x = load i64, ptr addrspace(1) %in
  %j = getelementptr i8, ptr addrspace(1) %in, i64 8
  %y = load i64, ptr addrspace(1) %j
  %c = icmp slt i64 %x, %y
  %s = select i1 %c, i32 %u0, i32 %u1
  store i32 %s, ptr addrspace(1) %o
  br i1 %c, label %join, label %then
then:
  %p = getelementptr i8, ptr addrspace(1) %o, i64 8
  store i32 %u2, ptr addrspace(1) %p
  br label %join
join:
  ret void
}
