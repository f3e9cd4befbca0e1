; op_sel of the 16-bit VOP3 instructions: either half of a register, and for a float any sign.

(for (READER opsel-int opsel-f16)
  (view {READER}-high READER (hi x:32) x 4 :if (eq m 0)))

(view opsel-f16-neg opsel-f16 (fneg x:16) x (xor m 1))
(view opsel-f16-abs opsel-f16 (fabs x:16) x (or (and m -2) 2))
(view opsel-f16-neg-abs opsel-f16 (fnabs x:16) x (or m 3))
