; mcpu: gfx1100
; why: v_dot2_f16_f16 replicates an inline constant into both halves, so the operand 2.0 means <2.0, 2.0>
; source: RDNA3 ISA reference, section 7.2.1; the hardware behaviour rests on that source and was not observed on a GPU; llc 22 has the same fault
; input: %pair = <1.0, 1.0>, %addend = 0.0
; expected: 2.0, with <2.0, 0.0> in a register
; forbid: v_dot2_f16_f16.*, 2\.0\b

target triple = "amdgcn-amd-amdhsa"

define half @double_low_element(<2 x half> %pair, half %addend) {
  %result = call half @llvm.amdgcn.fdot2.f16.f16(<2 x half> %pair, <2 x half> <half 2.0, half 0.0>, half %addend)
  ret half %result
}
