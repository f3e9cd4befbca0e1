; Made by `eggsel discover`. Z3 has proved each rule, and each made a function cheaper than all other
; rules before it did. They are ranked by what they save, in the unit of the cost model.

; Saves about 2841.6 in 1 function. Takes m03200_loop from 50006.12 to 47164.01 on gfx942.
(lower bfi-shl-by-v-dot4-u32-u8-3f5c
  (bfi 0x3fc (shl a:w 2) b:w)
  (V_DOT4_U32_U8 a 4 b 0)
  :if (has-all-bits (zeros b) 0x3fc) :for ((w 16 32)))

; Saves about 1561.6 in 1 function. Takes m03200_loop from 47164.01 to 44322.93 on gfx942.
(lower bfi-lshr-by-v-dot4-u32-u8-639c
  (bfi 0x3fc (lshr a:32 14) b:32)
  (V_DOT4_U32_U8 a 0x40000 b 0)
  :if (has-all-bits (zeros b) 0x3fc))

; Saves about 1561.6 in 1 function. Takes m03200_loop from 44322.93 to 41481.85 on gfx942.
(lower bfi-lshr-by-v-dot4-u32-u8-a69c
  (bfi 0x3fc (lshr a:32 22) b:32)
  (V_DOT4_U32_U8 a 0x4000000 b 0)
  :if (has-all-bits (zeros b) 0x3fc))

; Saves about 1561.6 in 1 function. Takes m03200_loop from 41481.85 to 38640.69 on gfx942.
(lower bfi-lshr-by-v-dot4-u32-u8-6c3d
  (bfi 0x3fc (lshr a:w 6) b:w)
  (V_DOT4_U32_U8 a 0x400 b 0)
  :if (has-all-bits (zeros b) 0x3fc) :for ((w 16 32)))

