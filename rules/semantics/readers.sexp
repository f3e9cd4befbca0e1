; What an operand sees of register r under modifiers m. With no modifiers it sees r.

(define (has (m 8) (bit 8)) 1 (ne (and m bit) 0))
(define (flag (on 1) (bit 8)) 8 (select on bit 0))

; Bit 0 negates, after bit 1 has taken the absolute value.
(define (with-sign (x w) (m 8)) w
  (let ((size (select (has m 2) (fabs x) x))) (select (has m 1) (fneg size) size)))
(for (w 16 32 64) (define (float{w} (r w) (m 8)) w (with-sign r m)))

; v_fma_mix: bit 3 reads an f16 and converts it, and bit 2 takes that from the high half.
(define (mixed (r 32) (m 8)) 32
  (select (has m 8) (fconv (with-sign (select (has m 4) (hi r) (lo r)) m)) (with-sign r m)))

; Packed: bit 2 gives the low lane the high half, and bit 3 gives the high lane the low half.
; Bits 0 and 1 negate the low and the high lane of floats.
(define (swizzled (r 2w) (m 8)) 2w (concat (select (has m 8) (lo r) (hi r)) (select (has m 4) (hi r) (lo r))))
(define (packed-i16 (r 32) (m 8)) 32 (swizzled r m))
(for ((LANE PAIR) (16 32) (32 64))
  (define (packed-f{LANE} (r PAIR) (m 8)) PAIR
    (xor (swizzled r m) (concat (select (has m 2) (signbit) 0) (select (has m 1) (signbit) 0)))))

; SDWA: the top three bits select the dword (0), a byte (1 to 4) or a word (5, 6). For integers,
; bit 4 extends it with its sign. A float operand cannot do that.
(define (selecting (part 8)) 8 (shl part 5))
(define (sdwa-int (r 32) (m 8)) 32
  (let ((part (zext:32 (lshr m 5)))
        (offset (select (ult part 5) (shl (sub part 1) 3) (shl (sub part 5) 4)))
        (length (select (ult part 5) 8 16)))
    (select (eq part 0) r (select (has m 16) (sbfe r offset length) (ubfe r offset length)))))
(define (sdwa-f16 (r 32) (m 8)) 32 (concat (hi r) (with-sign (lo (sdwa-int r (and m 0xe0))) m)))

; True16 has two of those selections, and a float operand reads them as it does in SDWA.
(define (half-int (r 32) (m 8)) 32 (sdwa-int r (and m 0xe0)))
