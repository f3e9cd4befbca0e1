; mcpu: gfx1010
; why: in WGP mode on gfx10.1, a multi-dword flat access that is not naturally aligned must be split into dwords, because it may address LDS
; source: FeatureLdsMisalignedBug in llvm/lib/Target/AMDGPU/AMDGPU.td
; expected: four flat_load_dword, as llc emits
; forbid: flat_load_dwordx[234]

target triple = "amdgcn-amd-amdhsa"

define <4 x i32> @load_four_dwords(ptr %source) {
  %value = load <4 x i32>, ptr %source, align 4
  ret <4 x i32> %value
}
