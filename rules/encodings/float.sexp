; The vector unit's floating-point instructions. The two zeros that end most are clamp and omod.

(for ((w E64 SOURCE WHEN) (16 e64 any/f16/float16 (gfx8-alu !fake16)) (16 fake16_e64 any/f16/float16 (fake16))
                          (32 e64 any/f32/float32 (gcn)))
  (for (I FLOOR CEIL TRUNC RNDNE FRACT FREXP_MANT)
    (encoding V_{I}_F{w} V_{I}_F{w}_{E64} (vgpr) (SOURCE 0 0) :mode :short :when WHEN))
  (for (I RCP RSQ SQRT EXP LOG SIN COS)
    (encoding V_{I}_F{w} V_{I}_F{w}_{E64} (vgpr) (SOURCE 0 0) :mode :short :rate transcendental :when WHEN))
  (for (I ADD SUB MUL MIN MAX)
    (encoding V_{I}_F{w}.clamp V_{I}_F{w}_{E64} (vgpr) (SOURCE SOURCE 1 0) :mode :when WHEN))
  (encoding V_MAX_F{w}.same.clamp V_MAX_F{w}_{E64} (vgpr) (SOURCE (again 0) 1 0) :mode :when WHEN)
  (for (I LT LE EQ LG O NLT NLE NEQ NLG U)
    (encoding V_CMP_{I}_F{w} V_CMP_{I}_F{w}_{E64} (mask) (SOURCE SOURCE 0) :mode :short :when WHEN)))

; f32

(for (I ADD SUB SUBREV MUL MIN MAX)
  (encoding V_{I}_F32 V_{I}_F32_e64 (vgpr) (any/f32/float32 any/f32/float32 0 0) :mode :dual)
  (encoding V_{I}_F32 V_{I}_F32_e32 (vgpr) (literal vgpr) :mode :short :when (!vop3-literal)))
(encoding V_MAX_F32.same V_MAX_F32_e64 (vgpr) (any/f32/float32 (again 0) 0 0) :mode :dual)

(for ((I NEEDS) (FMA gcn) (DIV_FIXUP gcn) (MED3 gcn) (MIN3 gcn) (MAX3 gcn) (MAXMIN gfx11-alu) (MINMAX gfx11-alu))
  (encoding V_{I}_F32 V_{I}_F32_e64 (vgpr) (any/f32/float32 any/f32/float32 any/f32/float32 0 0) :mode :when (NEEDS)))
(encoding V_FMA_F32.clamp V_FMA_F32_e64 (vgpr) (any/f32/float32 any/f32/float32 any/f32/float32 1 0) :mode)
(encoding V_FMA_F32 V_FMAC_F32_e64 (vgpr) (0 any 0 any 0 tied 0 0) :mode :dual :when (fmac32))
(encoding V_FMA_F32 V_FMAC_F32_e32 (vgpr) (literal vgpr tied) :mode :short :when (fmac32 !vop3-literal))
(encoding V_FMA_F32 V_FMAMK_F32 (vgpr) (no-literal literal vgpr) :mode :dual :when (fmaak))
(encoding V_FMA_F32 V_FMAAK_F32 (vgpr) (no-literal vgpr literal) :mode :dual :when (fmaak))
(encoding V_MUL_LEGACY_F32 V_MUL_LEGACY_F32_e64 (vgpr) (any/f32/float32 any/f32/float32 0 0) :mode)
(encoding V_RCP_IFLAG_F32 V_RCP_IFLAG_F32_e64 (vgpr) (any/f32/float32 0 0) :mode :short :rate transcendental)
(encoding V_FREXP_EXP_I32_F32 V_FREXP_EXP_I32_F32_e64 (vgpr) (any/f32/float32 0) :mode :short)

(encoding V_MAD_F32 V_MAD_F32_e64 (vgpr) (any/f32/float32 any/f32/float32 any/f32/float32 0 0) :mode :when (mad32))
(encoding V_MAD_F32.clamp V_MAD_F32_e64 (vgpr) (any/f32/float32 any/f32/float32 any/f32/float32 1 0) :mode :when (mad32))
(encoding V_MAD_F32 V_MAC_F32_e64 (vgpr) (0 any 0 any 0 tied 0 0) :mode :short :when (mad32))
(encoding V_MAD_F32 V_MAC_F32_e32 (vgpr) (literal vgpr tied) :mode :short :when (mad32 !vop3-literal))
(encoding V_MAD_F32 V_MADMK_F32 (vgpr) (no-literal literal vgpr) :mode :short :when (mad32))
(encoding V_MAD_F32 V_MADAK_F32 (vgpr) (no-literal vgpr literal) :mode :short :when (mad32))

