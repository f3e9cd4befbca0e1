; Instructions that LLVM's selectors use and no rule does. Their meaning is needed to read LLVM's code.

(for ((NAME TEST) (GT_U ugt) (GE_U uge) (GT_I sgt) (GE_I sge))
  (for (w 16 64) (define (V_CMP_{NAME}{w} (a w) (b w)) 1 (TEST a b)))
  (define (S_CMP_{NAME}32 (a 32) (b 32)) 1 (TEST a b)))
(for (w 16 32)
  (for (I GT GE NGT NGE) (define (S_CMP_{I}_F{w} (a w) (b w)) 1 (V_CMP_{I}_F{w} a b))))

(define (V_MOV_B16.plain (x 16)) 16 x)
(define (V_NOT_B16.plain (x 16)) 16 (not x))
(define (V_ALIGNBIT_B32.half (a 32) (b 32) (n 16)) 32 (fshr a b (zext n)))

; op_sel picks a dword of each operand, and op_sel_hi does nothing.
(define (V_PK_MOV_B32.plain (a 64) (b 64)) 64 (concat (lo b) (lo a)))
