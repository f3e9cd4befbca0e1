; The float operations of the graph, at 16, 32 and 64 bits. A float is its encoding, so signs of
; zeros and of NaNs count. Rounding is to nearest, with ties to even.

(operation fadd fmul fma fmad fmin fmax fminimum fmaximum fminnum fmaxnum feq flg ford :commutes (16 32 64))
(operation fmed3 fclamp fcanon ffloor fceil ftrunc frndne flt fle fclass fconv fptosi fptoui sitofp uitofp)
(operation rcp rcp-iflag rsq sqrt exp2 log2 sin cos fract frexp-mant frexp-exp ldexp trig-preop)
(operation div-scale div-scale-flag div-fmas div-fixup)

; The function's mode. A denormal bit is 1 where denormals are kept, and those for 64 bits also
; govern 16.
(for (NAME ieee dx10-clamp denormal-in32 denormal-out32 denormal-in64 denormal-out64)
  (parameter NAME 1))
; Features of the processor. Before gfx9, minimum, maximum and clamp ignore the denormal mode. On gfx12
; a signalling NaN is like any other to them.
(parameter min-max-flush 1)
(parameter minimum-number 1)

; Shorthands. They are not operations, so in a rule they stand for their bodies.

(define (fneg (x w)) w (xor x (signbit)))
(define (fabs (x w)) w (and x (not (signbit))))
(define (fnabs (x w)) w (or x (signbit)))
(define (fsub (a w) (b w)) w (fadd a (fneg b)))

(define (is-nan (x w)) 1 (ult inf (fabs x)))
(define (is-signalling (x w)) 1 (and (is-nan x) (ne (and x nan) nan)))
(define (is-infinite (x w)) 1 (eq (fabs x) inf))
(define (is-denormal (x w)) 1 (and (eq (and x inf) 0) (ne (fabs x) 0)))

; Denormals. The argument of `keeps-in` and `keeps-out` only gives the width.

(define (keeps-in (x w)) 1 (select (eq w:32 32) denormal-in32 denormal-in64))
(define (keeps-out (x w)) 1 (select (eq w:32 32) denormal-out32 denormal-out64))
(define (flush (x w)) w (select (eq (and x inf) 0) (and x (signbit)) x))
(define (flush-in (x w)) w (select (keeps-in x) x (flush x)))
(define (flush-out (x w)) w (select (keeps-out x) x (flush x)))
(define (flush-extreme (x w)) w (select min-max-flush (flush-out (flush-in x)) x))
(define (extremes-are-canonical (x w)) 1 (or min-max-flush (and (keeps-in x) (keeps-out x))))

; A NaN that an operation makes is quiet. Its sign and payload are an unknown function of the
; operation and its operands, sorted where they commute.

(define (or-nan (x w) (payload w)) w (select (is-nan x) (some-nan payload) x))

(for (OP fadd fmul fmin fmax fminimum fmaximum fminnum fmaxnum)
  (opaque ({OP}-payload (a w) (b w)) w))
(opaque (fma-payload (a w) (b w) (c w)) w)
(for (OP ffloor fceil ftrunc frndne) (opaque ({OP}-payload (x w)) w))
(opaque (fconv-payload (x v)) w)

; Arithmetic

(for ((OP EXACT) (fadd ieee-add) (fmul ieee-mul))
  (define (OP (a w) (b w)) w
    (or-nan (flush-out (EXACT (flush-in a) (flush-in b))) ({OP}-payload (umin a b) (umax a b)))))

(define (fma (a w) (b w) (c w)) w
  (or-nan (flush-out (ieee-fma (flush-in a) (flush-in b) (flush-in c)))
          (fma-payload (umin a b) (umax a b) c)))

; A product and then a sum, with their NaNs. It flushes in every mode.
(define (fmad (a w) (b w) (c w)) w
  (let ((product (or-nan (flush (ieee-mul (flush a) (flush b))) (fmul-payload (umin a b) (umax a b)))))
    (or-nan (flush (ieee-add (flush product) (flush c))) (fadd-payload (umin product c) (umax product c)))))

