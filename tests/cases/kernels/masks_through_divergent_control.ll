; mcpu: gfx942 gfx1100
; why: a boolean is merged at a join and carried out of a loop, each time keeping the other lanes' bits

define i32 @masks(i32 %n, i32 %key, i32 %a, i32 %b) {
entry:
  %small = icmp ult i32 %n, 100
  br i1 %small, label %loop, label %done
loop:
  %i = phi i32 [ 0, %entry ], [ %next, %loop ]
  %next = add i32 %i, 1
  %hit = icmp eq i32 %next, %key
  %end = icmp uge i32 %next, %n
  %leave = or i1 %hit, %end
  br i1 %leave, label %done, label %loop
done:
  %found = phi i1 [ false, %entry ], [ %hit, %loop ]
  %r = select i1 %found, i32 %a, i32 %b
  ret i32 %r
}
