; The hardware copies an inline constant into both halves of a pair, so the pairs are in registers.
(encoding V_DOT2_BF16_BF16 V_DOT2_BF16_BF16_t16_e64 (half) (0 register 0 register 0 half/i16 0) :mode :when (true16))
(encoding V_DOT2_BF16_BF16 V_DOT2_BF16_BF16_fake16_e64 (vgpr) (0 register 0 register 0 any/i16 0)
  :mode :when (fake16 !true16))
