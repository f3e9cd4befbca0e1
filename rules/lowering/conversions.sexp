; Lowerings to the instructions of semantics/conversions.sexp.

(for ((I OP) (V_CVT_PKRTZ_F16 half-toward-zero) (S_CVT_PK_RTZ_F16 half-toward-zero) (V_CVT_PK_BF16 round-to-bfloat)
             (V_CVT_PKNORM_I16 snorm16) (V_CVT_PKNORM_U16 unorm16))
  (lower one-by-{I} (OP x) ({I}_F32 x 0))
  (lower two-by-{I} (concat (OP high) (OP low)) ({I}_F32 low high)))
(lower v-two-floats-to-halves (concat (fconv:16 high:32) (fconv low:32)) (V_CVT_PK_F16_F32 low high))
(for (I PK_I16_I32 PK_U16_U32)
  (lower v-cvt-{I} (V_CVT_{I} low high) (V_CVT_{I} low high)))
(lower v-nibble-to-float (V_CVT_OFF_F32_I4 x) (V_CVT_OFF_F32_I4 x))
(lower v-float-to-byte (with-byte (float-to-byte x) index old) (V_CVT_PK_U8_F32 x index old))
(lower v-floor-to-signed (fptosi:32 (ffloor x:32)) (V_CVT_FLR_I32_F32 x) :if (not-nan x))

(for ((T t) (FP8 fp8) (BF8 bf8))
  (lower v-from-{t} (from-{t} x byte) (V_CVT_F32_{T} x byte))
  (for (I V_CVT_PK_F32_{T} V_CVT_PK_F32_{T}.high)
    (rule halves-of-{I} (as two (I x)) (concat (hi two) (lo two)))
    (lower two-by-{I} (I x) (I x)))
  (lower v-to-{t} (to-{t} low high) (V_CVT_PK_{T}_F32 low high low))
  (lower v-to-low-{t} (concat (hi old) (to-{t} low high)) (V_CVT_PK_{T}_F32 low high old))
  (lower v-to-high-{t} (concat (to-{t} low high) rest) (V_CVT_PK_{T}_F32.high low high rest)))

(for ((I OP) (ID cubeid) (SC cubesc) (TC cubetc) (MA cubema))
  (lower v-{OP} (OP x y z) (V_CUBE{I}_F32 x y z)))
