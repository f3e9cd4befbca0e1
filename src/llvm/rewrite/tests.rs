//! Checks the values of rewritten IR with LLVM's constant folder, and the generic MIR that results.

use super::rewrite_for_translator;
use crate::llvm::{Llc, Machine, Unit};
use crate::mir::Instruction;

fn make_llc(cpu: &str) -> Llc {
    let machine = Machine { triple: Some("amdgcn-amd-amdhsa".into()), cpu: cpu.into(), ..Machine::default() };
    Llc::new("test", machine, true).unwrap()
}

fn translate(cpu: &str, ir: &str) -> Unit {
    let llc = make_llc(cpu);
    llc.translate(&llc.prepare(ir).unwrap()).unwrap()
}

fn list_failed(unit: &Unit) -> Vec<&str> {
    unit.failures.keys().map(String::as_str).collect()
}

fn list_opcodes<'a>(unit: &'a Unit, function_name: &str) -> Vec<&'a str> {
    unit.function(function_name).unwrap().body.instructions().map(Instruction::name).collect()
}

/// Asserts that each `(type, instruction, expected)` folds to `expected` after the rewrite, in which a
/// `bfloat` result is a `half` with the same bits.
fn assert_values(cases: &[(&str, &str, &str)]) {
    let functions = cases.iter().enumerate().map(|(index, (ty, instruction, _))| {
        format!("define {ty} @f{index}() {{\n  %r = {instruction}\n  ret {ty} %r\n}}\n")
    });
    let ir: String = functions.collect();
    let rewritten = rewrite_for_translator(&ir, &make_llc("gfx942").machine);
    assert_eq!(rewritten.failures, [].into());
    let folded = Llc::opt("test", "instsimplify", rewritten.ir.as_bytes()).unwrap();
    let results: Vec<_> = folded.lines().filter(|line| line.starts_with("  ret ")).collect();
    assert_eq!(results.len(), cases.len());
    for (result, (_, instruction, expected)) in results.into_iter().zip(cases) {
        assert!(result.ends_with(&format!(" {expected}")), "{instruction}: {result}, expected {expected}");
    }
}

#[test]
fn bfloat_operations_keep_their_values() {
    assert_values(&[
        ("bfloat", "call bfloat @llvm.floor.bf16(bfloat 0xRBFC0)", "0xHC000"),
        ("bfloat", "call bfloat @llvm.copysign.bf16(bfloat noundef 0xR3FC0, bfloat 0xR8000)", "0xHBFC0"),
        ("bfloat", "call bfloat @llvm.fma.bf16(bfloat 0xR4000, bfloat 0xR4040, bfloat 0xR3F80)", "0xH40E0"),
        (
            "bfloat",
            "call bfloat @llvm.fmuladd.bf16(bfloat 0xR4000, bfloat 0xR4040, bfloat 0xRBF80)",
            "0xH40A0",
        ),
        ("bfloat", "call bfloat @llvm.ldexp.bf16.i32(bfloat 0xR3F80, i32 3)", "0xH4100"),
        ("bfloat", "frem bfloat 0xR40E0, 0xR4000", "0xH3F80"),
        ("bfloat", "uitofp nneg i16 259 to bfloat", "0xH4382"),
        ("i1", "call i1 @llvm.is.fpclass.bf16(bfloat 0xR0001, i32 128)", "true"),
        ("i8", "call i8 @llvm.fptosi.sat.i8.bf16(bfloat 0xR4400)", "127"),
        (
            "{ bfloat, i32 }",
            "call { bfloat, i32 } @llvm.frexp.bf16.i32(bfloat 0xR40C0)",
            "{ half 0xH3F40, i32 3 }",
        ),
    ]);
}

