; Conversions to and from packed and small formats, and the instructions of cube maps. Where AMD's
; pseudocode names a function and does not define it, it is opaque here.

(operation half-toward-zero round-to-bfloat snorm16 unorm16 float-to-byte)

; A nearest value that lies further out is one step too far.
(define (half-toward-zero (x 32)) 16
  (let ((nearest (fconv:16 x)))
    (select (flt (fabs x) (fabs (fconv:32 nearest))) (flush-out (sub nearest 1)) nearest)))
(opaque (bfloat-nan (x 32)) 16)
(define (round-to-bfloat (x 32)) 16
  (select (is-nan x) (or (bfloat-nan x) 0x7fc0) (hi (add (add x 0x7fff) (ubfe x 16 1)))))
(opaque (snorm16 (x 32)) 16)
(opaque (unorm16 (x 32)) 16)
(opaque (float-to-byte (x 32)) 8)

(for ((I OP) (PKRTZ_F16 half-toward-zero) (PK_F16 fconv) (PK_BF16 round-to-bfloat) (PKNORM_I16 snorm16) (PKNORM_U16 unorm16))
  (define (V_CVT_{I}_F32 (low 32) (high 32)) 32 (concat (OP high) (OP low))))
(define (S_CVT_PK_RTZ_F16_F32 (low 32) (high 32)) 32 (V_CVT_PKRTZ_F16_F32 low high))
(define (V_CVT_F32_BF16 (x 16)) 32 (concat x 0))
(for ((NAME I) (pkrtz PKRTZ_F16_F32) (pknorm.i16 PKNORM_I16_F32) (pknorm.u16 PKNORM_U16_F32)
               (pk.i16 PK_I16_I32) (pk.u16 PK_U16_U32))
  (lift amdgcn.cvt.{NAME} (low high) (V_CVT_{I} low high)))
(lift amdgcn.cvt.off.f32.i4 (x) (V_CVT_OFF_F32_I4 x))

(operation with-byte)
(define (with-byte (byte 8) (index 32) (old 32)) 32 (bfi (shl 0xff (shl index 3)) (shl (zext byte) (shl index 3)) old))
(define (V_CVT_PK_U8_F32 (x 32) (index 32) (old 32)) 32 (with-byte (float-to-byte x) index old))
(lift amdgcn.cvt.pk.u8.f32 (x index old) (V_CVT_PK_U8_F32 x index old))

; LLVM selects it only where there is no NaN.
(opaque (floor-of-nan (x 32)) 32)
(define (V_CVT_FLR_I32_F32 (x 32)) 32 (select (is-nan x) (floor-of-nan x) (fptosi (ffloor x))))

; Floats of 8 bits, whose formats differ between processors

(for ((T t) (FP8 fp8) (BF8 bf8))
  (operation from-{t} to-{t})
  (opaque ({t}-value (x 8)) 32)
  (opaque ({t}-nearest (x 32)) 8)
  (define (from-{t} (x 32) (byte 2)) 32 ({t}-value (trunc (lshr x (shl (zext byte) 3)))))
  (define (to-{t} (low 32) (high 32)) 16 (concat ({t}-nearest high) ({t}-nearest low)))

  (define (V_CVT_F32_{T} (x 32) (byte 2)) 32 (from-{t} x byte))
  (define (V_CVT_PK_F32_{T} (x 32)) 64 (concat (from-{t} x 1) (from-{t} x 0)))
  (define (V_CVT_PK_F32_{T}.high (x 32)) 64 (concat (from-{t} x 3) (from-{t} x 2)))
  (define (V_CVT_PK_{T}_F32 (low 32) (high 32) (old 32)) 32 (concat (hi old) (to-{t} low high)))
  (define (V_CVT_PK_{T}_F32.high (low 32) (high 32) (old 32)) 32 (concat (to-{t} low high) (lo old)))

  (lift amdgcn.cvt.f32.{t} (x byte) (from-{t} x byte))
  (lift amdgcn.cvt.pk.f32.{t} (x is-high) (select is-high (V_CVT_PK_F32_{T}.high x) (V_CVT_PK_F32_{T} x)))
  (lift amdgcn.cvt.pk.{t}.f32 (low high old is-high)
    (select is-high (V_CVT_PK_{T}_F32.high low high old) (V_CVT_PK_{T}_F32 low high old))))

; Cube maps. The pseudocode does not say what becomes of NaNs and denormals.

(define (by-axis (x 32) (y 32) (z 32) (on-x 32) (on-y 32) (on-z 32)) 32
  (select (and (fle (fabs x) (fabs z)) (fle (fabs y) (fabs z))) on-z (select (fle (fabs x) (fabs y)) on-y on-x)))
(define (by-sign (x 32) (negative 32) (other 32)) 32 (select (flt x 0.0) negative other))
(define (is-unusual (x 32)) 1 (or (is-nan x) (is-denormal x)))

(for ((I OP ON-X ON-Y ON-Z)
      (ID cubeid (by-sign x 1.0 0.0) (by-sign y 3.0 2.0) (by-sign z 5.0 4.0))
      (SC cubesc (by-sign x z (fneg z)) x (by-sign z (fneg x) x))
      (TC cubetc (fneg y) (by-sign y (fneg z) z) (fneg y))
      (MA cubema (fmul x 2.0) (fmul y 2.0) (fmul z 2.0)))
  (operation OP)
  (opaque ({OP}-bits (x 32) (y 32) (z 32)) 32)
  (define (OP (x 32) (y 32) (z 32)) 32
    (select (or (is-unusual x) (or (is-unusual y) (is-unusual z))) ({OP}-bits x y z) (by-axis x y z ON-X ON-Y ON-Z)))
  (define (V_CUBE{I}_F32 (x 32) (y 32) (z 32)) 32 (OP x y z))
  (lift amdgcn.{OP} (x y z) (OP x y z)))
