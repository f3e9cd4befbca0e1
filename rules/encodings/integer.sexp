; The vector unit's integer instructions. llc shrinks an _e64 form where it can, so an _e32 form is
; listed only to take a literal on processors whose VOP3 cannot.

(encoding V_MOV_B32 V_MOV_B32_e32 (vgpr) (inline) :dual)
(encoding V_MOV_B32 V_MOV_B32_e32 (vgpr) (literal) :dual)
(encoding V_MOV_B64 V_MOV_B64_PSEUDO (vgpr) (constant) :short :times 2)
(for (KIND inline literal) (encoding V_MOV_B64 V_MOV_B64_PSEUDO (vgpr) (KIND) :short :when (gfx940-alu)))

(encoding V_CNDMASK_B32 V_CNDMASK_B32_e64 (vgpr) (any/f32/float32 any/f32/float32 mask) :dual)

(for (I NOT_B32 BFREV_B32 FFBH_U32 FFBL_B32 FFBH_I32) (encoding V_{I} V_{I}_e64 (vgpr) (any) :short))

(for ((I FORM) (AND_B32 :dual) (OR_B32 :short) (XOR_B32 :short)
               (LSHLREV_B32 :dual) (LSHRREV_B32 :short) (ASHRREV_I32 :short)
               (MIN_U32 :short) (MAX_U32 :short) (MIN_I32 :short) (MAX_I32 :short)
               (MUL_HI_U32_U24 :short) (MUL_HI_I32_I24 :short))
  (encoding V_{I} V_{I}_e64 (vgpr) (any any) FORM)
  (encoding V_{I} V_{I}_e32 (vgpr) (literal vgpr) :short :when (!vop3-literal))
  (encoding V_{I} V_{I}_sdwa (vgpr) (sdwa/i32/sdwa-int sdwa/i32/sdwa-int 0 6 0 (selector 0) (selector 1)) :when (sdwa)))

(for ((I FORM NEEDS) (ADD_U32 :dual add-no-carry) (SUB_U32 :short add-no-carry) (SUBREV_U32 :short add-no-carry)
                     (MUL_U32_U24 :short gcn) (MUL_I32_I24 :short gcn))
  (encoding V_{I} V_{I}_e64 (vgpr) (any any 0) FORM :when (NEEDS))
  (encoding V_{I} V_{I}_e32 (vgpr) (literal vgpr) :short :when (NEEDS !vop3-literal))
  (encoding V_{I} V_{I}_sdwa (vgpr) (sdwa/i32/sdwa-int sdwa/i32/sdwa-int 0 6 0 (selector 0) (selector 1))
    :when (NEEDS sdwa)))
(encoding V_ADD_U32.byte V_ADD_U32_sdwa (vgpr) (sdwa/i32/sdwa-int sdwa/i32/sdwa-int 0 0 0 (selector 0) (selector 1))
  :when (add-no-carry sdwa))
(for (I ADD_U32 SUB_U32 ADD_I32 SUB_I32) (encoding V_{I}.clamp V_{I}_e64 (vgpr) (any any 1) :when (add-no-carry)))

; Before gfx9 every sum writes a carry.
(for (I ADD SUB SUBREV)
  (encoding V_{I}_U32 V_{I}_CO_U32_e32 (vgpr) (literal vgpr) :short :clobbers-vcc :when (!add-no-carry))
  (encoding V_{I}_U32 V_{I}_CO_U32_sdwa (vgpr) (sdwa/i32/sdwa-int sdwa/i32/sdwa-int 0 6 0 (selector 0) (selector 1))
    :clobbers-vcc :when (sdwa !add-no-carry)))
(for (I ADD SUB)
  (encoding V_{I}_U32 V_{I}_CO_U32_e64 (vgpr mask) (any any 0) :short :when (!add-no-carry))
  (encoding V_{I}_U32.clamp V_{I}_CO_U32_e64 (vgpr mask) (any any 1) :when (gfx8-alu !add-no-carry)))

(for (I ADD_CO_U32 SUB_CO_U32) (encoding (V_{I} V_{I}.carry) V_{I}_e64 (vgpr mask) (any any 0)))
(for (I ADDC_U32 SUBB_U32) (encoding (V_{I} V_{I}.carry) V_{I}_e64 (vgpr mask) (any any mask 0)))

