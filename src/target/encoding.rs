//! The `(encoding ...)` form: how an instruction of the semantics is written in MIR, and what its
//! operands accept. docs/rules.md describes the syntax.

use symbolic_expressions::Sexp;

use super::{AddressMode, Format, Place, Rate, Target};
use crate::rules::{FunctionId, Width};

/// What an operand accepts.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Access {
    /// A VGPR, an SGPR, an inline constant, or a literal where VOP3 takes one.
    Any,
    /// The same, where a VGPR is one of its halves. A selector in the modifiers picks the high one.
    Half,
    /// A VGPR, an SGPR or an inline constant.
    NoLiteral,
    /// A VGPR or an SGPR.
    Register,
    Vgpr,
    /// A VGPR that the result overwrites.
    Tied,
    /// A VGPR, or an SGPR where SDWA takes one. llc allows no constant here.
    Sdwa,
    /// A constant that is not inline.
    Literal,
    Inline,
    /// Any constant, even of 64 bits.
    Constant,
    /// An SGPR, an inline constant or a literal.
    Scalar,
    Sgpr,
    Mask,
    /// A lane mask that is read from VCC.
    Vcc,
    Scc,
    /// A field of the instruction. MIR holds the value divided by `step`.
    Range {
        min: i64,
        max: i64,
        step: i64,
    },
}

/// One argument of the instruction's semantics.
#[derive(Clone, Debug)]
pub struct Source {
    pub access: Access,
    pub width: Width,
    pub format: Format,
    /// Gives the operand's modifiers their meaning. MIR lists them before the operand.
    pub reader: Option<FunctionId>,
}

/// One operand in MIR order.
#[derive(Clone, Copy, Debug)]
pub enum Field {
    Source(usize),
    Fixed(i64),
    /// The SDWA selector that belongs to a source.
    Selector(usize),
    Exec,
    /// A VGPR whose contents do not matter.
    Undefined,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Unit {
    Scalar,
    Vector,
    /// Not an instruction, but part of a memory access.
    Address,
}

#[derive(Clone, Debug)]
pub struct Encoding {
    pub opcode: String,
    pub unit: Unit,
    /// Everything that it writes, with the function that gives the value if rules can use it.
    pub results: Vec<(Place, Width, Option<FunctionId>)>,
    pub sources: Vec<Source>,
    pub fields: Vec<Field>,
    pub when: Vec<String>,
    pub rate: Rate,
    /// How many instructions llc expands it to.
    pub times: u32,
    /// It depends on the floating-point mode.
    pub reads_mode: bool,
    /// It has a four-byte form when it has no modifiers and at most one operand is not a VGPR.
    pub short: bool,
    /// That form can be half of a dual-issue pair.
    pub dual: bool,
    /// It takes one constant-bus read on every processor.
    pub narrow_bus: bool,
    pub early_clobber: bool,
    /// It writes a carry that nothing reads to VCC.
    pub clobbers_vcc: bool,
    /// Its one result is not an operand, but VCC.
    pub result_in_vcc: bool,
    /// An address mode for which llc is likely to add one instruction to every two accesses.
    pub far: bool,
    /// Its result is half a VGPR.
    pub half_result: bool,
    /// Only LLVM's selectors write it, so it need not say what the operands accept or what it costs.
    pub read_only: bool,
}

/// Looks up a function: its id, argument widths and result width.
type Functions<'a> = &'a dyn Fn(&str) -> Option<(FunctionId, Vec<Width>, Width)>;

fn atom(sexp: &Sexp) -> Result<&str, String> {
    sexp.string().map(String::as_str).map_err(|_| format!("expected a name, not `{sexp}`"))
}

fn number(sexp: &Sexp) -> Result<i64, String> {
    atom(sexp)?.parse().map_err(|_| format!("expected a number, not `{sexp}`"))
}

/// The members of a list, or an atom by itself.
fn members(sexp: &Sexp) -> &[Sexp] {
    match sexp {
        Sexp::List(list) => list,
        Sexp::String(_) => std::slice::from_ref(sexp),
        Sexp::Empty => &[],
    }
}

impl Encoding {
    pub fn parse(form: &Sexp, functions: Functions) -> Result<Self, String> {
        let [_, names, opcode, places, operands, options @ ..] = members(form) else {
            return Err("expected (encoding INSTRUCTION OPCODE (RESULT...) (OPERAND...) OPTION...)".into());
        };
        let opcode = atom(opcode)?;
        let mut encoding = Self {
            opcode: opcode.to_owned(),
            unit: match opcode.get(..2) {
                Some("S_") => Unit::Scalar,
                Some("V_") => Unit::Vector,
                _ => Unit::Address,
            },
            results: Vec::new(),
            sources: Vec::new(),
            fields: Vec::new(),
            when: Vec::new(),
            rate: Rate::Full,
            times: 1,
            reads_mode: false,
            short: false,
            dual: false,
            narrow_bus: false,
            early_clobber: false,
            clobbers_vcc: false,
            result_in_vcc: false,
            far: false,
            half_result: false,
            read_only: false,
        };
        let arguments = encoding.parse_results(members(names), members(places), functions)?;
        for operand in members(operands) {
            encoding.parse_operand(operand, &arguments, functions)?;
        }
        if encoding.sources.len() != arguments.len() {
            return Err(format!("`{names}` takes {} operands", arguments.len()));
        }
        encoding.parse_options(options)?;
        Ok(encoding)
    }

