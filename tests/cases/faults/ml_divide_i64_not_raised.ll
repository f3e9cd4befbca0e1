; mcpu: gfx942
; expected: the selected candidate has code
; flags: --from selected
; check: eggsel-code

target triple = "amdgcn-amd-amdhsa"

define i64 @ml_divide_i64_not_raised(i64 %index, i64 %row_length) {
  %row = sdiv i64 %index, %row_length
  ret i64 %row
}