(for ((OP EXACT) (ffloor ieee-floor) (fceil ieee-ceil) (ftrunc ieee-trunc) (frndne ieee-nearest))
  (define (OP (x w)) w (or-nan (EXACT (flush-in x)) ({OP}-payload x))))

; The hardware does this as max(x, x), so it is that NaN.
(define (fcanon (x w)) w
  (select (is-signalling x) (some-nan (fmax-payload x x)) (flush-out (flush-in x))))

; Comparisons are false on a NaN.

; an unsigned number that sorts as the float does, with -0 just below +0
(define (float-rank (x w)) w (select (slt x 0) (not x) (fnabs x)))
(define (sorts-below (a w) (b w)) 1 (ult (float-rank a) (float-rank b)))
; an operand as a comparison sees it, with one zero
(define (compared (x w)) w (let ((seen (flush-in x))) (select (eq (fabs seen) 0) 0 seen)))

(define (ford (a w) (b w)) 1 (not (or (is-nan a) (is-nan b))))
(define (flt (a w) (b w)) 1 (and (ford a b) (sorts-below (compared a) (compared b))))
(define (fle (a w) (b w)) 1 (and (ford a b) (not (sorts-below (compared b) (compared a)))))
(define (feq (a w) (b w)) 1 (and (ford a b) (eq (compared a) (compared b))))
(define (flg (a w) (b w)) 1 (and (ford a b) (ne (compared a) (compared b))))

; From bit 0: signalling NaN, quiet NaN, -inf, -normal, -denormal, -0, +0, +denormal, +normal, +inf.
(define (class-bit (x w)) 32
  (let ((negative (slt x 0)))
    (select (is-nan x) (select (is-signalling x) 0x001 0x002)
      (select (is-infinite x) (select negative 0x004 0x200)
        (select (is-denormal x) (select negative 0x010 0x080)
          (select (eq (fabs x) 0) (select negative 0x020 0x040) (select negative 0x008 0x100)))))))
(define (fclass (x w) (mask 32)) 1 (ne (and (class-bit x) mask) 0))

; Minimum and maximum, with -0 below +0. They differ in when the result is a NaN.

(define (signalling-wins) 1 (and ieee (not minimum-number)))

(for ((M FIRST) (min (sorts-below a b)) (max (sorts-below b a)))
  (define ({M}-of-numbers (a w) (b w)) w
    (flush-extreme (select (or (is-nan b) (and (not (is-nan a)) FIRST)) a b)))

  (for ((OP GIVES-NAN)
        ; v_min and v_max
        (f{M} (or (and (is-nan a) (is-nan b)) (and (signalling-wins) (or (is-signalling a) (is-signalling b)))))
        ; IEEE 754-2019 minimumNumber and maximumNumber
        (f{M}num (and (is-nan a) (is-nan b)))
        ; IEEE 754-2019 minimum and maximum
        (f{M}imum (or (is-nan a) (is-nan b))))
    ; One quiet NaN on both sides comes back as it is.
    (define (OP (a w) (b w)) w
      (select (and GIVES-NAN (or (ne a b) (is-signalling a)))
        (some-nan ({OP}-payload (umin a b) (umax a b)))
        ({M}-of-numbers a b)))))

; The largest is found by a float comparison, so it may be the wrong one of two zeros.
(define (fmed3 (a w) (b w) (c w)) w
  (let ((largest (max-of-numbers (max-of-numbers a b) c)))
    (select (or (not (ford a b)) (is-nan c)) (fmin (fmin a b) c)
      (select (feq largest a) (max-of-numbers b c)
        (select (feq largest b) (max-of-numbers a c) (max-of-numbers a b))))))

; to the range from +0 to 1
(define (fclamp (x w)) w
  (select (is-nan x) (select dx10-clamp 0 (fcanon x))
    (select (slt x 0) 0 (flush-extreme (umin x 1.0)))))

; Conversions. The caller gives the result's width.

