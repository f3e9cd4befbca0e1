; neg and abs. On v_cndmask_b32 they act on bit 31, so they never apply to a narrower value there.

(for ((READER w) (float16 16) (float32 32) (float64 64) (mixed 32) (sdwa-f16 16))
  ; After a conversion, these would act on the f16 instead.
  (view {READER}-neg READER (fneg x:w) x (xor m 1) :if (not (has m 8)))
  (view {READER}-abs READER (fabs x:w) x (or (and m -2) 2) :if (not (has m 8)))
  (view {READER}-neg-abs READER (fnabs x:w) x (or m 3) :if (not (has m 8)))
  ; -0.0 is the inline constant 0, and c and -c can share a register.
  (view {READER}-negative-constant READER #c:w (fneg #c) (xor m 1) :if (and (slt #c 0) (not (has m 8)))))

; v_fma_mix converts either half of a register.

(for ((SIGN MODIFIED BITS) (plain h 0) (neg (fneg h) 1) (abs (fabs h) 2) (neg-abs (fnabs h) 3))
  (view mixed-low-{SIGN} mixed (fconv:32 MODIFIED) h:16 (or 8 BITS) :if (eq m 0)))
(for ((SIGN MODIFIED BITS) (plain (hi x) 0) (neg (fneg (hi x)) 1) (abs (fabs (hi x)) 2) (neg-abs (fnabs (hi x)) 3))
  (view mixed-high-{SIGN} mixed (fconv:32 MODIFIED) x:32 (or 12 BITS) :if (eq m 0)))
(for ((SIGN HALF BITS) (plain (fconv:16 #c) 8) (neg (fconv:16 (fneg #c)) 9))
  (view mixed-constant-{SIGN} mixed #c:32 HALF BITS
    :if (and (and (eq m 0) (not (is-nan #c))) (eq (fconv:32 (fconv:16 #c)) #c))))
