; mcpu: gfx942
; why: SelectionDAG removes an unsigned field extraction whose source has enough sign bits
; report: https://github.com/llvm/llvm-project/pull/216310
; input: x = 0x80000000
; expected: 0xf8 in element 0
; forbid: v_ashrrev_i32\w* v0, 28, v0\n(?:(?!\tv_\w+ (?:v0,|v\[0:)).*\n)*?\ts_setpc

target triple = "amdgcn-amd-amdhsa"

define <2 x i32> @ubfe_of_sign_extended_with_ucmp(i32 %x, i32 %a, i32 %b) {
  %nibble = ashr i32 %x, 28
  %byte = call i32 @llvm.amdgcn.ubfe.i32(i32 %nibble, i32 0, i32 8)
  %order = call i32 @llvm.ucmp.i32.i32(i32 %a, i32 %b)
  %r0 = insertelement <2 x i32> poison, i32 %byte, i32 0
  %r = insertelement <2 x i32> %r0, i32 %order, i32 1
  ret <2 x i32> %r
}
