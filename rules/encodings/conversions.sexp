; The instructions of semantics/conversions.sexp.

(for (F any/f32/float32)
  (encoding V_CVT_PKRTZ_F16_F32 V_CVT_PKRTZ_F16_F32_e64 (vgpr) (F F 0 0) :mode)
  (for (T F16 BF16) (encoding V_CVT_PK_{T}_F32 V_CVT_PK_{T}_F32_e64 (vgpr) (F F 0 0) :when (gfx950-alu)))
  (for (T I U) (encoding V_CVT_PKNORM_{T}16_F32 V_CVT_PKNORM_{T}16_F32_e64 (vgpr) (F F 0)))
  (encoding V_CVT_PK_U8_F32 V_CVT_PK_U8_F32_e64 (vgpr) (F 0 any 0 any 0) :mode)
  (encoding V_CVT_FLR_I32_F32 V_CVT_FLR_I32_F32_e64 (vgpr) (F 0) :mode :short)
  (for (I ID SC TC MA) (encoding V_CUBE{I}_F32 V_CUBE{I}_F32_e64 (vgpr) (F F F 0 0) :mode)))
(encoding S_CVT_PK_RTZ_F16_F32 S_CVT_PK_RTZ_F16_F32 (sgpr) (scalar scalar) :mode :when (scalar-float))
(encoding V_CVT_F32_BF16 V_CVT_F32_BF16_e64 (vgpr) (0 register 0 0) :read-only)

(for (T FP8 BF8)
  (encoding V_CVT_F32_{T} V_CVT_F32_{T}_sdwa (vgpr) (0 sdwa 0 0 (range 0 3 1)) :mode :when (fp8 gfx940-alu))
  (encoding V_CVT_F32_{T} V_CVT_F32_{T}_OP_SEL_e64 (vgpr) (register (range 0 3 1)) :mode :when (fp8 gfx12-alu))
  (for ((NAME FORM OPERANDS WHEN)
        (F32_{T} e32 (register) gfx940-alu) (F32_{T}.high sdwa (0 sdwa 0 0 5) gfx940-alu)
        (F32_{T} fake16_e64 (0 register 0) gfx12-alu) (F32_{T}.high fake16_e64 (4 register 0) gfx12-alu))
    (encoding V_CVT_PK_{NAME} V_CVT_PK_F32_{T}_{FORM} (vgpr) OPERANDS :mode :when (fp8 WHEN)))
  (encoding V_CVT_PK_F32_{T} V_CVT_PK_F32_{T}_fake16_e32 (vgpr) (register) :read-only)
  (for ((E64 WHEN) (e64 gfx940-alu) (fake16_e64 gfx12-alu))
    ; This bit of the first operand's modifiers is op_sel of the result.
    (for ((NAME BIT) (F32 0) (F32.high 8))
      (encoding V_CVT_PK_{T}_{NAME} V_CVT_PK_{T}_F32_{E64} (vgpr) (BIT any 0 any tied 0) :mode :when (fp8 WHEN)))))
