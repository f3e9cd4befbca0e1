; The dot product of two pairs of bfloat, plus a bfloat.

(operation fdot2-to-bf16)
(opaque (fdot2-to-bf16 (a 32) (b 32) (c 16)) 16)
(define (V_DOT2_BF16_BF16 (a 32) (b 32) (c 16)) 16 (fdot2-to-bf16 a b c))
(lift amdgcn.fdot2.bf16.bf16 (a b c) (fdot2-to-bf16 a b c))
