; mcpu: gfx1030
; why: s_wqm reads every bit of a quad, so the bits of inactive lanes in its operand must be 0
; input: a quad with an inactive lane, in which %x < %y holds in every active lane
; expected: the vote is false; llc computes its operand with v_cmp_nlt_f32
; forbid: s_(?:xor|not)_b32 (\w+), \w+(?:, -1)?\n(?:(?!.*\b\1\b).*\n)*\s*s_wqm_b32 \w+, \1$

target triple = "amdgcn-amd-amdpal"

define amdgpu_ps float @vote_on_inverse(float %x, float %y) {
  %less = fcmp olt float %x, %y
  %not_less = xor i1 %less, true
  %any_in_quad = call i1 @llvm.amdgcn.wqm.vote(i1 %not_less)
  %minimum = select i1 %less, float %x, float 2.0
  %result = select i1 %any_in_quad, float %minimum, float 1.0
  ret float %result
}