; To llc these operands are f16, so a constant must be one, and the instruction converts it.
(for ((I NEEDS MIXED) (FMA fma-mix no-literal/f16/mixed) (MAD mad-mix no-literal/f16/mixed))
  (encoding V_{I}_F32 V_{I}_MIX_F32 (vgpr) (MIXED MIXED MIXED 0 0 0) :mode :when (NEEDS))
  (for ((HALF OLD) (LO undefined) (HI tied))
    (encoding V_{I}_MIX{HALF}_F16 V_{I}_MIX{HALF}_F16 (vgpr) (MIXED MIXED MIXED 0 OLD 0 0) :mode :when (NEEDS))))

; The minimum and maximum that give a NaN for any NaN

(for (I MINIMUM MAXIMUM)
  (encoding V_{I}_F16 V_{I}_F16_fake16_e64 (vgpr) (any/f16/float16 any/f16/float16 0 0 0) :mode :when (gfx12-alu))
  (encoding V_{I}_F32 V_{I}_F32_e64 (vgpr) (any/f32/float32 any/f32/float32 0 0) :mode :when (gfx12-alu))
  (encoding V_{I}_F64 V_{I}_F64_e64 (vgpr) (any/f64/float64 any/f64/float64 0 0) :rate double :mode :when (gfx12-alu))
  (encoding V_PK_{I}_F16 V_PK_{I}_F16 (vgpr) (any/pk-f16/packed-f16 any/pk-f16/packed-f16 0 0 0 0 0) :mode :when (gfx12-alu))
  (encoding V_{I}_F32 V_{I}3_F32_e64 (vgpr) (any/f32/float32 any/f32/float32 (again 1) 0 0) :mode :when (gfx950-alu))
  (encoding V_PK_{I}_F16 V_PK_{I}3_F16 (vgpr) (any/pk-f16/packed-f16 any/pk-f16/packed-f16 (again 1) 0 0 0 0 0)
    :mode :when (gfx950-alu))
  (for (NEEDS gfx12-alu gfx950-alu)
    (encoding V_{I}3_F32 V_{I}3_F32_e64 (vgpr) (any/f32/float32 any/f32/float32 any/f32/float32 0 0) :mode :when (NEEDS))))

; f64

(for ((I NEEDS) (FLOOR gfx7-alu) (CEIL gfx7-alu) (TRUNC gfx7-alu) (RNDNE gfx7-alu) (FRACT gcn) (FREXP_MANT gcn))
  (encoding V_{I}_F64 V_{I}_F64_e64 (vgpr) (any/f64/float64 0 0) :mode :short :rate double :when (NEEDS)))
(for (I RCP RSQ SQRT)
  (encoding V_{I}_F64 V_{I}_F64_e64 (vgpr) (any/f64/float64 0 0) :mode :short :rate double-transcendental))
(for ((I NEWER) (ADD ADD_F64_pseudo) (MUL MUL_F64_pseudo) (MIN MIN_NUM_F64) (MAX MAX_NUM_F64))
  (for ((OPCODE AGE) (V_{I}_F64_e64 !gfx12-alu) (V_{NEWER}_e64 gfx12-alu))
    (encoding V_{I}_F64 OPCODE (vgpr) (any/f64/float64 any/f64/float64 0 0) :mode :rate double :when (AGE))
    (encoding V_{I}_F64.clamp OPCODE (vgpr) (any/f64/float64 any/f64/float64 1 0) :mode :rate double :when (AGE))))
(for ((OPCODE AGE) (V_MAX_F64_e64 !gfx12-alu) (V_MAX_NUM_F64_e64 gfx12-alu))
  (encoding V_MAX_F64.same OPCODE (vgpr) (any/f64/float64 (again 0) 0 0) :mode :rate double :when (AGE))
  (encoding V_MAX_F64.same.clamp OPCODE (vgpr) (any/f64/float64 (again 0) 1 0) :mode :rate double :when (AGE)))
(encoding V_FMA_F64 V_FMAC_F64_e64 (vgpr) (0 any/f64 0 any/f64 0 tied 0 0) :mode :short :rate double :when (fmac64))
(for ((NAME I CLAMP) (FMA_F64 FMA 0) (FMA_F64.clamp FMA 1) (DIV_FIXUP_F64 DIV_FIXUP 0))
  (encoding V_{NAME} V_{I}_F64_e64 (vgpr) (any/f64/float64 any/f64/float64 any/f64/float64 CLAMP 0) :mode :rate double))
