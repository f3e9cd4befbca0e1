; IEEE 754's definition of +, * and fma, which is also SMT-LIB's: NaNs and infinities go by cases,
; and otherwise the exact real result is rounded once.
;
; The sort `Bits` and the constants `zero`, `one`, `inf`, `nan` and `top` (the sign bit) come first,
; and so do two functions. Only what `is-read`, `in-order` and `is-rounded` say is known of them:
;   (value Bits) Real    the number that a finite magnitude stands for
;   (round Real) Bits    the magnitude nearest to a positive number
; Rounding to nearest is odd, so a negative number is rounded by its magnitude.

(define-fun magnitude ((x Bits)) Bits (bvand x (bvnot top)))
(define-fun negative ((x Bits)) Bool (bvuge x top))
(define-fun signed ((minus Bool) (x Bits)) Bits (ite minus (bvor top x) x))
(define-fun is-nan ((x Bits)) Bool (bvugt (magnitude x) inf))
(define-fun is-inf ((x Bits)) Bool (= (magnitude x) inf))
(define-fun is-zero ((x Bits)) Bool (= (magnitude x) zero))
(define-fun size ((x Bits)) Real (value (magnitude x)))

; Zero and one are themselves, other magnitudes are positive, and a float needs no rounding.
(define-fun is-read ((x Bits)) Bool
  (=> (bvult (magnitude x) inf)
      (and (ite (is-zero x) (= (size x) 0.0) (and (> (size x) 0.0) (= (round (size x)) (magnitude x))))
           (=> (= (magnitude x) one) (= (size x) 1.0)))))

; Of two finite magnitudes, the larger encoding is the larger number.
(define-fun in-order ((a Bits) (b Bits)) Bool
  (=> (and (bvult (magnitude a) inf) (bvult (magnitude b) inf))
      (= (bvult (magnitude a) (magnitude b)) (< (size a) (size b)))))

; Rounding gives a magnitude, and never a NaN.
(define-fun is-rounded ((r Real)) Bool (=> (distinct r 0.0) (bvule (round (abs r)) inf)))

; An exact zero has the sign that the operation gives it.
(define-fun rounded ((r Real) (minus-zero Bool)) Bits
  (ite (= r 0.0) (signed minus-zero zero) (signed (< r 0.0) (round (abs r)))))

(define-fun real ((minus Bool) (r Real)) Real (ite minus (- r) r))
(define-fun differ ((a Bits) (b Bits)) Bool (xor (negative a) (negative b)))
(define-fun no-product ((a Bits) (b Bits)) Bool
  (or (is-nan a) (is-nan b) (and (is-inf a) (is-zero b)) (and (is-zero a) (is-inf b))))

(define-fun exact-ieee-add ((a Bits) (b Bits)) Real
  (+ (real (negative a) (size a)) (real (negative b) (size b))))
(define-fun ieee-add ((a Bits) (b Bits)) Bits
  (ite (or (is-nan a) (is-nan b) (and (is-inf a) (is-inf b) (differ a b))) nan
  (ite (is-inf a) a
  (ite (is-inf b) b
       (rounded (exact-ieee-add a b) (and (negative a) (negative b)))))))

(define-fun exact-ieee-mul ((a Bits) (b Bits)) Real (real (differ a b) (* (size a) (size b))))
(define-fun ieee-mul ((a Bits) (b Bits)) Bits
  (ite (no-product a b) nan
  (ite (or (is-inf a) (is-inf b)) (signed (differ a b) inf)
       (rounded (exact-ieee-mul a b) (differ a b)))))

(define-fun exact-ieee-fma ((a Bits) (b Bits) (c Bits)) Real
  (+ (exact-ieee-mul a b) (real (negative c) (size c))))
(define-fun ieee-fma ((a Bits) (b Bits) (c Bits)) Bits
  (ite (or (no-product a b) (is-nan c)) nan
  (ite (or (is-inf a) (is-inf b))
       (ite (and (is-inf c) (xor (differ a b) (negative c))) nan (signed (differ a b) inf))
  (ite (is-inf c) c
       (rounded (exact-ieee-fma a b c) (and (differ a b) (negative c)))))))
