; mcpu: gfx942
; why: for an LDS global in a non-kernel function, GlobalISel's legalizer emits a trap and an undefined address; SelectionDAG uses the absolute address
; source: llvm/lib/Target/AMDGPU/AMDGPULegalizerInfo.cpp:3144 (legalizeGlobalValue)
; expected: ds_read_b32 from the address of @tile, and no trap
; forbid: s_trap
; require: ds_read

target triple = "amdgcn-amd-amdhsa"

@tile = internal addrspace(3) global [64 x i32] poison, align 4

define internal i32 @compare_with_tile(i32 %pixels, i32 %total) noinline {
  %reference = load <4 x i8>, ptr addrspace(3) @tile
  %candidate = bitcast i32 %pixels to <4 x i8>
  %reference.wide = zext <4 x i8> %reference to <4 x i32>
  %candidate.wide = zext <4 x i8> %candidate to <4 x i32>
  %difference = sub nsw <4 x i32> %reference.wide, %candidate.wide
  %distance = call <4 x i32> @llvm.abs.v4i32(<4 x i32> %difference, i1 true)
  %sum = call i32 @llvm.vector.reduce.add.v4i32(<4 x i32> %distance)
  %result = add i32 %sum, %total
  ret i32 %result
}

define amdgpu_kernel void @match_block(ptr addrspace(1) %out, i32 %pixels, i32 %total) {
  %id = call i32 @llvm.amdgcn.workitem.id.x()
  %slot = getelementptr [64 x i32], ptr addrspace(3) @tile, i32 0, i32 %id
  store i32 %id, ptr addrspace(3) %slot
  %cost = call i32 @compare_with_tile(i32 %pixels, i32 %total)
  store i32 %cost, ptr addrspace(1) %out
  ret void
}
