; Lowerings to the scalar unit. A value narrower than 32 bits has garbage above it in its register.

(lower s-constant #c (S_MOV_B32 #c) :for ((w 1 8 16 32)))
(lower s-constant64 #c:64 (S_MOV_B64 #c))

(for ((I PATTERN) (AND (and a b)) (OR (or a b)) (XOR (xor a b))
                  (NAND (not (and a b))) (NOR (not (or a b))) (XNOR (not (xor a b)))
                  (ANDN2 (and a (not b))) (ORN2 (or a (not b))))
  (lower s-{I} PATTERN (S_{I}_B32 a b) :for ((w 1 8 16 32)))
  (lower s-{I}64 PATTERN (S_{I}_B64 a b) :for ((w 64)))
  (lower s-{I}-mask PATTERN (S_{I}.mask a b) :for ((w 1)))
  (lower s-{I}-nonzero (ne PATTERN 0) (S_{I}_B{w}.scc a b) :for ((w 32 64))))
(lower s-not (not x) (S_NOT_B32 x) :for ((w 1 8 16 32)))
(lower s-not64 (not x:64) (S_NOT_B64 x))

(for ((I OP) (ADD_I32 add) (SUB_I32 sub) (MUL_I32 mul))
  (lower s-{OP} (OP a b) (S_{I} a b) :for ((w 8 16 32))))
(for ((I OP) (MUL_HI_U32 umulh) (MUL_HI_I32 smulh) (MIN_U32 umin) (MAX_U32 umax) (MIN_I32 smin) (MAX_I32 smax))
  (lower s-{OP} (OP a b) (S_{I} a b)))
(for ((I OP) (ABS_I32 abs) (BCNT1_I32_B32 ctpop) (FLBIT_I32 ffbh-signed))
  (lower s-{OP} (OP x) (S_{I} x)))
(lower s-ctpop64 (add:32 (ctpop (lo x)) (ctpop (hi x))) (S_BCNT1_I32_B64 x))

(for ((I OP) (LSHL_B shl) (LSHR_B lshr) (ASHR_I ashr))
  (lower s-{OP} (OP x n) (S_{I}{w} x n) :for ((w 32 64))))
(for ((I OP) (BREV_B bitreverse) (FLBIT_I32_B ffbh) (FF1_I32_B ffbl))
  (lower s-{OP} (OP x:w) (S_{I}{w} x) :for ((w 32 64))))
(lower s-shl-narrow (shl x #n) (S_LSHL_B32 x #n) :for ((w 8 16)) :if (ult #n w))
(lower s-shl-add (add (shl a N) b) (S_LSHL{N}_ADD_U32 a b) :for ((w 16 32) (N 1 2 3 4)))
(lower s-low-mask (not (shl -1 n)) (S_BFM_B32 n 0))

(for ((I OP) (U32 ubfe) (I32 sbfe))
  (lower s-{OP} (OP x #offset #length) (S_BFE_{I} x (or (shl #length 16) #offset)) :if (ult (or #offset #length) 32)))
(lower s-zext (zext:w x:n) (S_AND_B32 x (low-mask:32 n)) :for (((n w) (1 16) (1 32) (8 16) (8 32) (16 32))))
(lower s-sext (sext:w x:n) (S_SEXT_I32_I{n} x) :for (((n w) (8 16) (8 32) (16 32))))
(lower s-sext-bit (sext x:1) (S_BFE_I32 x 0x10000) :for ((w 16 32)))

(lower s-pack-ll (concat:32 b a) (S_PACK_LL_B32_B16 a b))
(lower s-pack-lh (concat:32 (hi b) a) (S_PACK_LH_B32_B16 a b))
(lower s-pack-hl (concat:32 b (hi a)) (S_PACK_HL_B32_B16 a b))
(lower s-pack-hh (concat:32 (hi b) (hi a)) (S_PACK_HH_B32_B16 a b))

; Carries

(lower s-add-carrying (add a b) (S_ADD_U32 a b))
(lower s-sub-borrowing (sub a b) (S_SUB_U32 a b))
(lower s-carry (carry a:32 b) (S_ADD_U32.scc a b))
(lower s-borrow (ult a:32 b) (S_SUB_U32.scc a b))
(for ((I SUM CARRY) (ADDC addc carryc) (SUBB subb borrowb))
  (lower s-{SUM} (SUM a b in) (S_{I}_U32 a b in))
  (lower s-{CARRY} (CARRY a:32 b in) (S_{I}_U32.scc a b in)))

; Booleans

(for ((I OP) (EQ_U32 eq) (LG_U32 ne) (LT_U32 ult) (LE_U32 ule) (LT_I32 slt) (LE_I32 sle))
  (lower s-{OP} (OP a:32 b) (S_CMP_{I} a b)))
(lower s-eq64 (eq a:64 b) (S_CMP_EQ_U64 a b))
(lower s-ne64 (ne a:64 b) (S_CMP_LG_U64 a b))
(for ((BIT TEST) (0 eq) (1 ne))
  (lower s-test-bit{BIT} (TEST (and x:32 #m) 0) (S_BITCMP{BIT}_B32 x (ffbl #m)) :if (is-pow2 #m))
  (lower s-test-variable-bit{BIT} (TEST (and x:32 (shl 1 n)) 0) (S_BITCMP{BIT}_B32 x n)))

(lower s-select (select c a b) (S_CSELECT_B32 a b c) :for ((w 1 8 16 32)))
(lower s-select64 (select c a:64 b) (S_CSELECT_B64 a b c))
(lower s-zext-scc (zext c:1) (S_CSELECT_B32 1 0 c) :for ((w 16 32)))
(lower s-sext-scc (sext c:1) (S_CSELECT_B32 -1 0 c) :for ((w 16 32)))

; Moves of a boolean between SCC, an SGPR and a lane mask

(lower scc-to-sgpr c:1 (S_CSELECT_B32 1 0 c))
(lower scc-to-mask c:1 (S_CSELECT.mask c))
(lower scc-to-opposite-mask (not c:1) (S_CSELECT.mask.opposite c))
(lower sgpr-to-scc c:1 (S_BITCMP1_B32 c 0))
(lower sgpr-to-opposite-scc (not c:1) (S_BITCMP0_B32 c 0))
(lower mask-to-scc c:1 (S_AND.mask.exec.scc c))
(lower mask-to-opposite-scc (not c:1) (S_ANDN2.exec.mask.scc c))
(lower mask-not (not c:1) (S_XOR.mask.ones c))
(lower mask-false 0:1 (S_MOV.mask.zeros))
(lower mask-true 1:1 (S_MOV.mask.ones))
