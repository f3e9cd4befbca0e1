; Inline assembly with each kind of operand, and assembly at the level of the module.
; mcpu: gfx900 gfx942 gfx1100
; counted: ;;#ASMSTART v_sad_u8 v_bfrev_b32 s_brev_b64 s_sleep v_not_b32
; has: eggsel_marker

module asm ".set eggsel_marker, 7"

define amdgpu_kernel void @operands(ptr addrspace(1) %out, i64 %s) {
  %lane = call i32 @llvm.amdgcn.workitem.id.x()
  %low = trunc i64 %s to i32
  %a = call i32 asm "v_sad_u8 $0, $1, $2, $3 ; a \22comment\22, with = and (", "=&v,v,s,i"(i32 %lane, i32 %low, i32 3)
  %b = call i32 asm "v_bfrev_b32 $0, $0", "=v,0"(i32 %a)
  %c = call i64 asm "s_brev_b64 $0, $1", "=s,s"(i64 %s)
  call void asm sideeffect "s_sleep 1\0A\09s_sleep 2", "~{memory},~{vcc},~{v7},~{s20}"()
  %pair = call { i32, float } asm "v_not_b32 $0, v9\0A\09v_mov_b32 $1, 1.0", "={v8},=v,{v9}"(i32 %b)
  %d = extractvalue { i32, float } %pair, 0
  %wide = zext i32 %d to i64
  %r = add i64 %wide, %c
  store i64 %r, ptr addrspace(1) %out
  ret void
}

define <2 x half> @tied_vector(<2 x half> %x, <4 x float> %y, ptr addrspace(1) %out) {
  %a = call <2 x half> asm sideeffect "; $0", "=v,0"(<2 x half> %x)
  %b = call <4 x float> asm sideeffect "; $0", "=v,0"(<4 x float> %y)
  store <4 x float> %b, ptr addrspace(1) %out
  %r = fadd <2 x half> %a, %x
  ret <2 x half> %r
}
