; mcpu: gfx700
; why: before gfx8, SelectionDAG passes half and bfloat as f32, while generic MIR uses the low 16 bits of the register
; input: the kernel keeps SelectionDAG's code and passes 1.0 as 0x3f800000
; expected: @extend_half follows llc's calling convention and returns v0 unchanged
; forbid: ^extend_half:(?:(?!v_cvt_f16_f32|s_setpc)[\s\S])*v_cvt_f32_f16

target triple = "amdgcn-amd-amdhsa"

define float @extend_half(half %x) noinline {
  %wide = fpext half %x to float
  ret float %wide
}

define amdgpu_kernel void @store_one(ptr addrspace(1) %out) {
  %one = call float @extend_half(half 1.0)
  store float %one, ptr addrspace(1) %out
  ret void
}
