; Tests of an f64 on its bits. Most processors run f64 instructions at a small fraction of the rate
; of integer ones. Among floats of one sign, the bits are in the order of the magnitudes.

(define (is-positive-normal (c 64)) 1 (ult (sub c 0x0010000000000000) (sub (add inf 1) 0x0010000000000000)))
; low <= x <= high
(define (within (x 64) (low 64) (high 64)) 1 (ult (sub x low) (add (sub high low) 1)))

(for ((TEST STRICT) (flt 1) (fle 0))
  (rule magnitude-{TEST} (TEST (as size (fabs x:64)) #c) (ult size (add #c (sub 1 STRICT)))
    :if (is-positive-normal #c) :when (slow-f64))
  (rule positive-{TEST} (TEST #c x:64) (within x (add #c STRICT) inf)
    :if (and (is-positive-normal #c) (ne #c inf)) :when (slow-f64))
  (rule negative-{TEST} (TEST x:64 #c) (within x (add #c STRICT) -inf)
    :if (and (is-positive-normal (fneg #c)) (ne #c -inf)) :when (slow-f64))
  (rule below-positive-{TEST} (TEST x:64 #c) (or (ult x (add #c (sub 1 STRICT))) (slt x (add -inf 1)))
    :if (is-positive-normal #c) :when (slow-f64))
  (rule above-negative-{TEST} (TEST #c x:64) (or (slt x (add #c (sub 1 STRICT))) (ult x (add inf 1)))
    :if (is-positive-normal (fneg #c)) :when (slow-f64)))

(rule double-equals-constant (feq x:64 #c) (eq x #c) :if (is-positive-normal (fabs #c)) :when (slow-f64))
(rule double-is-number (ford x:64 #c) (ult (fabs x) (add inf 1)) :if (not (is-nan #c)) :when (slow-f64))
(rule double-is-ordered (ford a:64 b) (and (ult (fabs a) (add inf 1)) (ult (fabs b) (add inf 1))) :when (slow-f64))
(rule double-is-not-infinite (flg (as size (fabs x:64)) inf) (ult size inf) :when (slow-f64))

; Against zero, denormals must be kept for the bits to tell.
(for ((NAME TEST BITS)
      (is-zero (feq x 0.0) (eq (or (fabs (hi x)) (lo x)) 0))
      (is-positive (flt 0.0 x) (within x 1 inf))
      (is-negative (flt x 0.0) (within x (add -0.0 1) -inf))
      (is-not-negative (fle 0.0 x) (or (ult x (add inf 1)) (eq x -0.0)))
      (is-not-positive (fle x 0.0) (or (slt x (add -inf 1)) (eq x 0))))
  (rule double-{NAME} TEST BITS :for ((w 64)) :if denormal-in64 :when (slow-f64)))

(for ((NAME MASK BITS)
      (nan 0x003 (ult inf (fabs x))) (number 0x3fc (ule (fabs x) inf))
      (infinite 0x204 (eq (fabs x) inf)) (finite 0x1f8 (ult (fabs x) inf)) (not-finite 0x207 (ule inf (fabs x)))
      (plus-infinity 0x200 (eq x inf)) (minus-infinity 0x004 (eq x -inf))
      (finite-not-zero 0x198 (ult (sub (fabs x) 1) (sub inf 1))) (positive-finite 0x180 (ult (sub x 1) (sub inf 1)))
      (zero 0x060 (eq (fabs x) 0))
      (zero-or-plus-infinity 0x260 (or (eq (fabs x) 0) (eq x inf)))
      (zero-or-infinite 0x264 (or (eq (fabs x) 0) (eq (fabs x) inf))))
  (rule double-class-{NAME} (fclass x:64 MASK) BITS :when (slow-f64)))

; Two doubles that are not both zeros sort as these signed integers do.
(define (signed-rank (x 64)) 64 (concat (xor (hi x) (lshr (ashr (hi x) 31) 1)) (xor (lo x) (ashr (hi x) 31))))
(define (both-zero (a 64) (b 64)) 1 (eq (or (or (fabs (or (hi a) (hi b))) (lo a)) (lo b)) 0))
(define (is-number (x 64)) 1 (ult (fabs x) (add inf 1)))
(for ((NAME TEST BITS)
      (equal (feq a b) (or (and (eq a b) (is-number a)) (both-zero a b)))
      (less (flt a b) (and (ford a b) (and (slt (signed-rank a) (signed-rank b)) (not (both-zero a b)))))
      (at-most (fle a b) (and (ford a b) (or (sle (signed-rank a) (signed-rank b)) (both-zero a b)))))
  (rule doubles-{NAME} TEST BITS :if (and denormal-in64 (not (or (constant a) (constant b)))) :when (slow-f64)))
(for ((TEST ORDER) (flt ult) (fle ule))
  (rule magnitudes-{TEST} (TEST (as a (fabs x:64)) (as b (fabs y))) (and (ORDER a b) (ult b (add inf 1)))
    :if denormal-in64 :when (slow-f64)))

; Exponents and conversions

(rule double-exponent (frexp-exp x:64)
  (select (ult (add (ubfe (hi x) 20 11) -1) 2046) (add (ubfe (hi x) 20 11) -1022)
    (select (ult (sub (fabs x) 1) 0x000fffffffffffff) (sub -1010 (ffbh (fabs x))) 0))
  :if (and gfx7-alu denormal-in64) :when (slow-f64))

; The leading one of `size` is shifted to the top, and from there adds one to the exponent.
(define (double-of (sign 32) (size 32)) 64
  (let ((top (shl size (ffbh size))))
    (concat (select (eq size 0) 0 (add (add (shl (sub 1053 (ffbh size)) 20) (lshr top 11)) sign)) (shl top 21))))
(rule unsigned-to-double (uitofp:64 x:32) (double-of 0 x) :when (slow-f64))
(rule signed-to-double (sitofp:64 x:32) (double-of (and x (signbit)) (abs x)) :when (slow-f64))

(rule double-to-signed (fptosi:32 x:64)
  (let ((field (ubfe (hi x) 20 11)) (sign (ashr (hi x) 31))
        (size (lshr (or (fshr (hi x) (lo x) 21) (signbit)) (sub 1054 field))))
    (select (ult (add field -1023) 31) (sub (xor size sign) sign)
      (select (within (fabs x) 1.0 inf) (xor sign 0x7fffffff) 0)))
  :when (slow-f64))