#[test]
fn double_is_rounded_to_bfloat_once() {
    assert_values(&[
        // The nearest `float` of the first two is a tie between two `bfloat` values.
        ("bfloat", "fptrunc double 0x3FF0100000000001 to bfloat", "0xH3F81"),
        ("bfloat", "fptrunc double 0xBFF02FFFFFFFFFFF to bfloat", "0xHBF81"),
        ("bfloat", "fptrunc double 0x3FF0100000000000 to bfloat", "0xH3F80"),
        ("bfloat", "fptrunc double 0x7FEFFFFFFFFFFFFF to bfloat", "0xH7F80"),
        ("bfloat", "fptrunc double 0x8000000000000001 to bfloat", "0xH8000"),
    ]);
}

#[test]
fn vector_intrinsics_keep_their_values() {
    let (ty, first, second) = ("<3 x i8>", "<3 x i8> <i8 1, i8 2, i8 3>", "<3 x i8> <i8 4, i8 5, i8 6>");
    assert_values(&[
        (ty, &format!("call {ty} @llvm.vector.reverse.v3i8({first})"), "<i8 3, i8 2, i8 1>"),
        (
            ty,
            &format!("call {ty} @llvm.vector.splice.left.v3i8({first}, {second}, i32 1)"),
            "<i8 2, i8 3, i8 4>",
        ),
        (
            ty,
            &format!("call {ty} @llvm.vector.splice.right.v3i8({first}, {second}, i32 1)"),
            "<i8 3, i8 4, i8 5>",
        ),
        (
            "<6 x i8>",
            &format!("call <6 x i8> @llvm.vector.interleave2.v6i8({first}, {second})"),
            "<i8 1, i8 4, i8 2, i8 5, i8 3, i8 6>",
        ),
        (
            "<2 x i1>",
            "call <2 x i1> @llvm.get.active.lane.mask.v2i1.i32(i32 -2, i32 -1)",
            "<i1 true, i1 false>",
        ),
    ]);
}

#[test]
fn operations_that_global_isel_rejects_have_generic_mir() {
    let operations = [
        ("<3 x i2>", "<3 x i65>", "call <3 x i2> @llvm.scmp(<3 x i65> %x, <3 x i65> zeroinitializer)"),
        ("i8", "i16", "call i8 @llvm.ucmp(i16 %x, i16 7)"),
        ("<3 x half>", "<3 x half>", "call <3 x half> @llvm.nearbyint(<3 x half> %x)"),
        ("{ i48, i1 }", "i48", "call { i48, i1 } @llvm.umul.with.overflow(i48 %x, i48 %x)"),
        ("{ i64, i1 }", "i64", "call { i64, i1 } @llvm.smul.with.overflow(i64 %x, i64 %x)"),
        ("i128", "i128", "sdiv i128 %x, -8"),
        ("ptr", "ptr", "atomicrmw xchg ptr %p, ptr %x monotonic"),
        (
            "<3 x half>",
            "<4 x i32>",
            "call <3 x half> @llvm.amdgcn.raw.buffer.load.format(<4 x i32> %x, i32 %n, i32 0, i32 0)",
        ),
        ("i128", "i72", "sext i72 %x to i128"),
        ("i96", "i96", "udiv i96 12345, %x"),
        ("<2 x i24>", "<2 x i24>", "add <2 x i24> %x, %x"),
        ("i64", "half", "call i64 @llvm.fptosi.sat(half %x)"),
        ("<2 x half>", "<2 x half>", "call <2 x half> @llvm.powi(<2 x half> %x, i32 %n)"),
        ("{ float, float }", "float", "call { float, float } @llvm.sincos(float %x)"),
        ("i32", "i32", "call i32 @llvm.get.rounding()\n  call void @llvm.set.rounding(i32 %x)"),
        ("<3 x bfloat>", "<3 x bfloat>", "call <3 x bfloat> @llvm.exp2(<3 x bfloat> %x)"),
        (
            "float",
            "<2 x bfloat>",
            "call float @llvm.amdgcn.fdot2.f32.bf16(<2 x bfloat> %x, <2 x bfloat> %x, float 0.0, i1 false)",
        ),
    ];
    let functions = operations.iter().enumerate().map(|(index, (result, operand, instruction))| {
        format!(
            "define void @f{index}(ptr %p, i32 %n) {{\n  %x = load {operand}, ptr %p\n  %r = {instruction}\n  \
             store {result} %r, ptr %p\n  ret void\n}}\n"
        )
    });
    assert_eq!(translate("gfx1100", &functions.collect::<String>()).failures, [].into());
}

