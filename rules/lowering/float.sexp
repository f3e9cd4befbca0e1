; Lowerings to the vector unit's floating-point instructions.

(for ((I OP) (FLOOR ffloor) (CEIL fceil) (TRUNC ftrunc) (RNDNE frndne) (FRACT fract) (FREXP_MANT frexp-mant)
             (RCP rcp) (RSQ rsq) (SQRT sqrt) (EXP exp2) (LOG log2) (SIN sin) (COS cos))
  (lower v-{OP} (OP x) (V_{I}_F{w} x) :for ((w 16 32 64))))
(for ((I OP) (ADD fadd) (SUB fsub) (MUL fmul) (MIN fmin) (MAX fmax))
  (lower v-{OP} (OP a b) (V_{I}_F{w} a b) :for ((w 16 32 64)))
  (lower v-{OP}-clamp (fclamp (OP a b)) (V_{I}_F{w}.clamp a b) :for ((w 16 32 64))))
(lower v-fsubrev (fsub a b) (V_SUBREV_F32 b a))
(for ((I PATTERN) (FMA (fma a b c)) (DIV_FIXUP (div-fixup a b c)) (MED3 (fmed3 a b c))
                  (MIN3 (fmin (fmin a b) c)) (MAX3 (fmax (fmax a b) c))
                  (MAXMIN (fmin (fmax a b) c)) (MINMAX (fmax (fmin a b) c)))
  (lower v-float-{I} PATTERN (V_{I}_F{w} a b c) :for ((w 16 32 64))))
(lower v-fma-clamp (fclamp (fma a b c)) (V_FMA_F{w}.clamp a b c) :for ((w 16 32 64)))
; max(a, a) quiets a, so the form with three operands does that on its way.
(for ((I OP GUARD) (MAX3 fmax 1) (MAXMIN fmin 1) (MIN3 fmin (not-nan b)))
  (lower v-fcanon-in-{I} (OP (fcanon a) b) (V_{I}_F{w} a a b) :for ((w 16 32)) :if (and GUARD (max-canonicalizes 0:w))))
