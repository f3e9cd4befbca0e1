; Shifts, rotates and bit fields.

(for (OP shl lshr ashr)
  (rule {OP}-zero (OP x 0) x :for ((w 8 16 32 64)))
  (rule {OP}-twice (OP (OP x #m) #n) (OP x (add #m #n)) :for ((w 16 32 64))
    :if (and (ult (or #m #n) w) (ult (add #m #n) w)))
  ; The hardware masks the amount itself.
  (rule {OP}-masked-amount (OP x (and n #m)) (OP x n) :for ((w 16 32 64)) :if (eq (and #m (sub w 1)) (sub w 1)))
  (rule {OP}16-masked-amount (OP x:16 (zext (and n:16 #m))) (OP x (zext n)) :if (eq (and #m 15) 15)))
(rule ashr-positive (ashr x n) (lshr x n) :for ((w 16 32 64)) :if (slt (zeros x) 0))
(rule shl-then-lshr (lshr (shl x #n) #n) (and x (lshr -1 #n)) :for ((w 16 32 64)))
(rule lshr-then-shl (shl (lshr x #n) #n) (and x (shl -1 #n)) :for ((w 16 32 64)))
(rule shl-hides-mask (shl (and x #m) #n) (shl x #n) :for ((w 16 32)) :if (eq (shl #m #n) (shl -1 #n)))
(rule lshr-hides-mask (lshr (and x #m) #n) (lshr x #n) :for ((w 16 32)) :if (eq (lshr #m #n) (lshr -1 #n)))
(rule mask-past-lshr (lshr (and x #m) #n) (and (lshr x #n) (lshr #m #n)))
; A field that is moved up again takes one shift and one mask.
(rule field-moved-down (shl (and (lshr x #m) #mask) #n) (and (lshr x (sub #m #n)) (shl #mask #n))
  :if (and (ult #m 32) (ule #n #m)))
(rule top-field-moved-down (shl (lshr x #m) #n) (and (lshr x (sub #m #n)) (shl (lshr -1 #m) #n))
  :if (and (ult #m 32) (ult #n #m)))
(rule mask-past-shl (shl (and x #m) #n) (and (shl x #n) (shl #m #n)))
(rule mask-before-shl (and (shl x #n) #m) (shl (and x (lshr #m #n)) #n))

; Funnel shifts

(rule fshr-of-shifts (or (shl a #m) (lshr b #n)) (fshr a b #n) :if (and (ult (sub #n 1) 31) (eq (add #m #n) 32)))
(rule fshr-zero (fshr a b 0) b)
(rule fshr-masked-amount (fshr a b (and n #m)) (fshr a b n) :if (eq (and #m 31) 31))
(rule fshr-from-zero (fshr 0 b n) (lshr b n))
(rule fshr-into-zero (fshr a 0 #n) (shl a (sub 32 #n)) :if (ult (sub #n 1) 31))
(rule fshr-of-sign (fshr (ashr x 31) x n) (ashr x n))
(rule fshr-on-scalar-unit (fshr a b n) (lo (lshr (concat a b) (and n 31)))
  :if (and (uniform n) (and (uniform a) (uniform b))))

; Fields

(define (is-low-mask (m w)) 1 (is-pow2 (add m 1)))
(rule ubfe-of-mask (and (lshr x n) #m) (ubfe x n (ctpop #m)) :if (is-low-mask #m))
(rule ubfe-from-zero (and x #m) (ubfe x 0 (ctpop #m)) :if (and (is-low-mask #m) (ult 64 #m)))
(rule ubfe-of-variable-mask (and x (not (shl -1 n))) (ubfe x 0 n))
(rule ubfe-as-mask (ubfe x n #length) (and (lshr x n) (not (shl -1 #length))) :for ((w 32 64)))
(rule ubfe64 (ubfe x:64 n length) (and (lshr x n) (not (shl -1 length))))
(rule low-mask-by-subtraction (add (shl 1 n) -1) (not (shl -1 n)))
(for ((OP FIELD) (lshr ubfe) (ashr sbfe))
  (rule {FIELD}-of-shifts (OP (shl x #m) #n) (FIELD x (sub #n #m) (sub 32 #n))
    :if (and (ult (sub #n 1) 31) (ule #m #n))))
(rule sbfe-of-shift (sbfe (lshr x #n) 0 #length) (sbfe x #n #length)
  :if (and (ult (or #n #length) 32) (ule (add #n #length) 32)))
(rule minus-low-bit (neg (and x:32 1)) (sbfe x 0 1))
(rule sbfe-at-top (sbfe x #n #length) (ashr x #n) :if (and (ult (or #n #length) 32) (eq (add #n #length) 32)))
(rule sbfe-redundant (sbfe x 0 #length) x :for ((w 16 32 64))
  :if (and (ult (sub #length 1) (sub w 1)) (eq (or (signs x) (low-mask (sub #length 1))) -1)))
(rule sbfe-as-shifts (sbfe x #n #length) (ashr (shl x (sub (sub w #length) #n)) (sub w #length)) :for ((w 16 64))
  :if (and (and (ne #length 0) (ult (or #n #length) w)) (ule (add #n #length) w)))