#[test]
fn a_function_without_generic_mir_fails_alone() {
    let ir = "
        define internal void @atomic(ptr addrspace(3) %p, <2 x bfloat> %x) noinline {
          %old = atomicrmw fadd ptr addrspace(3) %p, <2 x bfloat> %x monotonic
          ret void
        }
        define <2 x bfloat> @bfloat(ptr addrspace(3) %bfloat, <2 x bfloat> %x) {
          call void @atomic(ptr addrspace(3) %bfloat, <2 x bfloat> %x)
          ret <2 x bfloat> %x
        }
        define amdgpu_kernel void @kernel() { ret void }";
    let unit = translate("gfx942", ir);
    assert_eq!((list_failed(&unit), unit.module.functions.len()), (vec!["atomic"], 3));
    assert!(!unit.function("bfloat").unwrap().to_string().contains("gotpcrel"));
}

#[test]
fn half_is_passed_as_float_without_16_bit_instructions() {
    let ir = "
        %pair = type { i32, half }
        declare <2 x half> @external(half inreg, i32)
        define i16 @parameter(half %0) {
          %2 = bitcast half %0 to i16
          ret i16 %2
        }
        define half @result(i16 %bits) {
          %x = bitcast i16 %bits to half
          ret half %x
        }
        define amdgpu_kernel void @caller(ptr addrspace(1) %p, half %x) {
          %call = call <2 x half> @external(half inreg %x, i32 0)
          %bits = bitcast <2 x half> %call to i32
          store i32 %bits, ptr addrspace(1) %p
          ret void
        }
        define i32 @aggregate(%pair %x) { ret i32 0 }";
    let count_conversions = |unit: &Unit, name| {
        ["G_FPEXT", "G_FPTRUNC"]
            .map(|opcode| list_opcodes(unit, name).iter().filter(|&&it| it == opcode).count())
    };
    let (gfx7, gfx8) = (translate("gfx700", ir), translate("gfx803", ir));
    assert_eq!((list_failed(&gfx7), list_failed(&gfx8)), (vec!["aggregate"], vec![]));
    for (name, expected) in [("parameter", [0, 1]), ("result", [1, 0]), ("caller", [1, 2])] {
        assert_eq!(
            (count_conversions(&gfx7, name), count_conversions(&gfx8, name)),
            (expected, [0, 0]),
            "{name}"
        );
    }
    let llc = make_llc("gfx700");
    let candidate = llc.global_isel(&llc.prepare(ir).unwrap()).unwrap();
    assert_eq!(list_failed(&candidate), ["aggregate", "caller", "parameter", "result"]);
}

#[test]
fn a_called_function_gets_the_address_of_lds() {
    let ir = "
        @tile = internal addrspace(3) global [64 x i32] poison
        define internal i32 @read() noinline {
          %x = load i32, ptr addrspace(3) @tile
          ret i32 %x
        }
        define amdgpu_kernel void @kernel() {
          %x = call i32 @read()
          store i32 %x, ptr addrspace(3) @tile
          ret void
        }";
    let llc = make_llc("gfx942");
    let prepared = llc.prepare(ir).unwrap();
    let unit = llc.translate(&prepared).unwrap();
    assert_eq!(list_opcodes(&unit, "read"), ["G_CONSTANT", "G_LOAD", "COPY", "SI_RETURN"]);
    assert_eq!(list_failed(&llc.global_isel(&prepared).unwrap()), ["read"]);
    assert_eq!(llc.into_warnings(), [""; 0]);
}

