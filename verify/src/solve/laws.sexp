; Each law equals one primitive on all operands, and spells out a little of what it does. When the
; inner calls are left uninterpreted, that is all that Z3 knows of the primitive. The table in
; laws.rs gives each law its primitive, its widths, its turn and the theory that proves it.

(define (sign (x w)) w (and x (not (bvlshr -1 1))))
(define (negate (x w)) w (xor x (sign -1)))
(define (magnitude (x w)) w (xor x (sign x)))
(define (smaller (a w) (b w)) w (select (ult (magnitude a) (magnitude b)) a b))
(define (larger (a w) (b w)) w (select (ult (magnitude a) (magnitude b)) b a))
(define (is-nan (x w)) 1 (ult inf (magnitude x)))
(define (is-zero (x w)) 1 (eq (magnitude x) 0))
(define (is-one (x w)) 1 (eq (magnitude x) 1.0))
(define (is-infinite (x w)) 1 (eq (magnitude x) inf))
(define (is-finite (x w)) 1 (ult (magnitude x) inf))
; A result that is no NaN. Saying so is what tells Z3.
(define (number (x w)) w (select (is-nan x) inf x))
(define (with-sign (s w) (x w)) w (select (is-nan x) nan (or s (magnitude x))))

; Fused multiply-add

(define (is-exact-factor (x w)) 1 (or (or (is-zero x) (is-one x)) (not (is-finite x))))

(define (fma-special-factor (a w) (b w) (c w)) w
  (select (or (is-exact-factor a) (is-exact-factor b)) (ieee-add (ieee-mul a b) c) (ieee-fma a b c)))

(define (fma-zero-addend (a w) (b w) (c w)) w
  (select (and (is-zero c) (not (or (is-zero a) (is-zero b)))) (ieee-mul a b) (ieee-fma a b c)))

(define (fma-signs (a w) (b w) (c w)) w
  (let ((x (magnitude (larger a b))) (y (magnitude (smaller a b))) (s (sign (xor a b)))
        (r (ieee-fma x y (xor c s))))
    ; Exact cancellation gives +0 whatever the signs, so a zero's sign is asked for apart.
    (with-sign (select (is-zero r) (sign (ieee-fma (or x s) y c)) (xor (sign r) s)) r)))

(define (fma-finite-factors (a w) (b w) (c w)) w
  (select (and (is-finite a) (is-finite b))
    (select (is-nan c) nan (select (is-infinite c) c (number (ieee-fma a b c))))
    (ieee-fma a b c)))

; Float sums

(define (sum-signs (a w) (b w)) w
  (let ((x (larger a b)) (y (smaller a b)))
    (with-sign (select (eq a (negate b)) 0 (sign x)) (ieee-add (magnitude x) (xor y (sign x))))))

(define (sum-special (a w) (b w)) w
  (select (or (is-nan a) (is-nan b)) nan
    (select (eq a (negate b)) (select (is-infinite a) nan 0)
      (select (or (is-infinite a) (is-zero b)) a
        (select (or (is-infinite b) (is-zero a)) b (number (ieee-add a b)))))))

; Float products

(define (product-signs (a w) (b w)) w
  (with-sign (sign (xor a b)) (ieee-mul (magnitude a) (magnitude b))))

(define (product-by-one (a w) (b w)) w
  (let ((s (sign (xor a b))))
    (select (is-one a) (with-sign s b) (select (is-one b) (with-sign s a) (ieee-mul a b)))))

(define (product-special (a w) (b w)) w
  (let ((s (sign (xor a b))) (zero (or (is-zero a) (is-zero b))) (infinite (or (is-infinite a) (is-infinite b))))
    (select (or (or (is-nan a) (is-nan b)) (and zero infinite)) nan
      (select infinite (or s inf) (select zero s (number (ieee-mul a b)))))))

; Long multiplication. These leave only whole products of two digits.

(define (whole-product (a w) (b w)) 2w (mul (zext a) (zext b)))

(define (one-digit (a w) (b w)) w (trunc (whole-product a b)))

(define (two-digits (a 2w) (b 2w)) 2w
  (let ((low (whole-product:2w (trunc a) (trunc b))))
    (concat (add (hi low) (add (one-digit (hi a) (trunc b)) (one-digit (trunc a) (hi b)))) (trunc low))))

(define (double-product (a 2w) (b 2w)) v
  (let ((low (whole-product:2w (trunc a) (trunc b)))
        (middle (add (whole-product (hi a) (trunc b)) (zext (hi low))))
        (other (add (whole-product (trunc a) (hi b)) (zext (trunc:w middle))))
        (high (add (add (whole-product (hi a) (hi b)) (zext (hi middle))) (zext (hi other)))))
    (resize (concat high (concat (trunc other) (trunc low))))))

(define (four-digits (a 2w) (b 2w)) 2w
  (add (double-product (trunc:w a) (trunc:w b))
       (concat (add (mul (hi a) (trunc b)) (mul (trunc a) (hi b))) 0)))

; Whole products of two digits

(define (are-digits (a 2w) (b 2w)) 1 (and (eq (hi a) 0) (eq (hi b) 0)))
(define (is-special (x w)) 1 (or (ult x 2) (eq x -1)))
(define (times-special (x w) (special w)) 2w
  (select (eq special 0) 0 (select (eq special 1) (zext x) (sub (concat x 0) (zext x)))))

(define (digit-special (a 2w) (b 2w)) 2w
  (let ((x (trunc:w a)) (y (trunc:w b)))
    (select (and (are-digits a b) (is-special x)) (times-special y x)
      (select (and (are-digits a b) (is-special y)) (times-special x y) (mul a b)))))

; a * b <= a * 2^length(b)
(define (digit-length-lemma (a 2w) (b 2w)) 1
  (let ((x (trunc:w a)) (y (trunc:w b)))
    (not (ult (bvshl (zext x) (zext (sub w (ctlz y)))) (whole-product x y)))))

; A product has no more significant bits than its factors together.
(define (product-bits (a w) (b w)) 2w (bvlshr -1 (zext (add (ctlz a) (ctlz b)))))

(define (digit-length (a 2w) (b 2w)) 2w
  (let ((x (trunc:w a)) (y (trunc:w b)))
    (select (are-digits a b) (and (whole-product x y) (product-bits x y)) (mul a b))))