(for (I BCNT_U32_B32 BFM_B32) (encoding V_{I} V_{I}_e64 (vgpr) (any any)))
(encoding V_XNOR_B32 V_XNOR_B32_e64 (vgpr) (any any) :short :when (xnor))
(for (I MUL_LO_U32 MUL_HI_U32 MUL_HI_I32) (encoding V_{I} V_{I}_e64 (vgpr) (any any) :rate multiply))
(for (I MAD_U32_U24 MAD_I32_I24) (encoding V_{I} V_{I}_e64 (vgpr) (any any any 0)))

(for ((I NEEDS) (BFI_B32 gcn) (BFE_U32 gcn) (BFE_I32 gcn) (PERM_B32 gfx8-alu)
                (MIN3_U32 gcn) (MAX3_U32 gcn) (MED3_U32 gcn) (MIN3_I32 gcn) (MAX3_I32 gcn) (MED3_I32 gcn)
                (ADD3_U32 gfx9-alu) (OR3_B32 gfx9-alu) (AND_OR_B32 gfx9-alu) (XAD_U32 gfx9-alu)
                (LSHL_ADD_U32 gfx9-alu) (ADD_LSHL_U32 gfx9-alu) (LSHL_OR_B32 gfx9-alu) (XOR3_B32 gfx10-alu)
                (MAXMIN_U32 gfx11-alu) (MINMAX_U32 gfx11-alu) (MAXMIN_I32 gfx11-alu) (MINMAX_I32 gfx11-alu))
  (encoding V_{I} V_{I}_e64 (vgpr) (any any any) :when (NEEDS)))
(encoding V_BITOP3_B16 V_BITOP3_B16_e64 (vgpr) (any/i16/opsel-int any/i16/opsel-int any/i16/opsel-int (range 0 255 1) 0)
  :when (gfx950-alu))
(encoding V_BITOP3_B32 V_BITOP3_B32_e64 (vgpr) (any any any (range 0 255 1)) :when (gfx950-alu))
(encoding V_ALIGNBIT_B32 V_ALIGNBIT_B32_e64 (vgpr) (any any any) :when (!gfx9-alu))
(encoding V_ALIGNBIT_B32 V_ALIGNBIT_B32_opsel_e64 (vgpr) (0 any 0 any 0 any 0 0) :when (gfx9-alu !fake16))
(encoding V_ALIGNBIT_B32 V_ALIGNBIT_B32_fake16_e64 (vgpr) (0 any 0 any 0 any 0 0) :when (fake16))

; 64 bits

(for (I LSHL_B64 LSHR_B64 ASHR_I64) (encoding V_{I} V_{I}_e64 (vgpr) (any any) :rate wide :when (!gfx8-alu)))
(for (I LSHRREV_B64 ASHRREV_I64)
  (encoding V_{I} V_{I}_e64 (vgpr) (any any) :rate wide :narrow-bus :when (gfx8-alu)))
(encoding V_LSHLREV_B64 V_LSHLREV_B64_e64 (vgpr) (any any) :rate wide :narrow-bus :when (gfx8-alu !gfx12-alu))
(encoding V_LSHLREV_B64 V_LSHLREV_B64_pseudo_e64 (vgpr) (any any) :short :rate wide :narrow-bus :when (gfx12-alu))
(encoding V_LSHL_ADD_U64 V_LSHL_ADD_U64_e64 (vgpr) (any (range 0 4 1) any) :rate wide :when (gfx940-alu))
(for ((NAMES I) ((V_MAD_U64_U32 V_MAD_U64_U32.carry) MAD_U64_U32) (V_MAD_I64_I32 MAD_I64_I32))
  (encoding NAMES V_{I}_e64 (vgpr mask) (any any any 0) :rate multiply :when (gfx7-alu !mad64-forwarding-bug))
  (encoding NAMES V_{I}_gfx11_e64 (vgpr mask) (any any any 0) :rate multiply :early-clobber
    :when (mad64-forwarding-bug)))

; 16 bits

