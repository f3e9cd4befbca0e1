; Lowerings that only some generations need. One whose instruction a processor lacks never applies there.

; Addresses

(lower buffer-base a:64 (BUFFER_BASE a 0) :if (uniform a))
(lower buffer-base-offset (add a:64 #c) (BUFFER_BASE a (lo #c)) :if (and (uniform a) (fits-index #c)))

(lower smem-register (add a:64 (zext i:32)) (SMEM_REGISTER a i) :if (and (uniform i) (is-aligned (zeros i))))
(lower smem-far (add a:64 #c) (SMEM_REGISTER a (lo #c)) :if (and (uniform a) (fits-scalar #c)))

(lower gfx6-ds a:32 (DS_GFX6 a 0))
(lower gfx6-ds-offset (add a:32 #c) (DS_GFX6 a #c) :if (slt (zeros a) 0))
(lower gfx6-ds-constant #c:32 (DS_GFX6 0 #c))

; Integers before gfx9

(for ((I OP) (LSHL_B64 shl) (LSHR_B64 lshr) (ASHR_I64 ashr))
  (lower v-{OP}-unreversed (OP x:64 n) (V_{I} x n)))

(for (UNIT V S)
  (lower {UNIT}-pack-by-or (concat:32 a b) ({UNIT}_OR_B32 (concat a 0) (zext:32 b)) :when (!gfx9-alu)))
(lower s-pack-high (concat:32 a 0) (S_LSHL_B32 a 16) :when (!gfx9-alu))
(lower v-pack-by-mask (concat:32 a b) (V_BFI_B32 0xffff b (concat a 0)) :when (!gfx8-alu))
(lower v-bswap-by-rotation (bswap x:32) (V_BFI_B32 0x00ff00ff (fshr x x 24) (fshr x x 8)) :when (!gfx8-alu))

; 64-bit integers on gfx12, where the legalizer leaves a product whole

(for ((I OP) (ADD add) (SUB sub) (MUL mul))
  (lower s-{OP}64 (OP a:64 b) (S_{I}_U64 a b)))
(lower v-mul64 (mul a:64 b)
  (V_MAD_U64_U32 (lo a) (lo b) (concat (add (mul (hi a) (lo b)) (mul (lo a) (hi b))) 0)) :when (gfx12-alu))
(rule hi-of-product (hi (mul a:64 b)) (add (umulh (lo a) (lo b)) (add (mul (hi a) (lo b)) (mul (lo a) (hi b))))
  :when (gfx12-alu))

; Any logic of three values is one instruction on gfx950. Its table is the same logic of three constants.

(for (OUTER and or xor)
  (for (INNER and or xor)
    (for ((SHAPE PATTERN TABLE)
          (plain (OUTER (INNER a b) c) (OUTER (INNER 0xf0 0xcc) 0xaa))
          (not-first (OUTER (INNER (not a) b) c) (OUTER (INNER 0x0f 0xcc) 0xaa))
          (not-last (OUTER (INNER a b) (not c)) (OUTER (INNER 0xf0 0xcc) 0x55))
          (not-inner (OUTER (not (INNER a b)) c) (OUTER (not (INNER 0xf0 0xcc)) 0xaa))
          (not-outer (not (OUTER (INNER a b) c)) (not (OUTER (INNER 0xf0 0xcc) 0xaa))))
      (lower v-bitop3-{SHAPE}-{OUTER}-{INNER} PATTERN (V_BITOP3_B32 a b c TABLE)))
    (lower v-bitop3-shared-{OUTER}-{INNER} (OUTER (INNER a b) (OTHER a c))
      (V_BITOP3_B32 a b c (OUTER (INNER 0xf0 0xcc) (OTHER 0xf0 0xaa))) :for ((OTHER and or xor)))))

; Dot products

(for ((I OP) (DOT2_U32_U16 udot2) (DOT2_I32_I16 sdot2) (DOT4_U32_U8 udot4) (DOT4_I32_I8 sdot4)
             (DOT8_U32_U4 udot8) (DOT8_I32_I4 sdot8) (DOT2_F32_F16 fdot2) (DOT2_F32_BF16 fdot2-bf16))
  (lower v-{OP} (OP a b c clamp) (V_{I} a b c clamp)))

(lower v-fdot2-to-f16 (fdot2-to-f16 a b c) (V_DOT2_F16_F16 a b c))
(for ((A first) (FP8 fp8) (BF8 bf8))
  (for ((B second) (FP8 fp8) (BF8 bf8))
    (lower v-fdot4-{first}-{second} (fdot4-{first}-{second} a b c) (V_DOT4_F32_{A}_{B} a b c))))
(lower v-fma-legacy (fma-legacy a b c) (V_FMA_LEGACY_F32 a b c))

; v_mad_f32 is a product and a sum, where denormals are flushed anyway.

(lower v-fmad (fmad a:32 b c) (V_MAD_F32 a b c))
(lower v-mad (fadd (fmul a:32 b) c) (V_MAD_F32 a b c) :if (flushes32))
(lower v-mad-clamp (fclamp (fadd (fmul a:32 b) c)) (V_MAD_F32.clamp a b c) :if (flushes32))
(lower v-mad-mix (fadd (fmul a:32 b) c) (V_MAD_MIX_F32 a b c) :if (flushes-all))
(lower v-mad-to-half (fconv:16 (fadd (fmul a:32 b) c)) (V_MAD_MIXLO_F16 a b c) :if (flushes-all))
(lower v-mad-to-high-half (concat (fconv:16 (fadd (fmul a:32 b) c)) low) (V_MAD_MIXHI_F16 a b c low) :if (flushes-all))
; Negating a factor can change the payload of a NaN, so this is no equality.
(refine mad-negated (fadd (fneg (as p (fmul a:32 b))) c) (fadd (fmul (fneg a) b) c)
  :if (and (flushes32) (not (shared p))) :when (mad32))

; Minimum and maximum

(for ((I FIRST SECOND) (MINIMUM3 fminimum fminimum) (MAXIMUM3 fmaximum fmaximum)
                       (MINIMUMMAXIMUM fminimum fmaximum) (MAXIMUMMINIMUM fmaximum fminimum))
  (lower v-{FIRST}-{SECOND} (SECOND (FIRST a b) c) (V_{I}_F{w} a b c) :for ((w 16 32))))
(for ((I M) (MIN min) (MAX max))
  (lower v-f{M}imum (f{M}imum a b) (V_{I}IMUM_F{w} a b) :for ((w 16 32 64)))
  (lower v-pk-f{M}imum (pk-f{M}imum a b) (V_PK_{I}IMUM_F16 a b))
  (lower v-f{M}imum-in-low-lane (f{M}imum a:16 b) (V_PK_{I}IMUM_F16 a b) :when (gfx950-alu))
  (rule pack-f{M}imum (concat:32 (f{M}imum a b) (f{M}imum c d)) (pk-f{M}imum (concat a c) (concat b d)) :ordered)
  (rule unpack-f{M}imum (as x (pk-f{M}imum a b)) (concat (hi x) (lo x)))
  ; src/expand/extremes.rs writes this pattern. Without an instruction for it, a constant is the cheapest NaN.
  (for ((w WHEN) (16 (gfx950-alu)) (32 (gfx950-alu)) (16 (gfx12-alu)) (32 (gfx12-alu)) (64 (gfx12-alu)))
    (refine f{M}imum-as-one (select (ford a:w b) (f{M} a b) (fadd a b)) (f{M}imum a b) :when WHEN))
  (for ((w WHEN) (16 (!gfx950-alu !gfx12-alu)) (32 (!gfx950-alu !gfx12-alu)) (64 (!gfx12-alu)))
    (refine f{M}imum-by-select (select (ford a:w b) (f{M} a b) (fadd a b)) (select (ford a b) (f{M} a b) nan) :when WHEN))
  ; The legalizer quiets the operands even where the instruction does not care.
  (refine f{M}-of-signalling (f{M} (fcanon a) b) (f{M} a b) :for ((w 16 32 64))
    :if (and min-max-flush (not (signalling-wins))) :when (minimum-number)))

; Floats on the scalar unit

(for (w 16 32)
  (for ((I OP) (FLOOR ffloor) (CEIL fceil) (TRUNC ftrunc) (RNDNE frndne))
    (lower s-{OP} (OP x:w) (S_{I}_F{w} x)))
  (for ((I OP) (ADD fadd) (SUB fsub) (MUL fmul) (MIN fmin) (MAX fmax) (MINIMUM fminimum) (MAXIMUM fmaximum))
    (lower s-{OP} (OP a:w b) (S_{I}_F{w} a b)))
  (lower s-fma (fma a:w b c) (S_FMA_F{w} a b c))
  (lower s-fcanon (fcanon x:w) (S_MAX_F{w}.same x) :if (max-canonicalizes 0:w))
  (for ((I OPPOSITE OP) (LT NLT flt) (LE NLE fle) (EQ NEQ feq) (LG NLG flg) (O U ford))
    (lower s-{OP} (OP a:w b) (S_CMP_{I}_F{w} a b))
    (lower s-not-{OP} (not (OP a:w b)) (S_CMP_{OPPOSITE}_F{w} a b))))
(for ((I PATTERN) (F32_I32 (sitofp:32 x:32)) (F32_U32 (uitofp:32 x:32)) (I32_F32 (fptosi:32 x:32)) (U32_F32 (fptoui:32 x:32))
                  (F16_F32 (fconv:16 x:32)) (F32_F16 (fconv:32 x:16)) (HI_F32_F16 (fconv:32 (hi x:32))))
  (lower s-convert-{I} PATTERN (S_CVT_{I} x)))
