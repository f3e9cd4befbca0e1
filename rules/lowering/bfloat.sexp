; bfloat. src/llvm/rewrite writes its arithmetic as that of f32.

(lower v-fdot2-to-bf16 (fdot2-to-bf16 a b c) (V_DOT2_BF16_BF16 a b c))

; Rounding makes a NaN quiet, which one from arithmetic already is.
(rule quiet-nan-stays (select (ford x:32 x) y (or x 0x400000)) (select (ford x x) y x) :if (canonical x))
