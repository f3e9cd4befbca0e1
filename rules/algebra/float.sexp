; Floats. fneg and fabs are bitwise operations on the sign, so the rules for logic apply to them too.

; A sign operation moves through a select in either direction, however many readers the select has.
(for (SIGN fneg fabs fnabs)
  (rule {SIGN}-into-select (SIGN (select c a b)) (select c (SIGN a) (SIGN b)) :for ((w 16 32 64)))
  (rule {SIGN}-out-of-select (select c (SIGN a) (SIGN b)) (SIGN (select c a b)) :for ((w 16 32 64))))
(rule fneg-out-of-constant-select (select c (fneg a) #k) (fneg (select c a (fneg #k))) :for ((w 16 64)))

(rule fcanon-redundant (fcanon x) x :for ((w 16 32 64)) :if (canonical x))

(rule clamp-of-min-max (fmin (fmax x 0.0) 1.0) (fclamp x) :for ((w 16 32 64)) :if (and dx10-clamp (canonical x)))
(rule clamp-of-median (fmed3 x 0.0 1.0) (fclamp x) :for ((w 16 32)) :if (and dx10-clamp (canonical x)))
(rule clamp-of-fcanon (fclamp (fcanon x)) (fclamp x) :for ((w 16 32 64))
  :if (and dx10-clamp (extremes-are-canonical 0:w)))
; The other order differs: a NaN gives the upper bound there.
(rule median-of-bounds (fmin (fmax x #low) #high) (fmed3 x #low #high) :for ((w 16 32))
  :if (and (and (canonical x) (ne #high 0)) (and (and (canonical #low) (canonical #high)) (flt #low #high))))

(for (TEST flt fle feq flg ford)
  (rule {TEST}-of-fcanon (TEST (fcanon a) b) (TEST a b) :for ((w 32 64)) :if (keeps-out b)))
(for (TEST flt fle)
  (rule {TEST}-negated-left (TEST (fneg a) #c) (TEST (fneg #c) a) :for ((w 16 32 64)))
  (rule {TEST}-negated-right (TEST #c (fneg a)) (TEST a (fneg #c)) :for ((w 16 32 64))))
(rule nothing-below-zero (flt x #c) 0 :for ((w 16 32)) :if (and (not-negative x) (fle #c 0.0)))
; As class tests, several tests of one value become one.
(for ((NAME TEST MASK GUARD)
      (infinite (feq (fabs x) inf) 0x204 1) (plus-infinity (feq x inf) 0x200 1) (finite (flg (fabs x) inf) 0x1f8 1)
      (number (ford x #c) 0x3fc (not (is-nan #c))) (itself (ford x x) 0x3fc 1)
      (zero (feq x 0.0) 0x060 (keeps-in 0:w)) (not-zero (flg x 0.0) 0x39c (keeps-in 0:w))
      (negative (flt x 0.0) 0x01c (keeps-in 0:w)) (positive (flt 0.0 x) 0x380 (keeps-in 0:w)))
  (rule class-{NAME} TEST (fclass x MASK) :for ((w 16 32 64)) :if GUARD))
(rule not-fclass (not (fclass x #mask)) (fclass x (xor (and #mask 0x3ff) 0x3ff)) :for ((w 16 32 64)))
(for (OP and or)
  (rule {OP}-of-fclass (OP (fclass x #m) (fclass x #n)) (fclass x (OP #m #n)) :for ((w 16 32 64))))

(rule small-sitofp (sitofp:w x:32) (uitofp x) :for ((w 32)) :if (slt (zeros x) 0))

; A wider float has the same exponent.
(rule frexp-exp-of-widened (frexp-exp (fconv:64 x:32)) (frexp-exp x) :if (and gfx7-alu denormal-in32))

; Without NaNs, there is nothing to quiet.
(refine fcanon-of-number (with nnan (fcanon x)) x :for ((w 16 32 64)) :if (and (keeps-in 0:w) (keeps-out 0:w)))
(for (OP fmin fmax)
  (refine {OP}-of-numbers (with nnan (OP (fcanon a) b)) (OP a b) :for ((w 16 32 64)) :if (and (keeps-in 0:w) (keeps-out 0:w))))
; Only the sign of a NaN can tell these apart.
(refine fmul-negated-constant (fmul (fneg a) #c) (fmul a (fneg #c)) :for ((w 16 32 64)))
(refine fma-negated-constant (fma (fneg a) #k c) (fma a (fneg #k) c) :for ((w 16 32 64)))
(refine fmul-negated-both (fmul (fneg a) (fneg b)) (fmul a b) :for ((w 16 32 64)))
(refine fma-negated-both (fma (fneg a) (fneg b) c) (fma a b c) :for ((w 16 32 64)))
(refine fmul-one (fmul x 1.0) x :for ((w 16 32 64)) :if (canonical x))
(refine fadd-minus-zero (fadd x -0.0) x :for ((w 16 32 64)) :if (canonical x))
(refine fma-times-one (fma a 1.0 c) (fadd a c) :for ((w 16 32 64)))
(refine fma-minus-zero (fma a b -0.0) (fmul a b) :for ((w 16 32 64)))

; Contraction. A product that nothing else reads goes first, because it then disappears.
(for ((NAME SHARING) (alone (not (shared p))) (shared (shared p)))
  (refine contract-{NAME} (with contract (fadd (as p (with contract (fmul a b))) c)) (fma a b c)
    :for ((w 16 32 64)) :if (and SHARING (fusing-pays 0:w)))
  (refine contract-negated-{NAME} (with contract (fadd (fneg (as p (with contract (fmul a b)))) c)) (fma (fneg a) b c)
    :for ((w 16 32 64)) :if (and SHARING (fusing-pays 0:w))))
