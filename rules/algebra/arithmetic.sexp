; Sums and products.

(rule add-zero (add x 0) x :for ((w 8 16 32 64)))
(rule sub-self (sub x x) 0 :for ((w 16 32 64)))
(rule sub-constant (sub x #c) (add x (neg #c)) :for ((w 8 16 32 64)))
(rule add-negated (add x (neg y)) (sub x y) :for ((w 16 32 64)))
(rule sub-negated (sub x (neg y)) (add x y) :for ((w 16 32 64)))
(rule add-then-sub (sub (add x y) y) x :for ((w 16 32 64)))
(rule sub-then-add (add (sub x y) y) x :for ((w 16 32 64)))
(rule add-constants (add (add x #c) #d) (add x (add #c #d)) :for ((w 8 16 32 64)))
(rule constant-minus-sum (sub #c (add x #d)) (sub (sub #c #d) x) :for ((w 16 32)))
(rule difference-plus-constant (add (sub #c x) #d) (sub (add #c #d) x) :for ((w 16 32)))
(rule not-plus-constant (add (not x) #c) (sub (sub #c 1) x) :for ((w 16 32)))
(rule add-bits (add a:1 b) (xor a b))
(rule sub-bits (sub a:1 b) (xor a b))

; What a mask clears above a sum need not be cleared in its terms.
(rule mask-hides-mask-in-sum (and (add (and a #n) b) #m) (and (add a b) #m) :for ((w 16 32))
  :if (and (is-pow2 (add #m 1)) (eq (and #n #m) #m)))

; Without carries, a sum is an or.
(rule or-disjoint (or x y) (add x y) :if (eq (or (zeros x) (zeros y)) -1))
(rule or-disjoint-offset (or x:64 #c) (add x #c) :if (and (address x) (eq (and (zeros x) #c) #c)))
(rule add-disjoint (add x y) (or x y) :for ((w 16 32)) :if (eq (or (zeros x) (zeros y)) -1))

; In an address, constants move outwards, where the access can take them as its offset. General
; associativity would multiply the graph for nothing.
(rule offset-past-add (as sum (add (add x #c) y)) (add (add x y) #c) :for ((w 32 64))
  :if (and (address sum) (not (constant y))))
(rule offset-past-shl (as scaled (shl (add x #c) #n)) (add (shl x #n) (shl #c #n)) :for ((w 32 64)) :if (address scaled))
(rule offset-past-mul (as scaled (mul (add x #c) #k)) (add (mul x #k) (mul #c #k)) :for ((w 32 64)) :if (address scaled))

; The uniform part is computed once, on the scalar unit.
(for (OP add mul umin umax smin smax)
  (rule {OP}-gather-uniform (OP (as inner (OP x u)) v) (OP x (OP u v)) :for ((w 32 64))
    :if (and (not (or (uniform x) (shared inner))) (and (uniform u) (uniform v)))))
; A uniform base with two indices is a base and one index.
(rule base-of-two-indices (add (add base (zext i:32)) (zext j:32)) (add base (zext:64 (add i j)))
  :if (and (uniform base) (not (carry (not (zeros i)) (not (zeros j))))))

(rule mul-zero (mul x 0) 0 :for ((w 16 32 64)))
(rule mul-one (mul x 1) x :for ((w 8 16 32 64)))
(rule mul-minus-one (mul x -1) (neg x) :for ((w 16 32)))
(rule mul-power-of-two (mul x #c) (shl x (ffbl #c)) :for ((w 16 32 64)) :if (is-pow2 #c))
(rule mul-one-above-power (mul x #c) (add (shl x (ffbl (sub #c 1))) x) :if (is-pow2 (sub #c 1)))
(rule mul-one-below-power (mul x #c) (sub (shl x (ffbl (add #c 1))) x) :if (is-pow2 (add #c 1)))
(rule mul-one-minus-power (mul x #c) (sub x (shl x (ffbl (sub 1 #c)))) :if (is-pow2 (sub 1 #c)))
(rule mul-constants (mul (mul x #c) #d) (mul x (mul #c #d)) :for ((w 32)))

; 24-bit multiplies run at full rate.
(define (is-unsigned24 (zeros-of 32)) 1 (eq (or zeros-of 0xffffff) -1))
(define (is-signed24 (signs-of 32)) 1 (eq (or signs-of 0x7fffff) -1))
(for ((S EXTEND FITS) (u zext (is-unsigned24 (and (zeros a) (zeros b)))) (s sext (is-signed24 (and (signs a) (signs b)))))
  (rule mul-as-{S}mul24 (mul a b) ({S}mul24 a b) :if FITS)
  (rule {S}mulh-as-24 ({S}mulh a b) ({S}mul24-hi a b) :if FITS)
  (rule {S}mul24-on-scalar-unit ({S}mul24 a b) (mul ({S}bfe a 0 24) ({S}bfe b 0 24)) :if (and (uniform a) (uniform b)))
  (rule {S}mul24-as-mul ({S}mul24 a b) (mul a b) :if FITS)
  (for (OP {S}mul24 {S}mul24-hi)
    (rule {OP}-masked (OP (and a #m) b) (OP a b) :if (eq (and #m 0xffffff) 0xffffff))
    (rule {OP}-extended (OP (sbfe a 0 24) b) (OP a b))))

; Carries

(rule add-bit (add x (zext c:1)) (addc x 0 c))
(rule add-minus-bit (add x (sext c:1)) (subb x 0 c))
(rule sub-bit (sub x (zext c:1)) (subb x 0 c))
(rule addc-sum (addc (add a b) 0 c) (addc a b c))
(rule addc-nothing (addc a b 0) (add a b))
(rule subb-nothing (subb a b 0) (sub a b))
(rule addc-only-carry (addc 0 0 c) (zext c))
(rule carryc-nothing (carryc a:32 b 0) (carry a b))
(rule borrowb-nothing (borrowb a:32 b 0) (ult a b))
(rule no-carry (carry a b) 0 :for ((w 32 64)) :if (not (carry (not (zeros a)) (not (zeros b)))))
(rule no-carry-disjoint (carry a b) 0 :for ((w 32 64)) :if (eq (or (zeros a) (zeros b)) -1))
(rule sum-below-operand (ult (add a b) a) (carry a b) :for ((w 32 64)))

(rule abs-as-max (abs x) (smax x (neg x)) :for ((w 16 32)))
(rule abs64 (abs x:64) (select (slt x 0) (neg x) x))
(for ((OP LESS) (umin ult) (smin slt))
  (rule {OP}64 (OP a:64 b) (select (LESS a b) a b))
  (rule {OP}-of-select (select (LESS a b) a b) (OP a b) :for ((w 16 32))))
(for ((OP LESS) (umax ult) (smax slt))
  (rule {OP}64 (OP a:64 b) (select (LESS a b) b a))
  (rule {OP}-of-select (select (LESS a b) b a) (OP a b) :for ((w 16 32))))
; x is the sum, and the xor, of its negative and its positive part.
(for (OP xor sub) (rule {OP}-negative-part (OP x (smin x 0)) (smax x 0)))
; One step of a remainder: a difference that wraps is larger than what it was taken from.
(rule subtract-if-it-fits (select (ule d x) (as rest (sub x d)) x) (umin x rest))
(rule keep-if-too-small (select (ult x d) x (as rest (sub x d))) (umin x rest))
(rule umin-decided (umin a b) a :for ((w 16 32)) :if (ule (not (zeros a)) (ones b)))
(rule smax-zero-decided (smax a 0) a :for ((w 16 32)) :if (slt (zeros a) 0))
(for ((MIN MAX) (umin umax) (smin smax))
  (for (OP MIN MAX) (rule {OP}-again (OP (as inner (OP a b)) b) inner))
  ; A second lower bound on a clamped value acts on its upper bound alone.
  (rule {MAX}-of-clamped (MAX (MIN (as raised (MAX x low)) high) low) (MIN raised (MAX high low)) :if (uniform high)))
(rule umin-of-positive (umin a b) (smin a b) :if (slt (and (zeros a) (zeros b)) 0))
; 0 <= x < n is one unsigned compare.
(for ((NAME FROM-ZERO) (slt (slt -1 x)) (sle (sle 0 x)))
  (rule index-in-range-{NAME} (and FROM-ZERO (slt x:32 n)) (ult x (smax n 0)) :if (uniform n)))
(rule index-out-of-range (or (slt x:32 0) (sle n x)) (ule (smax n 0) x) :if (uniform n))
(rule count-or-width (select (eq x:32 0) #k (add (ffbh x) #c)) (add (umin (ffbh x) 32) #c) :if (eq #k (add #c 32)))
