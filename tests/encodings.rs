//! Holds the encoding table to LLVM. Whatever the table allows must pass llc's verifier and assemble,
//! and whatever it refuses for the constant bus or for its literals must not assemble.

mod llvm;

use std::collections::BTreeSet;

use eggsel::RuleSet;
use eggsel::target::{Access, Encoding, Field, Format, Input, Place, Read, Source, Target, Unit};

/// What an operand is given, and how MIR and the assembler write that.
#[derive(Clone)]
struct Given {
    /// A register is named by its number and size.
    input: Input<(u32, u32)>,
    mir: String,
    assembly: String,
    /// Whether the operand takes it, whatever the others are.
    fits: bool,
}

fn register(target: &Target, place: Place, number: u32, width: u8) -> Given {
    let words = if place == Place::Mask { target.wave_size() } else { width.into() }.div_ceil(32);
    let letter = if place == Place::Vgpr { 'v' } else { 's' };
    let names: Vec<_> = (number..number + words).map(|number| format!("{letter}gpr{number}")).collect();
    Given {
        input: Input::Register((number, words), place),
        mir: format!("${}", names.join("_")),
        assembly: match words {
            1 => format!("{letter}{number}"),
            _ => format!("{letter}[{number}:{}]", number + words - 1),
        },
        fits: true,
    }
}

fn low_half(whole: Given) -> Given {
    Given { mir: whole.mir + "_lo16", assembly: whole.assembly + ".l", ..whole }
}

/// What to try in the source `index`. The first always fits.
fn trials(source: &Source, index: u32, target: &Target) -> Vec<Given> {
    let mut trials = Vec::new();
    for &place in source.places(target) {
        let given =
            register(target, place, if place == Place::Vgpr { 10 } else { 40 } + 4 * index, source.width);
        trials.push(if (source.access, place) == (Access::Half, Place::Vgpr) {
            low_half(given)
        } else {
            given
        });
        // The first source's SGPR again, which the bus carries once.
        if place == Place::Sgpr && index > 0 {
            trials.push(register(target, place, 40, source.width));
        }
    }
    // An f64 literal is the high half.
    let (width, shift) = if source.format == Format::F64 { (64, 48) } else { (16, 0) };
    let constants = match source.access {
        Access::Range { max, .. } => vec![max.cast_unsigned()],
        _ => vec![0x1234 << shift, 0x2345 << shift, 7],
    };
    for bits in constants {
        let taken = source.constant(bits, width, target);
        if taken.is_some() || matches!(source.access, Access::Any | Access::Half) {
            trials.push(Given {
                input: taken.unwrap_or(Input::Literal(bits.cast_signed())),
                mir: bits.to_string(),
                assembly: format!("{:#x}", if bits >> 32 == 0 { bits } else { bits >> 32 }),
                fits: taken.is_some(),
            });
        }
    }
    trials
}

/// Every combination of trials. The first has the first of each.
fn combinations(encoding: &Encoding, target: &Target) -> Vec<Vec<Given>> {
    encoding.sources.iter().zip(0..).fold(vec![Vec::new()], |starts, (source, index)| {
        let trials = trials(source, index, target);
        let extend = |start: Vec<Given>| {
            trials.iter().map(move |trial| [&start[..], std::slice::from_ref(trial)].concat())
        };
        starts.into_iter().flat_map(extend).collect()
    })
}

fn is_allowed(encoding: &Encoding, operands: &[Given], target: &Target) -> bool {
    let reads: Vec<_> = operands.iter().map(|given| Read { input: given.input, modifiers: 0 }).collect();
    operands.iter().all(|given| given.fits) && encoding.cost(&reads, target).is_ok()
}

