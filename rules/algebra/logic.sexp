; Bitwise logic. Results that are constants need no rule: the known bits find them.

(for ((OP UNIT) (and -1) (or 0) (xor 0))
  (rule {OP}-unit (OP x UNIT) x :for ((w 1 8 16 32 64)))
  ; (x op c) op d = x op (c op d)
  (rule {OP}-constants (OP (OP x #c) #d) (OP x (OP #c #d)) :for ((w 8 16 32 64)))
  ; The uniform part is computed once, on the scalar unit.
  (rule {OP}-gather-uniform (OP (as inner (OP x u)) v) (OP x (OP u v)) :for ((w 32 64))
    :if (and (not (or (uniform x) (shared inner))) (and (uniform u) (uniform v)))))
(rule and-self (and x x) x :for ((w 1 8 16 32 64)))
(rule or-self (or x x) x :for ((w 1 8 16 32 64)))
(rule xor-self (xor x x) 0 :for ((w 1 8 16 32 64)))
(rule xor-twice (xor (xor x y) y) x :for ((w 1 16 32 64)))
(rule xor-ones (xor x -1) (not x) :for ((w 1 8 16 32 64)))
(rule not-not (not (not x)) x :for ((w 1 8 16 32 64)))
(rule and-opposite (and x (not x)) 0 :for ((w 1 32)))
(rule or-opposite (or x (not x)) -1 :for ((w 1 32)))
(rule xor-not (xor (not x) y) (not (xor x y)) :for ((w 1 32 64)) :if (not (constant y)))
(rule not-xor-constant (not (xor x #c)) (xor x (not #c)) :for ((w 16 32)))
(rule nor (and (not x) (not y)) (not (or x y)) :for ((w 1 32 64)))
(rule nand (or (not x) (not y)) (not (and x y)) :for ((w 1 32 64)))

; A mask that clears only known zeros, or sets only known ones, does nothing.
(rule and-redundant (and x y) x :for ((w 8 16 32 64)) :if (eq (or (zeros x) (ones y)) -1))
(rule or-redundant (or x y) x :for ((w 8 16 32 64)) :if (eq (or (ones x) (zeros y)) -1))
; What the mask clears need not be computed.
(for (OP or xor)
  (rule and-hides-{OP} (and (OP x y) #m) (and x #m) :for ((w 16 32 64)) :if (eq (and #m (not (zeros y))) 0)))
(rule or-hides-and (or (and x #m) #c) (or x #c) :for ((w 16 32 64)) :if (eq (or #m #c) -1))
(rule or-hides-xor (or (xor x #m) #c) (or x #c) :for ((w 16 32 64)) :if (eq (and #m (not #c)) 0))
(rule xor-sets (xor x #c) (or x #c) :for ((w 16 32 64)) :if (eq (and #c (not (zeros x))) 0))
(rule xor-disjoint (xor x y) (or x y) :for ((w 32)) :if (eq (or (zeros x) (zeros y)) -1))

; Choice: m ? a : b, bit by bit
(rule bfi-or (or (and m a) (and (not m) b)) (bfi m a b) :for ((w 16 32)))
(rule bfi-xor (xor (and m a) (and (not m) b)) (bfi m a b) :for ((w 16 32)))
(rule bfi-difference (xor (and (xor a b) m) b) (bfi m a b) :for ((w 16 32)))
(rule bfi-masks (or (and a #m) (and b #n)) (bfi #m a b) :for ((w 16 32)) :if (eq #m (not #n)))
(rule bfi-known (or (and a #m) b) (bfi #m a b) :for ((w 16 32)) :if (eq (and #m (not (zeros b))) 0))
(rule bfi-masked-inside (bfi #m (and a #n) b) (bfi #m a b) :for ((w 16 32)) :if (eq (and #m #n) #m))
(rule bfi-masked-outside (bfi #m a (and b #n)) (bfi #m a b) :for ((w 16 32)) :if (eq (or #m #n) -1))

; Majority: where a and b differ, c decides.
(for ((NAME MAJORITY) (or (or (and a b) (and c (or a b)))) (or-xor (or (and a b) (and c (xor a b))))
                      (xor (xor (and a b) (and c (xor a b)))) (and (and (or a b) (or c (and a b)))))
  (rule majority-{NAME} MAJORITY (bfi (xor a b) c b)))
