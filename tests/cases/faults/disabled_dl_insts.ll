; mcpu: gfx942
; flags: -mattr=-dl-insts
; why: -mattr turns off dl-insts, so its instructions must not be selected
; forbid: v_xnor_b32

target triple = "amdgcn-amd-amdhsa"

define i32 @compute_xnor(i32 %a, i32 %b) {
  %different = xor i32 %a, %b
  %equal = xor i32 %different, -1
  ret i32 %equal
}
