; Forms that LLVM's selectors write and eggsel only reads.

; Compares with the larger operand first

(for (I GT_U GE_U GT_I GE_I)
  (encoding S_CMP_{I}32 S_CMP_{I}32 (scc) (scalar scalar) :read-only)
  (for (w 32 64) (encoding V_CMP_{I}{w} V_CMP_{I}{w}_e64 (mask) (any any) :read-only))
  (for (E64 e64 fake16_e64) (encoding V_CMP_{I}16 V_CMP_{I}16_{E64} (mask) (any any) :read-only))
  (encoding V_CMP_{I}16 V_CMP_{I}16_t16_e64 (mask) (0 half 0 half 0) :read-only))
(for (I GT GE NGT NGE)
  (for ((w E64) (16 e64) (16 fake16_e64) (32 e64) (64 e64))
    (encoding V_CMP_{I}_F{w} V_CMP_{I}_F{w}_{E64} (mask) (any/f{w}/float{w} any/f{w}/float{w} 0) :read-only))
  (encoding V_CMP_{I}_F16 V_CMP_{I}_F16_t16_e64 (mask) (half/f16/float16 half/f16/float16 0 0) :read-only)
  (for (w 16 32) (encoding S_CMP_{I}_F{w} S_CMP_{I}_F{w} (scc) (scalar/f{w} scalar/f{w}) :read-only)))

; Short forms

(encoding S_MOV_B64 S_MOV_B64_IMM_PSEUDO (sgpr) (constant) :read-only)
(for (I NOT_B32 BFREV_B32 FFBH_U32 FFBL_B32 RCP_IFLAG_F32 RCP_F32 CVT_F32_U32 CVT_F32_I32 CVT_U32_F32 CVT_I32_F32 CVT_F64_F32)
  (encoding V_{I} V_{I}_e32 (vgpr) (any) :read-only))
(for (I AND_B32 OR_B32 XOR_B32 LSHLREV_B32 LSHRREV_B32 ASHRREV_I32 ADD_U32 SUB_U32 MUL_F32)
  (encoding V_{I} V_{I}_e32 (vgpr) (any vgpr) :read-only))

; Accumulating products, whose factors may have modifiers

(for (w 32 64)
  (encoding V_FMA_F{w} V_FMAC_F{w}_e64 (vgpr) (any/f{w}/float{w} any/f{w}/float{w} 0 tied 0 0) :read-only))
(encoding V_MAD_F32 V_MAC_F32_e64 (vgpr) (any/f32/float32 any/f32/float32 0 tied 0 0) :read-only)
(encoding V_FMA_F16 V_FMAC_F16_e64 (vgpr) (any/f16/float16 any/f16/float16 0 tied 0 0) :read-only)
(encoding V_FMA_F16 V_FMAC_F16_fake16_e64 (vgpr) (any/f16/float16 any/f16/float16 0 tied 0 0) :read-only)
(encoding V_FMA_F16 V_FMAC_F16_t16_e64 (half) (half/f16/float16 half/f16/float16 0 tied 0 0 0) :read-only)

; Division

(for (w 32 64)
  (for ((WHICH OPERANDS) (bottom (any/f{w}/float{w} (again 0) any/f{w}/float{w} 0 0))
                         (top ((again 1) any/f{w}/float{w} any/f{w}/float{w} 0 0)))
    (encoding (V_DIV_SCALE_F{w}.{WHICH} V_DIV_SCALE_F{w}.{WHICH}.flag) V_DIV_SCALE_F{w}_e64 (vgpr mask) OPERANDS :read-only)))

; 16 bits

(for ((I OPCODE) (ADD_U16 ADD_NC_U16) (SUB_U16 SUB_NC_U16))
  (encoding V_{I}.plain V_{I}_e64 (vgpr) (any any 0) :read-only)
  (for (E64 e64 fake16_e64) (encoding V_{I}.plain V_{OPCODE}_{E64} (vgpr) (0 any 0 any 0 0) :read-only)))
(for (E64 e64 fake16_e64) (encoding V_MUL_LO_U16.plain V_MUL_LO_U16_{E64} (vgpr) (any any) :read-only))
(for (I MOV NOT) (encoding V_{I}_B16.plain V_{I}_B16_t16_e64 (half) (0 half 0) :read-only))
(encoding V_ALIGNBIT_B32.half V_ALIGNBIT_B32_t16_e64 (vgpr) (0 any 0 any 0 half 0 0) :read-only)
(for (MIXED no-literal/f16/mixed)
  (encoding V_FMA_MIXLO_F16 V_FMA_MIX_F16_t16 (half) (MIXED MIXED MIXED 0 0 0) :read-only))

(encoding V_PK_MOV_B32.plain V_PK_MOV_B32 (vgpr) (any/pk-f32/packed-f32 any/pk-f32/packed-f32 0 0 0 0 0) :read-only)
