; mcpu: gfx942 gfx1100
; why: a call, inline assembly and an unmodelled intrinsic keep their place, with eggsel's code around them

declare i32 @callee(i32)

define i32 @mixed(i32 %a, i32 inreg %b) {
  %sum = add i32 %a, %b
  %swizzled = call i32 @llvm.amdgcn.ds.swizzle(i32 %sum, i32 31)
  %doubled = call i32 asm "v_add_f32 $0, $1, $2", "=v,s,v"(i32 %b, i32 %swizzled)
  %called = call i32 @callee(i32 %doubled)
  %r = xor i32 %called, 5
  ret i32 %r
}
