; Before gfx10 a compare takes a literal only in its short form: as its first operand, with a VGPR as
; its second, and with its result in VCC.

(for (I LT LE GT GE EQ LG NLT NLE NGT NGE NEQ NLG)
  (for ((w RATE NEEDS) (16 full gfx8-alu) (32 full gcn) (64 double gcn))
    (encoding V_CMP_{I}_F{w} V_CMP_{I}_F{w}_e32 (mask) (literal/f{w} vgpr)
      :result-in-vcc :mode :short :rate RATE :when (NEEDS !vop3-literal))))
(for (I EQ_U NE_U LT_U LE_U GT_U GE_U LT_I LE_I GT_I GE_I)
  (encoding V_CMP_{I}32 V_CMP_{I}32_e32 (mask) (literal vgpr) :result-in-vcc :short :when (!vop3-literal)))
