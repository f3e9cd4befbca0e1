; Functions whose registers have bits that the calling convention does not specify, or that it fixes.

target triple = "amdgcn-amd-amdhsa"

%pair = type { i8, i48 }

define i1 @return_i1() {
  ret i1 -1
}

define i7 @return_i7() {
  ret i7 -1
}

define i8 @return_i8() {
  ret i8 -1
}

define i16 @return_i16() {
  ret i16 -1
}

define i24 @return_i24() {
  ret i24 -1
}

define i33 @return_i33() {
  ret i33 -1
}

define i48 @return_i48() {
  ret i48 -1
}

define i65 @return_i65() {
  ret i65 -1
}

define <2 x i1> @return_v2i1() {
  ret <2 x i1> splat (i1 -1)
}

define <3 x i8> @return_v3i8() {
  ret <3 x i8> splat (i8 -1)
}

define <1 x i16> @return_v1i16() {
  ret <1 x i16> splat (i16 -1)
}

define <3 x i16> @return_v3i16() {
  ret <3 x i16> splat (i16 -1)
}

define <2 x i24> @return_v2i24() {
  ret <2 x i24> splat (i24 -1)
}

define { %pair, ptr addrspace(3), [2 x i1] } @return_aggregate() {
  ret { %pair, ptr addrspace(3), [2 x i1] } { %pair { i8 -1, i48 -1 }, ptr addrspace(3) null, [2 x i1] [i1 true, i1 true] }
}

define range(i8 -3, 0) i8 @"return (quoted)"() {
  ret i8 -1
}

define i48 @shift_i48(i48 %x) {
  %r = ashr i48 %x, 3
  ret i48 %r
}

define i48 @load_i48(ptr addrspace(1) %p) {
  %r = load i48, ptr addrspace(1) %p
  ret i48 %r
}

define <4 x i8> @add_v4i8(<4 x i8> %x) {
  %r = add <4 x i8> %x, splat (i8 -1)
  ret <4 x i8> %r
}

define <3 x i16> @invert_v3i16(<3 x i16> %x) {
  %r = xor <3 x i16> %x, splat (i16 -1)
  ret <3 x i16> %r
}

define i64 @receive_zeroext_i1(<3 x i16> %unused, i1 zeroext %x) {
  %r = zext i1 %x to i64
  ret i64 %r
}

define i64 @receive_signext_i1(<3 x i16> %unused, i1 signext %x) {
  %r = sext i1 %x to i64
  ret i64 %r
}

define i64 @receive_zeroext_i8(<3 x i16> %unused, i8 zeroext %x) {
  %r = zext i8 %x to i64
  ret i64 %r
}

define i64 @receive_signext_i8(<3 x i16> %unused, i8 signext %x) {
  %r = sext i8 %x to i64
  ret i64 %r
}

define i64 @receive_zeroext_i24(<3 x i16> %unused, i24 zeroext %x) {
  %r = zext i24 %x to i64
  ret i64 %r
}

define i64 @receive_signext_i24(<3 x i16> %unused, i24 signext %x) {
  %r = sext i24 %x to i64
  ret i64 %r
}

define i64 @receive_zeroext_i48(<3 x i16> %unused, i48 zeroext %x) {
  %r = zext i48 %x to i64
  ret i64 %r
}

define i64 @receive_signext_i48(<3 x i16> %unused, i48 signext %x) {
  %r = sext i48 %x to i64
  ret i64 %r
}

define i64 @receive_in_sgprs(i32 %unused, i32 inreg %also_unused, i48 inreg signext %x) {
  %r = sext i48 %x to i64
  ret i64 %r
}

define i32 @receive_on_stack(<32 x i32> %unused, i8 zeroext %x, i16 %y, i32 %z) {
  %a = zext i8 %x to i32
  %b = sext i16 %y to i32
  %c = sub i32 %a, %b
  %r = xor i32 %c, %z
  ret i32 %r
}

define void @store_i20(ptr addrspace(1) %p) {
  store i20 -1, ptr addrspace(1) %p
  ret void
}

declare void @callee(i48, i8)

define void @pass_arguments() {
  call void @callee(i48 -1, i8 -1)
  ret void
}

define <3 x half> @negate_v3f16(<3 x half> %x) {
  %r = fneg <3 x half> %x
  ret <3 x half> %r
}

define half @return_f16(half %unused, half %x) {
  ret half %x
}

define bfloat @return_bf16(bfloat %unused, bfloat %x) {
  ret bfloat %x
}
