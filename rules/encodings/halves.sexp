; SDWA forms that read the high half of a register, for f16 code that cannot be packed.

(for ((I RATE) (FLOOR full) (CEIL full) (TRUNC full) (RNDNE full) (FRACT full)
               (RCP transcendental) (RSQ transcendental) (SQRT transcendental) (EXP transcendental)
               (LOG transcendental) (SIN transcendental) (COS transcendental))
  (encoding V_{I}_F16 V_{I}_F16_sdwa (vgpr) (sdwa/f16/sdwa-f16 0 0 6 0 (selector 0)) :mode :rate RATE :when (sdwa-scalar)))
(for (I LT LE EQ LG O NLT NLE NEQ NLG U)
  (encoding V_CMP_{I}_F16 V_CMP_{I}_F16_sdwa (mask) (sdwa/f16/sdwa-f16 sdwa/f16/sdwa-f16 0 (selector 0) (selector 1))
    :mode :when (sdwa-scalar)))
