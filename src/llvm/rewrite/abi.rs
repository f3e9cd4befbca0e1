//! The differences between GlobalISel's calling conventions and SelectionDAG's, which are llc's ABI.
//!
//! Without 16-bit instructions, SelectionDAG passes each `half` or `bfloat` as a `float`, and GlobalISel
//! in the low 16 bits. Such signatures are promoted to `float`. A function with any other difference fails.

use std::borrow::Cow;

use hashbrown::{HashMap, HashSet};

use super::builder::Builder;
use super::text::{Type, Value};
use super::tokens::{replace_tokens, split_tokens};
use super::{Instruction, Signature, bfloat, parse_argument};
use crate::llvm::ir::Definition;
use crate::llvm::{Ir, Machine};
use crate::report::Failure;
use crate::target::Target;

const SHADER_CONVENTIONS: [&str; 7] =
    ["amdgpu_vs", "amdgpu_gs", "amdgpu_ps", "amdgpu_cs", "amdgpu_hs", "amdgpu_es", "amdgpu_ls"];

type NamedTypes<'a> = HashMap<&'a str, &'a str>;

/// The signatures of one function and of its calls.
pub struct Abi<'a> {
    pub function_name: &'a str,
    pub definition: &'a Definition<'a>,
    pub passes_half_as_float: bool,
    /// The result types and the parameters, each with the line that has it.
    values: Vec<PassedValue<'a>>,
}

struct PassedValue<'a> {
    line: &'a str,
    /// The tokens of the type, with named types expanded.
    tokens: Vec<&'a str>,
    is_result: bool,
    is_shader_result: bool,
    /// Whether the type is a scalar or a vector, in a signature that can be rewritten.
    is_promotable: bool,
}

impl<'a> Abi<'a> {
    /// Returns the signatures of each function that `ir` defines.
    pub fn collect(ir: &'a Ir<'a>, machine: &Machine) -> Vec<Self> {
        let named_types = ir.named_types();
        ir.names().into_iter().filter_map(|name| Self::new(ir, name, &named_types, machine)).collect()
    }

    fn new(
        ir: &'a Ir<'a>,
        function_name: &'a str,
        named_types: &NamedTypes<'a>,
        machine: &Machine,
    ) -> Option<Self> {
        let definition = ir.definition(function_name)?;
        let target = Target::new(definition.cpu().unwrap_or(&machine.cpu), "");
        let passes_half_as_float = target.is_ok_and(|target| !target.has("gfx8-alu"));
        let is_call = |line: &&str| {
            let may_be_call = line.contains("call ") && !line.contains(" @llvm.") && !line.contains(" asm ");
            may_be_call && Instruction::parse(line).opcode == "call"
        };
        let head = Some(definition.head).filter(|head| !is_kernel(head));
        let mut values = Vec::new();
        for line in head.into_iter().chain(definition.body().iter().copied().filter(is_call)) {
            let signature = Signature::parse(line).filter(|signature| {
                !signature.result_type.starts_with('(') && !signature.prefix.contains(&"musttail")
            });
            let is_shader = split_tokens(line).any(|token| SHADER_CONVENTIONS.contains(&token));
            // A variadic or `musttail` call, or a call of a constant expression, is judged by its whole line.
            let types = signature.as_ref().map_or(vec![line], |signature| {
                let parameters = signature.parameters.iter().map(|text| super::split_top_level(text, ' ')[0]);
                [signature.result_type].into_iter().chain(parameters).collect()
            });
            values.extend(types.into_iter().enumerate().map(|(index, ty)| PassedValue {
                line,
                tokens: expand_named_types(ty, named_types),
                is_result: index == 0,
                is_shader_result: index == 0 && is_shader,
                is_promotable: signature.is_some() && parse_promotable_type(ty).is_some(),
            }));
        }
        Some(Self { function_name, definition, passes_half_as_float, values })
    }

    /// Whether GlobalISel passes a value of the original IR differently from SelectionDAG.
    pub fn differs_in_global_isel(&self) -> bool {
        self.values.iter().any(|value| {
            // GlobalISel returns one element of a `bfloat` vector in each register, instead of two.
            self.is_mismatched(value)
                || self.passes_half_as_float && value.has_16_bit_float()
                || value.is_result && value.has_bfloat_vector()
        })
    }

    /// Fails if the rewritten IR would still pass a value differently from SelectionDAG.
    pub fn check_signatures(&self) -> Result<(), Failure> {
        let Some(value) = self.values.iter().find(|value| self.is_mismatched(value)) else { return Ok(()) };
        let failure = Failure::general("translate", "GlobalISel's ABI for this signature is not llc's");
        Err(Failure { instruction: Some(value.line.trim().to_owned()), ..failure })
    }

    fn is_mismatched(&self, value: &PassedValue) -> bool {
        // SelectionDAG splits such a vector as one integer, and GlobalISel element by element.
        let has_odd_elements = value.list_vector_elements().any(|element| {
            let width = element.strip_prefix('i').and_then(|width| width.parse::<u32>().ok());
            width.is_some_and(|width| width > 32 && !width.is_multiple_of(32))
        });
        has_odd_elements
            || match self.passes_half_as_float {
                true => value.has_16_bit_float() && !value.is_promotable,
                // A shader returns a `bfloat` vector in SGPRs, and a `half` vector in VGPRs.
                false => value.is_shader_result && value.has_bfloat_vector(),
            }
    }

