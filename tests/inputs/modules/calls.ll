; Calls of each kind, with arguments in registers, in SGPRs and on the stack.
; mcpu: gfx803 gfx942 gfx1100
; falls-back: gfx803
; counted: s_swappc s_setpc
; has: .amdhsa_uses_dynamic_stack

@table = addrspace(4) constant [2 x ptr] [ptr @fibonacci, ptr @twice]
@doubled = alias i32 (i32), ptr @twice

declare i32 @outside(i32 inreg, <2 x half>, i1 zeroext, i16 signext)

define i32 @fibonacci(i32 %n) noinline {
  %small = icmp ult i32 %n, 2
  br i1 %small, label %done, label %more
more:
  %n1 = sub i32 %n, 1
  %n2 = sub i32 %n, 2
  %a = call i32 @fibonacci(i32 %n1)
  %b = call i32 @fibonacci(i32 %n2)
  %sum = add i32 %a, %b
  br label %done
done:
  %r = phi i32 [ %n, %0 ], [ %sum, %more ]
  ret i32 %r
}

define hidden i32 @twice(i32 %n) noinline {
  %r = shl i32 %n, 1
  ret i32 %r
}

define i32 @tail(i32 %n) {
  %m = xor i32 %n, 5
  %r = tail call i32 @twice(i32 %m)
  ret i32 %r
}

define internal { i64, float } @spread(<32 x i32> %wide, ptr addrspace(5) byval([3 x i32]) %copy, i64 %last) noinline {
  %x = extractelement <32 x i32> %wide, i32 31
  %y = load i32, ptr addrspace(5) %copy
  %id = call i32 @llvm.amdgcn.workitem.id.y()
  %xy = add i32 %x, %y
  %sum = add i32 %xy, %id
  %f = uitofp i32 %sum to float
  %first = insertvalue { i64, float } poison, i64 %last, 0
  %both = insertvalue { i64, float } %first, float %f, 1
  ret { i64, float } %both
}

define amdgpu_kernel void @caller(ptr addrspace(1) %out, i32 %n, <2 x half> %h) {
  %copy = alloca [3 x i32], addrspace(5)
  %lane = call i32 @llvm.amdgcn.workitem.id.x()
  store i32 %lane, ptr addrspace(5) %copy
  %which = and i32 %lane, 1
  %slot = getelementptr ptr, ptr addrspace(4) @table, i32 %which
  %callee = load ptr, ptr addrspace(4) %slot
  %a = call i32 %callee(i32 %n)
  %odd = trunc i32 %a to i1
  %short = trunc i32 %a to i16
  %b = call i32 @outside(i32 inreg %n, <2 x half> %h, i1 zeroext %odd, i16 signext %short)
  %wide = insertelement <32 x i32> zeroinitializer, i32 %b, i32 31
  %pair = call { i64, float } @spread(<32 x i32> %wide, ptr addrspace(5) byval([3 x i32]) %copy, i64 7)
  store { i64, float } %pair, ptr addrspace(1) %out
  ret void
}
