; The same operation on both halves is one packed operation, and each half can be read back from it.
; Operands are paired in the order that the source wrote them.

(for ((LANES w WHEN) (16 32 gfx9-alu) (32 64 packed32))
  (for (OP fadd fmul)
    (rule pack{LANES}-{OP} (concat:w (OP a b) (OP c d)) (pk-{OP} (concat a c) (concat b d)) :ordered :when (WHEN))
    (rule unpack{LANES}-{OP} (as x (pk-{OP}:w a b)) (concat (hi x) (lo x))))
  (rule pack{LANES}-fma (concat:w (fma a b c) (fma d e f)) (pk-fma (concat a d) (concat b e) (concat c f))
    :ordered :when (WHEN))
  (rule unpack{LANES}-fma (as x (pk-fma:w a b c)) (concat (hi x) (lo x)))
  (rule pack{LANES}-fneg (concat:w (fneg a) (fneg b)) (xor (concat a b) (concat (signbit) (signbit))) :when (WHEN))
  (rule pack{LANES}-low-fneg (concat:w a (fneg b)) (xor (concat a b) (concat 0 (signbit))) :when (WHEN))
  (rule pack{LANES}-high-fneg (concat:w (fneg a) b) (xor (concat a b) (signbit)) :when (WHEN)))

(for (OP add sub mul umin umax smin smax uaddsat saddsat usubsat ssubsat fmin fmax)
  (rule pack-{OP} (concat:32 (OP a b) (OP c d)) (pk-{OP} (concat a c) (concat b d)) :ordered :when (gfx9-alu))
  (rule unpack-{OP} (as x (pk-{OP}:32 a b)) (concat (hi x) (lo x))))
(for (OP shl lshr ashr)
  (rule pack-{OP} (concat:32 (OP a m) (OP b n)) (pk-{OP} (concat a b) (concat (lo m) (lo n))) :when (gfx9-alu))
  (rule unpack-{OP} (as x (pk-{OP} a n)) (concat (hi x) (lo x))))
(for (OP fcanon fclamp)
  (rule pack-{OP} (concat:32 (OP a) (OP b)) (pk-{OP} (concat a b)) :when (gfx9-alu))
  (rule unpack-{OP} (as x (pk-{OP} a)) (concat (hi x) (lo x))))

(for (OP and or xor)
  (rule pack-{OP} (concat:32 (OP a b) (OP c d)) (OP (concat a c) (concat b d)) :ordered))
(rule pack-select (concat:32 (select c a b) (select c d e)) (select c (concat a d) (concat b e)))
