; mcpu: gfx950
; why: SelectionDAG's v_bitop3_b32 table is wrong, also in a function that sets the rounding mode
; expected: %result = %q & ~(%p & %s)
; forbid: bitop3:0x66

target triple = "amdgcn-amd-amdhsa"

define amdgpu_kernel void @k(ptr addrspace(1) noalias %out, ptr addrspace(1) noalias %in) {
entry:
  %id = call i32 @llvm.amdgcn.workitem.id.x()
  %i = getelementptr [256 x i8], ptr addrspace(1) %in, i32 %id
  %o = getelementptr [256 x i8], ptr addrspace(1) %out, i32 %id
  %words = load <3 x i32>, ptr addrspace(1) %i
  %p = extractelement <3 x i32> %words, i32 0
  %q = extractelement <3 x i32> %words, i32 1
  %s = extractelement <3 x i32> %words, i32 2
  %pq = and i32 %p, %q
  %all = and i32 %pq, %s
  %any = or i32 %all, %q
  %result = xor i32 %any, %all
  store i32 %result, ptr addrspace(1) %o
  %key = load i64, ptr addrspace(1) %in
  %is_selected = icmp eq i64 %key, 81985529216486895
  br i1 %is_selected, label %set_mode, label %exit

set_mode:
  call void @llvm.set.rounding(i32 1)
  br label %exit

exit:
  ret void
}