    /// Promotes the parameters, the result and the calls of the definition that `lines` span.
    pub(super) fn promote_halves(&self, lines: &mut [Cow<str>], builder: &mut Builder) {
        let [head, body @ ..] = lines else { return };
        if !self.passes_half_as_float {
            return;
        }
        for line in body.iter_mut().filter(|line| line.starts_with("  ") && !line.contains('\n')) {
            let promoted = builder.replace(&Instruction::parse(line), promote_instruction);
            promoted.into_iter().for_each(|promoted| *line = promoted.into());
        }
        let Some(signature) = Signature::parse(head).filter(|_| !is_kernel(head)) else { return };
        builder.clear();
        // A parameter keeps its name, which may be a number, so its uses are renamed.
        let mut narrowed = HashMap::new();
        for parameter in signature.parameters.iter().filter_map(|text| parse_promotable_argument(text)) {
            let wide = Value { ty: parameter.ty.of("float"), text: parameter.text.clone() };
            narrowed.insert(parameter.text, build_narrowing(builder, &wide, parameter.ty).text);
        }
        for line in body.iter_mut() {
            *line = replace_tokens(line, |token| narrowed.get(token).cloned()).into();
        }
        if let Some(first) = body.iter_mut().find(|line| line.starts_with("  ")) {
            *first = format!("{}\n{first}", builder.take_lines()).into();
        }
        *head = promote_signature(&signature).into();
    }
}

impl PassedValue<'_> {
    fn has_16_bit_float(&self) -> bool {
        self.tokens.iter().any(|token| ["half", "bfloat"].contains(token))
    }

    fn has_bfloat_vector(&self) -> bool {
        self.list_vector_elements().any(|element| element == "bfloat")
    }

    fn list_vector_elements(&self) -> impl Iterator<Item = &str> {
        self.tokens.array_windows().filter(|[_, next]| *next == ">").map(|&[element, _]| element)
    }
}

fn is_kernel(head: &str) -> bool {
    split_tokens(head).any(|token| ["amdgpu_kernel", "spir_kernel"].contains(&token))
}

/// Returns the tokens of `ty`, followed by those of each named type that it contains.
fn expand_named_types<'a>(ty: &'a str, named_types: &NamedTypes<'a>) -> Vec<&'a str> {
    let mut tokens: Vec<_> = split_tokens(ty).collect();
    let (mut index, mut expanded) = (0, HashSet::new());
    while let Some(&token) = tokens.get(index) {
        if token.starts_with('%') && expanded.insert(token) {
            tokens.extend(named_types.get(token).into_iter().flat_map(|body| split_tokens(body)));
        }
        index += 1;
    }
    tokens
}

fn parse_promotable_type(text: &str) -> Option<Type<'_>> {
    Some(Type::take(text)?.0).filter(|ty| ["half", "bfloat"].contains(&ty.lane))
}

fn parse_promotable_argument(text: &str) -> Option<Value<'_>> {
    parse_promotable_type(text).and_then(|_| parse_argument(text))
}

/// Returns `text`, which starts with a type, with `float` in place of a `half` or `bfloat` element type.
fn promote_type(text: &str) -> String {
    parse_promotable_type(text).map_or(text.to_owned(), |ty| text.replacen(ty.lane, "float", 1))
}

fn promote_signature(signature: &Signature) -> String {
    let parameters: Vec<_> = signature.parameters.iter().map(|parameter| promote_type(parameter)).collect();
    signature.print_with(&promote_type(signature.result_type), &parameters)
}

/// Returns the declaration `line` with its signature promoted, unless it declares an intrinsic.
pub(super) fn promote_declaration(line: &str) -> Option<String> {
    let signature = Signature::parse(line).filter(|signature| !signature.name.starts_with("@llvm."))?;
    Some(promote_signature(&signature))
}

fn promote_instruction(builder: &mut Builder, instruction: &Instruction) -> Option<()> {
    if instruction.opcode == "ret" {
        let wide = build_widening(builder, &parse_promotable_argument(instruction.operands)?);
        builder.build_void(format!("ret {wide}"));
        return Some(());
    }
    let signature = Signature::parse(instruction.code).filter(|_| instruction.opcode == "call")?;
    let has_work = [signature.result_type]
        .iter()
        .chain(&signature.parameters)
        .any(|text| parse_promotable_type(text).is_some());
    if !has_work || signature.name.starts_with("@llvm.") {
        return None;
    }
    let promote_argument = |&text: &&str| match parse_promotable_argument(text) {
        Some(value) => {
            let prefix = promote_type(text.strip_suffix(&value.text).unwrap_or(text));
            prefix + &build_widening(builder, &value).text
        }
        None => text.to_owned(),
    };
    let arguments: Vec<_> = signature.parameters.iter().map(promote_argument).collect();
    let code = signature.print_with(&promote_type(signature.result_type), &arguments);
    match parse_promotable_type(signature.result_type) {
        Some(ty) => {
            let wide = builder.build(ty.of("float"), code);
            build_narrowing(builder, &wide, ty);
        }
        None => builder.build_void(code),
    }
    Some(())
}

fn build_widening<'a>(builder: &mut Builder, value: &Value<'a>) -> Value<'a> {
    match value.ty.is_brain() {
        true => bfloat::build_extension(builder, value),
        false => builder.build_cast("fpext", value, value.ty.of("float")),
    }
}

fn build_narrowing<'a>(builder: &mut Builder, wide: &Value<'a>, ty: Type<'a>) -> Value<'a> {
    if !ty.is_brain() {
        return builder.build_cast("fptrunc", wide, ty);
    }
    let bits = builder.build_cast("bitcast", wide, ty.of("i32"));
    bfloat::build_high_half(builder, &bits)
}
