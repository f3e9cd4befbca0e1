; Every rule in this folder is wrong, and must be refuted.

; signed zeros
(refine add-zero (fadd x 0.0) x :if (canonical x))
(refine zero-minus-is-negation (fsub 0.0 x) (fneg x) :if (canonical x))
(refine negate-difference (fneg (fsub a b)) (fsub b a))
(refine fma-plus-zero (fma a b 0.0) (fmul a b))
(refine negate-fma (fneg (fma a b c)) (fma (fneg a) b (fneg c)) :for ((w 16)))
(refine select-is-min (select (flt a b) a b) (fmin a b)
  :if (and (and (not-nan a) (not-nan b)) (and (canonical a) (canonical b))))
(refine nsz-on-an-inner-operation (ult (with nsz (fadd x 0.0)) 1) (ult x 1) :if (canonical x))

; NaNs and infinities
(rule equals-itself (feq x x) 1)
(rule not-less-is-at-least (not (flt a b)) (fle b a))
(rule nan-keeps-its-sign (fneg (fmul a b)) (fmul (fneg a) b))
(rule min-ignores-signalling-nan (fmin a b) (fminnum a b))
(refine times-one-without-quieting (fmul x 1.0) x :if (and denormal-in32 denormal-out32))
(refine times-zero (with nsz (fmul x 0.0)) 0.0)
(refine minus-itself (with nsz (fsub x x)) 0.0)

; modes
(refine times-one-without-flushing (with nnan (fmul x 1.0)) x)
(refine mad-in-any-mode (fadd (fmul a b) c) (fmad a b c))
(refine half-follows-the-single-mode (with nnan (fmul:16 x 1.0)) x :if (and denormal-in32 denormal-out32))
(refine clamp-without-dx10 (fminnum (fmaxnum x 0.0) 1.0) (fclamp x))

; rounding
(refine fuse-without-permission (fadd (fmul a b) c) (fma a b c))
(refine fuse-with-half-permission (with contract (fadd (fmul a b) c)) (fma a b c))
(refine fuse-the-wrong-operands (with contract (fadd (with contract (fmul a b)) c)) (fma a c b))
(refine convert-through-single (fconv:16 (fconv:32 x:64)) (fconv x))
