; The vector unit, one lane at a time. A name with a dot is the instruction with a modifier set, or
; one of its other results.

(define (V_MOV_B32 (x 32)) 32 x)
(define (V_MOV_B64 (x 64)) 64 x)
(define (V_CNDMASK_B32 (no 32) (yes 32) (condition 1)) 32 (select condition yes no))

; Integers

(for ((NAME OP) (NOT_B32 not) (BFREV_B32 bitreverse) (FFBH_U32 ffbh) (FFBL_B32 ffbl) (FFBH_I32 ffbh-signed))
  (define (V_{NAME} (x 32)) 32 (OP x)))

(for ((NAME VALUE)
      (AND_B32 (and a b)) (OR_B32 (or a b)) (XOR_B32 (xor a b)) (XNOR_B32 (not (xor a b)))
      (ADD_U32 (add a b)) (SUB_U32 (sub a b)) (SUBREV_U32 (sub b a))
      (ADD_U32.clamp (uaddsat a b)) (SUB_U32.clamp (usubsat a b))
      (ADD_I32.clamp (saddsat a b)) (SUB_I32.clamp (ssubsat a b))
      (ADD_U32.byte (and (add a b) 255))
      (ADD_CO_U32 (add a b)) (SUB_CO_U32 (sub a b))
      (MIN_U32 (umin a b)) (MAX_U32 (umax a b)) (MIN_I32 (smin a b)) (MAX_I32 (smax a b))
      (LSHLREV_B32 (shl b a)) (LSHRREV_B32 (lshr b a)) (ASHRREV_I32 (ashr b a))
      (MUL_LO_U32 (mul a b)) (MUL_HI_U32 (umulh a b)) (MUL_HI_I32 (smulh a b))
      (MUL_U32_U24 (umul24 a b)) (MUL_I32_I24 (smul24 a b))
      (MUL_HI_U32_U24 (umul24-hi a b)) (MUL_HI_I32_I24 (smul24-hi a b))
      (BCNT_U32_B32 (add (ctpop a) b)) (BFM_B32 (shl (not (shl -1 a)) b)))
  (define (V_{NAME} (a 32) (b 32)) 32 VALUE))

(define (smed3 (a w) (b w) (c w)) w (smax (smin a b) (smin (smax a b) c)))
(define (umed3 (a w) (b w) (c w)) w (umax (umin a b) (umin (umax a b) c)))

(for ((NAME VALUE)
      (ADD3_U32 (add (add a b) c)) (OR3_B32 (or (or a b) c)) (XOR3_B32 (xor (xor a b) c))
      (LSHL_ADD_U32 (add (shl a b) c)) (ADD_LSHL_U32 (shl (add a b) c)) (LSHL_OR_B32 (or (shl a b) c))
      (AND_OR_B32 (or (and a b) c)) (XAD_U32 (add (xor a b) c))
      (BFI_B32 (bfi a b c)) (BFE_U32 (ubfe a b c)) (BFE_I32 (sbfe a b c))
      (ALIGNBIT_B32 (fshr a b c)) (PERM_B32 (perm a b c))
      (MAD_U32_U24 (add (umul24 a b) c)) (MAD_I32_I24 (add (smul24 a b) c))
      (MIN3_U32 (umin (umin a b) c)) (MAX3_U32 (umax (umax a b) c)) (MED3_U32 (umed3 a b c))
      (MIN3_I32 (smin (smin a b) c)) (MAX3_I32 (smax (smax a b) c)) (MED3_I32 (smed3 a b c))
      (MAXMIN_U32 (umin (umax a b) c)) (MINMAX_U32 (umax (umin a b) c))
      (MAXMIN_I32 (smin (smax a b) c)) (MINMAX_I32 (smax (smin a b) c)))
  (define (V_{NAME} (a 32) (b 32) (c 32)) 32 VALUE))

(define (V_ADD_CO_U32.carry (a 32) (b 32)) 1 (carry a b))
(define (V_SUB_CO_U32.carry (a 32) (b 32)) 1 (ult a b))
(for ((NAME SUM CARRY) (ADDC addc carryc) (SUBB subb borrowb))
  (define (V_{NAME}_U32 (a 32) (b 32) (in 1)) 32 (SUM a b in))
  (define (V_{NAME}_U32.carry (a 32) (b 32) (in 1)) 1 (CARRY a b in)))

