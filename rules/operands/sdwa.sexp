; Bytes and words of a register. A selection is of the register itself, so these do not stack.

(for ((NAME FIELD PART SIGNED)
      (byte0 (zext:32 x:8) 1 0) (word0 (zext:32 x:16) 5 0)
      (byte0-masked (and x:32 0xff) 1 0) (word0-masked (and x:32 0xffff) 5 0)
      (byte1 (ubfe x:32 8 8) 2 0) (byte2 (ubfe x:32 16 8) 3 0) (byte3 (lshr x:32 24) 4 0)
      (word1 (lshr x:32 16) 6 0) (high (hi x:32) 6 0)
      (narrow-byte1 (trunc:8 (lshr x:32 8)) 2 0) (narrow-byte2 (trunc:8 (lshr x:32 16)) 3 0)
      (narrow-byte3 (trunc:8 (lshr x:32 24)) 4 0)
      (short-byte0 (zext:16 x:8) 1 0) (short-byte0-masked (and x:16 0xff) 1 0) (short-byte1 (lshr x:16 8) 2 0)
      (signed-byte0 (sext:32 x:8) 1 16) (signed-word0 (sext:32 x:16) 5 16)
      (signed-byte1 (sbfe x:32 8 8) 2 16) (signed-byte2 (sbfe x:32 16 8) 3 16) (signed-byte3 (ashr x:32 24) 4 16)
      (signed-word1 (ashr x:32 16) 6 16))
  (view sdwa-{NAME} sdwa-int FIELD x (or (selecting PART) SIGNED) :if (eq m 0)))

(view sdwa-f16-high sdwa-f16 (hi x:32) x (selecting 6) :if (eq m 0))
(view true16-high half-int (hi x:32) x (selecting 6) :if (eq m 0))
