; A value is the pair of its halves. Both views stay in the graph, and extraction prices them.

(for (w 32 64)
  (rule lo-of-pair{w} (lo (concat:w h l)) l)
  (rule hi-of-pair{w} (hi (concat:w h l)) h)
  (rule pair-of-halves{w} (concat (hi x:w) (lo x)) x)
  (rule pair-with-zero{w} (concat:w 0 x) (zext x)))
(rule zext-of-lo (zext (lo x:64)) x :if (eq (hi (zeros x)) -1))
(rule sext-of-lo (sext (lo x:64)) x :if (eq (or (signs x) 0x7fffffff) -1))

; 64 bits

(for ((NAME SPLITS) (and (and a b)) (or (or a b)) (xor (xor a b)) (not (not a)) (select (select c a b))
                    (add (add a b)) (sub (sub a b)) (mul (mul a b)) (zext (zext a:32)) (sext (sext a:32))
                    (shl (shl a n)) (lshr (lshr a n)) (ashr (ashr a n)) (bitreverse (bitreverse a)) (bswap (bswap a)))
  (rule split-{NAME} (as x SPLITS) (concat (hi x) (lo x)) :for ((w 64))))
(rule pair-with-sign (concat (ashr x 31) x:32) (sext x))
(rule hi-of-sext (hi (sext:64 x:32)) (ashr x 31))