    /// Returns the argument widths, which the functions of all results share.
    fn parse_results(
        &mut self,
        names: &[Sexp],
        places: &[Sexp],
        functions: Functions,
    ) -> Result<Vec<Width>, String> {
        let mut shared = None;
        for (index, place) in places.iter().enumerate() {
            let place = match atom(place)? {
                "sgpr" => Place::Sgpr,
                "vgpr" => Place::Vgpr,
                "half" => {
                    self.half_result = true;
                    Place::Vgpr
                }
                "mask" => Place::Mask,
                "scc" => Place::Scc,
                "address" => Place::Address(
                    AddressMode::named(&self.opcode)
                        .ok_or(format!("`{}` is no address mode", self.opcode))?,
                ),
                other => return Err(format!("`{other}` is not a place for a result")),
            };
            match names.get(index).map(atom).transpose()? {
                None | Some("_") => self.results.push((place, 1, None)),
                Some(name) => {
                    let (id, arguments, width) = functions(name).ok_or(format!("`{name}` is not defined"))?;
                    if *shared.get_or_insert_with(|| arguments.clone()) != arguments {
                        return Err(format!("`{name}` takes other operands than the first result"));
                    }
                    self.results.push((place, width, Some(id)));
                }
            }
        }
        shared.ok_or_else(|| "the encoding has no result".into())
    }

    fn parse_operand(
        &mut self,
        operand: &Sexp,
        arguments: &[Width],
        functions: Functions,
    ) -> Result<(), String> {
        let (head, rest) = members(operand).split_first().ok_or("an operand is empty")?;
        let mut parts = atom(head)?.split('/');
        let access = match (parts.next().unwrap_or_default(), rest) {
            ("any", []) => Access::Any,
            ("no-literal", []) => Access::NoLiteral,
            ("half", []) => Access::Half,
            ("register", []) => Access::Register,
            ("vgpr", []) => Access::Vgpr,
            ("tied", []) => Access::Tied,
            ("sdwa", []) => Access::Sdwa,
            ("literal", []) => Access::Literal,
            ("inline", []) => Access::Inline,
            ("constant", []) => Access::Constant,
            ("scalar", []) => Access::Scalar,
            ("sgpr", []) => Access::Sgpr,
            ("mask", []) => Access::Mask,
            ("vcc", []) => Access::Vcc,
            ("scc", []) => Access::Scc,
            ("range", [min, max, step]) if number(step)? > 0 => {
                Access::Range { min: number(min)?, max: number(max)?, step: number(step)? }
            }
            (other, _) => {
                let source_index = |index: &Sexp| {
                    let found = usize::try_from(number(index)?).ok().filter(|&index| index < arguments.len());
                    found.ok_or(format!("there is no operand {index}"))
                };
                self.fields.push(match (other, rest) {
                    ("exec", []) => Field::Exec,
                    ("undefined", []) => Field::Undefined,
                    ("selector", [source]) => Field::Selector(source_index(source)?),
                    ("again", [source]) => Field::Source(source_index(source)?),
                    _ => Field::Fixed(number(operand).map_err(|_| format!("`{operand}` is not an operand"))?),
                });
                return Ok(());
            }
        };
        let width = *arguments.get(self.sources.len()).ok_or("there are too many operands")?;
        let format = match (parts.next(), width) {
            (Some(name), _) => Format::named(name).ok_or(format!("`{name}` is not a constant format"))?,
            (None, 16) => Format::I16,
            (None, 64) => Format::I64,
            (None, _) => Format::B32,
        };
        let reader = parts.next().map(|name| functions(name).ok_or(format!("`{name}` is not defined")));
        self.fields.push(Field::Source(self.sources.len()));
        self.sources.push(Source { access, width, format, reader: reader.transpose()?.map(|found| found.0) });
        Ok(())
    }

    fn parse_options(&mut self, options: &[Sexp]) -> Result<(), String> {
        let mut options = options.iter();
        while let Some(option) = options.next() {
            let mut value = || options.next().ok_or(format!("`{option}` needs a value"));
            match atom(option)? {
                ":mode" => self.reads_mode = true,
                ":short" => self.short = true,
                ":dual" => (self.short, self.dual) = (true, true),
                ":narrow-bus" => self.narrow_bus = true,
                ":early-clobber" => self.early_clobber = true,
                ":clobbers-vcc" => self.clobbers_vcc = true,
                ":result-in-vcc" => self.result_in_vcc = true,
                ":read-only" => self.read_only = true,
                ":far" => self.far = true,
                ":times" => {
                    self.times = number(value()?)?.try_into().map_err(|_| "`:times` is out of range")?
                }
                ":rate" => {
                    self.rate = match atom(value()?)? {
                        "full" => Rate::Full,
                        "transcendental" => Rate::Transcendental,
                        "double" => Rate::Double,
                        "double-transcendental" => Rate::DoubleTranscendental,
                        "multiply" => Rate::Multiply,
                        "wide" => Rate::Wide,
                        other => return Err(format!("`{other}` is not a rate")),
                    }
                }
                ":when" => {
                    for condition in members(value()?) {
                        let condition = atom(condition)?;
                        if !Target::is_feature(condition.trim_start_matches('!')) {
                            return Err(format!("no processor has the feature `{condition}`"));
                        }
                        self.when.push(condition.to_owned());
                    }
                }
                other => return Err(format!("`{other}` is not an option of an encoding")),
            }
        }
        Ok(())
    }
}
