; Functions for tests/search.rs. No rule gives the best code for any of them.

define i32 @shuffle_bytes(i32 %a, i32 %b) {
  %x = bitcast i32 %a to <4 x i8>
  %y = bitcast i32 %b to <4 x i8>
  %s = shufflevector <4 x i8> %x, <4 x i8> %y, <4 x i32> <i32 6, i32 1, i32 7, i32 0>
  %r = bitcast <4 x i8> %s to i32
  ret i32 %r
}

define i32 @constant_table(i32 %codes) {
  %m = and i32 %codes, 117901063
  %i = bitcast i32 %m to <4 x i8>
  %w = zext <4 x i8> %i to <4 x i64>
  %n = shl <4 x i64> %w, splat (i64 3)
  %s = lshr <4 x i64> splat (i64 u0x4C4844403C383000), %n
  %t = trunc <4 x i64> %s to <4 x i8>
  %r = bitcast <4 x i8> %t to i32
  ret i32 %r
}

define i32 @floor_average(i32 %a, i32 %b) {
  %both = and i32 %a, %b
  %either = xor i32 %a, %b
  %high = and i32 %either, u0xFEFEFEFE
  %half = lshr i32 %high, 1
  %r = add i32 %both, %half
  ret i32 %r
}

define i32 @halfword_distances(<2 x i16> %a, <2 x i16> %b, i32 %sum) {
  %high = call <2 x i16> @llvm.umax(<2 x i16> %a, <2 x i16> %b)
  %low = call <2 x i16> @llvm.umin(<2 x i16> %a, <2 x i16> %b)
  %d = sub <2 x i16> %high, %low
  %w = zext <2 x i16> %d to <2 x i32>
  %s = call i32 @llvm.vector.reduce.add(<2 x i32> %w)
  %r = add i32 %s, %sum
  ret i32 %r
}

define i32 @almost_distances(<2 x i16> %a, <2 x i16> %b, i32 %sum) {
  %high = call <2 x i16> @llvm.umax(<2 x i16> %a, <2 x i16> %b)
  %low = call <2 x i16> @llvm.umin(<2 x i16> %a, <2 x i16> %b)
  %d = sub <2 x i16> %high, %low
  %w = zext <2 x i16> %d to <2 x i32>
  %s = call i32 @llvm.vector.reduce.add(<2 x i32> %w)
  %t = add i32 %s, %sum
  %turned = call i32 @llvm.fshl(i32 %sum, i32 %sum, i32 7)
  %mixed = add i32 %turned, %sum
  %rare = icmp eq i32 %mixed, 2026127697
  %r = select i1 %rare, i32 0, i32 %t
  ret i32 %r
}

define i32 @signed_dot4(i32 %a, i32 %b, i32 %sum) {
  %x = bitcast i32 %a to <4 x i8>
  %y = bitcast i32 %b to <4 x i8>
  %xw = sext <4 x i8> %x to <4 x i32>
  %yw = sext <4 x i8> %y to <4 x i32>
  %p = mul <4 x i32> %xw, %yw
  %s = call i32 @llvm.vector.reduce.add(<4 x i32> %p)
  %r = add i32 %s, %sum
  ret i32 %r
}

define i32 @zero_bytes(i32 %a) {
  %x = bitcast i32 %a to <4 x i8>
  %c = icmp ne <4 x i8> %x, splat (i8 32)
  %m = sext <4 x i1> %c to <4 x i8>
  %r = bitcast <4 x i8> %m to i32
  ret i32 %r
}

define i32 @add_bytes(i32 %a, i32 %b) {
  %x = bitcast i32 %a to <4 x i8>
  %y = bitcast i32 %b to <4 x i8>
  %s = add <4 x i8> %x, %y
  %r = bitcast <4 x i8> %s to i32
  ret i32 %r
}

define <2 x i16> @saturate_pair(<2 x float> %x) {
  %r = call <2 x i16> @llvm.fptoui.sat.v2i16.v2f32(<2 x float> %x)
  ret <2 x i16> %r
}

define amdgpu_ps i32 @clear_bit(i32 inreg %flags, i32 inreg %slot) {
  %bit = shl i32 1, %slot
  %keep = xor i32 %bit, -1
  %r = and i32 %keep, %flags
  ret i32 %r
}

; Each byte of %b where that of %a is not zero.
define i32 @three_in_a_chain(i32 %a, i32 %b) {
  %x = bitcast i32 %a to <4 x i8>
  %y = bitcast i32 %b to <4 x i8>
  %c = icmp ne <4 x i8> %x, zeroinitializer
  %m = select <4 x i1> %c, <4 x i8> %y, <4 x i8> zeroinitializer
  %r = bitcast <4 x i8> %m to i32
  ret i32 %r
}
