; The address that each mode of a memory instruction reaches.

(define (FLAT (address 64) (offset 32)) 64 (add address (sext offset)))
(define (GLOBAL (address 64) (offset 32)) 64 (add address (sext offset)))
(define (GLOBAL_SADDR (base 64) (index 32) (offset 32)) 64 (add (add base (zext index)) (sext offset)))
(define (DS (address 32) (offset 32)) 32 (add address offset))

; A scalar load drops the low two bits of each part, and not of their sum. Those of the base stay here,
; because they are the address's own, and only aligned addresses are loaded.
(define (dwords (part 32)) 64 (zext (and part -4)))
(define (SMEM (base 64) (offset 32)) 64 (add base (dwords offset)))
(define (SMEM_SGPR (base 64) (index 32) (offset 32)) 64 (add (add base (dwords index)) (dwords offset)))

; Scratch takes its registers as unsigned and does not wrap their sum at 32 bits.
(opaque (out-of-range (a 32) (b 32) (c 32)) 32)
(define (SCRATCH (address 32) (offset 32)) 32
  (select (or (eq offset 0) (sle 0 address)) (add address offset) (out-of-range address offset 0)))
; On gfx11, a carry out of the low two bits of the registers' sum breaks the swizzle.
(define (SCRATCH_SVS (index 32) (base 32) (offset 32)) 32
  (select (and (sle 0 (or index base)) (ult (add (and index 3) (and (add base offset) 3)) 4))
    (add (add base index) offset)
    (out-of-range index base offset)))
