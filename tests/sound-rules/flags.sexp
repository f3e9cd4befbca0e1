; Rules that take from a flag only what LLVM allows. Each must be proved.

; Poison reaches the root through a chosen operand, a condition and ordinary operations.
(refine chosen-operand (select c (ult (with nuw (add a b)) a) d) (select c 0 d))
(refine poison-condition (select (ult (with nuw (add a b)) a) x y) y)
(refine poison-behind-and (and (ult (with nuw (add a b)) a) c) 0)
(refine extend-nsw (sext:64 (with nsw (add:32 a b))) (add (sext a) (sext b)))
(refine extend-nuw (zext:64 (with nuw (add:32 a b))) (add (zext a) (zext b)))
(refine select-nnan (with nnan (select c x nan)) x)

(refine fuse-right (with contract (fadd c (with contract (fmul a b)))) (fma b a c) :for ((w 16 32 64)))
(refine fuse-subtrahend (with contract (fsub (with contract (fmul a b)) c)) (fma a b (fneg c)))
(refine fuse-negated-right (with contract (fsub c (with contract (fmul a b)))) (fma a (fneg b) c))
(refine fuse-absolute (with contract (fadd (fabs (with contract (fmul a b))) c)) (fma (fabs a) (fabs b) c))
(refine fuse-extended (with contract (fadd (fconv:32 (with contract (fmul:16 a b))) c)) (fma (fconv a) (fconv b) c))
(refine fuse-one-of-two (with contract (fadd (with contract (fmul a b)) (with contract (fmul c d)))) (fma c d (fmul a b)))
(refine fuse-nested
  (with contract (fadd (with contract (fmul a b)) (with contract (fadd (with contract (fmul c d)) e))))
  (fma a b (fma c d e)))
(refine fuse-below-root (fconv:16 (with contract (fadd (with contract (fmul:32 a b)) c))) (fconv (fma a b c)))
(refine fuse-with-nsz (with nsz (with contract (fsub c (with contract (fmul a b))))) (fneg (fma a b (fneg c))))

(refine associate-add (with reassoc (fadd (with reassoc (fadd a b)) c)) (fadd a (fadd b c)) :for ((w 16 32 64)))
(refine associate-multiply (with reassoc (fmul (with reassoc (fmul a b)) c)) (fmul a (fmul b c)))
(refine combine-constants (with reassoc (fmul (with reassoc (fmul x 3.0)) 5.0)) (fmul x 15.0))
(refine inverse-constants (with reassoc (fmul (with reassoc (fmul x 2.0)) 0.5)) x :if (canonical x))
(refine triple (with reassoc (fadd (with reassoc (fadd x x)) x)) (fmul x 3.0))
(refine times-zero (with reassoc (with nnan (with nsz (fmul x 0.0)))) 0.0)
(refine cancel (with reassoc (with nnan (with nsz (fsub (with reassoc (fadd x y)) y)))) x)
(refine factor
  (with reassoc (with nnan (with ninf (with nsz (fadd (with reassoc (fmul a b)) (with reassoc (fmul a c)))))))
  (fmul a (fadd b c)))
