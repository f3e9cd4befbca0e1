; Lowerings to the vector unit's integer instructions. A value narrower than 32 bits has garbage
; above it in its register.

(lower v-constant #c (V_MOV_B32 #c) :for ((w 1 8 16 32)))
(lower v-constant64 #c:64 (V_MOV_B64 #c))

; Logic

(lower v-not (not x) (V_NOT_B32 x) :for ((w 1 8 16 32)))
(for ((I PATTERN) (AND (and a b)) (OR (or a b)) (XOR (xor a b)) (XNOR (not (xor a b))))
  (lower v-{I} PATTERN (V_{I}_B32 a b) :for ((w 1 8 16 32))))
(for ((I PATTERN) (OR3 (or (or a b) c)) (XOR3 (xor (xor a b) c)) (AND_OR (or (and a b) c)) (BFI (bfi a b c)))
  (lower v-{I} PATTERN (V_{I}_B32 a b c) :for ((w 16 32))))
(lower v-and-not (and a (not b)) (V_BFI_B32 b 0 a) :for ((w 16 32)))
(lower v-or-not (or a (not b)) (V_BFI_B32 b a -1) :for ((w 16 32)))
; Adding the top bit flips it.
(lower v-negate-on-bit (select c (fneg x) x) (V_LSHL_ADD_U32 c 31 x))
(lower v-select-bit (select c a:1 b) (V_BFI_B32 c a b))

; Sums and products

(lower v-add (add a b) (V_ADD_U32 a b) :for ((w 8 16 32)))
(lower v-sub (sub a b) (V_SUB_U32 a b) :for ((w 8 16 32)))
(lower v-subrev (sub a b) (V_SUBREV_U32 b a) :for ((w 8 16 32)))
(lower v-add-byte (zext (add a:8 b)) (V_ADD_U32.byte a b) :for ((w 16 32)))
(lower v-add3 (add (add a b) c) (V_ADD3_U32 a b c) :for ((w 8 16 32)))
(lower v-xad (add (xor a b) c) (V_XAD_U32 a b c) :for ((w 16 32)))
(lower v-shl-add (add (shl a n) b) (V_LSHL_ADD_U32 a n b))
(lower v-add-shl (shl (add a b) n) (V_ADD_LSHL_U32 a b n))
(lower v-shl-or (or (shl a n) b) (V_LSHL_OR_B32 a n b))
(lower v-ctpop (ctpop x) (V_BCNT_U32_B32 x 0))
(lower v-ctpop-add (add (ctpop x) y) (V_BCNT_U32_B32 x y))

(lower v-add-carrying (add a b) (V_ADD_CO_U32 a b))
(lower v-sub-borrowing (sub a b) (V_SUB_CO_U32 a b))
(lower v-carry (carry a:32 b) (V_ADD_CO_U32.carry a b))
(lower v-borrow (ult a:32 b) (V_SUB_CO_U32.carry a b))
(for ((I SUM CARRY) (ADDC addc carryc) (SUBB subb borrowb))
  (lower v-{SUM} (SUM a b in) (V_{I}_U32 a b in))
  (lower v-{CARRY} (CARRY a:32 b in) (V_{I}_U32.carry a b in)))
(for ((I OP) (ADD_U uaddsat) (SUB_U usubsat) (ADD_I saddsat) (SUB_I ssubsat))
  (lower v-{OP} (OP a b) (V_{I}{w}.clamp a b) :for ((w 16 32))))

(for ((I OP) (MUL_LO_U32 mul) (MUL_HI_U32 umulh) (MUL_HI_I32 smulh)
             (MUL_U32_U24 umul24) (MUL_I32_I24 smul24) (MUL_HI_U32_U24 umul24-hi) (MUL_HI_I32_I24 smul24-hi))
  (lower v-{OP} (OP a b) (V_{I} a b)))
(lower v-umad24 (add (umul24 a b) c) (V_MAD_U32_U24 a b c))
(lower v-smad24 (add (smul24 a b) c) (V_MAD_I32_I24 a b c))
(lower v-mul-narrow (mul a b) (V_MUL_U32_U24 a b) :for ((w 8 16)))
(lower v-mad-narrow (add (mul a b) c) (V_MAD_U32_U24 a b c) :for ((w 8 16)))
(lower v-mad32 (add (mul a b) c) (V_MAD_U64_U32 a b c))

(for ((I OP) (ADD_U16 add) (SUB_U16 sub) (MUL_LO_U16 mul) (AND_B16 and) (OR_B16 or) (XOR_B16 xor))
  (lower v-{OP}-half (OP a:16 b) (V_{I}.plain a b)))

; Minimum and maximum

(for ((T MIN MAX) (U umin umax) (I smin smax))
  (lower v-{MIN} (MIN a b) (V_MIN_{T}{w} a b) :for ((w 16 32)))
  (lower v-{MAX} (MAX a b) (V_MAX_{T}{w} a b) :for ((w 16 32)))
  (lower v-{MIN}3 (MIN (MIN a b) c) (V_MIN3_{T}32 a b c))
  (lower v-{MAX}3 (MAX (MAX a b) c) (V_MAX3_{T}32 a b c))
  (lower v-{MAX}-{MIN} (MIN (MAX a b) c) (V_MAXMIN_{T}32 a b c))
  (lower v-{MIN}-{MAX} (MAX (MIN a b) c) (V_MINMAX_{T}32 a b c))
  (lower v-{MIN}-median (MAX (MIN a b) (MIN (MAX a b) c)) (V_MED3_{T}32 a b c))
  (lower v-{MIN}-clamp (MIN (MAX x #low) #high) (V_MED3_{T}32 x #low #high) :if (eq (MIN #low #high) #low))
  (lower v-{MAX}-clamp (MAX (MIN x #high) #low) (V_MED3_{T}32 x #low #high) :if (eq (MIN #low #high) #low)))

; Shifts and fields

(for ((I OP) (LSHLREV_B shl) (LSHRREV_B lshr) (ASHRREV_I ashr))
  (lower v-{OP} (OP x n) (V_{I}{w} n x) :for ((w 32 64)))
  (lower v-{OP}16 (OP x:16 (zext n:16)) (V_{I}16 n x))
  (lower v-{OP}16-wide-amount (OP x:16 n) (V_{I}16 (trunc:16 n) x)))
(lower v-shl-narrow (shl x #n) (V_LSHLREV_B32 #n x) :for ((w 8 16)) :if (ult #n w))
(for ((I OP) (ALIGNBIT_B32 fshr) (BFE_U32 ubfe) (BFE_I32 sbfe) (PERM_B32 perm))
  (lower v-{OP} (OP a b c) (V_{I} a b c)))
(for ((I OP) (BFREV_B32 bitreverse) (FFBH_U32 ffbh) (FFBL_B32 ffbl) (FFBH_I32 ffbh-signed))
  (lower v-{OP} (OP x:32) (V_{I} x)))
(lower v-low-mask (not (shl -1 n)) (V_BFM_B32 n 0))
(lower v-bswap (bswap x) (V_PERM_B32 0 x 0x00010203))
(lower v-bswap16 (bswap x:16) (V_PERM_B32 0 x 1))
(lower v-bswap-lanes (concat (bswap (hi x)) (bswap (lo x))) (V_PERM_B32 0 x 0x02030001))

(for ((n w) (1 16) (1 32) (8 16) (8 32) (16 32))
  (lower v-zext{n}-{w} (zext:w x:n) (V_AND_B32 (low-mask:32 n) x))
  (lower v-sext{n}-{w} (sext:w x:n) (V_BFE_I32 x 0 n)))

(lower v-pack-ll (concat:32 a b) (V_PERM_B32 a b 0x05040100))
(lower v-pack-hh (concat:32 (hi a) (hi b)) (V_PERM_B32 a b 0x07060302))
(lower v-pack-lh (concat:32 a (hi b)) (V_ALIGNBIT_B32 a b 16))
(lower v-pack-hl (concat:32 (hi a) b) (V_BFI_B32 0xffff b a))
(lower v-pack-zext (concat:32 a b) (V_LSHL_OR_B32 a 16 (zext:32 b)))
(lower v-pack-high (concat:32 a 0) (V_LSHLREV_B32 16 a))

; 64 bits

(define (is-unsigned32 (zeros-of 64)) 1 (eq (hi zeros-of) -1))
(define (is-signed32 (signs-of 64)) 1 (eq (or signs-of 0x7fffffff) -1))

(lower v-add64 (add a:64 b) (V_LSHL_ADD_U64 a 0 b))
(lower v-shl-add64 (add (shl a:64 #n) b) (V_LSHL_ADD_U64 a #n b) :if (ule #n 4))
(for ((T EXTEND NARROW) (U zext (is-unsigned32 (and (zeros a) (zeros b)))) (I sext (is-signed32 (and (signs a) (signs b)))))
  (lower v-mul-{EXTEND} (mul a:64 b) (V_MAD_{T}64_{T}32 (lo a) (lo b) 0) :if NARROW)
  (lower v-mad-{EXTEND} (add (mul a:64 b) c) (V_MAD_{T}64_{T}32 (lo a) (lo b) c) :if NARROW)
  (lower v-add-{EXTEND} (add (EXTEND a:32) c:64) (V_MAD_{T}64_{T}32 a 1 c))
  (lower v-shl-{EXTEND} (shl:64 (EXTEND a:32) #n) (V_MAD_{T}64_{T}32 a (shl:32 1 #n) 0) :if (ult #n 31))
  (lower v-shl-add-{EXTEND} (add (shl (EXTEND a:32) #n) c:64) (V_MAD_{T}64_{T}32 a (shl:32 1 #n) c) :if (ult #n 31)))
(lower v-mad-carry (carry (mul a:64 b) c) (V_MAD_U64_U32.carry (lo a) (lo b) c) :if (is-unsigned32 (and (zeros a) (zeros b))))

; Booleans. One in a VGPR becomes a lane mask only through a compare.

(for ((I OP) (EQ_U eq) (NE_U ne) (LT_U ult) (LE_U ule) (LT_I slt) (LE_I sle))
  (lower v-{OP} (OP a b) (V_CMP_{I}{w} a b) :for ((w 16 32 64))))
(for ((I OP) (GT_U ult) (GE_U ule) (GT_I slt) (GE_I sle))
  (lower v-{OP}-constant (OP a:32 #c) (V_CMP_{I}32 #c a)))
(lower v-select (select c a b) (V_CNDMASK_B32 b a c) :for ((w 1 8 16 32)))
; Only the first arm of the short form, which can dual-issue, takes a constant.
(lower v-select-opposite (select c #k b) (V_CNDMASK_B32 #k b (not c)) :if (not (constant b)) :when (vop3-literal))
(for ((I OP) (NE_U eq) (EQ_U ne)) (lower v-not-{OP} (not (OP a:32 b)) (V_CMP_{I}32 a b)))
(for ((I OP) (LE_U ult) (LT_U ule) (LE_I slt) (LT_I sle)) (lower v-not-{OP} (not (OP a:32 b)) (V_CMP_{I}32 b a)))
(lower v-select16 (select c a:16 b) (V_CNDMASK_B16 b a c))
(lower v-zext-mask (zext c:1) (V_CNDMASK_B32 0 1 c) :for ((w 16 32)))
(lower v-sext-mask (sext c:1) (V_CNDMASK_B32 0 -1 c) :for ((w 16 32)))
(lower vgpr-to-mask c:1 (V_CMP_NE_U32 0 (zext:32 c)))
(lower vgpr-to-opposite-mask (not c:1) (V_CMP_EQ_U32 0 (zext:32 c)))

; Packed

(for ((I OP) (ADD_U16 add) (SUB_I16 sub) (MUL_LO_U16 mul) (MIN_U16 umin) (MAX_U16 umax) (MIN_I16 smin) (MAX_I16 smax)
             (ADD_U16.clamp uaddsat) (ADD_I16.clamp saddsat) (SUB_U16.clamp usubsat) (SUB_I16.clamp ssubsat))
  (lower v-pk-{OP} (pk-{OP} a b) (V_PK_{I} a b)))
(for ((I OP) (LSHLREV_B16 shl) (LSHRREV_B16 lshr) (ASHRREV_I16 ashr))
  (lower v-pk-{OP} (pk-{OP} x n) (V_PK_{I} n x)))
