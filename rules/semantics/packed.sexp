; Operations on the two halves of a value at once.

(for (OP add mul umin umax smin smax uaddsat saddsat fadd fmul fmin fmax sub usubsat ssubsat)
  (define (pk-{OP} (a 2w) (b 2w)) 2w (concat (OP (hi a) (hi b)) (OP (lo a) (lo b)))))
(for (OP shl lshr ashr)
  (define (pk-{OP} (x 32) (n 32)) 32 (concat (OP (hi x) (zext (hi n))) (OP (lo x) (zext (lo n))))))
(for (OP fcanon fclamp)
  (define (pk-{OP} (x 32)) 32 (concat (OP (hi x)) (OP (lo x)))))
(define (pk-fma (a 2w) (b 2w) (c 2w)) 2w (concat (fma (hi a) (hi b) (hi c)) (fma (lo a) (lo b) (lo c))))

(operation pk-add pk-mul pk-umin pk-umax pk-smin pk-smax pk-uaddsat pk-saddsat pk-fmin pk-fmax :commutes (32))
(operation pk-fadd pk-fmul pk-fma :commutes (32 64))
(operation pk-sub pk-usubsat pk-ssubsat pk-shl pk-lshr pk-ashr pk-fcanon pk-fclamp)
