; The scalar unit. NAME.scc is what the instruction leaves in SCC.

(for (w 32 64)
  (define (S_MOV_B{w} (x w)) w x)
  (define (S_BREV_B{w} (x w)) w (bitreverse x))
  (define (S_NOT_B{w} (x w)) w (not x))
  (define (S_FLBIT_I32_B{w} (x w)) 32 (ffbh x))
  (define (S_FF1_I32_B{w} (x w)) 32 (ffbl x))
  (define (S_CSELECT_B{w} (yes w) (no w) (condition 1)) w (select condition yes no))
  (for ((NAME OP) (LSHL_B shl) (LSHR_B lshr) (ASHR_I ashr))
    (define (S_{NAME}{w} (x w) (n 32)) w (OP x n))))

; On a lane mask, the same instructions are boolean operations in each lane.
(for ((NAME VALUE) (AND (and a b)) (OR (or a b)) (XOR (xor a b))
                   (NAND (not (and a b))) (NOR (not (or a b))) (XNOR (not (xor a b)))
                   (ANDN2 (and a (not b))) (ORN2 (or a (not b))))
  (define (S_{NAME}.mask (a 1) (b 1)) 1 VALUE)
  (for (w 32 64)
    (define (S_{NAME}_B{w} (a w) (b w)) w VALUE)
    (define (S_{NAME}_B{w}.scc (a w) (b w)) 1 (ne VALUE 0))))
(define (S_XOR.mask.ones (a 1)) 1 (xor a -1))
(define (S_MOV.mask.zeros) 1 0)
(define (S_MOV.mask.ones) 1 1)
(define (S_CSELECT.mask (condition 1)) 1 (select condition -1 0))
(define (S_CSELECT.mask.opposite (condition 1)) 1 (select condition 0 -1))
; SCC tells whether any active lane has its bit set. Only a uniform value is ever taken from SCC.
(define (S_AND.mask.exec.scc (a 1)) 1 a)
(define (S_ANDN2.exec.mask.scc (a 1)) 1 (not a))

(for ((NAME VALUE)
      (ADD_I32 (add a b)) (ADD_U32 (add a b)) (SUB_I32 (sub a b)) (SUB_U32 (sub a b))
      (MUL_I32 (mul a b)) (MUL_HI_U32 (umulh a b)) (MUL_HI_I32 (smulh a b))
      (MIN_U32 (umin a b)) (MAX_U32 (umax a b)) (MIN_I32 (smin a b)) (MAX_I32 (smax a b))
      (BFM_B32 (shl (not (shl -1 a)) b))
      (LSHL1_ADD_U32 (add (shl a 1) b)) (LSHL2_ADD_U32 (add (shl a 2) b))
      (LSHL3_ADD_U32 (add (shl a 3) b)) (LSHL4_ADD_U32 (add (shl a 4) b))
      (PACK_LL_B32_B16 (concat (lo b) (lo a))) (PACK_LH_B32_B16 (concat (hi b) (lo a)))
      (PACK_HL_B32_B16 (concat (lo b) (hi a))) (PACK_HH_B32_B16 (concat (hi b) (hi a))))
  (define (S_{NAME} (a 32) (b 32)) 32 VALUE))

; The second operand has the offset in bits 0 to 4, and the length in bits 16 to 22.
(for ((NAME FIELD SHIFT) (U32 ubfe lshr) (I32 sbfe ashr))
  (define (S_BFE_{NAME} (x 32) (field 32)) 32
    (let ((length (and (lshr field 16) 127)))
      (select (ult length 32) (FIELD x field length) (SHIFT x field)))))

(define (S_ADD_U32.scc (a 32) (b 32)) 1 (carry a b))
(define (S_SUB_U32.scc (a 32) (b 32)) 1 (ult a b))
(for ((NAME SUM CARRY) (ADDC addc carryc) (SUBB subb borrowb))
  (define (S_{NAME}_U32 (a 32) (b 32) (in 1)) 32 (SUM a b in))
  (define (S_{NAME}_U32.scc (a 32) (b 32) (in 1)) 1 (CARRY a b in)))

(for ((NAME VALUE) (ABS_I32 (abs x)) (BCNT1_I32_B32 (ctpop x)) (FLBIT_I32 (ffbh-signed x))
                   (SEXT_I32_I8 (sext (trunc:8 x))) (SEXT_I32_I16 (sext (trunc:16 x))))
  (define (S_{NAME} (x 32)) 32 VALUE))
(define (S_BCNT1_I32_B64 (x 64)) 32 (add (ctpop (lo x)) (ctpop (hi x))))

(for ((NAME TEST) (EQ_U32 eq) (LG_U32 ne) (LT_U32 ult) (LE_U32 ule) (LT_I32 slt) (LE_I32 sle))
  (define (S_CMP_{NAME} (a 32) (b 32)) 1 (TEST a b)))
(define (S_CMP_EQ_U64 (a 64) (b 64)) 1 (eq a b))
(define (S_CMP_LG_U64 (a 64) (b 64)) 1 (ne a b))
(define (S_BITCMP0_B32 (x 32) (n 32)) 1 (not (trunc (lshr x n))))
(define (S_BITCMP1_B32 (x 32) (n 32)) 1 (trunc (lshr x n)))
