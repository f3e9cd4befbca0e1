; mcpu: gfx950
; why: the "target-features" attribute turns off packed-fp32-ops, so its instructions must not be selected
; forbid: v_pk_(add|mul|fma)_f32

target triple = "amdgcn-amd-amdhsa"

define void @square_pair(ptr addrspace(1) %address) #0 {
  %pair = load <2 x float>, ptr addrspace(1) %address
  %squares = fmul <2 x float> %pair, %pair
  store <2 x float> %squares, ptr addrspace(1) %address
  ret void
}

attributes #0 = { "target-features"="-packed-fp32-ops" }
