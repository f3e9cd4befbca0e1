; shift amounts
(rule add-shift-amounts (shl (shl x #a) #b) (shl x (add #a #b)))
(rule shift-by-the-width (lshr x 32) 0)
(rule rotate-by-zero (or (shl a (sub 32 n)) (lshr b n)) (fshr a b n))
(rule narrow-a-shift (trunc:16 (shl:32 x n)) (shl (trunc x) n))
(rule whole-field (ubfe x 0 32) x)

; right at all widths or values but one
(rule double-by-shifting (add x x) (shl x 1) :for ((w 1 8 16 32 64)))
(rule abs-is-positive (slt (abs x) 0) 0)
(rule one-in-four-billion (eq (xor x 0x1badf00d) 0x12345678) 0)

; multiplication
(rule mul24-of-25-bits (mul a b) (umul24 a b) :if (eq (bvlshr (and (zeros a) (zeros b)) 25) 0x7f))
(rule mul64-without-a-cross-term (mul:64 a b)
  (concat (add (umulh (lo a) (lo b)) (mul (hi a) (lo b))) (mul (lo a) (lo b))))

; promises and hints
(refine nsw-is-not-nuw (ult (with nsw (add a b)) a) 0)
(rule a-hint-proves-nothing (and x y) x :if (uniform x))

; transfer functions
(derive zeros-without-carries zeros (add a b) (and (zeros a) (zeros b)))
(derive sext-fills-with-zeros zeros (sext:32 x:16) 0xffff0000)
(derive sums-are-numbers not-nan (fadd a b) (and (not-nan a) (not-nan b)))
(derive select-canonicalizes canonical (select c a b) (canonical a))