(define (fconv (x v)) w (or-nan (flush-out (ieee-convert (flush-in x))) (fconv-payload x)))
; these two saturate, and a NaN gives 0
(define (fptosi (x v)) w (ieee-to-signed x))
(define (fptoui (x v)) w (ieee-to-unsigned x))
(define (sitofp (x v)) w (ieee-from-signed x))
(define (uitofp (x v)) w (ieee-from-unsigned x))

; Exponents

(define (fraction-length (x w)) 32 (resize (cttz inf:w)))
(define (exponent-field (x w)) 32 (resize (lshr (fabs x) (fraction-length x))))
(define (bias (x w)) 32 (exponent-field 1.0:w))
; for an n that makes it a normal number
(define (two-to-the (n 32)) w (shl (resize (add n (bias 0:w))) (fraction-length 0:w)))

; Where 2^n is a normal number, this is a product.
(opaque (ldexp-bits (x w) (n 32)) w)
(define (ldexp (x w) (n 32)) w
  (select (and (results-are-canonical x) (ult (add n (sub (bias x) 1)) (shl (bias x) 1)))
    (fmul x (two-to-the n))
    (fcanon (ldexp-bits x n))))

; The e for which x / 2^e is at least 1/2 and below 1. It is 0 for a zero, and from gfx7 on for an
; infinity or a NaN.
(parameter gfx7-alu 1)
(opaque (frexp-exp-bits (x w)) 32)
(define (frexp-exp (x w)) 32
  (let ((field (exponent-field x))
        (missing (sub (add (resize (ctlz (fabs x))) (fraction-length x)) w)))
    (select (ule inf (fabs x)) (select gfx7-alu 0 (frexp-exp-bits x))
      (select (ne field 0) (sub (add field 1) (bias x))
        (select (eq (fabs x) 0) 0 (select (keeps-in x) (sub (sub 1 (bias x)) missing) (frexp-exp-bits x)))))))

; Approximations and steps of division. Proofs know only that their results are canonical.

(for (OP rcp rcp-iflag rsq sqrt exp2 log2 sin cos fract frexp-mant)
  (opaque ({OP}-bits (x w)) w)
  (define (OP (x w)) w (fcanon ({OP}-bits x))))

(for (OP div-scale div-fixup)
  (opaque ({OP}-bits (a w) (b w) (c w)) w)
  (define (OP (a w) (b w) (c w)) w (fcanon ({OP}-bits a b c))))

(opaque (trig-preop-bits (x 64) (n 32)) 64)
(define (trig-preop (x 64) (n 32)) 64 (fcanon (trig-preop-bits x n)))
(opaque (div-fmas-bits (a w) (b w) (c w) (flag 1)) w)
(define (div-fmas (a w) (b w) (c w) (flag 1)) w (fcanon (div-fmas-bits a b c flag)))
(opaque (div-scale-flag (a w) (b w) (c w)) 1)

; What LLVM's flags promise. A broken promise makes poison, which any result refines.

(promise nneg (uitofp x) (sle 0 x))

(for ((FLAG BAD) (nnan is-nan) (ninf is-infinite))
  (for (OP fcanon fclamp ffloor fceil ftrunc frndne fconv rcp rsq sqrt exp2 log2 sin cos fract)
    (promise FLAG (OP x) (not (or (BAD x) (BAD result)))))
  (for (OP fadd fmul fmin fmax fminimum fmaximum fminnum fmaxnum)
    (promise FLAG (OP a b) (not (or (or (BAD a) (BAD b)) (BAD result)))))
  (for (OP fma fmad fmed3)
    (promise FLAG (OP a b c) (not (or (or (BAD a) (BAD b)) (or (BAD c) (BAD result))))))
  (for (OP flt fle feq flg ford)
    (promise FLAG (OP a b) (not (or (BAD a) (BAD b)))))
  (promise FLAG (select c a b) (not (BAD result))))

; The multiply of DirectX 9: zero times anything, even a NaN, is +0.
(define (fmul-legacy (a 32) (b 32)) 32 (select (or (feq a 0.0) (feq b 0.0)) 0 (fmul a b)))
(operation fmul-legacy :commutes (32))
