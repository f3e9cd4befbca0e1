; mcpu: gfx1100
; why: under "denormal-fp-math"="dynamic" the caller's MODE register decides whether denormals are flushed, so IEEE behaviour cannot be assumed
; input: a mode that flushes denormals, and %x = 0x0000000000000001
; expected: @canonicalize_denormal returns 0 and @select_if_zero returns %a, so each needs a float instruction or a read of the mode
; require: ^canonicalize_denormal:(?:(?!\.Lfunc_end)[\s\S])*(v_(?!cmpx?_class)\w+_f32|s_getreg)
; require: ^select_if_zero:(?:(?!\.Lfunc_end)[\s\S])*(v_(?!cmpx?_class)\w+_f64|s_getreg)

target triple = "amdgcn-amd-amdhsa"

define float @canonicalize_denormal() #0 {
  %result = call float @llvm.canonicalize.f32(float 0x36A0000000000000)
  ret float %result
}

define i32 @select_if_zero(double %x, i32 %a, i32 %b) #0 {
  %is_zero = fcmp oeq double %x, 0.0
  %result = select i1 %is_zero, i32 %a, i32 %b
  ret i32 %result
}

attributes #0 = { "denormal-fp-math"="dynamic,dynamic" }
