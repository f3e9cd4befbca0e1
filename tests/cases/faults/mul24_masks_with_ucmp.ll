; mcpu: gfx1030
; why: SelectionDAG drops both 24-bit masks
; report: https://github.com/llvm/llvm-project/pull/198729
; input: a = 0x1000000, b = 1, c = 0, d = 0, e = 0
; expected: 0
; check: proved

target triple = "amdgcn-amd-amdhsa"

define i64 @mul24_masks_with_ucmp(i32 %a, i32 %b, i64 %c, i32 %d, i32 %e) {
  %i = and i32 %a, 16777215
  %j = and i32 %b, 16777215
  %x = zext i32 %i to i64
  %y = zext i32 %j to i64
  %p = mul i64 %x, %y
  %sum = add i64 %p, %c
  %order = call i64 @llvm.ucmp.i64.i32(i32 %d, i32 %e)
  %r = xor i64 %sum, %order
  ret i64 %r
}
