; what is in a register above a narrow operand
(lower zext-is-free (zext:32 x:16) (V_ADD_U32 x 0))
(lower narrow-lshr (lshr:16 x 1) (V_LSHRREV_B32 1 x))
(lower narrow-min (umin:16 a b) (V_MIN_U32 a b))

; the wrong instruction, or the wrong order of operands
(lower select-in-order (select c a b) (V_CNDMASK_B32 a b c))
(lower any-product-is-24-bit (mul a b) (V_MUL_U32_U24 a b))

; op_sel
(view high-half-without-op-sel packed-f16 (hi x:32) x m)
(view splat-without-op-sel-hi packed-i16 (concat:32 x x) x m)
(view swap-forgets-earlier-op-sel packed-i16 (concat (lo x) (hi x:32)) x 12)
(view swap-forgets-neg-lo packed-f16 (concat (lo x) (hi x:32)) x (xor m 12))
(view neg-lo-on-integers packed-i16 (fneg x:16) x (xor m 1))

; neg and abs
(view abs-keeps-neg float32 (fabs x) x (or m 2))
(view neg-of-a-half-in-a-dword float32 (fneg x:16) x (xor m 1))
