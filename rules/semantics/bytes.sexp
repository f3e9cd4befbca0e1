; Instructions on the bytes and halves of a word, and the scalar unit's rarer bit operations. LLVM
; selects few of them from plain code. Most are reached only by the search.

; Sums of absolute differences

(define (sad-distance (a w) (b w)) w (select (ult a b) (sub b a) (sub a b)))
(define (sad-of-1 (a w) (b w)) 32 (zext (sad-distance a b)))
; A reference byte of zero counts for nothing.
(define (msad-of-1 (a w) (b w)) 32 (zext (select (eq b 0) 0 (sad-distance a b))))
(for (KIND sad msad)
  (for ((N HALF) (2 1) (4 2))
    (define ({KIND}-of-{N} (a 2w) (b 2w)) 32 (add ({KIND}-of-{HALF} (hi a) (hi b)) ({KIND}-of-{HALF} (lo a) (lo b))))))

(operation sad8 sad8-high sad16 msad8 lerp8)

(for ((OP I INTRINSIC SUM)
      (sad8 SAD_U8 sad.u8 (sad-of-4 a b)) (sad8-high SAD_HI_U8 sad.hi.u8 (shl (sad-of-4 a b) 16))
      (sad16 SAD_U16 sad.u16 (sad-of-2 a b)) (msad8 MSAD_U8 msad.u8 (msad-of-4 a b)))
  (define (OP (a 32) (b 32) (c 32)) 32 (add SUM c))
  (define (V_{I} (a 32) (b 32) (c 32)) 32 (OP a b c))
  (lift amdgcn.{INTRINSIC} (a b c) (OP a b c)))
(define (V_SAD_U32 (a 32) (b 32) (c 32)) 32 (add (sad-distance a b) c))

; Four of those sums, each into 16 bits, as the reference slides along the first operand.
(for ((OP I INTRINSIC KIND) (qsad QSAD qsad sad) (mqsad MQSAD mqsad msad))
  (operation OP)
  (define ({OP}-at (n 32) (a 64) (b 32) (sums 64)) 16
    (lo (add ({KIND}-of-4 (lo (lshr a (shl n 3))) b) (lo (lshr sums (shl n 4))))))
  (define (OP (a 64) (b 32) (sums 64)) 64
    (concat (concat ({OP}-at 3 a b sums) ({OP}-at 2 a b sums)) (concat ({OP}-at 1 a b sums) ({OP}-at 0 a b sums))))
  (define (V_{I}_PK_U16_U8 (a 64) (b 32) (sums 64)) 64 (OP a b sums))
  (lift amdgcn.{INTRINSIC}.pk.u16.u8 (a b sums) (OP a b sums)))

; The mean of each pair of bytes. The low bit of each byte of the third operand rounds it up.

(define (mean-of-1 (a 8) (b 8) (up 8)) 8 (trunc (bvlshr (add (add (zext:16 a) (zext b)) (zext (and up 1))) 1)))
(for ((N HALF w) (2 1 16) (4 2 32))
  (define (mean-of-{N} (a w) (b w) (up w)) w
    (concat (mean-of-{HALF} (hi a) (hi b) (hi up)) (mean-of-{HALF} (lo a) (lo b) (lo up)))))
(define (lerp8 (a 32) (b 32) (up 32)) 32 (mean-of-4 a b up))
(define (V_LERP_U8 (a 32) (b 32) (up 32)) 32 (lerp8 a b up))
(lift amdgcn.lerp (a b up) (lerp8 a b up))

(define (V_ALIGNBYTE_B32 (high 32) (low 32) (n 32)) 32 (fshr high low (shl n 3)))

; Saturating packs

(define (pack-clamp (x w) (least w) (most w)) w (smin (smax x least) most))
(define (V_SAT_PK_U8_I16 (x 32)) 16 (concat (lo (pack-clamp (hi x) 0 255)) (lo (pack-clamp (lo x) 0 255))))
(define (V_CVT_PK_U16_U32 (a 32) (b 32)) 32 (concat (lo (umin b 0xffff)) (lo (umin a 0xffff))))
(define (V_CVT_PK_I16_I32 (a 32) (b 32)) 32 (concat (lo (pack-clamp b -32768 32767)) (lo (pack-clamp a -32768 32767))))
(for ((T LEAST MOST) (I -128 127) (U 0 255))
  (define (V_ASHR_PK_{T}8_I32 (a 32) (b 32) (n 32)) 16
    (concat (trunc (pack-clamp (ashr b n) LEAST MOST)) (trunc (pack-clamp (ashr a n) LEAST MOST)))))

; A signed nibble over 16. Taking 4 from the exponent divides exactly, in every mode.
(define (V_CVT_OFF_F32_I4 (x 32)) 32
  (let ((nibble (sbfe x 0 4))) (select (eq nibble 0) 0 (sub (sitofp nibble) 0x02000000))))

; 16 bits

(for ((T EXTEND MIN MAX MEDIAN) (U zext umin umax umed3) (I sext smin smax smed3))
  (define (V_MAD_{T}32_{T}16 (a 16) (b 16) (c 32)) 32 (add (mul (EXTEND a) (EXTEND b)) c))
  (define (V_MIN3_{T}16 (a 16) (b 16) (c 16)) 16 (MIN (MIN a b) c))
  (define (V_MAX3_{T}16 (a 16) (b 16) (c 16)) 16 (MAX (MAX a b) c))
  (define (V_MED3_{T}16 (a 16) (b 16) (c 16)) 16 (MEDIAN a b c)))
