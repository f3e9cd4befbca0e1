; Selects, compares and booleans.

(rule select-true (select 1 a b) a :for ((w 1 8 16 32 64)))
(rule select-false (select 0 a b) b :for ((w 1 8 16 32 64)))
(rule select-same (select c a a) a :for ((w 1 8 16 32 64)))
(rule select-not (select (not c) a b) (select c b a) :for ((w 1 16 32 64)))
(rule select-again-true (select c (select c a b) d) (select c a d) :for ((w 16 32 64)))
(rule select-again-false (select c a (select c b d)) (select c a d) :for ((w 16 32 64)))
; Two selects with one common arm are one select on a combined mask.
(rule select-either (select c a (select d a b)) (select (or c d) a b) :for ((w 16 32 64)))
(rule select-both (select c (select d a b) b) (select (and c d) a b) :for ((w 16 32 64)))
(rule select-equal (select (eq a b) a b) b :for ((w 32 64)))

(rule select-as-zext (select c 1 0) (zext c) :for ((w 16 32)))
(rule select-as-sext (select c -1 0) (sext c) :for ((w 16 32)))
(rule zext-as-select (zext c:1) (select c 1 0) :for ((w 16 32)))
(rule sext-as-select (sext c:1) (select c -1 0) :for ((w 16 32)))
(rule and-as-select (and (sext c:1) x) (select c x 0))

; An operation on a choice between constants is a choice between its results.
(for (OP add mul and or xor)
  (rule {OP}-of-constant-select (OP (select c #a #b) #k) (select c (OP #a #k) (OP #b #k)) :for ((w 16 32))))
(rule shl-of-constant-select (shl (select c #a #b) #k) (select c (shl #a #k) (shl #b #k)))
(rule neg-of-constant-select (sub #k (select c #a #b)) (select c (sub #k #a) (sub #k #b)))
(for (OP sitofp uitofp)
  (rule {OP}-of-constant-select (OP:w (select c #a:32 #b)) (select c (OP #a) (OP #b)) :for ((w 32 64))))
(for (OP zext sext)
  (rule {OP}-of-constant-select (OP:32 (select c #a:16 #b)) (select c (OP #a) (OP #b))))
(for (OP ult ule slt sle)
  (rule {OP}-against-constant-select (OP #k (select c #a #b)) (select c (OP #k #a) (OP #k #b)) :for ((w 16 32))))
(for (OP eq ne ult ule slt sle)
  (rule {OP}-of-constant-select (OP (select c #a #b) #k) (select c (OP #a #k) (OP #b #k)) :for ((w 16 32))))

; A shift moves past a choice between its result and a constant, to where a reader may get it for free.
(rule select-of-shift-and-constant (select c (lshr a:32 #n) #k) (lshr (select c a (shl #k #n)) #n)
  :if (eq (lshr (shl #k #n) #n) #k))
(rule select-of-constant-and-shift (select c #k (lshr a:32 #n)) (lshr (select c (shl #k #n) a) #n)
  :if (eq (lshr (shl #k #n) #n) #k))

; A select on one bit of a word needs no lane mask, which leaves the constant bus to the data.
(rule select-on-bit (select (ne (and x:32 #m) 0) a b) (bfi (sbfe x (ffbl #m) 1) a b)
  :if (and (is-pow2 #m) (not (uniform x))))

(rule select-on-clear-bit (select (eq (as bit (and x:32 #m)) 0) a b) (select (ne bit 0) b a) :if (is-pow2 #m))
(rule negate-on-bit (select (ne (and x:32 #m) 0) (fneg a) a) (add (shl (lshr x (ffbl #m)) 31) a)
  :if (and (is-pow2 #m) (not (uniform x))))

; Booleans

(rule select-bits (select c a:1 b) (or (and c a) (and (not c) b)))
; LLVM writes `a || b` as a select with a constant arm.
(rule select-or (select c 1:1 b) (or c b))
(rule select-or-not (select c a 1:1) (or (not c) a))
(rule or-of-rest (or a:1 (and (not a) b)) (or a b))
(rule and-of-rest (and a:1 (or (not a) b)) (and a b))
(rule bit-as-compare (trunc:1 x:32) (ne (and x 1) 0))
(rule compare-as-bit (ne (and x:32 1) 0) (trunc x))
(rule zext-bit-as-field (sbfe (zext:w c:1) 0 1) (sext c) :for ((w 16 32)))
(rule select-of-booleans (select c (sext:32 a:1) (sext b:1)) (sext (select c a b)))
(rule select-of-boolean-and-true (select c (sext:32 a:1) -1) (sext (or (not c) a)))
(rule eq-bits (eq a:1 b) (not (xor a b)))
(rule ne-bits (ne a:1 b) (xor a b))
(rule ult-bits (ult a:1 b) (and (not a) b))
(rule ule-bits (ule a:1 b) (or (not a) b))
(rule slt-bits (slt a:1 b) (and a (not b)))
(rule sle-bits (sle a:1 b) (or a (not b)))

; Compares

(for ((TEST OPPOSITE) (eq (ne a b)) (ne (eq a b)) (ult (ule b a)) (ule (ult b a)) (slt (sle b a)) (sle (slt b a)))
  (rule not-{TEST} (not (TEST a b)) OPPOSITE :for ((w 16 32 64))))
(for ((TEST SAME) (eq 1) (ne 0) (ult 0) (ule 1) (slt 0) (sle 1))
  (rule {TEST}-self (TEST a a) SAME :for ((w 32 64))))
(rule ult-decided (ult a b) 1 :for ((w 32 64)) :if (ult (not (zeros a)) (ones b)))
(rule ule-decided (ule a b) 1 :for ((w 32 64)) :if (ule (not (zeros a)) (ones b)))
(rule ult-impossible (ult a b) 0 :for ((w 32 64)) :if (ule (not (zeros b)) (ones a)))
(for (TEST eq ne)
  (rule {TEST}-difference (TEST (sub a b) 0) (TEST a b) :for ((w 32 64)))
  (rule {TEST}-xor (TEST (xor a b) 0) (TEST a b) :for ((w 32 64)))
  ; If the sum is needed anyway, this would only keep a alive beside it, which in a loop is a copy.
  (rule {TEST}-offset (TEST (as sum (add a #c)) #d) (TEST a (sub #d #c)) :for ((w 32 64)) :if (not (shared sum)))
  (rule {TEST}-same-high-half (TEST a:64 b) (TEST (lo a) (lo b)) :if (eq (hi (and (zeros a) (zeros b))) -1))
  (rule {TEST}-same-low-half (TEST a:64 b) (TEST (hi a) (hi b)) :if (eq (lo (and (zeros a) (zeros b))) -1)))
(rule eq-single-bit (eq (and x #m) #m) (ne (and x #m) 0) :for ((w 32)) :if (is-pow2 #m))

; A bound with nothing in its low half is decided by the high halves.
(for (LESS ult slt)
  (rule {LESS}-by-high-half (LESS a:64 #c) (LESS (hi a) (hi #c)) :if (eq (lo #c) 0))
  (rule {LESS}-from-high-half (LESS #c a:64) (LESS (hi #c) (hi a)) :if (eq (lo #c) -1)))
(rule ult64-on-scalar-unit (ult a:64 b) (borrowb (hi a) (hi b) (ult (lo a) (lo b))) :if (and (uniform a) (uniform b)))
