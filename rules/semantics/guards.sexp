; What the guards of discovered rules use, beside the operations.

(define (has-all-bits (x w) (mask w)) 1 (eq (and x mask) mask))
