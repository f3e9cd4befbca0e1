; Atomics and fences, whose scopes and orderings become cache controls after selection.
; mcpu: gfx700 gfx900 gfx90a gfx942 gfx1100 gfx1201
; counted: _atomic_ ds_add_rtn buffer_wb buffer_inv buffer_gl global_inv global_wb glc sc1 scope:

@counter = addrspace(3) global i32 poison

define void @orderings(ptr addrspace(1) %p, ptr %flat, i32 %x, i64 %y) {
  %a = atomicrmw add ptr addrspace(1) %p, i32 %x syncscope("agent") acq_rel, !amdgpu.no.fine.grained.memory !0
  fence syncscope("workgroup") release
  %b = load atomic i32, ptr addrspace(1) %p seq_cst, align 4
  %c = cmpxchg ptr addrspace(1) %p, i32 %a, i32 %b syncscope("agent") acquire monotonic
  %won = extractvalue { i32, i1 } %c, 1
  %z = select i1 %won, i64 %y, i64 0
  %d = atomicrmw xchg ptr %flat, i64 %z syncscope("agent-one-as") monotonic, !noalias.addrspace !1
  fence seq_cst
  %e = trunc i64 %d to i32
  store atomic i32 %e, ptr addrspace(1) %p syncscope("agent") release, align 4
  ret void
}

define float @loops(ptr addrspace(1) %p, ptr addrspace(1) %q, float %x, i8 %y) {
  %a = atomicrmw fadd ptr addrspace(1) %p, float %x syncscope("agent") monotonic
  %b = atomicrmw nand ptr addrspace(1) %q, i8 %y syncscope("agent") monotonic
  ret float %a
}

; LLVM's atomic optimizer makes one lane act for the wave.
define amdgpu_kernel void @ticket(ptr addrspace(1) %out) {
  %lane = call i32 @llvm.amdgcn.workitem.id.x()
  %ticket = atomicrmw add ptr addrspace(3) @counter, i32 %lane syncscope("workgroup") monotonic
  %at = getelementptr i32, ptr addrspace(1) %out, i32 %lane
  store volatile i32 %ticket, ptr addrspace(1) %at
  ret void
}

!0 = !{}
!1 = !{i32 5, i32 6}
