; Lowerings to the instructions of semantics/bytes.sexp. They cover the intrinsics, what is too
; common or too slow to prove each time, and values of 64 bits, which the search does not make.

(for ((OP I) (sad8 SAD_U8) (sad8-high SAD_HI_U8) (sad16 SAD_U16) (msad8 MSAD_U8) (lerp8 LERP_U8))
  (lower v-{OP} (OP a b c) (V_{I} a b c)))
(for ((OP I) (qsad QSAD) (mqsad MQSAD)) (lower v-{OP} (OP a b sums) (V_{I}_PK_U16_U8 a b sums)))
(lower v-prng (V_PRNG_B32 x) (V_PRNG_B32 x))
(lower v-alignbyte (fshr high low (shl n 3)) (V_ALIGNBYTE_B32 high low n))

(for ((T EXTEND) (U zext) (I sext))
  (lower v-mul16-{EXTEND} (mul:32 (EXTEND a:16) (EXTEND b:16)) (V_MAD_{T}32_{T}16 a b 0))
  (lower v-mad16-{EXTEND} (add:32 (mul (EXTEND a:16) (EXTEND b:16)) c) (V_MAD_{T}32_{T}16 a b c)))
(lower v-pk-mad (pk-add (pk-mul a b) c) (V_PK_MAD_U16 a b c))

(lower s-clear-bits (sub 32 (ctpop x)) (S_BCNT0_I32_B32 x))
(lower s-clear-bits64 (sub 64 (add:32 (ctpop (lo x)) (ctpop (hi x)))) (S_BCNT0_I32_B64 x))
(lower s-twice-each-bit (twice-each-bit x) (S_BITREPLICATE_B64_B32 x))
(for (I WQM_B64 QUADMASK_B64 FLBIT_I32_I64) (lower s-{I} (S_{I} x) (S_{I} x)))
(lower s-first-zero64 (ffbl (not x:64)) (S_FF0_I32_B64 x))
(lower s-set-bit64 (or x:64 (shl 1 n)) (S_BITSET1_B64 n x) :if (not (shared x)))
(lower s-clear-bit64 (and x:64 (not (shl 1 n))) (S_BITSET0_B64 n x) :if (not (shared x)))
(lower s-low-mask64 (not (shl -1:64 n)) (S_BFM_B64 n 0))
(lower s-field-mask64 (shl (not (shl -1:64 length)) offset) (S_BFM_B64 length offset))
(for ((BIT TEST) (0 eq) (1 ne))
  (lower s-test-bit{BIT}-of-64 (TEST (and x:64 (shl 1 n)) 0) (S_BITCMP{BIT}_B64 x n)))
(lower s-ubfe64 (and (lshr x:64 #offset) #mask) (S_BFE_U64 x (or (shl (lo (ctpop #mask)) 16) #offset))
  :if (and (is-low-mask #mask) (ult #offset 64)))
(lower s-sbfe64 (sbfe x:64 #offset #length) (S_BFE_I64 x (or (shl #length 16) #offset))
  :if (ult (or #offset #length) 64))