(for (OP and or xor)
  (rule hi-of-{OP} (hi (OP a:64 b)) (OP (hi a) (hi b)))
  ; The sign of an f64 is in its high half.
  (rule {OP}-of-hi-alone (concat (OP (hi x:64) #c) (lo x)) (OP x (concat #c (select (eq (OP -1 0) 0:32) -1 0)))))
(rule hi-of-not (hi (not x:64)) (not (hi x)))
(rule hi-of-select (hi (select c a:64 b)) (select c (hi a) (hi b)))
(rule select-of-pairs (concat (select c a:32 b) (select c d e)) (select c (concat a d) (concat b e))
  :if (and (uniform c) (and (and (uniform a) (uniform b)) (and (uniform d) (uniform e)))))
(for (OP bitreverse bswap)
  (rule hi-of-{OP} (hi (OP x:64)) (OP (lo x)))
  (rule lo-of-{OP} (lo (OP x:64)) (OP (hi x))))

(rule hi-of-add (hi (add a:64 b)) (addc (hi a) (hi b) (carry (lo a) (lo b))))
(rule hi-of-sub (hi (sub a:64 b)) (subb (hi a) (hi b) (ult (lo a) (lo b))))
(rule add-of-halves (addc a:32 b (carry c:32 d)) (hi (add (concat a c) (concat b d))) :ordered)
(rule carry64 (carry a:64 b) (carryc (hi a) (hi b) (carry (lo a) (lo b))))

(rule hi-of-unsigned-product (hi (mul a:64 b)) (umulh (lo a) (lo b)) :if (is-unsigned32 (and (zeros a) (zeros b))))
(rule hi-of-signed-product (hi (mul a:64 b)) (smulh (lo a) (lo b)) :if (is-signed32 (and (signs a) (signs b))))
(rule umulh-as-product (umulh a b) (hi (mul (zext a) (zext b))))
; A base joins the first partial product of a 64-bit multiple, where it is free.
(rule base-into-product (add (concat (add (hi (as p (mul:64 a b))) t) (lo p)) base)
  (concat (add (hi (add p base)) t) (lo (add p base))) :if (not (constant base)))
; The legalizer takes a 64-bit shift that was written as a multiply apart like this.
(rule shl-of-halves (add (hi (shl (zext l:32) #n)) (shl h #n)) (hi (shl (concat h l) #n)) :if (ult #n 32))

(rule lo-of-lshr (lo (lshr x:64 #n)) (fshr (hi x) (lo x) #n) :if (ult #n 32))
(rule lo-of-ashr (lo (ashr x:64 #n)) (fshr (hi x) (lo x) #n) :if (ult #n 32))
(rule hi-of-shl (hi (shl x:64 #n)) (fshr (hi x) (lo x) (sub 32 #n)) :if (ult (sub #n 1) 31))
(rule hi-of-long-shl (hi (shl x:64 #n)) (shl (lo x) (sub #n 32)) :if (ult (sub #n 32) 32))
(rule hi-of-long-ashr (hi (ashr x:64 #n)) (ashr (hi x) 31) :if (ult (sub #n 32) 32))
(for (OP lshr ashr)
  (rule hi-of-{OP} (hi (OP x:64 #n)) (OP (hi x) #n) :if (ult #n 32))
  (rule lo-of-long-{OP} (lo (OP x:64 #n)) (OP (hi x) (sub #n 32)) :if (ult (sub #n 32) 32)))

(rule ffbh64 (ffbh x:64) (umin (ffbh (hi x)) (or (ffbh (lo x)) 32)))
(rule ffbl64 (ffbl x:64) (umin (ffbl (lo x)) (or (ffbl (hi x)) 32)))

; An index that cannot wrap may be extended before or after its offset is added.
(rule zext-of-offset (zext:64 (add x:32 #c)) (add (zext x) (zext #c)) :if (not (carry (not (zeros x)) #c)))
(rule zext-of-disjoint-offset (zext:64 (or x:32 #c)) (add (zext x) (zext #c)) :if (eq (and (zeros x) #c) #c))
(rule sext-of-disjoint-offset (sext:64 (or x:32 #c)) (add (sext x) (zext #c))
  :if (and (sle 0 #c) (eq (and (zeros x) #c) #c)))

; 32 bits

(rule hi-as-shift (hi x:32) (lo (lshr x 16)))
(rule shift-as-hi (lshr x:32 16) (zext (hi x)))
(rule signed-shift-as-hi (ashr x:32 16) (sext (hi x)))
(rule shift-as-pair (shl x:32 16) (concat (lo x) 0))
(rule pair-as-shift (concat:32 x 0) (shl (zext x) 16))
(rule mask-as-pair (and x:32 0xffff0000) (concat (hi x) 0))
(rule select-of-high-halves (select c (hi a:32) (hi b)) (hi (select c a b)))
(rule select-high-half-or-constant (select c (hi a:32) #k) (hi (select c a (concat #k 0))))
(rule select-constant-or-high-half (select c #k (hi a:32)) (hi (select c (concat #k 0) a)))
(rule select-of-high-half-and-constant (select c (hi a:32) #k) (hi (select c a (concat #k 0))))
(rule select-of-constant-and-high-half (select c #k (hi a:32)) (hi (select c (concat #k 0) a)))
(for ((NAME SELECTORS HIGH LOW) (low 0x05040100 lo lo) (high 0x07060302 hi hi) (inner 0x05040302 lo hi) (outer 0x07060100 hi lo))
  (rule perm-of-{NAME}-halves (perm a b SELECTORS) (concat (HIGH a) (LOW b))))
(rule or-of-halves (or h:w l) (concat (hi h) (lo l)) :for ((w 32 64)) :if (eq (and (lo (zeros h)) (hi (zeros l))) -1))
(for (OP and or xor)
  (rule hi-of-constant-{OP} (hi (OP x:32 #c)) (OP (hi x) (hi #c)))
  (rule lo-of-constant-{OP} (lo (OP x:32 #c)) (OP (lo x) (lo #c))))

; The legalizer's 64-bit product of two sign-extended values, in either order of its three terms.
(rule signed-product-of-halves (add (add (umulh a b) (mul a (ashr b 31))) (mul (ashr a 31) b)) (hi (mul (sext a) (sext b))))
(rule signed-product-of-cross-terms (add (umulh a b) (add (mul a (ashr b 31)) (mul (ashr a 31) b))) (hi (mul (sext a) (sext b))))
