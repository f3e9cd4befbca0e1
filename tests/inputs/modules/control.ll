; Traps, a switch, and a loop with two entries.
; mcpu: gfx803 gfx942 gfx1100 gfx1201
; counted: s_trap

define amdgpu_kernel void @checked(ptr addrspace(1) %out, i32 %n) {
entry:
  %lane = call i32 @llvm.amdgcn.workitem.id.x()
  switch i32 %lane, label %even [ i32 1, label %odd
                                  i32 9, label %bad ]
even:
  %a = phi i32 [ %lane, %entry ], [ %b.next, %odd ]
  %a.next = add i32 %a, 3
  %enough = icmp ugt i32 %a.next, %n
  br i1 %enough, label %done, label %odd
odd:
  %b = phi i32 [ %n, %entry ], [ %a.next, %even ]
  %b.next = xor i32 %b, 1
  br label %even
bad:
  call void @llvm.trap()
  unreachable
done:
  call void @llvm.debugtrap()
  store i32 %a.next, ptr addrspace(1) %out
  ret void
}

define void @never() {
  unreachable
}