(encoding V_FREXP_EXP_I32_F64 V_FREXP_EXP_I32_F64_e64 (vgpr) (any/f64/float64 0 0) :mode :short :rate double)
(encoding V_TRIG_PREOP_F64 V_TRIG_PREOP_F64_e64 (vgpr) (any/f64/float64 0 any 0 0) :mode :rate double)
(for (I LT LE EQ LG O NLT NLE NEQ NLG U)
  (encoding V_CMP_{I}_F64 V_CMP_{I}_F64_e64 (mask) (any/f64/float64 any/f64/float64 0) :mode :short :rate double))

(for ((w RATE) (32 full) (64 double))
  (encoding V_LDEXP_F{w} V_LDEXP_F{w}_e64 (vgpr) (any/f{w}/float{w} 0 any 0 0) :mode :rate RATE)
  (encoding V_CMP_CLASS_F{w} V_CMP_CLASS_F{w}_e64 (mask) (any/f{w}/float{w} any) :short :rate RATE)
  (encoding V_DIV_FMAS_F{w} V_DIV_FMAS_F{w}_e64 (vgpr) (any/f{w}/float{w} any/f{w}/float{w} any/f{w}/float{w} vcc 0 0)
    :mode :rate RATE)
  (for ((WHICH OPERANDS) (bottom (0 any/f{w} 0 (again 0) 0 any/f{w} 0 0)) (top (0 (again 1) 0 any/f{w} 0 any/f{w} 0 0)))
    (encoding (V_DIV_SCALE_F{w}.{WHICH} V_DIV_SCALE_F{w}.{WHICH}.flag) V_DIV_SCALE_F{w}_e64 (vgpr mask) OPERANDS
      :mode :rate RATE)))

; f16

(for ((E64 WHEN) (e64 (gfx8-alu !fake16)) (fake16_e64 (fake16)))
  (for (I ADD SUB MUL MIN MAX)
    (encoding V_{I}_F16 V_{I}_F16_{E64} (vgpr) (any/f16/float16 any/f16/float16 0 0) :mode :short :when WHEN))
  (encoding V_MAX_F16.same V_MAX_F16_{E64} (vgpr) (any/f16/float16 (again 0) 0 0) :mode :short :when WHEN)
  (encoding V_LDEXP_F16 V_LDEXP_F16_{E64} (vgpr) (any/f16/float16 0 any 0 0) :mode :when WHEN)
  (encoding V_FREXP_EXP_I16_F16 V_FREXP_EXP_I16_F16_{E64} (vgpr) (any/f16/float16 0 0) :mode :short :when WHEN)
  (for (T I U)
    (encoding V_CVT_{T}16_F16 V_CVT_{T}16_F16_{E64} (vgpr) (any/f16/float16 0 0) :mode :short :when WHEN)
    (encoding V_CVT_F16_{T}16 V_CVT_F16_{T}16_{E64} (vgpr) (any 0 0) :mode :short :when WHEN)))
(for (I ADD SUB MUL MIN MAX)
  (encoding V_{I}_F16 V_{I}_F16_e32 (vgpr) (literal/f16 vgpr) :mode :short :when (gfx8-alu !vop3-literal))
  (encoding V_{I}_F16 V_{I}_F16_sdwa (vgpr) (sdwa/f16/sdwa-f16 sdwa/f16/sdwa-f16 0 0 6 0 (selector 0) (selector 1))
    :mode :when (sdwa)))
(encoding V_CMP_CLASS_F16 V_CMP_CLASS_F16_e64 (mask) (any/f16/float16 register) :short :when (gfx8-alu !fake16))
(encoding V_CMP_CLASS_F16 V_CMP_CLASS_F16_fake16_e64 (mask) (any/f16/float16 0 any) :short :when (fake16))

(for ((NAME I CLAMP) (FMA_F16 FMA 0) (FMA_F16.clamp FMA 1) (DIV_FIXUP_F16 DIV_FIXUP 0))
  (encoding V_{NAME} V_{I}_F16_e64 (vgpr) (any/f16/float16 any/f16/float16 any/f16/float16 CLAMP 0)
    :mode :when (gfx8-alu !gfx9-alu)))
