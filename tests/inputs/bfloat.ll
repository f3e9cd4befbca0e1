; Each operation on bfloat that eggsel rewrites for the translator, and the subvector intrinsics.
target triple = "amdgcn-amd-amdhsa"

define bfloat @arithmetic(bfloat %a, bfloat %b) {
  %sum = fadd bfloat %a, %b
  %difference = fsub nsz bfloat %sum, 0xR3FC0
  %opposite = fneg bfloat %difference
  ret bfloat %opposite
}

define <2 x bfloat> @product(<2 x bfloat> %a, <2 x bfloat> %b) {
  %size = call <2 x bfloat> @llvm.fabs.v2bf16(<2 x bfloat> noundef %b)
  %wide = fpext <2 x bfloat> %size to <2 x float>
  %other = fpext <2 x bfloat> %a to <2 x float>
  %product = fmul <2 x float> %wide, %other
  %r = fptrunc <2 x float> %product to <2 x bfloat>
  ret <2 x bfloat> %r
}

define bfloat @rounding(float %x) {
  %r = fptrunc float %x to bfloat
  ret bfloat %r
}

define i32 @compares(bfloat %a, bfloat %b) {
  %largest = tail call bfloat @llvm.maxnum.bf16(bfloat %a, bfloat 0xR4100)
  %less = fcmp ult bfloat %largest, %b
  %whole = fptosi bfloat %a to i32
  %r = select i1 %less, i32 %whole, i32 -1
  ret i32 %r
}

define <2 x i32> @subvectors(<2 x i32> %bits, <2 x bfloat> %part) {
  %whole = bitcast <2 x i32> %bits to <4 x bfloat>
  %high = call <2 x bfloat> @llvm.vector.extract.v2bf16.v4bf16(<4 x bfloat> %whole, i64 2)
  %moved = call <4 x bfloat> @llvm.vector.insert.v4bf16.v2bf16(<4 x bfloat> %whole, <2 x bfloat> %high, i64 0)
  %both = call <4 x bfloat> @llvm.vector.insert.v4bf16.v2bf16(<4 x bfloat> %moved, <2 x bfloat> %part, i64 2)
  %r = bitcast <4 x bfloat> %both to <2 x i32>
  ret <2 x i32> %r
}

define void @buffers(ptr addrspace(8) inreg %buffer, i32 %offset) {
  %v = call <2 x bfloat> @llvm.amdgcn.raw.ptr.buffer.load.v2bf16(ptr addrspace(8) %buffer, i32 %offset, i32 0, i32 0)
  %twice = fadd <2 x bfloat> %v, splat (bfloat 0xR4000)
  call void @llvm.amdgcn.raw.ptr.buffer.store.v2bf16(<2 x bfloat> %twice, ptr addrspace(8) %buffer, i32 %offset, i32 0, i32 0)
  ret void
}

define <8 x bfloat> @returned(ptr addrspace(1) %p) {
  %r = load <8 x bfloat>, ptr addrspace(1) %p
  ret <8 x bfloat> %r
}
