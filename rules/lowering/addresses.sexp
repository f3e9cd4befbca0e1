; How an address is split between registers and the immediate offset.

(define (fits-offset (c 64)) 1 (eq (sext (lo c)) c))
(define (fits-index (c 64)) 1 (eq (hi c) 0))

(lower flat a:64 (FLAT a 0))

(lower global a:64 (GLOBAL a 0))
(lower global-offset (add a:64 #c) (GLOBAL a (lo #c)) :if (fits-offset #c))
(lower global-uniform a:64 (GLOBAL_SADDR a 0 0) :if (uniform a))
(lower global-uniform-offset (add a:64 #c) (GLOBAL_SADDR a 0 (lo #c)) :if (and (uniform a) (fits-offset #c)))
(lower global-uniform-far (add a:64 #c) (GLOBAL_SADDR a (and (lo #c) -2048) (and (lo #c) 2047))
  :if (and (uniform a) (fits-index #c)))
(lower global-indexed (add a:64 (zext i:32)) (GLOBAL_SADDR a i 0) :if (uniform a))
(lower global-indexed-offset (add (add a:64 (zext i:32)) #c) (GLOBAL_SADDR a i (lo #c))
  :if (and (uniform a) (fits-offset #c)))

(define (fits-scalar (c 64)) 1 (eq (and c (not 0xfffffffc)) 0))
(define (is-aligned (zeros-of 32)) 1 (eq (and zeros-of 3) 3))
(lower smem a:64 (SMEM a 0) :if (uniform a))
(lower smem-offset (add a:64 #c) (SMEM a (lo #c)) :if (and (uniform a) (fits-scalar #c)))
(lower smem-indexed (add a:64 (zext i:32)) (SMEM_SGPR a i 0) :if (and (uniform i) (is-aligned (zeros i))))
(lower smem-indexed-offset (add (add a:64 (zext i:32)) #c) (SMEM_SGPR a i (lo #c))
  :if (and (and (uniform i) (is-aligned (zeros i))) (fits-scalar #c)))

(lower ds a:32 (DS a 0))
(lower ds-offset (add a:32 #c) (DS a #c))
(lower ds-rebased (add a:32 #c) (DS (add a (and #c -1024)) (and #c 1023)) :if (sle 1024 #c))
(lower ds-constant #c:32 (DS 0 #c))

(lower scratch a:32 (SCRATCH a 0))
(lower scratch-offset (add a:32 #c) (SCRATCH a #c) :if (slt (zeros a) 0))
(lower scratch-indexed (add a:32 i) (SCRATCH_SVS i a 0)
  :if (and (uniform a) (and (slt (and (zeros a) (zeros i)) 0) (eq (and (zeros a) 3) 3))))
(lower scratch-indexed-offset (add (add a:32 i) #c) (SCRATCH_SVS i a #c)
  :if (and (uniform a) (and (slt (and (zeros a) (zeros i)) 0) (eq (and (and (zeros a) (not #c)) 3) 3))))