(for ((NAME OP) (LSHLREV_B64 shl) (LSHRREV_B64 lshr) (ASHRREV_I64 ashr))
  (define (V_{NAME} (n 32) (x 64)) 64 (OP x n)))
; The hardware defines only shifts of up to 4, and the encoding allows no others.
(define (V_LSHL_ADD_U64 (a 64) (n 32) (b 64)) 64 (add (shl a n) b))
(define (V_MAD_U64_U32 (a 32) (b 32) (c 64)) 64 (add (mul (zext a) (zext b)) c))
(define (V_MAD_U64_U32.carry (a 32) (b 32) (c 64)) 1 (carry (mul (zext a) (zext b)) c))
(define (V_MAD_I64_I32 (a 32) (b 32) (c 64)) 64 (add (mul (sext a) (sext b)) c))

(for ((NAME VALUE)
      (MIN_U16 (umin a b)) (MAX_U16 (umax a b)) (MIN_I16 (smin a b)) (MAX_I16 (smax a b))
      (LSHLREV_B16 (shl b (zext a))) (LSHRREV_B16 (lshr b (zext a))) (ASHRREV_I16 (ashr b (zext a)))
      (ADD_U16.clamp (uaddsat a b)) (SUB_U16.clamp (usubsat a b))
      (ADD_I16.clamp (saddsat a b)) (SUB_I16.clamp (ssubsat a b)))
  (define (V_{NAME} (a 16) (b 16)) 16 VALUE))

(for ((NAME TEST) (EQ_U eq) (NE_U ne) (LT_U ult) (LE_U ule) (LT_I slt) (LE_I sle))
  (for (w 16 32 64) (define (V_CMP_{NAME}{w} (a w) (b w)) 1 (TEST a b))))
(for ((NAME TEST) (GT_U ugt) (GE_U uge) (GT_I sgt) (GE_I sge))
  (define (V_CMP_{NAME}32 (a 32) (b 32)) 1 (TEST a b)))

; Floats

(define (fgt (a w) (b w)) 1 (flt b a))
(define (fge (a w) (b w)) 1 (fle b a))

(for (w 16 32 64)
  (for ((NAME OP) (FLOOR ffloor) (CEIL fceil) (TRUNC ftrunc) (RNDNE frndne) (FRACT fract) (FREXP_MANT frexp-mant)
                  (RCP rcp) (RSQ rsq) (SQRT sqrt) (EXP exp2) (LOG log2) (SIN sin) (COS cos))
    (define (V_{NAME}_F{w} (x w)) w (OP x)))
  (for ((NAME VALUE) (ADD (fadd a b)) (SUB (fsub a b)) (SUBREV (fsub b a)) (MUL (fmul a b))
                     (MIN (fmin a b)) (MAX (fmax a b)))
    (define (V_{NAME}_F{w} (a w) (b w)) w VALUE)
    (define (V_{NAME}_F{w}.clamp (a w) (b w)) w (fclamp VALUE)))
  (for ((NAME VALUE) (FMA (fma a b c)) (DIV_FIXUP (div-fixup a b c)) (MED3 (fmed3 a b c))
                     (MIN3 (fmin (fmin a b) c)) (MAX3 (fmax (fmax a b) c))
                     (MAXMIN (fmin (fmax a b) c)) (MINMAX (fmax (fmin a b) c)))
    (define (V_{NAME}_F{w} (a w) (b w) (c w)) w VALUE))
  (define (V_FMA_F{w}.clamp (a w) (b w) (c w)) w (fclamp (fma a b c)))
  ; v_max with the same operand twice
  (define (V_MAX_F{w}.same (x w)) w (fmax x x))
  (define (V_MAX_F{w}.same.clamp (x w)) w (fclamp (fmax x x)))

  (for ((NAME OPPOSITE TEST) (LT NLT flt) (LE NLE fle) (GT NGT fgt) (GE NGE fge) (EQ NEQ feq) (LG NLG flg) (O U ford))
    (define (V_CMP_{NAME}_F{w} (a w) (b w)) 1 (TEST a b))
    (define (V_CMP_{OPPOSITE}_F{w} (a w) (b w)) 1 (not (TEST a b))))
  (define (V_CMP_CLASS_F{w} (x w) (mask 32)) 1 (fclass x mask)))

