; mcpu: gfx942
; expected: the generic candidate has code, so --from generic --no-fallback succeeds
; flags: --from generic
; check: eggsel-code

target triple = "amdgcn-amd-amdhsa"

define amdgpu_kernel void @ml_kernel_arguments_with_pass_through(ptr addrspace(1) %out, i32 %a, i32 %b, i32 %c, i32 %d, i32 %e, i32 %f, [32 x i32] %unused, i32 %g) {
  %id = call i32 @llvm.amdgcn.workitem.id.x()
  %sum1 = add i32 %id, %a
  %sum2 = mul i32 %sum1, %b
  %sum3 = xor i32 %sum2, %c
  %sum4 = mul i32 %sum3, %d
  %sum5 = xor i32 %sum4, %e
  %sum6 = mul i32 %sum5, %f
  %other = call i32 @llvm.amdgcn.ds.bpermute(i32 %g, i32 %sum6)
  store i32 %other, ptr addrspace(1) %out
  ret void
}
