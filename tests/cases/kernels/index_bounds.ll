; mcpu: gfx942 gfx1100

define i32 @in_range(i32 %x, i32 inreg %n) {
  %low = icmp sgt i32 %x, -1
  %high = icmp slt i32 %x, %n
  %both = and i1 %low, %high
  %r = select i1 %both, i32 %x, i32 0
  ret i32 %r
}

define i32 @clamped_twice(i32 %x, i32 inreg %m, i32 inreg %n) {
  %a = call i32 @llvm.smax.i32(i32 %x, i32 0)
  %b = call i32 @llvm.smin.i32(i32 %a, i32 %m)
  %c = call i32 @llvm.smax.i32(i32 %b, i32 0)
  %d = call i32 @llvm.smin.i32(i32 %c, i32 %n)
  ret i32 %d
}

define ptr addrspace(1) @element(ptr addrspace(1) %p, i64 %i) {
  %r = getelementptr [65 x i32], ptr addrspace(1) %p, i64 %i
  ret ptr addrspace(1) %r
}

; The freeze hides nothing of its operand, although another value may be undefined.
define i64 @frozen(i32 %x, i64 %y, i1 inreg %c, ptr addrspace(1) %p) {
entry:
  br i1 %c, label %read, label %join
read:
  %loaded = load volatile i32, ptr addrspace(1) %p
  br label %join
join:
  %maybe = phi i32 [ poison, %entry ], [ %loaded, %read ]
  store i32 %maybe, ptr addrspace(1) %p
  %wide = zext i32 %x to i64
  %fixed = freeze i64 %wide
  %r = mul i64 %fixed, %y
  ret i64 %r
}
