; mcpu: gfx942
; why: SelectionDAG's LowerDIVREM24 counts sign bits as leading zeros
; report: https://github.com/llvm/llvm-project/pull/196418
; input: a = 0xff000000, b = 0x01000000, c = 0xfffffe00, d = 0x300
; expected: 0xffffffff in element 0
; forbid: v_and_b32\w* v0, 0x7f, v\d+\n(?:(?!\tv_\w+ (?:v0,|v\[0:)).*\n)*?\ts_setpc

target triple = "amdgcn-amd-amdhsa"

define <3 x i32> @udiv_of_sign_extended_with_udiv24(i32 %a, i32 %b, i32 %c, i32 %d) {
  %x = ashr i32 %a, 24
  %y = ashr i32 %b, 24
  %q = udiv i32 %x, %y
  %z = lshr i32 %c, 8
  %w = lshr i32 %d, 8
  %narrow = udiv i32 %z, %w
  %order = call i32 @llvm.ucmp.i32.i32(i32 %c, i32 %d)
  %r0 = insertelement <3 x i32> poison, i32 %q, i32 0
  %r1 = insertelement <3 x i32> %r0, i32 %narrow, i32 1
  %r = insertelement <3 x i32> %r1, i32 %order, i32 2
  ret <3 x i32> %r
}
