; Rules that take more from a flag than LLVM allows. Each must be refuted.

; A select discards the poison of the operand that it does not choose.
(refine poison-select (select (eq x 0x7fffffff) y (with nsw (add x 1))) (add x 1))
(refine poison-select-true-operand (select (ne x -1) (with nuw (add x 1)) y) (add x 1))
(refine poison-select-nested (select c (select (eq x -1) y (with nuw (add x 1))) z) (select c (add x 1) z))
(refine poison-select-below-root (xor (select (eq x -1) y (with nuw (add x 1))) z) (xor (add x 1) z))
(refine poison-select-named (select (eq x -1) y (as sum (with nuw (add x 1)))) sum)
(refine poison-select-deep-operand (select (eq x -1) y (not (with nuw (add x 1)))) (not (add x 1)))
(refine poison-select-nnan (select (ford x x) (with nnan (fcanon x)) y) (fcanon x))
(refine poison-select-exact (select (eq (and x 1) 0) (with exact (lshr x 1)) y) (lshr x 1))
(refine poison-select-boolean (select (ne x -1) (ult x (with nuw (add x 1))) 0) 1)
; A poison element leaves the rest of its vector defined.
(refine poison-element (concat (with nuw (add:16 x 1)) y) (concat (add x 1) (select (eq x -1) 0 y)))
(refine poison-element-not-extracted (lo (concat (with nuw (add:16 x 1)) (sext (eq x -1)))) 0)

; `contract` only fuses a multiply into an add.
(refine contract-cancellation (with contract (fsub (with contract (fadd x y)) y)) x)
(refine contract-times-zero (with contract (fmul x 0.0)) 0.0)
(refine contract-minus-itself (with contract (fsub x x)) 0.0)
(refine contract-plus-zero (with contract (fadd x 0.0)) x :if (canonical x))
(refine contract-associates (with contract (fadd (with contract (fadd a b)) c)) (fadd a (fadd b c)))
(refine contract-distributes (with contract (fmul (with contract (fadd a 1.0)) b)) (fma a b b))
(refine contract-splits (with contract (fma a b c)) (fadd (fmul a b) c))
(refine contract-chain
  (with contract (fadd (with contract (fadd (with contract (fmul a b)) (with contract (fmul c d)))) e))
  (fma a b (fma c d e)))
(refine contract-negates-zero (with contract (fsub c (with contract (fmul a b)))) (fneg (fma a b (fneg c))))
(refine contract-only-on-multiply (fadd (with contract (fmul a b)) c) (fma a b c))
(refine contract-through-truncation (with contract (fadd (fconv:16 (with contract (fmul:32 a b))) c))
  (fma (fconv a) (fconv b) c))
(refine contract-one-use-of-two (xor (as sum (with contract (fadd (with contract (fmul a b)) c))) sum)
  (xor (fma a b c) (fadd (fmul a b) c)))

; `reassoc` implies none of `nnan`, `ninf` and `nsz`.
(refine reassoc-times-zero (with reassoc (fmul x 0.0)) 0.0)
(refine reassoc-without-nsz (with reassoc (with nnan (with ninf (fmul x 0.0)))) 0.0)
(refine reassoc-without-nnan (with reassoc (with nsz (with ninf (fmul x 0.0)))) 0.0)
(refine reassoc-minus-itself (with reassoc (with nsz (fsub x x))) 0.0)
(refine reassoc-plus-zero (with reassoc (fadd x 0.0)) x :if (canonical x))
(refine reassoc-cancellation (with reassoc (with nsz (fsub (with reassoc (fadd x y)) y))) x :if (canonical x))
(refine reassoc-negates-zero (with reassoc (fsub a b)) (fneg (fsub b a)))
(refine reassoc-makes-nan (with reassoc (with nsz (fadd a b))) (fadd (fadd a b) (fsub a a)))
(refine reassoc-does-not-quiet (with reassoc (fmul x 1.0)) x)
(refine reassoc-sign-of-nan (fabs (with reassoc (fmul a b))) (fmul (fabs a) (fabs b)))
(refine reassoc-narrows (with reassoc (fadd (fconv:32 a:16) (fconv:32 b:16))) (fconv (fadd a b)))
(refine reassoc-from-contract (with reassoc (fadd (with contract (fadd a b)) c)) (fadd a (fadd b c)))
(refine reassoc-nnan-not-chosen (with reassoc (with nsz (fmul (select c (with nnan (fcanon y)) x) 0.0))) 0.0)

; `nsz` is about floats.
(refine nsz-on-an-integer (with nsz (fptosi:32 x)) (select (eq (fptosi:32 x) 0) 0x80000000 (fptosi x)))