fn mir(encoding: &Encoding, given: &[Given], target: &Target) -> String {
    let position = |access| encoding.sources.iter().position(|source| source.access == access);
    // The scalar fma and s_bitset overwrite their last source.
    let in_place = ["S_FMAC", "S_BITSET"].iter().any(|start| encoding.opcode.starts_with(start));
    let accumulator = position(Access::Tied).or(in_place.then(|| encoding.sources.len() - 1));
    let results = encoding
        .results
        .iter()
        .zip(0..)
        .filter(|(result, _)| result.0 != Place::Scc && !encoding.result_in_vcc);
    let results = results.map(|(&(place, width, _), index)| match accumulator {
        Some(tied) => given[tied].mir.clone(),
        None if encoding.half_result => low_half(register(target, place, 70, width)).mir,
        None => register(target, place, 70 + 4 * index, width).mir,
    });
    let results: Vec<_> = results.collect();

    let mut operands = Vec::new();
    for &field in &encoding.fields {
        match field {
            Field::Fixed(value) => operands.push(value.to_string()),
            Field::Selector(_) => operands.push("5".into()),
            Field::Exec => operands.push(format!("${}", target.wave_register("exec"))),
            Field::Undefined => operands.push(results[0].clone()),
            Field::Source(index) => {
                let source = &encoding.sources[index];
                operands
                    .extend(source.reader.map(|_| if source.format.is_packed() { "8" } else { "0" }.into()));
                if !matches!(source.access, Access::Scc | Access::Vcc) {
                    operands.push(given[index].mir.clone());
                }
            }
        }
    }
    let implicit = [
        (encoding.results.iter().any(|result| result.0 == Place::Scc), "implicit-def $scc"),
        (encoding.clobbers_vcc || encoding.result_in_vcc, "implicit-def $vcc"),
        (encoding.reads_mode, "implicit $mode"),
        (position(Access::Scc).is_some(), "implicit $scc"),
        (position(Access::Vcc).is_some(), "implicit $vcc"),
        (encoding.unit == Unit::Vector, "implicit $exec"),
    ];
    operands.extend(implicit.iter().filter(|operand| operand.0).map(|operand| operand.1.into()));
    let results = if results.is_empty() { String::new() } else { results.join(", ") + " = " };
    format!("    {results}{} {}\n", encoding.opcode, operands.join(", "))
}

/// The assembly that llc printed for the operands `old`, with `new` in their places.
fn with_operands(line: &str, old: &[Given], new: &[Given]) -> String {
    let word = |word: &str| match old.iter().position(|given| given.assembly == word.trim_end_matches(',')) {
        Some(index) => word.replace(&old[index].assembly, &new[index].assembly),
        None => word.to_owned(),
    };
    line.split_whitespace().map(word).collect::<Vec<_>>().join(" ")
}

fn run_llc(cpu: &str, features: &str, pass: &str, code: &str) -> String {
    let module = format!("---\nname: f\nbody: |\n  bb.0:\n{code}...\n");
    llvm::succeeds("llc", &format!("-x=mir -mtriple=amdgcn -mcpu={cpu} -mattr={features} {pass}"), &module)
}

/// One line of assembly for each instruction of the MIR `code`.
fn print_instructions(cpu: &str, features: &str, code: &str) -> Vec<String> {
    let printed = run_llc(cpu, features, "-start-after=branch-relaxation", code);
    printed
        .lines()
        .filter(|line| line.starts_with("\tv_") || line.starts_with("\ts_"))
        .map(str::to_owned)
        .collect()
}

/// The numbers, from 1, of the lines of `text` that llvm-mc rejects.
fn find_rejected_lines(cpu: &str, features: &str, text: &str) -> BTreeSet<usize> {
    let (_, log) =
        llvm::run("llvm-mc", &format!("-triple=amdgcn -mcpu={cpu} -mattr={features} -filetype=null"), text);
    log.lines().filter_map(|line| line.strip_prefix("<stdin>:")?.split(':').next()?.parse().ok()).collect()
}

/// Where the table and llvm-mc disagree. llc's verifier ends the test by itself.
fn disagreements(rules: &RuleSet, cpu: &str, features: &str) -> Vec<String> {
    let target = &Target::new(cpu, features).unwrap();
    let encodings = rules.encodings.iter().filter(|e| e.unit != Unit::Address && target.has_encoding(e));
    let mut cases: Vec<_> = encodings.map(|encoding| (encoding, combinations(encoding, target))).collect();

    let allowed = cases.iter().flat_map(|(encoding, all)| {
        all.iter()
            .filter(|given| is_allowed(encoding, given, target))
            .map(|given| mir(encoding, given, target))
    });
    run_llc(cpu, features, "-run-pass=machineverifier -filetype=null", &allowed.collect::<String>());

    cases.retain(|(encoding, _)| !encoding.opcode.ends_with("_PSEUDO"));
    let samples: String = cases.iter().map(|(encoding, all)| mir(encoding, &all[0], target)).collect();
    let printed = print_instructions(cpu, features, &samples);
    assert_eq!(printed.len(), cases.len(), "{cpu} lacks an instruction");

    let lines = cases.iter().zip(&printed).flat_map(|((encoding, all), line)| {
        all.iter().map(|given| (with_operands(line, &all[0], given), is_allowed(encoding, given, target)))
    });
    let lines: Vec<_> = lines.collect();
    let text: String = lines.iter().flat_map(|line| [&line.0, "\n"]).collect();
    let rejected = find_rejected_lines(cpu, features, &text);
    let wrong = lines.iter().zip(1..).filter(|((_, allowed), number)| *allowed == rejected.contains(number));
    wrong.map(|((line, allowed), _)| format!("{cpu} {features}: allowed is {allowed} for {line}")).collect()
}

