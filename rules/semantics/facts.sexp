; What the analyses know about a value, and how each operation passes it on.

; masks of the bits that are known to be 0, to be 1, and to equal the sign bit
(fact zeros w (eq (and x f) 0))
(fact ones w (eq (and x f) f))
(fact signs w (eq (and (xor x (sext (slt x 0))) f) 0))
; `fcanon` leaves it as it is
(fact canonical 1 (or (not f) (is-canonical x)))
(fact not-nan 1 (not (and f (is-nan x))))
; a float whose sign is clear, or a NaN
(fact not-negative 1 (or (not f) (or (sle 0 x) (is-nan x))))

(define (is-canonical (x w)) 1
  (and (not (is-signalling x)) (eq (flush-out (flush-in x)) x)))

; Masks

; the run of ones at the top, and at the bottom, of a mask
(define (top-run (mask w)) w (not (bvlshr -1 (ctlz (not mask)))))
(define (bottom-run (mask w)) w (and mask (not (add mask 1))))
(define (known (x w)) w (or (zeros x) (ones x)))
(define (largest (x w)) w (not (zeros x)))
(define (leading-zeros (x w)) w (top-run (zeros x)))
(define (sign-run (x w)) w (top-run (or (signs x) (signbit))))
; the bits of a shift amount that matter for x are all known, so (ones n) is the amount
(define (known-amount (n 32) (x w)) 1 (eq (and (known n) (sub w 1)) (sub w 1)))

; A sum's bit is known where both operands and the carry into it are. The carries are those on
; which the smallest and the largest sum agree.
(define (sum-known (za w) (oa w) (zb w) (ob w) (least 1) (most 1)) w
  (and (and (or za oa) (or zb ob))
       (not (xor (addc (not za) (not zb) most) (addc oa ob least)))))
(define (sum-zeros (za w) (oa w) (zb w) (ob w) (least 1) (most 1)) w
  (and (sum-known za oa zb ob least most) (not (addc oa ob least))))
(define (sum-ones (za w) (oa w) (zb w) (ob w) (least 1) (most 1)) w
  (and (sum-known za oa zb ob least most) (addc oa ob least)))

; the zeros of a product, from those of its factors
(define (product-low-zeros (za w) (zb w)) w (not (bvshl (not (bottom-run za)) (cttz (not zb)))))
(define (significant-bits (z w)) w (sub w (ctlz (not z))))
(define (product-high-zeros (za w) (zb w)) w (bvshl -1 (add (significant-bits za) (significant-bits zb))))

; Known zeros and ones

