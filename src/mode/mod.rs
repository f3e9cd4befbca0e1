//! The MODE register: its floating-point fields, the instructions that write them, and the functions of the
//! semantics that read them.
//!
//! The semantics describe one mode per function: its denormal, IEEE and clamp bits are parameters, rounding is
//! to nearest even, and f16 results overflow to infinity. A field is *variable* in a function if it is unknown
//! at entry or if an instruction writes it.

mod division;

use eggsel_verify::{Instance, Op, Primitive, Width};

pub use division::preserve_mode_in_divisions;

use crate::mir::{Frame, Instruction, Mode, Operand};
use crate::rules::RuleSet;

/// A set of bits of MODE.
pub type FieldMask = u32;

pub const ROUNDING_32: FieldMask = 0x03;
/// The fields for f64 also apply to f16.
pub const ROUNDING_64: FieldMask = 0x0c;
pub const ROUNDING: FieldMask = ROUNDING_32 | ROUNDING_64;
pub const DENORMAL_INPUT_32: FieldMask = 0x10;
pub const DENORMAL_OUTPUT_32: FieldMask = 0x20;
pub const DENORMAL_INPUT_64: FieldMask = 0x40;
pub const DENORMAL_OUTPUT_64: FieldMask = 0x80;
pub const DENORMALS_32: FieldMask = DENORMAL_INPUT_32 | DENORMAL_OUTPUT_32;
pub const DENORMALS_64: FieldMask = DENORMAL_INPUT_64 | DENORMAL_OUTPUT_64;
pub const DENORMALS: FieldMask = DENORMALS_32 | DENORMALS_64;
pub const DX10_CLAMP: FieldMask = 1 << 8;
pub const IEEE: FieldMask = 1 << 9;
/// FP16_OVFL: an f16 or fp8 result that overflows is clamped to the largest finite value.
pub const HALF_OVERFLOW: FieldMask = 1 << 23;
pub const FLOAT_FIELDS: FieldMask = ROUNDING | DENORMALS | DX10_CLAMP | IEEE | HALF_OVERFLOW;

/// The parameters of the semantics that are bits of MODE.
const PARAMETERS: [(&str, FieldMask); 6] = [
    ("denormal-in32", DENORMAL_INPUT_32),
    ("denormal-out32", DENORMAL_OUTPUT_32),
    ("denormal-in64", DENORMAL_INPUT_64),
    ("denormal-out64", DENORMAL_OUTPUT_64),
    ("dx10-clamp", DX10_CLAMP),
    ("ieee", IEEE),
];

/// Returns the bit of MODE that the parameter `name` stands for, or 0 if it is a processor feature.
pub fn get_parameter_field(name: &str) -> FieldMask {
    PARAMETERS.iter().find(|parameter| parameter.0 == name).map_or(0, |parameter| parameter.1)
}

impl Mode {
    /// Returns the value of MODE.
    pub(crate) fn to_bits(self) -> u32 {
        let flags = [
            self.fp32_input_denormals,
            self.fp32_output_denormals,
            self.fp64_fp16_input_denormals,
            self.fp64_fp16_output_denormals,
            self.dx10_clamp,
            self.ieee,
        ];
        flags.iter().zip(PARAMETERS).filter(|(is_set, _)| **is_set).map(|(_, (_, field))| field).sum()
    }

    fn from_bits(bits: u32) -> Self {
        Self {
            ieee: bits & IEEE != 0,
            dx10_clamp: bits & DX10_CLAMP != 0,
            fp32_input_denormals: bits & DENORMAL_INPUT_32 != 0,
            fp32_output_denormals: bits & DENORMAL_OUTPUT_32 != 0,
            fp64_fp16_input_denormals: bits & DENORMAL_INPUT_64 != 0,
            fp64_fp16_output_denormals: bits & DENORMAL_OUTPUT_64 != 0,
        }
    }

    /// Lists every mode that differs from `self` only in `fields`, starting with `self`.
    pub(crate) fn list_variants(self, fields: FieldMask) -> Vec<Self> {
        let mut variants = vec![self];
        for (_, field) in PARAMETERS.iter().filter(|(_, field)| fields & field != 0) {
            let flipped: Vec<_> =
                variants.iter().map(|mode| Self::from_bits(mode.to_bits() ^ field)).collect();
            variants.extend(flipped);
        }
        variants
    }

    /// Returns the value of the parameter `name`, or `None` if it is not a bit of MODE.
    pub(crate) fn get_parameter(self, name: &str) -> Option<bool> {
        Some(get_parameter_field(name)).filter(|&field| field != 0).map(|field| self.to_bits() & field != 0)
    }
}

/// The `hwreg(id, offset, width)` operand of `s_setreg` and `s_getreg`.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct HardwareField(pub u16);

impl HardwareField {
    const MODE_ID: u16 = 1;

    /// `fields` must be contiguous.
    pub const fn in_mode(fields: FieldMask) -> Self {
        Self(Self::MODE_ID | (fields.trailing_zeros() as u16) << 6 | (fields.count_ones() as u16 - 1) << 11)
    }

