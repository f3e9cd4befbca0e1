; mcpu: gfx942 gfx1201
; why: scalar loads near each other become one, but none may reach memory that is not known to be there

; The arguments of the later block come with the first load.
define amdgpu_kernel void @arguments(ptr addrspace(1) %out, i32 %n, i32 %unused, i32 %a, i32 %b, ptr addrspace(1) %in) {
  %id = call i32 @llvm.amdgcn.workitem.id.x()
  %inside = icmp ult i32 %id, %n
  br i1 %inside, label %body, label %done
body:
  %from = getelementptr i32, ptr addrspace(1) %in, i32 %id
  %x = load i32, ptr addrspace(1) %from
  %y = xor i32 %x, %b
  %to = getelementptr i32, ptr addrspace(1) %out, i32 %id
  store i32 %y, ptr addrspace(1) %to
  br label %done
done:
  ret void
}

; Bytes 0 and 28 are read, so those between can be.
define i32 @gap(ptr addrspace(4) inreg %p) {
  %a = load i32, ptr addrspace(4) %p
  %q = getelementptr i8, ptr addrspace(4) %p, i64 28
  %b = load i32, ptr addrspace(4) %q
  %r = add i32 %a, %b
  ret i32 %r
}

; Eight dwords from either end could cross into another page.
define i32 @short_of_eight(ptr addrspace(4) inreg %p) {
  %a = load i32, ptr addrspace(4) %p
  %q = getelementptr i8, ptr addrspace(4) %p, i64 24
  %b = load i32, ptr addrspace(4) %q
  %r = add i32 %a, %b
  ret i32 %r
}

; The branch may be what makes the second load safe.
define i32 @guarded(ptr addrspace(4) inreg %p) {
entry:
  %length = load i32, ptr addrspace(4) %p
  %has = icmp ugt i32 %length, 3
  br i1 %has, label %read, label %done
read:
  %q = getelementptr i8, ptr addrspace(4) %p, i64 12
  %b = load i32, ptr addrspace(4) %q
  br label %done
done:
  %r = phi i32 [ 0, %entry ], [ %b, %read ]
  ret i32 %r
}
