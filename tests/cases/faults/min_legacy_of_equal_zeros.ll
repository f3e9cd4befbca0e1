; mcpu: gfx700
; why: SelectionDAG forms v_min_legacy_f32, which computes x < y ? x : y, from x <= y ? x : y
; report: https://github.com/llvm/llvm-project/pull/220519
; input: x = -0.0, y = +0.0
; expected: -0.0
; forbid: %bb\.0:.*\s+s_waitcnt.*\s+v_min_legacy_f32\w* v0, (v0, v1|v1, v0)\s+s_setpc

target triple = "amdgcn-amd-amdhsa"

define float @min_legacy_of_equal_zeros(float %x, float %y) {
  %c = fcmp ole float %x, %y
  %r = select i1 %c, float %x, float %y
  ret float %r
}
