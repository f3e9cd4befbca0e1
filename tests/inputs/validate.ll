; Functions for the validator to prove, and to mutate.

target triple = "amdgcn-amd-amdhsa"

@shared = internal addrspace(3) global [64 x i32] poison

; A uniform counter and a boolean leave a divergent loop.
define i32 @search(i32 %limit, i32 %key) {
entry:
  br label %loop
loop:
  %i = phi i32 [ 0, %entry ], [ %next, %loop ]
  %hash = phi i32 [ %key, %entry ], [ %mixed, %loop ]
  %turned = call i32 @llvm.fshl.i32(i32 %hash, i32 %hash, i32 7)
  %added = add i32 %turned, %i
  %mixed = xor i32 %added, 1540483477
  %next = add i32 %i, 1
  %negative = icmp slt i32 %mixed, 0
  %bound = and i32 %limit, 7
  %done = icmp uge i32 %i, %bound
  br i1 %done, label %exit, label %loop
exit:
  %other = sub i32 %mixed, %next
  %result = select i1 %negative, i32 %other, i32 %added
  ret i32 %result
}

define float @branches(float %x, float %y, i32 %n) {
entry:
  %less = fcmp olt float %x, %y
  br i1 %less, label %then, label %else
then:
  %negated = fneg float %x
  %fused = call float @llvm.fma.f32(float %negated, float %y, float 3.0)
  %odd = trunc i32 %n to i1
  br label %join
else:
  %size = call float @llvm.fabs.f32(float %y)
  %quotient = fdiv float %x, %size
  %large = icmp sgt i32 %n, 5
  br label %join
join:
  %value = phi float [ %fused, %then ], [ %quotient, %else ]
  %flag = phi i1 [ %odd, %then ], [ %large, %else ]
  %twice = fmul float %value, %y
  %result = select i1 %flag, float %twice, float %value
  ret float %result
}

define <2 x half> @halves(<2 x half> %a, <2 x half> %b, i32 %bits) {
  %swapped = shufflevector <2 x half> %a, <2 x half> poison, <2 x i32> <i32 1, i32 0>
  %product = fmul <2 x half> %swapped, %b
  %byte = lshr i32 %bits, 24
  %wide = uitofp i32 %byte to float
  %short = fptrunc float %wide to half
  %mixed = insertelement <2 x half> %b, half %short, i32 1
  %result = fsub <2 x half> %product, %mixed
  ret <2 x half> %result
}

define i64 @wide(i64 %a, i64 %b, i32 %c) {
  %product = mul i64 %a, %b
  %extended = sext i32 %c to i64
  %sum = add i64 %product, %extended
  %shifted = lshr i64 %a, 9
  %result = sub i64 %sum, %shifted
  ret i64 %result
}

define amdgpu_kernel void @exchange(ptr addrspace(1) noalias %out, ptr addrspace(1) noalias %in, i32 %scale) {
  %id = call i32 @llvm.amdgcn.workitem.id.x()
  %from = getelementptr <2 x i32>, ptr addrspace(1) %in, i32 %id
  %pair = load <2 x i32>, ptr addrspace(1) %from
  %first = extractelement <2 x i32> %pair, i32 0
  %second = extractelement <2 x i32> %pair, i32 1
  %own = getelementptr i32, ptr addrspace(3) @shared, i32 %id
  store i32 %first, ptr addrspace(3) %own
  call void @llvm.amdgcn.s.barrier()
  %partner = xor i32 %id, 1
  %theirs = getelementptr i32, ptr addrspace(3) @shared, i32 %partner
  %got = load i32, ptr addrspace(3) %theirs
  %factor = add i32 %scale, 77
  %scaled = mul i32 %got, %factor
  %result = sub i32 %scaled, %second
  %to = getelementptr i32, ptr addrspace(1) %out, i32 %id
  store i32 %result, ptr addrspace(1) %to
  ret void
}