    pub fn is_in_mode(self) -> bool {
        self.0 & 0x3f == Self::MODE_ID
    }

    pub fn offset(self) -> u32 {
        u32::from(self.0 >> 6 & 0x1f)
    }

    /// The low bits of the written value that the field receives.
    pub fn value_mask(self) -> u32 {
        u32::MAX >> (31 - (self.0 >> 11))
    }

    /// The floating-point fields of MODE that overlap `self`.
    pub fn float_fields(self) -> FieldMask {
        if self.is_in_mode() { self.value_mask() << self.offset() & FLOAT_FIELDS } else { 0 }
    }

    fn from_operand(operand: Option<&Operand>) -> Option<Self> {
        if let Some(&Operand::Immediate(bits)) = operand { Some(Self(bits as u16)) } else { None }
    }
}

/// Returns the field that `instruction` reads, if it is a form of `s_getreg`.
pub fn decode_register_read(instruction: &Instruction) -> Option<HardwareField> {
    let is_read = matches!(instruction.name(), "amdgcn.s.getreg" | "S_GETREG_B32");
    HardwareField::from_operand(instruction.arguments().first().filter(|_| is_read))
}

/// Returns the field that `instruction` writes and the written value, if it is a form of `s_setreg`.
pub fn decode_register_write(instruction: &Instruction) -> Option<(HardwareField, &Operand)> {
    let arguments = instruction.arguments();
    let (field, value_index) = match instruction.name() {
        "amdgcn.s.setreg" => (HardwareField::from_operand(arguments.first())?, 1),
        "S_ROUND_MODE" => (HardwareField::in_mode(ROUNDING), 0),
        "S_DENORM_MODE" => (HardwareField::in_mode(DENORMALS), 0),
        name if name.starts_with("S_SETREG_") => (HardwareField::from_operand(arguments.get(1))?, 0),
        _ => return None,
    };
    Some((field, arguments.get(value_index)?))
}

/// Returns the floating-point fields that `instruction` may write in the function that `frame` describes.
pub fn find_written_fields(instruction: &Instruction, frame: &Frame) -> FieldMask {
    const MNEMONICS: [&str; 3] = ["s_setreg", "s_round_mode", "s_denorm_mode"];
    let mentions_write = |operand: &Operand| match operand {
        Operand::Other(text) => MNEMONICS.iter().any(|mnemonic| text.to_lowercase().contains(mnemonic)),
        _ => false,
    };
    if let Some((field, _)) = decode_register_write(instruction) {
        return field.float_fields();
    }
    match instruction.opcode.as_str() {
        "G_SET_FPENV" | "G_RESET_FPENV" | "G_SET_FPMODE" | "G_RESET_FPMODE" => FLOAT_FIELDS,
        "G_SET_ROUNDING" => ROUNDING,
        "INLINEASM" | "INLINEASM_BR"
            if instruction.writes("mode") || instruction.operands.iter().any(mentions_write) =>
        {
            FLOAT_FIELDS
        }
        // Without `strictfp`, LLVM assumes that a callee preserves the mode.
        "G_SI_CALL" | "SI_CALL" | "SI_CALL_ISEL" if frame.is_strict => ROUNDING | DENORMALS,
        _ => 0,
    }
}

/// Whether `instruction` writes MODE for another purpose than to set a field, as VGPR indexing does.
pub fn is_unsupported_write(instruction: &Instruction) -> bool {
    instruction.writes("mode")
        && decode_register_write(instruction).is_none()
        && !instruction.opcode.starts_with("INLINEASM")
}

/// Returns the fields on which the hardware's result for `instance` may depend.
pub fn find_read_fields(rules: &RuleSet, instance: &Instance) -> FieldMask {
    let by_width =
        |width: Width| if width == 32 { ROUNDING_32 | DENORMALS_32 } else { ROUNDING_64 | DENORMALS_64 };
    let overflow = |width: Width| if width <= 16 { HALF_OVERFLOW } else { 0 };
    let steps = instance.program().steps();
    let fields = steps.iter().map(|step| match step.op {
        Op::Parameter(number) => get_parameter_field(&rules.parameters[number as usize]),
        Op::Primitive(Primitive::FloatAdd | Primitive::FloatMul | Primitive::FloatFma) => {
            by_width(step.width) & ROUNDING | overflow(step.width)
        }
        Op::Primitive(Primitive::FloatConvert) if steps[step.operands[0].index()].width < step.width => 0,
        Op::Primitive(
            Primitive::FloatConvert | Primitive::FloatFromSigned | Primitive::FloatFromUnsigned,
        ) => ROUNDING | overflow(step.width),
        Op::Opaque(function) => match rules.function_name(function) {
            "out-of-range" => 0,
            name if name.ends_with("-payload") || name.ends_with("-nan") => 0,
            // An approximation in the format of its operands.
            name if name.ends_with("-bits") => by_width(step.width) | overflow(step.width),
            _ => ROUNDING | DENORMALS | if step.width > 1 { overflow(step.width) } else { 0 },
        },
        _ => 0,
    });
    fields.fold(0, |all, field| all | field)
}