; Saves about 32.4 in 20 functions. Takes _softmax_single_block_backward_kernel from 86.68 to 85.06 on gfx942.
(lower and-ult-by-v-cmp-eq-u16-e89a
  (and (ult a:32 #k:32) (eq (and a #m:32) 0))
  (V_CMP_EQ_U16 (trunc:16 a) 0)
  :if (and (and (and (and (ule #k 4) (ne #k 0)) (ule 3 #m)) (is-low-mask #m)) (has-all-bits (zeros a) 0xffff0000)))

; Saves about 27.9 in 1 function. Takes m13400_loop from 6591.45 to 6541.05 on gfx942.
(lower bfi-and-by-v-perm-b32-cf9e
  (bfi 0xff000000 a:32 (and b:32 0xff0000))
  (V_PERM_B32 b a 0x3060c0c))

; Saves about 26.4 in 3 functions. Takes r_markov from 597.56 to 588.76 on gfx942.
(lower select-add-by-v-addc-u32-b8a3
  (select a:1 (add b:w 1) b)
  (V_ADDC_U32 b 0 a) :for ((w 16 32)))

; Saves about 14.9 in 1 function. Takes _tv_distance_kernel from 1488.9 to 1461.5 on gfx942.
(lower concat-and-by-v-and-b32-4f81
  (concat (and (hi a:32) #k:16) 0)
  (V_AND_B32 a (shl (zext:32 #k) 16)))

; Saves about 13.3 in 3 functions. Takes r_markov from 588.76 to 584.32 on gfx942.
(lower subb-sub-by-v-subb-u32-8874
  (subb (sub a:w b:w) 0 c:1)
  (V_SUBB_U32 a b c) :for ((w 16 32)))

; Saves about 12.1 in 9 functions. Takes wrap_sin_float from 133.99 to 132.89 on gfx942.
(lower xor-shl-by-v-lshl-add-u32-0467
  (xor a:32 (shl b:32 30))
  (V_LSHL_ADD_U32 b 30 a)
  :if (has-all-bits (zeros b) 1))

; Saves about 12.0 in 3 functions. Takes r_markov from 584.32 to 580.32 on gfx942.
(lower or-ne-by-v-subb-u32-carry-8a7b
  (or (ne a:32 0) b:1)
  (V_SUBB_U32.carry 0 a b))

; Saves about 11.4 in 1 function. Takes gpu_utf8_to_utf16 from 896.57 to 883.69 on gfx942.
(lower add-add-by-v-dot4-u32-u8-83e3
  (add (add (and (shl a:32 6) 0x3fc0) b:32) (ubfe (add (shl c:32 #k:32) a) 8 8))
  (V_DOT4_U32_U8 a 0x140 b 0)
  :if (and (ule #k 31) (ule 16 #k)))

; Saves about 9.8 in 1 function. Takes m02100_loop from 5894.93 to 5859.85 on gfx942.
(lower xor-xor-by-v-xad-u32-0922
  (xor (xor a:32 b:32) 0x80000000)
  (V_XAD_U32 a b 0x80000000))

; Saves about 6.9 in 1 function. Takes gpu_utf8_to_utf16 from 883.69 to 869.77 on gfx942.
(lower add-add-by-v-dot4-u32-u8-2a8b
  (add (add (and (shl a:w 6) 0x3fc0) b:w) (ubfe a 8 8))
  (V_DOT4_U32_U8 a 0x140 b 0) :for ((w 16 32)))

; Saves about 6.1 in 3 functions. Takes hank103a from 894.79 to 892.75 on gfx942.
(lower ule-add-by-s-add-u32-scc-2559
  (ule (add a:32 2) 1)
  (S_ADD_U32.scc a 2))

; Saves about 6.1 in 12 functions. Takes _rms_norm_forward_kernel from 128.47 to 127.96 on gfx942.
(lower and-eq-by-v-cmp-eq-u16-77ed
  (and (eq (and a:32 #k:32) #m:32) (ult a 64))
  (V_CMP_EQ_U16 (trunc:16 a) (trunc:16 #m))
  :if (and (and (and (ule 63 #k) (is-low-mask #k)) (ule #m 63)) (has-all-bits (zeros a) 0xffff0000)))

; Saves about 5.1 in 5 functions. Takes _triton_rope from 105.54 to 104.01 on gfx942.
(lower xor-add-by-s-abs-i32-83db
  (xor (add a:32 (ashr a 31)) (ashr a 31))
  (S_ABS_I32 a))

; Saves about 5.0 in 1 function. Takes gpu_utf8_to_utf16 from 869.77 to 864.77 on gfx942.
(lower bfi-trunc-by-v-subrev-u32-2424
  (bfi #k:16 (trunc:16 a:32) (trunc:16 (add a 0xd800)))
  (V_SUBREV_U32 0x2800 a)
  :if (ule #k 0x7ff))

; Saves about 4.1 in 4 functions. Takes denoiseprofile_horiz from 541.91 to 540.89 on gfx942.
(lower select-add-by-s-addc-u32-4c59
  (select a:1 (add b:w 1) b)
  (S_ADDC_U32 b 0 a) :for ((w 16 32)))

; Saves about 3.7 in 1 function. Takes m25700_s04 from 738.45 to 735.21 on gfx942.
(lower or-ne-by-v-cmp-le-u16-5478
  (or (ne (and a:w 8) 0) (ne (and a 4) 0))
  (V_CMP_LE_U16 4 (trunc:16 a))
  :if (has-all-bits (zeros a) 0xfff0) :for ((w 16 32)))

; Saves about 3.2 in 2 functions. Takes m00400_init from 439.72 to 438.1 on gfx942.
(lower shl-and-by-v-bfm-b32-1ecb
  (shl #k:32 (and a:32 #m:32))
  (V_BFM_B32 (ctpop #k) a)
  :if (and (and (and (is-low-mask #k) (ult #m 32)) (ule 24 #m)) (has-all-bits (zeros a) 7)))

; Saves about 2.5 in 1 function. Takes m00500_loop from 2833.35 to 2822.67 on gfx942.
(lower slt-by-s-sub-u32-scc-679c
  (slt a:32 #k:32)
  (S_SUB_U32.scc a #k)
  :if (and (ule #k 0x7fffffff) (has-all-bits (zeros a) 0x80000000)))

; Saves about 2.4 in 1 function. Takes m18700_s04 from 815.31 to 811.39 on gfx942.
(lower add-mul-by-v-dot4-u32-u8-551c
  (add (mul (and a:32 0xff) #k:32) (ubfe a 8 8))
  (V_DOT4_U32_U8 a (add #k 0x100) 0 0)
  :if (ule #k 0xff))

; Saves about 2.2 in 1 function. Takes wrap_remainder_float from 103.47 to 101.26 on gfx942.
(lower sitofp-or-by-v-and-or-b32-53ba
  (sitofp:32 (or (ashr a:32 30) 1))
  (V_AND_OR_B32 a 0xbf800000 0x3f800000))

; Saves about 2.1 in 1 function. Takes wrap_cospi_half2 from 62.45 to 58.21 on gfx942.
(lower select-eq-by-v-lshl-add-u32-3ef7
  (select (eq a:16 0) b:16 (xor b 0x8000))
  (V_LSHL_ADD_U32 a 14 b)
  :if (has-all-bits (zeros a) -3))

; Saves about 1.8 in 3 functions. Takes hank103l from 909.61 to 908.51 on gfx942.
(lower xor-xor-by-v-xad-u32-a12b
  (xor a:32 (xor b:32 0x80000000))
  (V_XAD_U32 a b 0x80000000))

; Saves about 1.7 in 1 function. Takes m01700_s04 from 17079.41 to 17077.72 on gfx942.
(lower xor-shl-by-v-mul-lo-u32-6c49
  (xor (shl a:32 31) (shl a 24))
  (V_MUL_LO_U32 a 0x81000000))

; Saves about 1.5 in 1 function. Takes m25700_s04 from 735.21 to 733.69 on gfx942.
(lower and-ult-by-v-cmp-lt-u16-4411
  (and (ult #k:32 a:32) (ne (lshr a 2) 0))
  (V_CMP_LT_U16 (trunc:16 #k) (trunc:16 a))
  :if (and (and (ule #k 0xffff) (ule 3 #k)) (has-all-bits (zeros a) 0xffff0000)))

; Saves about 1.2 in 1 function. Takes wrap_pow_double from 260.53 to 259.33 on gfx942.
(lower select-select-by-v-cndmask-b32-97b5
  (select a:1 #k:w (select b:1 (select c:1 d:w #k) d))
  (V_CNDMASK_B32 d #k (S_OR.mask a (S_ANDN2.mask b c))) :for ((w 16 32)))

; Saves about 1.1 in 1 function. Takes m00500_loop from 2822.67 to 2821.54 on gfx942.
(lower and-shl-by-v-lshlrev-b32-a499
  (and (shl #k:32 a:32) 0x80808080)
  (V_LSHLREV_B32 a 0x80)
  :if (and (and (ule #k 0xff) (ule 0x80 #k)) (has-all-bits (zeros a) 7)))

; Saves about 1.1 in 1 function. Takes _triton_rope from 104.01 to 101.78 on gfx942.
(lower shl-bfi-by-v-add-lshl-u32-49d3
  (shl (bfi #k:32 (shl a:32 3) (and (shl a 4) 0xf80)) 1)
  (V_ADD_LSHL_U32 a (V_AND_B32 a -8) 4)
  :if (and (and (ule #k 63) (ule 56 #k)) (has-all-bits (zeros a) 0x7ffff00)))

; Saves about 1.1 in 1 function. Takes bessel_j_complex from 2704.02 to 2702.91 on gfx942.
(lower mul-ashr-by-v-and-b32-7888
  (mul (ashr a:32 #k:32) #m:32)
  (V_AND_B32 a (shl:32 0x3fffffff #k))
  :if (and (and (ule #k 31) (ule 2 #k)) (eq #m (shl:32 1 #k))))

; Saves about 1.1 in 1 function. Takes bessel_j_complex from 2702.91 to 2701.8 on gfx942.
(lower bfi-by-v-sub-u32-82e2
  (bfi 0x80000000 a:32 #k:32)
  (V_SUB_U32 (add #k 0x3ff00000) a)
  :if (and (and (ule #k 0x7fffffff) (has-all-bits (zeros a) 0x400fffff)) (has-all-bits (ones a) 0x3ff00000)))

; Saves about 1.0 in 1 function. Takes bessel_jvs from 2030.52 to 2027.89 on gfx942.
(rule flt-select-8477
  (flt (select (flt a:64 0) (xor a #k:64) a) 0)
  0
  :if (ule 0x8000000000000000 #k))

; Saves about 1.0 in 1 function. Takes m00500_loop from 2821.54 to 2821.03 on gfx942.
(lower slt-lshr-by-s-add-u32-scc-4bf8
  (slt (lshr (add a:32 #m:32) #k:32) 4)
  (S_ADD_U32.scc a (shl:32 4 #k))
  :if (and (and (ule #k 29) (ne #k 0)) (eq #m (shl:32 4 #k))))

; Saves about 1.0 in 2 functions. Takes denoiseprofile_decompose from 601.57 to 601.07 on gfx942.
(lower sub-shl-by-v-mad-i32-i24-6f19
  (sub a:32 (shl b:32 1))
  (V_MAD_I32_I24 b -2 a)
  :if (has-all-bits (signs b) 0x7f800000))

; Saves about 0.6 in 1 function. Takes _triton_rope from 101.78 to 99.56 on gfx942.
(lower shl-bfi-by-v-add-lshl-u32-3d49
  (shl (bfi 62 (shl a:32 1) (and (shl a 2) 0x380)) 1)
  (V_ADD_LSHL_U32 a (V_AND_B32 a 0xffffffe0) 2)
  :if (has-all-bits (zeros a) 0x1fffff00))

; Saves about 0.5 in 1 function. Takes shadows_highlights_mix from 574.25 to 573.75 on gfx942.
(lower and-xor-by-s-nor-b32-0066
  (and (xor a:w #k:w) #k)
  (S_NOR_B32 a (not #k)) :for ((w 16 32)))
