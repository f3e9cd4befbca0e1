; The instructions of semantics/bytes.sexp, and op_sel on the 16-bit VOP3 instructions.

(for (I SAD_U8 SAD_HI_U8 SAD_U16 SAD_U32 MSAD_U8) (encoding V_{I} V_{I}_e64 (vgpr) (any any any 0)))
(for (I QSAD MQSAD)
  (encoding V_{I}_PK_U16_U8 V_{I}_PK_U16_U8_e64 (vgpr) (vgpr any vgpr 0) :early-clobber :rate multiply :when (gfx7-alu)))
(encoding V_PRNG_B32 V_PRNG_B32_e64 (vgpr) (any) :short :when (gfx950-alu))
(encoding V_LERP_U8 V_LERP_U8_e64 (vgpr) (any any any))

(encoding V_ALIGNBYTE_B32 V_ALIGNBYTE_B32_e64 (vgpr) (any any any) :when (!gfx9-alu))
(encoding V_ALIGNBYTE_B32 V_ALIGNBYTE_B32_opsel_e64 (vgpr) (0 any 0 any 0 any 0 0) :when (gfx9-alu !fake16))
(encoding V_ALIGNBYTE_B32 V_ALIGNBYTE_B32_fake16_e64 (vgpr) (0 any 0 any 0 any 0 0) :when (fake16))

(for (I U16_U32 I16_I32) (encoding V_CVT_PK_{I} V_CVT_PK_{I}_e64 (vgpr) (any any)))
(encoding V_SAT_PK_U8_I16 V_SAT_PK_U8_I16_e64 (vgpr) (any) :short :when (gfx9-alu !fake16))
(encoding V_SAT_PK_U8_I16 V_SAT_PK_U8_I16_fake16_e64 (vgpr) (any) :short :when (fake16 !true16))
(encoding V_SAT_PK_U8_I16 V_SAT_PK_U8_I16_t16_e64 (half) (0 any 0) :short :when (true16))
(for (T I U) (encoding V_ASHR_PK_{T}8_I32 V_ASHR_PK_{T}8_I32_e64 (vgpr) (0 any 0 any 0 any 0) :when (gfx950-alu)))
(encoding V_CVT_OFF_F32_I4 V_CVT_OFF_F32_I4_e64 (vgpr) (any 0 0) :mode :short)

; The neg bit says that an operand is signed.
(for ((N BITS) (4 8) (8 4))
  (encoding V_DOT{N}_I32_IU{BITS} V_DOT{N}_I32_IU{BITS} (vgpr) (9 any 8 any 8 any (range 0 1 1) 0 0) :when (dot-mixed-sign)))

; 16 bits

(for ((E64 RESULT H WHEN) (e64 vgpr any/i16/opsel-int (gfx9-alu !fake16))
                          (fake16_e64 vgpr any/i16/opsel-int (fake16 !true16))
                          (t16_e64 half half/i16/half-int (true16)))
  (for (T U I)
    (encoding V_MAD_{T}32_{T}16 V_MAD_{T}32_{T}16_{E64} (vgpr) (H H 0 any 0 0) :when WHEN)
    (for (I MIN3 MAX3 MED3) (encoding V_{I}_{T}16 V_{I}_{T}16_{E64} (RESULT) (H H H 0 0) :when WHEN))))
; llc cannot print gfx9's own form of this.
(for ((E64 RESULT H WHEN) (e64 vgpr any/i16/opsel-int (gfx10-alu !fake16))
                          (fake16_e64 vgpr any/i16/opsel-int (fake16 !true16))
                          (t16_e64 half half/i16/half-int (true16)))
  (encoding V_MAD_U16 V_MAD_U16_gfx9_{E64} (RESULT) (H H H 0 0) :when WHEN))
(encoding V_PK_MAD_U16 V_PK_MAD_U16 (vgpr)
  (any/pk-i16/packed-i16 any/pk-i16/packed-i16 any/pk-i16/packed-i16 0 0 0 0 0) :when (gfx9-alu))

(for ((E64 H WHEN) (e64 any/f16/opsel-f16 (gfx9-alu !fake16)) (fake16_e64 any/f16/opsel-f16 (fake16 !true16)))
  (for ((NAME OPCODE CLAMP) (FMA_F16 FMA_F16_gfx9 0) (FMA_F16.clamp FMA_F16_gfx9 1)
                            (MED3_F16 MED3_F16 0) (MIN3_F16 MIN3_F16 0) (MAX3_F16 MAX3_F16 0))
    (encoding V_{NAME} V_{OPCODE}_{E64} (vgpr) (H H H CLAMP 0 0) :mode :when WHEN)))

(for ((NAME I DST) (ADD_U32.byte1 ADD 1) (ADD_U32.byte2 ADD 2) (ADD_U32.word0 ADD 4)
                   (SUB_U32.byte SUB 0) (SUB_U32.byte1 SUB 1) (SUB_U32.byte2 SUB 2) (SUB_U32.word0 SUB 4))
  (encoding V_{NAME} V_{I}_U32_sdwa (vgpr) (sdwa/i32/sdwa-int sdwa/i32/sdwa-int 0 DST 0 (selector 0) (selector 1))
    :when (add-no-carry sdwa)))

; The scalar unit

(for (I BCNT0_I32_B32 BCNT0_I32_B64 WQM_B32 QUADMASK_B32 WQM_B64 QUADMASK_B64) (encoding S_{I} S_{I} (sgpr scc) (scalar)))
(for (I ABSDIFF_I32 BFE_U64 BFE_I64) (encoding S_{I} S_{I} (sgpr scc) (scalar scalar)))
(encoding S_FLBIT_I32_I64 S_FLBIT_I32_I64 (sgpr) (scalar))
(encoding S_BITREPLICATE_B64_B32 S_BITREPLICATE_B64_B32 (sgpr) (scalar) :when (gfx9-alu))
(encoding S_BFM_B64 S_BFM_B64 (sgpr) (scalar scalar))
(for (w 32 64)
  (encoding S_FF0_I32_B{w} S_FF0_I32_B{w} (sgpr) (scalar) :when (!gfx11-alu))
  (for (BIT 0 1) (encoding S_BITSET{BIT}_B{w} S_BITSET{BIT}_B{w} (sgpr) (scalar sgpr))))
(for (BIT 0 1) (encoding S_BITCMP{BIT}_B64 S_BITCMP{BIT}_B64 (scc) (scalar scalar)))