(define (V_MAD_U16 (a 16) (b 16) (c 16)) 16 (add (mul a b) c))
(define (V_PK_MAD_U16 (a 32) (b 32) (c 32)) 32 (pk-add (pk-mul a b) c))

; op_sel of a 16-bit VOP3 operand: bit 2 reads the high half.
(define (opsel-int (r 32) (m 8)) 32 (select (has m 4) (concat (hi r) (hi r)) r))
(define (opsel-f16 (r 32) (m 8)) 32 (concat (hi r) (with-sign (lo (opsel-int r m)) m)))

; SDWA can put the low bits of a result in one byte or word of a register, and zeros in the rest.
(for ((I OP) (ADD_U32 add) (SUB_U32 sub))
  (for ((PART FIELD OFFSET) (byte1 0xff 8) (byte2 0xff 16) (word0 0xffff 0))
    (define (V_{I}.{PART} (a 32) (b 32)) 32 (shl (and (OP a b) FIELD) OFFSET))))
(define (V_SUB_U32.byte (a 32) (b 32)) 32 (and (sub a b) 0xff))

; The scalar unit

(define (S_ABSDIFF_I32 (a 32) (b 32)) 32 (abs (sub a b)))
(define (S_BCNT0_I32_B32 (x 32)) 32 (ctpop (not x)))
(define (S_BCNT0_I32_B64 (x 64)) 32 (add (ctpop (not (lo x))) (ctpop (not (hi x)))))
(define (S_BFM_B64 (length 32) (offset 32)) 64 (shl (not (shl -1 length)) offset))
(for (w 32 64)
  (define (S_FF0_I32_B{w} (x w)) 32 (ffbl (not x)))
  ; The result overwrites the second operand.
  (define (S_BITSET0_B{w} (n 32) (x w)) w (and x (not (shl 1 n))))
  (define (S_BITSET1_B{w} (n 32) (x w)) w (or x (shl 1 n))))
(define (S_BITCMP0_B64 (x 64) (n 32)) 1 (not (trunc (lshr x n))))
(define (S_BITCMP1_B64 (x 64) (n 32)) 1 (trunc (lshr x n)))

; The second operand has the offset in bits 0 to 5, and the length in bits 16 to 22.
(for ((NAME FIELD SHIFT) (U64 ubfe lshr) (I64 sbfe ashr))
  (define (S_BFE_{NAME} (x 64) (field 32)) 64
    (let ((length (and (lshr field 16) 127)))
      (select (ult length 64) (FIELD x field length) (SHIFT x field)))))

; the low bit of each nibble that is not zero
(define (nonzero-nibbles (x 32)) 32 (let ((pairs (or x (lshr x 2)))) (and (or pairs (lshr pairs 1)) 0x11111111)))
(define (S_WQM_B32 (x 32)) 32 (let ((low (nonzero-nibbles x))) (sub (shl low 4) low)))
(define (S_QUADMASK_B32 (x 32)) 32
  (let ((ones (nonzero-nibbles x))
        (twos (and (or ones (lshr ones 3)) 0x03030303))
        (fours (and (or twos (lshr twos 6)) 0x000f000f)))
    (and (or fours (lshr fours 12)) 0xff)))

(define (S_WQM_B64 (x 64)) 64 (concat (S_WQM_B32 (hi x)) (S_WQM_B32 (lo x))))
(define (S_QUADMASK_B64 (x 64)) 64 (zext (or (shl (S_QUADMASK_B32 (hi x)) 8) (S_QUADMASK_B32 (lo x)))))
(define (S_FLBIT_I32_I64 (x 64)) 32 (ffbh (select (slt x 0) (not x) x)))

; Each bit twice.
(operation twice-each-bit)
(define (spread (x 64) (n 32) (mask 64)) 64 (and (or x (shl x n)) mask))
(define (twice-each-bit (x 32)) 64
  (let ((bytes (spread (spread (zext x) 16 0x0000ffff0000ffff) 8 0x00ff00ff00ff00ff))
        (pairs (spread (spread bytes 4 0x0f0f0f0f0f0f0f0f) 2 0x3333333333333333)))
    (spread (spread pairs 1 0x5555555555555555) 1 -1)))
(define (S_BITREPLICATE_B64_B32 (x 32)) 64 (twice-each-bit x))

; A step of a shift register with feedback.
(define (V_PRNG_B32 (x 32)) 32 (xor (shl x 1) (and (ashr x 31) 197)))
(lift amdgcn.prng.b32 (x) (V_PRNG_B32 x))

; Dot products of a signed first operand and an unsigned second

(define (mixed-products1 (a w) (b w)) 64 (mul (sext a) (zext b)))
(for ((N HALF) (2 1) (4 2) (8 4))
  (define (mixed-products{N} (a 2w) (b 2w)) 64
    (add (mixed-products{HALF} (hi a) (hi b)) (mixed-products{HALF} (lo a) (lo b)))))
(for ((N BITS) (4 8) (8 4))
  (define (V_DOT{N}_I32_IU{BITS} (a 32) (b 32) (c 32) (clamp 1)) 32
    (let ((sum (add (mixed-products{N} a b) (sext c)))) (lo (select clamp (sclamp32 sum) sum)))))
