; mcpu: gfx950
; why: SelectionDAG's v_bitop3_b32 table is wrong, and only generic MIR for llvm.nearbyint shows that
; expected: %result = %q & ~(%p & %s)
; check: proved

target triple = "amdgcn-amd-amdhsa"

define amdgpu_kernel void @k(ptr addrspace(1) noalias %out, ptr addrspace(1) noalias %in) {
  %id = call i32 @llvm.amdgcn.workitem.id.x()
  %i = getelementptr [256 x i8], ptr addrspace(1) %in, i32 %id
  %o = getelementptr [256 x i8], ptr addrspace(1) %out, i32 %id
  %words = load <4 x i32>, ptr addrspace(1) %i
  %p = extractelement <4 x i32> %words, i32 0
  %q = extractelement <4 x i32> %words, i32 1
  %s = extractelement <4 x i32> %words, i32 2
  %bits = extractelement <4 x i32> %words, i32 3
  %pq = and i32 %p, %q
  %all = and i32 %pq, %s
  %any = or i32 %all, %q
  %result = xor i32 %any, %all
  store i32 %result, ptr addrspace(1) %o
  %x = bitcast i32 %bits to float
  %rounded = call float @llvm.nearbyint.f32(float %x)
  %o.rounded = getelementptr i8, ptr addrspace(1) %o, i64 16
  store float %rounded, ptr addrspace(1) %o.rounded
  ret void
}
