; The integer operations of the graph. Those without a definition are primitives.

(operation add mul and or xor eq ne umin umax smin smax umulh smulh uaddsat saddsat addc carry carryc
  :commutes (1 8 16 32 64))
(operation umul24 smul24 umul24-hi smul24-hi :commutes (32))
(operation sub not ult ule slt sle select trunc zext sext hi concat ctpop bitreverse)
(operation shl lshr ashr fshr abs usubsat ssubsat bswap ffbh ffbl ffbh-signed ubfe sbfe bfi perm subb borrowb)

; Shorthands. They are not operations, so in a rule they stand for their bodies.

(define (lo (x 2w)) w (trunc x))
(define (neg (x w)) w (sub 0 x))
(define (signbit) w (not (bvlshr -1 1)))
(define (ugt (a w) (b w)) 1 (ult b a))
(define (uge (a w) (b w)) 1 (ule b a))
(define (sgt (a w) (b w)) 1 (slt b a))
(define (sge (a w) (b w)) 1 (sle b a))
(define (is-pow2 (x w)) 1 (and (ne x 0) (eq (and x (sub x 1)) 0)))
; n ones, for n up to w
(define (low-mask (n 32)) w (select (ult n w) (not (bvshl -1 (resize n))) -1))

; Comparisons

(define (ne (a w) (b w)) 1 (not (eq a b)))
(define (ule (a w) (b w)) 1 (not (ult b a)))
(define (sle (a w) (b w)) 1 (not (slt b a)))
(define (umin (a w) (b w)) w (select (ult a b) a b))
(define (umax (a w) (b w)) w (select (ult a b) b a))
(define (smin (a w) (b w)) w (select (slt a b) a b))
(define (smax (a w) (b w)) w (select (slt a b) b a))
(define (abs (x w)) w (select (slt x 0) (neg x) x))

; Shifts take their amount modulo the width, as the hardware does.

(define (shift-amount (n 32)) w (resize (urem n w)))
(define (shl (x w) (n 32)) w (bvshl x (shift-amount n)))
(define (lshr (x w) (n 32)) w (bvlshr x (shift-amount n)))
(define (ashr (x w) (n 32)) w (bvashr x (shift-amount n)))
(define (fshr (high w) (low w) (n 32)) w (trunc (bvlshr (concat high low) (zext (shift-amount:w n)))))

; Carries and saturation

(define (addc (a w) (b w) (in 1)) w (add (add a b) (zext in)))
(define (subb (a w) (b w) (in 1)) w (sub (sub a b) (zext in)))
(define (carry (a w) (b w)) 1 (ult (add a b) a))
(define (carryc (a w) (b w) (in 1)) 1 (or (carry a b) (and in (eq (add a b) -1))))
(define (borrowb (a w) (b w) (in 1)) 1 (or (ult a b) (and in (eq a b))))

(define (add-overflows (a w) (b w)) 1 (slt (and (xor (add a b) a) (xor (add a b) b)) 0))
(define (sub-overflows (a w) (b w)) 1 (slt (and (xor (sub a b) a) (xor a b)) 0))
; the end of the signed range on x's side of zero
(define (signed-limit (x w)) w (select (slt x 0) (signbit) (not (signbit))))
(define (uaddsat (a w) (b w)) w (select (carry a b) -1 (add a b)))
(define (usubsat (a w) (b w)) w (select (ult a b) 0 (sub a b)))
(define (saddsat (a w) (b w)) w (select (add-overflows a b) (signed-limit a) (add a b)))
(define (ssubsat (a w) (b w)) w (select (sub-overflows a b) (signed-limit a) (sub a b)))

; Multiplication

(define (umulh (a w) (b w)) w (hi (mul (zext a) (zext b))))
(define (smulh (a w) (b w)) w (hi (mul (sext a) (sext b))))
(define (umul24 (a 32) (b 32)) 32 (mul (zext (trunc:24 a)) (zext (trunc:24 b))))
(define (smul24 (a 32) (b 32)) 32 (mul (sext (trunc:24 a)) (sext (trunc:24 b))))
(define (umul24-hi (a 32) (b 32)) 32 (umulh (zext (trunc:24 a)) (zext (trunc:24 b))))
(define (smul24-hi (a 32) (b 32)) 32 (smulh (sext (trunc:24 a)) (sext (trunc:24 b))))

; Counts give -1 where there is no bit to find.

(define (ffbh (x w)) 32 (select (eq x 0) -1 (resize (ctlz x))))
(define (ffbl (x w)) 32 (select (eq x 0) -1 (resize (cttz x))))
(define (ffbh-signed (x 32)) 32 (ffbh (select (slt x 0) (not x) x)))

; Fields and bytes

(define (ubfe (x w) (offset 32) (length 32)) w (and (lshr x offset) (not (shl -1 length))))
; A field that runs past the top bit is filled with the sign.
(define (sbfe (x w) (offset 32) (length 32)) w
  (let ((mask (not (shl -1 length)))
        (field (and (ashr x offset) mask))
        (top (xor mask (bvlshr mask 1))))
    (select (eq (and field top) 0) field (or field (not mask)))))
(define (bfi (mask w) (a w) (b w)) w (or (and mask a) (and (not mask) b)))

; for whole bytes, up to 64 bits
(define (bswap (x w)) w
  (let ((all (zext:64 x))
        (bytes (bfi 0x00ff00ff00ff00ff (bvlshr all 8) (bvshl all 8)))
        (pairs (bfi 0x0000ffff0000ffff (bvlshr bytes 16) (bvshl bytes 16))))
    (trunc (bvlshr (concat (lo pairs) (hi pairs)) (sub 64 w)))))

; Selectors 0 to 7 name a byte, 8 to 11 the sign of a 16-bit word, 12 is 0x00 and the rest 0xff.
(define (perm-byte (data 64) (selector 8)) 8
  (let ((k (zext:64 selector)))
    (select (ult selector 8) (trunc (bvlshr data (bvshl k 3)))
      (select (ult selector 12) (sext (trunc:1 (bvlshr data (or (bvshl (and k 3) 4) 15))))
        (select (eq selector 12) 0 0xff)))))
(define (perm-half (data 64) (selectors 16)) 16
  (concat (perm-byte data (hi selectors)) (perm-byte data (lo selectors))))
(define (perm (a 32) (b 32) (selectors 32)) 32
  (concat (perm-half (concat a b) (hi selectors)) (perm-half (concat a b) (lo selectors))))

; What LLVM's flags promise. A broken promise makes poison, which any result refines.

(promise nuw (add a b) (not (carry a b)))
(promise nsw (add a b) (not (add-overflows a b)))
(promise nuw (sub a b) (ule b a))
(promise nsw (sub a b) (not (sub-overflows a b)))
(promise nuw (mul a b) (eq (umulh a b) 0))
(promise nsw (mul a b) (eq (smulh a b) (sext (slt result 0))))
(promise nuw (shl x n) (and (ult n w) (eq (lshr result n) x)))
(promise nsw (shl x n) (and (ult n w) (eq (ashr result n) x)))
(promise nuw (trunc x) (eq (zext result) x))
(promise nsw (trunc x) (eq (sext result) x))
(promise exact (lshr x n) (and (ult n w) (eq (shl result n) x)))
(promise exact (ashr x n) (and (ult n w) (eq (shl result n) x)))
(promise disjoint (or a b) (eq (and a b) 0))
(promise nneg (zext x) (sle 0 x))
