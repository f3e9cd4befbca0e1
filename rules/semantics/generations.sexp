; Instructions that only some generations have, and the generic opcodes that only they keep.

; Addresses

(define (BUFFER_BASE (base 64) (offset 32)) 64 (add base (zext offset)))
(define (SMEM_REGISTER (base 64) (index 32)) 64 (add base (dwords index)))
; gfx6 checks the register against the bounds of LDS before it adds the offset.
(define (DS_GFX6 (address 32) (offset 32)) 32
  (select (or (eq offset 0) (sle 0 address)) (add address offset) (out-of-range address offset 0)))

; Integers

(for ((NAME OP) (LSHL_B64 shl) (LSHR_B64 lshr) (ASHR_I64 ashr))
  (define (V_{NAME} (x 64) (n 32)) 64 (OP x n)))
(for ((NAME OP) (ADD add) (SUB sub) (MUL mul))
  (define (S_{NAME}_U64 (a 64) (b 64)) 64 (OP a b)))
(for (SIGN U64_U32 I64_I32) (lift G_AMDGPU_S_MUL_{SIGN} (a:64 b) (mul a b)))

; Each bit of the result is bit 4a + 2b + c of the table.
(define (table-of-one (c w) (table 2)) w (bfi c (sext (hi table)) (sext (lo table))))
(define (table-of-two (b w) (c w) (table 4)) w (bfi b (table-of-one c (hi table)) (table-of-one c (lo table))))
(for (w 16 32)
  (define (V_BITOP3_B{w} (a w) (b w) (c w) (table 8)) w
    (bfi a (table-of-two b c (hi table)) (table-of-two b c (lo table)))))

; Dot products. The sum is exact, and then wraps or saturates.

(operation udot2 sdot2 udot4 sdot4 udot8 sdot8 fdot2 fdot2-bf16)

(define (uclamp32 (x 64)) 64 (umin x 0xffffffff))
(define (sclamp32 (x 64)) 64 (smax (smin x 0x7fffffff) -2147483648))

(for ((S T EXTEND) (u U zext) (s I sext))
  (define ({S}products1 (a w) (b w)) 64 (mul (EXTEND a) (EXTEND b)))
  (for ((N HALF) (2 1) (4 2) (8 4))
    (define ({S}products{N} (a 2w) (b 2w)) 64 (add ({S}products{HALF} (hi a) (hi b)) ({S}products{HALF} (lo a) (lo b)))))
  (for ((N BITS) (2 16) (4 8) (8 4))
    (define ({S}dot{N} (a 32) (b 32) (c 32) (clamp 1)) 32
      (let ((sum (add ({S}products{N} a b) (EXTEND c)))) (lo (select clamp ({S}clamp32 sum) sum))))
    (define (V_DOT{N}_{T}32_{T}{BITS} (a 32) (b 32) (c 32) (clamp 1)) 32 ({S}dot{N} a b c clamp))
    (lift amdgcn.{S}dot{N} (a b c clamp) ({S}dot{N} a b c clamp))))

(for ((OP T INTRINSIC) (fdot2 F16 amdgcn.fdot2) (fdot2-bf16 BF16 amdgcn.fdot2.f32.bf16))
  (opaque (OP (a 32) (b 32) (c 32) (clamp 1)) 32)
  (define (V_DOT2_F32_{T} (a 32) (b 32) (c 32) (clamp 1)) 32 (OP a b c clamp))
  (lift INTRINSIC (a b c clamp) (OP a b c clamp)))

(operation fdot2-to-f16 fdot4-fp8-fp8 fdot4-fp8-bf8 fdot4-bf8-fp8 fdot4-bf8-bf8)
(opaque (fdot2-to-f16 (a 32) (b 32) (c 16)) 16)
(define (V_DOT2_F16_F16 (a 32) (b 32) (c 16)) 16 (fdot2-to-f16 a b c))
(lift amdgcn.fdot2.f16.f16 (a b c) (fdot2-to-f16 a b c))
(for ((A first) (FP8 fp8) (BF8 bf8))
  (for ((B second) (FP8 fp8) (BF8 bf8))
    (opaque (fdot4-{first}-{second} (a 32) (b 32) (c 32)) 32)
    (define (V_DOT4_F32_{A}_{B} (a 32) (b 32) (c 32)) 32 (fdot4-{first}-{second} a b c))
    (lift amdgcn.dot4.f32.{first}.{second} (a b c) (fdot4-{first}-{second} a b c))))

; Products and sums of floats

(parameter fast-fma 1)
(define (flushes32) 1 (not (or denormal-in32 denormal-out32)))
(define (flushes-all) 1 (and (flushes32) (not (or denormal-in64 denormal-out64))))
; Where an f32 fma runs at the rate of f64, a product and a sum are better.
(define (fusing-pays (x w)) 1 (or fast-fma (ne w:32 32)))

