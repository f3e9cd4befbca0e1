; mcpu: gfx942
; why: without alias information, no load of an expanded memcpy can move above one of its stores
; expected: several loads in flight; llc issues all eight and has no vmcnt(0) wait between the first load and the last store
; forbid: global_load(?:(?:(?!vmcnt\(0\))[\s\S])*vmcnt\(0\)){4}[\s\S]*global_store

target triple = "amdgcn-amd-amdhsa"

define void @copy_128_bytes(ptr addrspace(1) %destination, ptr addrspace(1) %source) {
  call void @llvm.memcpy.p1.p1.i64(ptr addrspace(1) align 4 %destination, ptr addrspace(1) align 4 %source, i64 128, i1 false)
  ret void
}