(for (I MIN_U16 MAX_U16 MIN_I16 MAX_I16 LSHLREV_B16 LSHRREV_B16 ASHRREV_I16)
  (encoding V_{I} V_{I}_e64 (vgpr) (any any) :when (gfx8-alu !gfx10-alu))
  (encoding V_{I} V_{I}_opsel_e64 (vgpr) (0 any 0 any 0 0) :when (gfx10-alu !fake16))
  (encoding V_{I} V_{I}_fake16_e64 (vgpr) (any any) :when (fake16 !true16)))
(for ((E64 STYLE) (e64 !fake16) (fake16_e64 fake16))
  (for (I ADD SUB)
    (encoding V_{I}_I16.clamp V_{I}_I16_{E64} (vgpr) (0 any 0 any 1 0) :when (gfx9-alu STYLE !true16))
    (encoding V_{I}_U16.clamp V_{I}_NC_U16_{E64} (vgpr) (0 any 0 any 1 0) :when (gfx10-alu STYLE !true16))))
(for (I ADD SUB) (encoding V_{I}_U16.clamp V_{I}_U16_e64 (vgpr) (any any 1) :when (gfx8-alu !gfx10-alu)))

(for (I ADD_U16 SUB_I16 MUL_LO_U16 MIN_U16 MAX_U16 MIN_I16 MAX_I16 LSHLREV_B16 LSHRREV_B16 ASHRREV_I16)
  (encoding V_PK_{I} V_PK_{I} (vgpr) (any/pk-i16/packed-i16 any/pk-i16/packed-i16 0 0 0 0 0) :when (gfx9-alu)))
(for (I ADD_U16 ADD_I16 SUB_U16 SUB_I16)
  (encoding V_PK_{I}.clamp V_PK_{I} (vgpr) (any/pk-i16/packed-i16 any/pk-i16/packed-i16 1 0 0 0 0) :when (gfx9-alu)))

; Dot products. The last operand is clamp. Without op_sel, a modifier of 8 reads each half in its own lane.

(for (T U I)
  (encoding V_DOT2_{T}32_{T}16 V_DOT2_{T}32_{T}16 (vgpr)
    (any/pk-i16/packed-i16 any/pk-i16/packed-i16 8 any (range 0 1 1) 0 0 0 0) :when (dot2-int dot-op-sel))
  (encoding V_DOT2_{T}32_{T}16 V_DOT2_{T}32_{T}16 (vgpr)
    (8 any/pk-i16 8 any/pk-i16 8 any (range 0 1 1) 0 0 0 0) :when (dot2-int !dot-op-sel)))
(for ((N BITS) (4 8) (8 4))
  (encoding V_DOT{N}_U32_U{BITS} V_DOT{N}_U32_U{BITS} (vgpr) (8 any 8 any 8 any (range 0 1 1) 0 0) :when (dot))
  (encoding V_DOT{N}_I32_I{BITS} V_DOT{N}_I32_I{BITS} (vgpr) (8 any 8 any 8 any (range 0 1 1) 0 0) :when (dot-signed))
  ; Here the neg bit says that an operand is signed.
  (encoding V_DOT{N}_I32_I{BITS} V_DOT{N}_I32_IU{BITS} (vgpr) (9 any 9 any 8 any (range 0 1 1) 0 0) :when (dot-mixed-sign)))

; Compares

(for (I EQ_U NE_U LT_U LE_U LT_I LE_I)
  (encoding V_CMP_{I}16 V_CMP_{I}16_e64 (mask) (any any) :short :when (gfx8-alu !fake16))
  (encoding V_CMP_{I}16 V_CMP_{I}16_fake16_e64 (mask) (any any) :short :when (fake16 !true16))
  (encoding V_CMP_{I}32 V_CMP_{I}32_e64 (mask) (any any) :short)
  (encoding V_CMP_{I}64 V_CMP_{I}64_e64 (mask) (any any) :short :rate wide)
  (encoding V_CMP_{I}32 V_CMP_{I}32_sdwa (mask) (sdwa/i32/sdwa-int sdwa/i32/sdwa-int 0 (selector 0) (selector 1))
    :when (sdwa-scalar)))
