; mcpu: gfx942
; flags: --from generic -verify-machineinstrs
; why: the legalizer leaves $noreg in a 128-bit product, which llc's verifier rejects before eggsel can repair it
; check: eggsel-code
; check: proved

target triple = "amdgcn-amd-amdhsa"

define i128 @multiply_wide(i64 %x, i64 %y) {
  %a = zext i64 %x to i128
  %b = zext i64 %y to i128
  %product = mul i128 %a, %b
  ret i128 %product
}