(for (w 1 8 16 32 64)
  (derive zeros-constant zeros #c (not #c))
  (derive ones-constant ones #c #c)
  (derive zeros-and zeros (and a b) (or (zeros a) (zeros b)))
  (derive ones-and ones (and a b) (and (ones a) (ones b)))
  (derive zeros-or zeros (or a b) (and (zeros a) (zeros b)))
  (derive ones-or ones (or a b) (or (ones a) (ones b)))
  (derive zeros-xor zeros (xor a b) (or (and (zeros a) (zeros b)) (and (ones a) (ones b))))
  (derive ones-xor ones (xor a b) (or (and (zeros a) (ones b)) (and (ones a) (zeros b))))
  (derive zeros-not zeros (not x) (ones x))
  (derive ones-not ones (not x) (zeros x))
  (for (F zeros ones)
    (derive {F}-select F (select c a b) (and (F a) (F b)))))

(for (w 8 16 32 64)
  (for (F zeros ones)
    (derive {F}-add F (add a b) (sum-{F} (zeros a) (ones a) (zeros b) (ones b) 0 0))
    (derive {F}-sub F (sub a b) (sum-{F} (zeros a) (ones a) (ones b) (zeros b) 1 1))
    (derive {F}-addc F (addc a b c) (sum-{F} (zeros a) (ones a) (zeros b) (ones b) (ones c) (largest c)))
    (derive {F}-bfi F (bfi k a b) (and (or (F a) (zeros k)) (or (F b) (ones k))))
    (derive {F}-bitreverse F (bitreverse x) (bitreverse (F x)))
    (derive {F}-ashr F (ashr x n) (select (known-amount n x) (ashr (F x) (ones n)) (top-run (F x))))
    (derive {F}-fshr F (fshr a b n) (select (known-amount n a) (fshr (F a) (F b) (ones n)) 0))
    (derive {F}-choice F (OP a b) (and (F a) (F b)) :for ((OP umin umax smin smax))))

  (derive zeros-shl zeros (shl x n)
    (not (shl (select (known-amount n x) (largest x) (not (bottom-run (zeros x)))) (ones n))))
  (derive ones-shl ones (shl x n) (select (known-amount n x) (shl (ones x) (ones n)) 0))
  (derive zeros-lshr zeros (lshr x n)
    (not (lshr (select (known-amount n x) (largest x) (not (leading-zeros x))) (ones n))))
  (derive ones-lshr ones (lshr x n) (select (known-amount n x) (lshr (ones x) (ones n)) 0))
  (derive zeros-ubfe zeros (ubfe x offset length)
    (not (ubfe (select (known-amount offset x) (largest x) -1)
               (select (known-amount offset x) (ones offset) 0)
               (largest length))))

  (derive zeros-mul-low zeros (mul a b) (product-low-zeros (zeros a) (zeros b)))

  (derive zeros-umin zeros (umin a b) (or (leading-zeros a) (leading-zeros b)))
  (derive zeros-usubsat zeros (usubsat a b) (leading-zeros a))
  (derive zeros-smax zeros (smax a b) (and (signbit) (or (zeros a) (zeros b))))
  (derive ones-smin ones (smin a b) (and (signbit) (or (ones a) (ones b))))
  (derive zeros-ctpop zeros (ctpop x) (top-run (not (ctpop (largest x)))))
  ; with a bit to find, a count is below the width
  (derive zeros-count zeros (OP x:w) (select (eq (ones x) 0) 0 (neg w)) :for ((OP ffbh ffbl))))

(for (F zeros ones)
  (derive {F}-bswap F (bswap x) (bswap (F x)) :for ((w 16 32 64)))
  (derive {F}-concat F (concat a:v b) (concat (F a) (F b)) :for ((v 8 16 32)))
  (derive {F}-hi F (hi x) (hi (F x)) :for ((w 8 16 32))))

(derive zeros-mul-high zeros (mul a b) (product-high-zeros (zeros a) (zeros b)) :for ((w 8 16 32)))
; Giving up one bit, unless both factors fit in 32, keeps this proof short.
(derive zeros-mul-high zeros (mul:64 a b)
  (bvshl (product-high-zeros (zeros a) (zeros b)) (zext (ne (hi (and (zeros a) (zeros b))) -1))))
(derive zeros-umulh zeros (umulh a b)
  (bvshl -1 (usubsat (add (significant-bits (zeros a)) (significant-bits (zeros b))) w)) :for ((w 16 32)))
(derive zeros-perm zeros (perm a b s) (select (eq (known s) -1) (not (perm (largest a) (largest b) (ones s))) 0))

(define (zeros-of-low-24 (x 32)) 32 (or (zeros x) 0xff000000))
(derive zeros-umul24-low zeros (umul24 a b) (product-low-zeros (zeros-of-low-24 a) (zeros-of-low-24 b)))
(derive zeros-umul24-high zeros (umul24 a b) (product-high-zeros (zeros-of-low-24 a) (zeros-of-low-24 b)))
(derive zeros-smul24-low zeros (smul24 a b)
  (product-low-zeros (and (zeros a) 0xffffff) (and (zeros b) 0xffffff)))
(derive zeros-umul24-hi zeros (umul24-hi a b) 0xffff0000)

(for ((v w) (1 8) (1 16) (1 32) (1 64) (8 16) (8 32) (8 64) (16 32) (16 64) (32 64))
  (derive zeros-zext zeros (zext x:v) (not (zext (largest x))))
  (derive ones-zext ones (zext x:v) (zext (ones x)))
  (derive signs-sext signs (sext x:v) (sext (sign-run x)))
  (for (F zeros ones)
    (derive {F}-sext F (sext x:v) (sext (F x)))
    (derive {F}-trunc F (trunc:v x:w) (trunc (F x)))))

; Copies of the sign

(for (w 8 16 32 64)
  (derive signs-constant signs #c (select (slt #c 0) #c (not #c)))
  (derive signs-known signs x (select (slt (zeros x) 0) (zeros x) (select (slt (ones x) 0) (ones x) 0)))
  (derive signs-not signs (not x) (signs x))
  (derive signs-select signs (select c a b) (and (signs a) (signs b)))
  (derive signs-both signs (OP a b) (and (signs a) (signs b)) :for ((OP and or xor umin umax smin smax)))
  (derive signs-sum signs (OP a b) (shl (and (sign-run a) (sign-run b)) 1) :for ((OP add sub)))
  (derive signs-ashr signs (ashr x n) (ashr (sign-run x) (ones n)))
  (derive signs-shl signs (shl x n) (shl (sign-run x) (largest n)))
  (derive signs-sbfe signs (sbfe x offset length) (ashr (shl -1 (largest length)) 1)))

(derive signs-trunc signs (trunc:v x:w) (trunc (sign-run x))
  :for (((v w) (8 16) (8 32) (8 64) (16 32) (16 64) (32 64))))
(derive signs-hi signs (hi x) (hi (signs x)) :for ((w 8 16 32)))
(derive signs-concat signs (concat a:v b) (concat (signs a) 0) :for ((v 8 16 32)))

; Floats

; A mode that keeps denormal results but flushes operands makes values that `fcanon` changes.
(define (results-are-canonical (x w)) 1 (or (keeps-in x) (not (keeps-out x))))

(for (w 16 32 64)
  (derive canonical-constant canonical #c (is-canonical #c))
  (derive canonical-arithmetic canonical (OP a b) (results-are-canonical 0:w) :for ((OP fadd fmul)))
  (derive canonical-fma canonical (fma a b c) (results-are-canonical 0:w))
  (derive canonical-unary canonical (OP x) 1
    :for ((OP fcanon ffloor fceil ftrunc frndne rcp rcp-iflag rsq sqrt exp2 log2 sin cos fract frexp-mant)))
  (derive canonical-fclamp canonical (fclamp x) (or (extremes-are-canonical 0:w) (canonical x)))
  (derive canonical-extreme canonical (OP a b) (or (extremes-are-canonical 0:w) (and (canonical a) (canonical b)))
    :for ((OP fmin fmax fminimum fmaximum fminnum fmaxnum)))
  (derive canonical-fmed3 canonical (fmed3 a b c) (extremes-are-canonical 0:w))
  (derive canonical-ldexp canonical (ldexp a b) 1)
  (derive canonical-ternary canonical (OP a b c) 1 :for ((OP fmad div-scale div-fixup)))
  (derive canonical-div-fmas canonical (div-fmas a b c flag) 1)

  (derive not-nan-constant not-nan #c (not (is-nan #c)))
  (derive not-nan-unary not-nan (OP x) (not-nan x) :for ((OP fcanon ffloor fceil ftrunc frndne)))
  (derive not-nan-fclamp not-nan (fclamp x) (or dx10-clamp (not-nan x)))
  (derive not-nan-number not-nan (OP a b) (or (not-nan a) (not-nan b)) :for ((OP fminnum fmaxnum)))
  (derive not-nan-both not-nan (OP a b) (and (not-nan a) (not-nan b)) :for ((OP fminimum fmaximum)))
  (derive not-nan-min-max not-nan (OP a b) (or (and (not-nan a) (is-quiet b)) (and (not-nan b) (is-quiet a)))
    :for ((OP fmin fmax)))
  (derive not-nan-fmed3 not-nan (fmed3 a b c) (and (not-nan a) (and (not-nan b) (not-nan c))))
  (derive not-nan-exponent not-nan x (ne (and (zeros x) inf) 0))

  (for (F canonical not-nan)
    (derive {F}-select F (select c a b) (and (F a) (F b)))
    (derive {F}-sign F (OP x) (F x) :for ((OP fneg fabs fnabs)))
    (derive {F}-copysign F (bfi (not (signbit)) a b) (F a))
    (derive {F}-from-integer F (OP x:v) 1 :for ((OP sitofp uitofp) (v 8 16 32 64)))))

; `fmin` and `fmax` do not take it for a signalling NaN
(define (is-quiet (x w)) 1 (or (not (signalling-wins)) (or (not-nan x) (canonical x))))

(for ((v w) (16 32) (16 64) (32 16) (32 64) (64 16) (64 32))
  (derive canonical-fconv canonical (fconv x:v) (results-are-canonical 0:w))
  (derive not-nan-fconv not-nan (fconv x:v) (not-nan x)))

(derive canonical-trig-preop canonical (trig-preop x n) 1)

(for (w 16 32)
  (derive not-negative-sign not-negative x (slt (zeros x) 0))
  (derive not-negative-square not-negative (fmul x x) 1)
  (derive not-negative-both not-negative (OP a b) (and (not-negative a) (not-negative b)) :for ((OP fadd fmul)))
  (derive not-negative-select not-negative (select c a b) (and (not-negative a) (not-negative b))))