#[test]
fn the_table_agrees_with_the_verifier_and_the_assembler() {
    let rules = RuleSet::builtin().unwrap();
    let targets = llvm::PROCESSORS.map(|cpu| (cpu, ""));
    let others =
        [("gfx1030", "+wavefrontsize64"), ("gfx1201", "+wavefrontsize64"), ("gfx1100", "-real-true16")];
    llvm::for_each(&[&targets[..], &others].concat(), |&(cpu, features)| {
        let wrong = disagreements(&rules, cpu, features);
        assert!(wrong.is_empty(), "{}", wrong.join("\n"));
    });
}

#[test]
fn disabling_any_llvm_feature_removes_the_instructions_that_the_assembler_then_rejects() {
    let rules = RuleSet::builtin().unwrap();
    let (_, help) = llvm::run("llc", "-mtriple=amdgcn -mattr=help", "");
    let entries =
        help.split_once("Available features").unwrap().1.lines().filter(|line| line.contains(" - "));
    let features: Vec<_> = entries.filter_map(|line| line.split_whitespace().next()).collect();
    assert!(features.contains(&"dl-insts"), "{help}");
    llvm::for_each(&["gfx900", "gfx950", "gfx1012", "gfx1150", "gfx1201"], |&cpu| {
        let default = Target::new(cpu, "").unwrap();
        let is_instruction = |it: &&Encoding| it.unit != Unit::Address && !it.opcode.ends_with("_PSEUDO");
        let encodings: Vec<_> =
            rules.encodings.iter().filter(is_instruction).filter(|it| default.has_encoding(it)).collect();
        let samples: String =
            encodings.iter().map(|it| mir(it, &combinations(it, &default)[0], &default)).collect();
        let lines = print_instructions(cpu, "", &samples);
        assert_eq!(lines.len(), encodings.len());
        let mut mismatches = Vec::new();
        for feature in &features {
            let target = Target::new(cpu, &format!("-{feature}")).unwrap();
            // Without true16, the same instructions have another syntax.
            if target.unmodelled_feature().is_some() || *feature == "real-true16" {
                continue;
            }
            let rejected = find_rejected_lines(cpu, &format!("-{feature}"), &lines.join("\n"));
            for ((encoding, line), number) in encodings.iter().zip(&lines).zip(1..) {
                let (is_selectable, is_rejected) =
                    (target.has_encoding(encoding), rejected.contains(&number));
                if is_selectable == is_rejected {
                    mismatches.push(format!("{cpu} -{feature}: is_selectable is {is_selectable} for {line}"));
                }
            }
        }
        assert!(mismatches.is_empty(), "{}", mismatches.join("\n"));
    });
}

