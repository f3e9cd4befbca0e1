; mcpu: gfx942
; why: SelectionDAG replaces the constant arm with x, which is wrong when x is NaN
; report: https://github.com/llvm/llvm-project/pull/213029
; input: x = NaN
; expected: 3.0
; check: proved

target triple = "amdgcn-amd-amdhsa"

define amdgpu_kernel void @k(ptr addrspace(1) noalias %out, ptr addrspace(1) noalias %in) {
  %tid = call i32 @llvm.amdgcn.workitem.id.x()
  %i = getelementptr [256 x i8], ptr addrspace(1) %in, i32 %tid
  %o = getelementptr [256 x i8], ptr addrspace(1) %out, i32 %tid
  %j = getelementptr i8, ptr addrspace(1) %i, i64 4
  %x = load float, ptr addrspace(1) %i
  %y = load float, ptr addrspace(1) %j
  %c = fcmp one float %x, 3.0
  %r = select i1 %c, float %y, float 3.0
  store float %r, ptr addrspace(1) %o
  ret void
}
