; Names that need quotes in IR, in MIR's YAML or in assembly, and some that YAML would take for other things.
; mcpu: gfx942 gfx1100
; counted: s_swappc

@"größe, (a) = b; c" = addrspace(1) global i32 7
@0 = private addrspace(4) constant [3 x i8] c"\FF;\00"

define hidden i32 @"naïve::加法 'x' #1"(i32 %"ä b") noinline {
"der Anfang: hier":
  %"1 + 1" = load i32, ptr addrspace(1) @"größe, (a) = b; c"
  %r = add i32 %"ä b", %"1 + 1"
  ret i32 %r
}

define ptr addrspace(4) @null() {
  ret ptr addrspace(4) @0
}

define i32 @true(i32 %x) {
  %r = mul i32 %x, 3
  ret i32 %r
}

define i32 @"007"(i32 %x) {
  %r = mul i32 %x, 5
  ret i32 %r
}

define i32 @"1e3"(i32 %x) {
  %r = mul i32 %x, 9
  ret i32 %r
}

define amdgpu_kernel void @"ядро.1"(ptr addrspace(1) %"выход", i32 %x) {
  %"my slot" = alloca i32, addrspace(5)
  store volatile i32 %x, ptr addrspace(5) %"my slot"
  %r = call i32 @"naïve::加法 'x' #1"(i32 %x)
  store i32 %r, ptr addrspace(1) %"выход"
  ret void
}
