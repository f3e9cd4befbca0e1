; mcpu: gfx942
; why: llc's MIR parser raises the frame's alignment to that of a stack argument
; expected: ScratchSize of at most 8 for @get_last_element, as with llc
; forbid: ; ScratchSize: (9|\d\d+)$

target triple = "amdgcn-amd-amdhsa"

define i32 @get_last_element(<32 x i32> %registers) {
  %last = extractelement <32 x i32> %registers, i32 31
  ret i32 %last
}

define i32 @sum_bytes(i32 %word) {
  %bytes = bitcast i32 %word to <4 x i8>
  %wide = zext <4 x i8> %bytes to <4 x i32>
  %sum = call i32 @llvm.vector.reduce.add.v4i32(<4 x i32> %wide)
  ret i32 %sum
}