; A select between two literals needs them in VGPRs, where VOP3 has no literal. These have inline constants.
(lower v-add-if (fadd x:32 (select c #k #zero)) (V_FMA_F32 (select c 1.0 0.0) #k x)
  :if (and (eq #zero (and #k (signbit))) (ult (fabs #k) inf)) :when (!vop3-literal))
(lower v-scale-if (fmul x:32 (select c #k 1.0)) (V_LDEXP_F32 x (select c (sub (exponent-field #k) 127) 0))
  :if (and (results-are-canonical 0:32) (and (eq (and #k 0x807fffff) 0) (ult (sub (exponent-field #k) 111) 81))) :when (!vop3-literal))
(lower v-fcanon (fcanon x) (V_MAX_F{w}.same x) :for ((w 16 32 64)) :if (max-canonicalizes 0:w))
(lower v-fclamp (fclamp x) (V_MAX_F{w}.same.clamp x) :for ((w 16 32 64)) :if (or ieee dx10-clamp))

(for ((I OPPOSITE OP) (LT NLT flt) (LE NLE fle) (EQ NEQ feq) (LG NLG flg) (O U ford))
  (lower v-{OP} (OP a b) (V_CMP_{I}_F{w} a b) :for ((w 16 32 64)))
  (lower v-not-{OP} (not (OP a b)) (V_CMP_{OPPOSITE}_F{w} a b) :for ((w 16 32 64))))
(for ((I OP) (GT flt) (GE fle))
  (lower v-{OP}-constant (OP a #c) (V_CMP_{I}_F{w} #c a) :for ((w 16 32 64)))
  (lower v-not-{OP}-constant (not (OP a #c)) (V_CMP_N{I}_F{w} #c a) :for ((w 16 32 64))))
(lower v-fclass (fclass x mask) (V_CMP_CLASS_F{w} x mask) :for ((w 16 32 64)))

(lower v-fclass-half (fclass x:16 #mask) (V_CMP_CLASS_F16.half x (lo #mask)))

(lower v-ldexp (ldexp x n) (V_LDEXP_F{w} x n) :for ((w 32 64)))
(lower v-ldexp16 (ldexp x:16 n) (V_LDEXP_F16 x (lo n)) :if (eq (or (signs n) 0x7fff) -1))
(lower v-frexp-exp (frexp-exp x:w) (V_FREXP_EXP_I32_F{w} x) :for ((w 32 64)))
(lower v-frexp-exp16 (trunc:16 (frexp-exp x:16)) (V_FREXP_EXP_I16_F16 x))
(lower v-fmul-legacy (fmul-legacy a b) (V_MUL_LEGACY_F32 a b))
(lower v-rcp-iflag (rcp-iflag x) (V_RCP_IFLAG_F32 x))
(lower v-trig-preop (trig-preop x n) (V_TRIG_PREOP_F64 x n))
(lower v-div-fmas (div-fmas a b c flag) (V_DIV_FMAS_F{w} a b c flag) :for ((w 32 64)))
(for ((WHICH FIRST) (bottom b) (top c))
  (lower v-div-scale-{WHICH} (div-scale FIRST b c) (V_DIV_SCALE_F{w}.{WHICH} b c) :for ((w 32 64)))
  (lower v-div-scale-{WHICH}-flag (div-scale-flag FIRST b c) (V_DIV_SCALE_F{w}.{WHICH}.flag b c) :for ((w 32 64))))

; Conversions

(lower v-fconv (fconv:TO x:FROM) (V_CVT_F{TO}_F{FROM} x) :for (((TO FROM) (16 32) (32 16) (32 64) (64 32))))
(for ((T TO-INT TO-FLOAT) (I fptosi sitofp) (U fptoui uitofp))
  (lower v-{TO-INT} (TO-INT:n x:w) (V_CVT_{T}{n}_F{w} x) :for (((w n) (16 16) (32 32) (64 32))))
  (lower v-{TO-FLOAT} (TO-FLOAT:w x:n) (V_CVT_F{w}_{T}{n} x) :for (((w n) (16 16) (32 32) (64 32)))))
(for ((N BYTE) (0 (zext:32 x:8)) (1 (ubfe x:32 8 8)) (2 (ubfe x:32 16 8)) (3 (lshr x:32 24)))
  (lower v-byte{N}-to-float (uitofp:32 BYTE) (V_CVT_F32_UBYTE{N} x)))

(lower v-fma-to-half (fconv:16 (fma a:32 b c)) (V_FMA_MIXLO_F16 a b c))
(lower v-fma-to-high-half (concat (fconv:16 (fma a:32 b c)) low) (V_FMA_MIXHI_F16 a b c low))
; v_fma_mix also does a product or a sum together with its conversions. The addend must be -0.0,
; because adding +0.0 would lose the sign of a product that is -0.0.
(for ((NAME VALUE A B C) (product (fmul:32 a b) a b -0.0) (sum (fadd:32 a b) a 1.0 b))
  (lower v-{NAME}-to-half (fconv:16 VALUE) (V_FMA_MIXLO_F16 A B C))
  ; Written as an fma, it can go to the high half too.
  (refine {NAME}-to-half-as-fma (fconv:16 (as wide VALUE)) (fconv (fma:32 A B C)) :if (not (shared wide)) :when (fma-mix)))
(lower v-product-of-half (fmul (as a (fconv:32 h:16)) b) (V_FMA_F32 a b -0.0))
(lower v-sum-of-half (fadd (as a (fconv:32 h:16)) b) (V_FMA_F32 a 1.0 b))
(lower v-pack-floats (concat:32 a b) (V_PACK_B32_F16 b a) :if (and (canonical a) (canonical b)))

; Packed

(for ((I OP) (ADD fadd) (MUL fmul) (MIN fmin) (MAX fmax))
  (lower v-pk-{OP} (pk-{OP} a b) (V_PK_{I}_F16 a b)))
(for ((I OP) (ADD fadd) (MUL fmul))
  (lower v-pk-{OP}32 (pk-{OP} a:64 b) (V_PK_{I}_F32 a b)))
(lower v-pk-fma (pk-fma a b c) (V_PK_FMA_F{n} a b c) :for (((w n) (32 16) (64 32))))
(lower v-pk-fcanon (pk-fcanon x) (V_PK_MAX_F16.same x) :if (max-canonicalizes 0:16))
(lower v-pk-fclamp (pk-fclamp x) (V_PK_MAX_F16.same.clamp x) :if (or ieee dx10-clamp))
