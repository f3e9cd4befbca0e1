; mcpu: gfx942
; why: SelectionDAG merges both additions into v_addc_co_u32, whose carry includes that of a + b
; report: https://github.com/llvm/llvm-project/pull/204362
; input: a = 0xffffffff, b = 3, c = 0, d = 1
; expected: <3, 0, 1>
; check: proved

target triple = "amdgcn-amd-amdhsa"

define <3 x i32> @carry_out_of_sum_with_ucmp(i32 %a, i32 %b, i32 %c, i32 %d) {
  %difference = call { i32, i1 } @llvm.usub.with.overflow.i32(i32 %c, i32 %d)
  %less = extractvalue { i32, i1 } %difference, 1
  %bit = zext i1 %less to i32
  %sum = add i32 %a, %b
  %pair = call { i32, i1 } @llvm.uadd.with.overflow.i32(i32 %sum, i32 %bit)
  %total = extractvalue { i32, i1 } %pair, 0
  %overflow = extractvalue { i32, i1 } %pair, 1
  %carry = zext i1 %overflow to i32
  %order = call i32 @llvm.ucmp.i32.i32(i32 %a, i32 %d)
  %r0 = insertelement <3 x i32> poison, i32 %total, i32 0
  %r1 = insertelement <3 x i32> %r0, i32 %carry, i32 1
  %r = insertelement <3 x i32> %r1, i32 %order, i32 2
  ret <3 x i32> %r
}