(for ((E64 WHEN) (e64 (gfx9-alu !fake16)) (fake16_e64 (fake16)))
  (for ((NAME OPCODE CLAMP) (FMA_F16 FMA_F16_gfx9 0) (FMA_F16.clamp FMA_F16_gfx9 1) (DIV_FIXUP_F16 DIV_FIXUP_F16_gfx9 0)
                            (MED3_F16 MED3_F16 0) (MIN3_F16 MIN3_F16 0) (MAX3_F16 MAX3_F16 0))
    (encoding V_{NAME} V_{OPCODE}_{E64} (vgpr) (any/f16/float16 any/f16/float16 any/f16/float16 CLAMP 0 0)
      :mode :when WHEN))
  (encoding V_PACK_B32_F16 V_PACK_B32_F16_{E64} (vgpr) (any/f16/float16 any/f16/float16 0 0) :mode :when WHEN))

; Conversions

(for ((E64 STYLE) (e64 !fake16) (fake16_e64 fake16))
  (encoding V_CVT_F16_F32 V_CVT_F16_F32_{E64} (vgpr) (any/f32/float32 0 0) :mode :short :when (STYLE))
  (encoding V_CVT_F32_F16 V_CVT_F32_F16_{E64} (vgpr) (any/f16/float16 0 0) :mode :short :when (gfx8-alu STYLE)))
(encoding V_CVT_F32_F16 V_CVT_F32_F16_e64 (vgpr) (register/f16/float16 0 0) :mode :short :when (!gfx8-alu))
(encoding V_CVT_F32_F16 V_CVT_F32_F16_sdwa (vgpr) (sdwa/f16/sdwa-f16 0 0 6 0 (selector 0)) :mode :when (sdwa))
(encoding V_CVT_F32_F64 V_CVT_F32_F64_e64 (vgpr) (any/f64/float64 0 0) :mode :short :rate double)
(encoding V_CVT_F64_F32 V_CVT_F64_F32_e64 (vgpr) (any/f32/float32 0 0) :mode :short :rate double)
(for (T I U)
  (for ((w RATE) (32 full) (64 double))
    (encoding V_CVT_{T}32_F{w} V_CVT_{T}32_F{w}_e64 (vgpr) (any/f{w}/float{w} 0 0) :mode :short :rate RATE)
    (encoding V_CVT_F{w}_{T}32 V_CVT_F{w}_{T}32_e64 (vgpr) (any 0 0) :mode :short :rate RATE))
  (encoding V_CVT_F32_{T}32 V_CVT_F32_{T}32_sdwa (vgpr) (sdwa/i32/sdwa-int 0 0 6 0 (selector 0)) :mode :when (sdwa)))
(for (N 0 1 2 3) (encoding V_CVT_F32_UBYTE{N} V_CVT_F32_UBYTE{N}_e64 (vgpr) (any 0 0) :short))

; Packed. The four zeros after clamp repeat the operands' modifiers, and llc reads only those.

(for (I ADD MUL MIN MAX)
  (encoding V_PK_{I}_F16 V_PK_{I}_F16 (vgpr) (any/pk-f16/packed-f16 any/pk-f16/packed-f16 0 0 0 0 0) :mode :when (gfx9-alu)))
(for ((NAME CLAMP) (same 0) (same.clamp 1))
  (encoding V_PK_MAX_F16.{NAME} V_PK_MAX_F16 (vgpr) (any/pk-f16/packed-f16 (again 0) CLAMP 0 0 0 0) :mode :when (gfx9-alu)))
(for (I ADD MUL)
  (encoding V_PK_{I}_F32 V_PK_{I}_F32 (vgpr) (any/pk-f32/packed-f32 any/pk-f32/packed-f32 0 0 0 0 0) :mode :when (packed32)))
(for ((w NEEDS) (16 gfx9-alu) (32 packed32))
  (encoding V_PK_FMA_F{w} V_PK_FMA_F{w} (vgpr)
    (any/pk-f{w}/packed-f{w} any/pk-f{w}/packed-f{w} any/pk-f{w}/packed-f{w} 0 0 0 0 0) :mode :when (NEEDS)))

(encoding V_DOT2_F32_F16 V_DOT2_F32_F16 (vgpr) (any/pk-f16/packed-f16 any/pk-f16/packed-f16 8 any (range 0 1 1) 0 0 0 0)
  :mode :when (dot dot-op-sel))
; What an inline constant puts in the high half is not documented for these processors.
(encoding V_DOT2_F32_F16 V_DOT2_F32_F16 (vgpr) (8 register 8 register 8 any (range 0 1 1) 0 0 0 0)
  :mode :when (dot !dot-op-sel))