; With a zero factor, the pseudocode gives the addend, but LLVM folds it to the addend plus zero.
(operation fma-legacy)
(opaque (fma-legacy-bits (a 32) (b 32) (c 32)) 32)
(define (fma-legacy (a 32) (b 32) (c 32)) 32
  (select (or (feq a 0.0) (feq b 0.0)) (fma-legacy-bits a b c) (fma a b c)))
(define (V_FMA_LEGACY_F32 (a 32) (b 32) (c 32)) 32 (fma-legacy a b c))
(lift amdgcn.fma.legacy (a b c) (fma-legacy a b c))

(define (V_MAD_F32 (a 32) (b 32) (c 32)) 32 (fmad a b c))
(define (V_MAD_F32.clamp (a 32) (b 32) (c 32)) 32 (fclamp (fmad a b c)))
; LLVM lets v_mad_mix read f16 denormals, but Mesa reports that it flushes them. So it is defined only
; where the mode flushes everything.
(opaque (unknown-mix (a 32) (b 32) (c 32)) 32)
(define (V_MAD_MIX_F32 (a 32) (b 32) (c 32)) 32 (select (flushes-all) (fmad a b c) (unknown-mix a b c)))
(define (V_MAD_MIXLO_F16 (a 32) (b 32) (c 32)) 16 (fconv (V_MAD_MIX_F32 a b c)))
(define (V_MAD_MIXHI_F16 (a 32) (b 32) (c 32) (old 32)) 32 (concat (V_MAD_MIXLO_F16 a b c) (lo old)))
(lift G_FMAD (a:w b c) (fadd (fmul a b) c) :for ((w 16 32)))
(lift amdgcn.fmad.ftz (a:32 b c) (fmad a b c))

; Minimum and maximum

; Where max(x, x) would leave a signalling NaN or a denormal as it is, arithmetic must do the job.
(define (max-canonicalizes (x w)) 1 (and (or ieee minimum-number) (extremes-are-canonical x)))
(define (canonicalized (x w)) w (select (max-canonicalizes 0:w) (fcanon x) (fmul x 1.0)))

(operation pk-fminimum pk-fmaximum :commutes (32))

(for ((I M) (MIN min) (MAX max))
  (for (w 16 32 64)
    (lift G_F{I}IMUM (a:w b) (f{M}imum a b))
    (lift G_F{I}IMUMNUM (a:w b) (select (signalling-wins) (f{M} (canonicalized a) (canonicalized b)) (f{M} a b)))
    (define (V_{I}IMUM_F{w} (a w) (b w)) w (f{M}imum a b)))
  (define (pk-f{M}imum (a 32) (b 32)) 32 (concat (f{M}imum (hi a) (hi b)) (f{M}imum (lo a) (lo b))))
  (define (V_PK_{I}IMUM_F16 (a 32) (b 32)) 32 (pk-f{M}imum a b)))

(for ((I FIRST SECOND) (MINIMUM3 fminimum fminimum) (MAXIMUM3 fmaximum fmaximum)
                       (MINIMUMMAXIMUM fminimum fmaximum) (MAXIMUMMINIMUM fmaximum fminimum))
  (for (w 16 32) (define (V_{I}_F{w} (a w) (b w) (c w)) w (SECOND (FIRST a b) c))))

(lift G_AMDGPU_FMIN_LEGACY (a:32 b) (select (flt a b) a b))
(lift G_AMDGPU_FMAX_LEGACY (a:32 b) (select (fle b a) a b))

; The scalar unit's floats compute what the vector unit's do.

(for (w 16 32)
  (for (I FLOOR CEIL TRUNC RNDNE) (define (S_{I}_F{w} (x w)) w (V_{I}_F{w} x)))
  (for (I ADD SUB MUL MIN MAX MINIMUM MAXIMUM) (define (S_{I}_F{w} (a w) (b w)) w (V_{I}_F{w} a b)))
  (define (S_MAX_F{w}.same (x w)) w (fmax x x))
  (define (S_FMA_F{w} (a w) (b w) (c w)) w (fma a b c))
  (for (I LT LE EQ LG O NLT NLE NEQ NLG U) (define (S_CMP_{I}_F{w} (a w) (b w)) 1 (V_CMP_{I}_F{w} a b))))
(for ((I FROM TO) (F32_I32 32 32) (F32_U32 32 32) (I32_F32 32 32) (U32_F32 32 32) (F16_F32 32 16) (F32_F16 16 32))
  (define (S_CVT_{I} (x FROM)) TO (V_CVT_{I} x)))
(define (S_CVT_HI_F32_F16 (x 32)) 32 (fconv (hi x)))
