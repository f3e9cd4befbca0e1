; mcpu: gfx942
; why: LLVM's narrow division is wrong for the first function, and right for the 20-bit operands of the second
; expected: at most 25 VALU instructions in @divide_narrow_i64; llc has 17
; forbid: ^divide_narrow_i64:.*\n(?:(?:(?!\tv_|\.Lfunc_end).*\n)*\tv_.*\n){26}

target triple = "amdgcn-amd-amdhsa"

define i32 @divide_24_bits(i32 %a, i32 %b) {
  %dividend = and i32 %a, 16777215
  %divisor = and i32 %b, 16777215
  %quotient = udiv i32 %dividend, %divisor
  ret i32 %quotient
}

define i64 @divide_narrow_i64(i64 %a, i64 %b) {
  %dividend = ashr i64 %a, 44
  %divisor = ashr i64 %b, 44
  %quotient = sdiv i64 %dividend, %divisor
  ret i64 %quotient
}