(for (w 32 64)
  (define (V_LDEXP_F{w} (x w) (n 32)) w (ldexp x n))
  (define (V_FREXP_EXP_I32_F{w} (x w)) 32 (frexp-exp x))
  (define (V_DIV_FMAS_F{w} (a w) (b w) (c w) (flag 1)) w (div-fmas a b c flag))
  ; The first operand must be one of the other two.
  (for ((WHICH FIRST) (bottom b) (top c))
    (define (V_DIV_SCALE_F{w}.{WHICH} (b w) (c w)) w (div-scale FIRST b c))
    (define (V_DIV_SCALE_F{w}.{WHICH}.flag (b w) (c w)) 1 (div-scale-flag FIRST b c))))
(define (V_LDEXP_F16 (x 16) (n 16)) 16 (ldexp x (sext n)))
(define (V_FREXP_EXP_I16_F16 (x 16)) 16 (trunc (frexp-exp x)))
(define (V_MUL_LEGACY_F32 (a 32) (b 32)) 32 (fmul-legacy a b))
(define (V_RCP_IFLAG_F32 (x 32)) 32 (rcp-iflag x))
(define (V_TRIG_PREOP_F64 (x 64) (n 32)) 64 (trig-preop x n))
(define (V_PACK_B32_F16 (low 16) (high 16)) 32 (concat (fcanon high) (fcanon low)))

(for ((TO FROM) (16 32) (32 16) (32 64) (64 32))
  (define (V_CVT_F{TO}_F{FROM} (x FROM)) TO (fconv x)))
(for ((FLOAT INT) (16 16) (32 32) (64 32))
  (define (V_CVT_I{INT}_F{FLOAT} (x FLOAT)) INT (fptosi x))
  (define (V_CVT_U{INT}_F{FLOAT} (x FLOAT)) INT (fptoui x))
  (define (V_CVT_F{FLOAT}_I{INT} (x INT)) FLOAT (sitofp x))
  (define (V_CVT_F{FLOAT}_U{INT} (x INT)) FLOAT (uitofp x)))
(for ((N SHIFT) (0 0) (1 8) (2 16) (3 24))
  (define (V_CVT_F32_UBYTE{N} (x 32)) 32 (uitofp (and (lshr x SHIFT) 255))))

(define (V_FMA_MIXLO_F16 (a 32) (b 32) (c 32)) 16 (fconv (fma a b c)))
(define (V_FMA_MIXHI_F16 (a 32) (b 32) (c 32) (old 32)) 32 (concat (fconv (fma a b c)) (lo old)))

; Packed

(for ((NAME OP) (ADD_U16 add) (SUB_I16 sub) (MUL_LO_U16 mul)
                (MIN_U16 umin) (MAX_U16 umax) (MIN_I16 smin) (MAX_I16 smax)
                (ADD_U16.clamp uaddsat) (ADD_I16.clamp saddsat) (SUB_U16.clamp usubsat) (SUB_I16.clamp ssubsat)
                (ADD_F16 fadd) (MUL_F16 fmul) (MIN_F16 fmin) (MAX_F16 fmax))
  (define (V_PK_{NAME} (a 32) (b 32)) 32 (pk-{OP} a b)))
(for ((NAME OP) (LSHLREV_B16 shl) (LSHRREV_B16 lshr) (ASHRREV_I16 ashr))
  (define (V_PK_{NAME} (n 32) (x 32)) 32 (pk-{OP} x n)))
(define (V_PK_MAX_F16.same (x 32)) 32 (pk-fmax x x))
(define (V_PK_MAX_F16.same.clamp (x 32)) 32 (pk-fclamp (pk-fmax x x)))
(define (V_PK_FMA_F16 (a 32) (b 32) (c 32)) 32 (pk-fma a b c))
(define (V_PK_ADD_F32 (a 64) (b 64)) 64 (pk-fadd a b))
(define (V_PK_MUL_F32 (a 64) (b 64)) 64 (pk-fmul a b))
(define (V_PK_FMA_F32 (a 64) (b 64) (c 64)) 64 (pk-fma a b c))
