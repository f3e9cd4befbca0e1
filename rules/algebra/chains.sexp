; Regroupings that reach further than a window of the search does: trees of over four leaves, and carries
; through 64 bits.

; A balanced tree leaves instructions of three operands half empty.
(for (OP umin umax smin smax)
  (rule {OP}-tree-in-threes (OP x (as tree (OP (as left (OP a b)) (as right (OP c d))))) (OP (OP x (OP (OP a b) c)) d)
    :if (not (or (shared tree) (or (shared left) (shared right))))))

; A condition that is added to 64 bits, or taken from them, enters as the carry of the low half.
(rule carry-of-bit (carry x:32 (zext c:1)) (carryc x 0 c))
(rule borrow-of-bit (ult x:32 (zext c:1)) (borrowb x 0 c))
(rule add-minus-bit64 (add x:64 (sext c:1)) (sub x (zext c)))
(rule carry-of-halves (carryc a:32 b (carry c:32 d)) (carry (concat a c) (concat b d)) :ordered)

; Against a bound with nothing in its low half, a magnitude is decided by its high half. That saves a
; 64-bit constant even where f64 is fast.
(rule magnitude-by-high-half (flt (fabs x:64) #c) (ult (fabs (hi x)) (hi #c))
  :if (and (is-positive-normal #c) (eq (lo #c) 0)) :when (!slow-f64))
