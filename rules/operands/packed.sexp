; op_sel, op_sel_hi, neg_lo and neg_hi. A value of one lane's width is read in the low lane.

(define (low-lane-from-high (m 8)) 8 (or (flag (has m 2) 1) (flag (not (has m 8)) 4)))
(define (high-lane-from-low (m 8)) 8 (or (flag (has m 1) 2) (flag (not (has m 4)) 8)))
(define (splat (m 8)) 8 (or (and m 5) (high-lane-from-low m)))
(define (swapped (m 8)) 8 (or (low-lane-from-high m) (high-lane-from-low m)))

(for ((R w) (packed-i16 32) (packed-f16 32) (packed-f32 64))
  (view {R}-splat R (concat:w x x) x (splat m))
  (view {R}-swap R (concat (lo x) (hi x:w)) x (swapped m))
  (view {R}-low R (lo x:w) x m)
  (view {R}-high R (hi x:w) x (low-lane-from-high m))
  ; An inline constant fills the low half only, so a splat needs op_sel_hi to read that twice.
  (view {R}-constant-splat R #c:w (lo #c) (splat m) :if (eq (lo #c) (hi #c)))
  (view {R}-constant-swap R #c:w (concat (lo #c) (hi #c)) (swapped m) :if (eq (lo #c) 0)))

; On an integer operation these bits are no sign flips, so only floats have them.
(for ((R LANE w) (packed-f16 16 32) (packed-f32 32 64))
  (view {R}-neg-lanes R (xor x:w #k) x (xor m (or (flag (ne (lo #k) 0) 1) (flag (ne (hi #k) 0) 2)))
    :if (eq (or (fabs (lo #k)) (fabs (hi #k))) 0))
  (view {R}-neg R (fneg x:LANE) x (xor m 1))
  (view {R}-negative-constant R #c:LANE (fneg #c) (xor m 1) :if (slt #c 0))
  (view {R}-opposite-constants R #c:w (lo #c) (xor (splat m) 2) :if (eq (fneg (lo #c)) (hi #c))))