#[test]
fn a_processor_has_the_instructions_of_its_row() {
    let rules = RuleSet::builtin().unwrap();
    let has = |cpu, opcode: &str| {
        let target = Target::new(cpu, "").unwrap();
        rules
            .encodings
            .iter()
            .any(|encoding| encoding.opcode.starts_with(opcode) && target.has_encoding(encoding))
    };
    // Siblings differ in these.
    let optional = [
        ("V_MAD_F32", "v_mad_f32 v0, v1, v2, v3"),
        ("V_FMAC_F32", "v_fmac_f32 v0, v1, v2"),
        ("V_FMAC_F64", "v_fmac_f64 v[0:1], v[2:3], v[4:5]"),
        ("V_FMAAK_F32", "v_fmaak_f32 v0, v1, v2, 0x1234"),
        ("V_XNOR_B32", "v_xnor_b32 v0, v1, v2"),
        ("V_MAD_MIX_F32", "v_mad_mix_f32 v0, v1, v2, v3"),
        ("V_FMA_MIX_F32", "v_fma_mix_f32 v0, v1, v2, v3"),
        ("V_DOT2_F32_F16", "v_dot2_f32_f16 v0, v1, v2, v3"),
        ("V_DOT2_U32_U16", "v_dot2_u32_u16 v0, v1, v2, v3"),
        ("V_DOT4_I32_I", "v_dot4_i32_i8 v0, v1, v2, v3"),
        ("V_DOT8_U32_U4", "v_dot8_u32_u4 v0, v1, v2, v3"),
        ("V_PK_ADD_F32", "v_pk_add_f32 v[0:1], v[2:3], v[4:5]"),
        ("V_CVT_F32_FP8", "v_cvt_f32_fp8 v0, v1"),
        ("S_ADD_F32", "s_add_f32 s0, s1, s2"),
    ];
    let text = optional.map(|row| row.1).join("\n");
    llvm::for_each(&Target::names().collect::<Vec<_>>(), |&cpu| {
        let (_, log) = llvm::run("llvm-mc", &format!("-triple=amdgcn -mcpu={cpu} -filetype=null"), &text);
        for (opcode, line) in optional {
            assert_eq!(has(cpu, opcode), !log.contains(line), "{opcode} on {cpu}");
        }
    });
}

/// A splat is inline either as it stands, or as a constant whose low half op_sel_hi reads twice.
#[test]
fn every_splat_is_inline_exactly_if_the_assembler_needs_no_literal() {
    const WITHOUT_LITERAL: usize = 8;
    let target = Target::new("gfx1030", "").unwrap();
    let formats = [(Format::PackedI16, "v_pk_add_u16"), (Format::PackedF16, "v_pk_add_f16")];
    let splats =
        || formats.iter().flat_map(|&(format, name)| (0..=0xffff_u64).map(move |half| (format, name, half)));
    let text: String = splats()
        .map(|(_, name, half)| {
            let low = format!("{name} v0, {:#x}, v0 op_sel_hi:[0,1]", i32::from(half as i16));
            let zero_extended = format!("{name} v0, {half:#x}, v0 op_sel_hi:[0,1]");
            format!("{name} v0, {:#x}, v0\n{low}\n{zero_extended}\n", half * 0x10001)
        })
        .collect();
    let listing = llvm::succeeds("llvm-mc", "-triple=amdgcn -mcpu=gfx1030 -show-encoding", &text);
    let bytes = listing.lines().filter_map(|line| Some(line.split_once("encoding:")?.1.split(',').count()));
    let inline: Vec<_> = bytes.map(|count| count == WITHOUT_LITERAL).collect();
    assert_eq!(inline.len(), 3 * splats().count());
    for ((format, name, half), inline) in splats().zip(inline.chunks(3)) {
        let whole = format.inline(half * 0x10001, 32, &target);
        assert_eq!(whole.is_some(), inline[0], "{name} with {half:#x} twice");
        let low = format.inline(half, 16, &target);
        assert_eq!(low.is_some(), inline[1] || inline[2], "{name} with {half:#x} in the low half");
        assert!(low.is_none_or(|immediate| immediate as u16 == half as u16));
    }
}

/// The bf16 dot has no op_sel, so only a whole 32-bit constant can be inline.
#[test]
fn a_bf16_pair_is_inline_exactly_if_the_assembler_needs_no_literal() {
    let target = Target::new("gfx1100", "").unwrap();
    let pairs = || (0..=0xffff_u64).flat_map(|half| [half * 0x10001, half]);
    let text: String = pairs().map(|pair| format!("v_dot2_f32_bf16 v0, {pair:#x}, v0, v0\n")).collect();
    let listing = llvm::succeeds("llvm-mc", "-triple=amdgcn -mcpu=gfx1100 -show-encoding", &text);
    let bytes: Vec<_> =
        listing.lines().filter_map(|line| Some(line.split_once("encoding:")?.1.split(',').count())).collect();
    assert_eq!(bytes.len(), pairs().count());
    for (pair, bytes) in pairs().zip(bytes) {
        assert_eq!(Format::PackedBF16.inline(pair, 32, &target).is_some(), bytes == 8, "{pair:#x}");
    }
}
