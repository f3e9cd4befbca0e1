; mcpu: gfx942
; why: the returning form of an atomic makes the wave receive data that it does not need
; input: any
; expected: ds_pk_add_f16, as with llc
; forbid: ds_pk_add_rtn_f16

target triple = "amdgcn-amd-amdhsa"

define void @unused_packed_atomic_result(ptr addrspace(3) %p, <2 x half> %x) {
  %old = atomicrmw fadd ptr addrspace(3) %p, <2 x half> %x monotonic
  ret void
}