#[test]
fn an_lds_read_waits_for_dma() {
    for dma in [
        "global.load.lds(ptr addrspace(1) %in, ptr addrspace(3) @front, i32 4, i32 0, i32 0)",
        "load.to.lds(ptr addrspace(1) %in, ptr addrspace(3) @front, i32 4, i32 0, i32 0)",
        "raw.ptr.buffer.load.lds(ptr addrspace(8) %buffer, ptr addrspace(3) @front, i32 4, i32 0, i32 0, i32 0, i32 0)",
    ] {
        let ir = format!(
            "@front = internal addrspace(3) global [64 x i32] poison
             @back = internal addrspace(3) global [64 x i32] poison
             define amdgpu_kernel void @kernel(ptr addrspace(1) %in, ptr addrspace(8) %buffer, i32 %index) {{
               call void @llvm.amdgcn.{dma}
               %address = getelementptr i32, ptr addrspace(3) @front, i32 %index
               %x = load i32, ptr addrspace(3) %address
               store i32 %x, ptr addrspace(3) @back
               ret void
             }}"
        );
        let (llc, mut unit) = (make_llc("gfx942"), translate("gfx942", &ir));
        llc.complete(&mut unit).unwrap();
        assert_eq!(unit.failures, [].into());
        let assembly = String::from_utf8(llc.finish(&unit, "-filetype=asm").unwrap()).unwrap();
        assert!(assembly[..assembly.find("ds_read").unwrap()].contains("vmcnt(0)"), "{assembly}");
    }
}

#[test]
fn a_preloaded_hidden_argument_is_read_from_its_register() {
    let ir = "define amdgpu_kernel void @kernel(ptr addrspace(1) inreg %out, i32 inreg %unused) {
          %base = call ptr addrspace(4) @llvm.amdgcn.implicitarg.ptr()
          %address = getelementptr i8, ptr addrspace(4) %base, i32 4
          %block_count_y = load i32, ptr addrspace(4) %address
          store i32 %block_count_y, ptr addrspace(1) %out
          ret void
        }";
    let unit = translate("gfx942", ir);
    assert!(unit.module.ir.as_ref().unwrap().contains("_hidden_block_count_y"));
    // The pointer, the `i32`, padding to 8 bytes and the first block count precede the argument.
    let first = &unit.function("kernel").unwrap().frame.arguments["firstKernArgPreloadReg"];
    let register = format!("$sgpr{}", first.trim_start_matches("sgpr").parse::<u32>().unwrap() + 5);
    assert!(unit.function("kernel").unwrap().to_string().contains(&format!("COPY {register}\n")));
    assert!(!list_opcodes(&unit, "kernel").contains(&"G_LOAD"));
    let access = super::hidden_arguments::remove_address("(load (s32) from %ir.eggsel.translated.2 + 2)");
    assert_eq!(access, "(load (s32) from unknown-address + 2)");
}

#[test]
fn a_skipped_partial_product_is_zero() {
    let ir = "define i128 @multiply(i64 %a, i64 %b) {
          %x = zext i64 %a to i128
          %y = zext i64 %b to i128
          %product = mul i128 %x, %y
          ret i128 %product
        }";
    let mut llc = make_llc("gfx942");
    llc.verify = false;
    let mut unit = llc.translate(&llc.prepare(ir).unwrap()).unwrap();
    assert!(!unit.function("multiply").unwrap().to_string().contains("$noreg"));
    llc.verify = true;
    llc.complete(&mut unit).unwrap();
    assert_eq!(unit.failures, [].into());
}

#[test]
fn a_copy_issues_its_loads_before_its_stores() {
    let ir = "define void @copy(ptr addrspace(1) %to, ptr addrspace(1) %from) {
          call void @llvm.memcpy(ptr addrspace(1) align 4 %to, ptr addrspace(1) align 4 %from, i64 128, i1 false)
          ret void
        }";
    let unit = translate("gfx942", ir);
    let mut accesses = list_opcodes(&unit, "copy");
    accesses.retain(|opcode| ["G_LOAD", "G_STORE"].contains(opcode));
    assert_eq!(accesses, [["G_LOAD"; 8], ["G_STORE"; 8]].concat());
}
