; The scalar unit.

(encoding S_MOV_B32 S_MOV_B32 (sgpr) (scalar))
(encoding S_MOV_B64 S_MOV_B64 (sgpr) (scalar))

(for (I BREV_B32 BREV_B64 FLBIT_I32_B32 FLBIT_I32_B64 FF1_I32_B32 FF1_I32_B64 FLBIT_I32 SEXT_I32_I8 SEXT_I32_I16)
  (encoding S_{I} S_{I} (sgpr) (scalar)))
(for (I NOT_B32 NOT_B64 ABS_I32 BCNT1_I32_B32 BCNT1_I32_B64)
  (encoding S_{I} S_{I} (sgpr scc) (scalar)))

(for (I MUL_I32 BFM_B32) (encoding S_{I} S_{I} (sgpr) (scalar scalar)))
(for (I MUL_HI_U32 MUL_HI_I32 PACK_LL_B32_B16 PACK_LH_B32_B16 PACK_HH_B32_B16)
  (encoding S_{I} S_{I} (sgpr) (scalar scalar) :when (gfx9-alu)))
(encoding S_PACK_HL_B32_B16 S_PACK_HL_B32_B16 (sgpr) (scalar scalar) :when (gfx11-alu))

(for (I ADD_I32 SUB_I32 MIN_U32 MAX_U32 MIN_I32 MAX_I32 BFE_U32 BFE_I32
        LSHL_B32 LSHR_B32 ASHR_I32 LSHL_B64 LSHR_B64 ASHR_I64)
  (encoding S_{I} S_{I} (sgpr scc) (scalar scalar)))
(for (N 1 2 3 4) (encoding S_LSHL{N}_ADD_U32 S_LSHL{N}_ADD_U32 (sgpr scc) (scalar scalar) :when (gfx9-alu)))
(for (I ADD_U32 SUB_U32) (encoding (S_{I} S_{I}.scc) S_{I} (sgpr scc) (scalar scalar)))
(for (I ADDC_U32 SUBB_U32) (encoding (S_{I} S_{I}.scc) S_{I} (sgpr scc) (scalar scalar scc)))

(for (I CMP_EQ_U32 CMP_LG_U32 CMP_LT_U32 CMP_LE_U32 CMP_LT_I32 CMP_LE_I32 BITCMP0_B32 BITCMP1_B32)
  (encoding S_{I} S_{I} (scc) (scalar scalar)))
(for (I CMP_EQ_U64 CMP_LG_U64) (encoding S_{I} S_{I} (scc) (scalar scalar) :when (gfx8-alu)))

(for (w 32 64)
  (encoding S_CSELECT_B{w} S_CSELECT_B{w} (sgpr) (scalar scalar scc))
  (for (I AND OR XOR NAND NOR XNOR ANDN2 ORN2)
    (encoding (S_{I}_B{w} S_{I}_B{w}.scc) S_{I}_B{w} (sgpr scc) (scalar scalar))
    (encoding S_{I}.mask S_{I}_B{w} (mask scc) (mask mask) :when (wave{w})))
  (encoding S_XOR.mask.ones S_XOR_B{w} (mask scc) (mask -1) :when (wave{w}))
  (encoding S_MOV.mask.zeros S_MOV_B{w} (mask) (0) :when (wave{w}))
  (encoding S_MOV.mask.ones S_MOV_B{w} (mask) (-1) :when (wave{w}))
  (encoding S_CSELECT.mask S_CSELECT_B{w} (mask) (-1 0 scc) :when (wave{w}))
  (encoding S_CSELECT.mask.opposite S_CSELECT_B{w} (mask) (0 -1 scc) :when (wave{w}))
  (encoding (_ S_AND.mask.exec.scc) S_AND_B{w} (mask scc) (mask exec) :when (wave{w}))
  (encoding (_ S_ANDN2.exec.mask.scc) S_ANDN2_B{w} (mask scc) (exec mask) :when (wave{w})))

(for (I ADD_U64 SUB_U64 MUL_U64) (encoding S_{I} S_{I} (sgpr) (scalar scalar) :when (gfx12-alu)))

; Floats. They have no modifiers.

(for (w 16 32)
  (for (I FLOOR CEIL TRUNC RNDNE) (encoding S_{I}_F{w} S_{I}_F{w} (sgpr) (scalar/f{w}) :mode :when (scalar-float)))
  (for (I ADD SUB MUL MIN MAX)
    (encoding S_{I}_F{w} S_{I}_F{w} (sgpr) (scalar/f{w} scalar/f{w}) :mode :when (scalar-float)))
  (encoding S_MAX_F{w}.same S_MAX_F{w} (sgpr) (sgpr (again 0)) :mode :when (scalar-float))
  (encoding S_FMA_F{w} S_FMAC_F{w} (sgpr) (scalar/f{w} scalar/f{w} sgpr) :mode :when (scalar-float))
  (for (I MINIMUM MAXIMUM) (encoding S_{I}_F{w} S_{I}_F{w} (sgpr) (scalar/f{w} scalar/f{w}) :mode :when (gfx12-alu)))
  (for (I LT LE EQ LG O NLT NLE NEQ NLG U)
    (encoding S_CMP_{I}_F{w} S_CMP_{I}_F{w} (scc) (scalar/f{w} scalar/f{w}) :mode :when (scalar-float))))
(encoding S_FMA_F32 S_FMAAK_F32 (sgpr) (scalar scalar literal) :mode :when (scalar-float))
(for (I F32_I32 F32_U32 I32_F32 U32_F32 F16_F32 F32_F16 HI_F32_F16)
  (encoding S_CVT_{I} S_CVT_{I} (sgpr) (sgpr) :mode :when (scalar-float)))
