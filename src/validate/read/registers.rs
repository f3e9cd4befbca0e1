//! Registers as cells, and the instructions that only move bits between them.
//!
//! Nothing in MIR says whether a scalar register holds a number or a lane mask. So one of the
//! wave's size has both views: its dwords, and the one bit that belongs to a lane.

use eggsel_verify::{Op, Primitive, TermId, Width, mask};
use smallvec::SmallVec;

use super::{Read, Reader, explicit, register, result};
use crate::mir::{Instruction, Operand, RegName, Register, Type};
use crate::validate::program::{Action, BALLOT, Bank, Cell, Origin};

pub(super) type Cells = SmallVec<Cell, 4>;
/// Terms of any widths, from the low bits up.
pub(super) type Pieces = SmallVec<TermId, 4>;

/// No register has more bits.
const LARGEST: u32 = 4096;
/// No processor gives a lane as much as 16 MiB of scratch.
const BEYOND_SCRATCH: u128 = 0xff00_0000;

#[derive(Clone, Debug)]
pub(super) struct Held {
    /// Dwords, of which the last may be short.
    pub cells: Cells,
    pub lane: Option<Cell>,
    /// The block whose inactive lanes are known to have a zero here.
    pub clean_in: Option<usize>,
}

impl Held {
    pub fn new(cells: Cells) -> Self {
        Self { cells, lane: None, clean_in: None }
    }
}

/// State that instructions list, and that is the same wherever the validator goes on.
pub(super) fn is_ambient(physical: &str) -> bool {
    matches!(physical, "exec" | "exec_lo" | "mode" | "flat_scr")
}

/// The dwords that a subregister index names.
pub(super) fn dword_range(index: &str) -> Read<std::ops::Range<usize>> {
    let numbers: Option<Vec<usize>> =
        index.split('_').map(|part| part.strip_prefix("sub")?.parse::<u8>().ok().map(usize::from)).collect();
    let range = numbers.and_then(|numbers| Some(*numbers.first()?..*numbers.last()? + 1));
    range.filter(|range| !range.is_empty()).ok_or_else(|| format!("the subregister {index} has no model"))
}

/// An operand as written, but a stack object without the name that may follow its number.
pub(super) fn without_label(text: &str) -> &str {
    let label = text.match_indices('.').nth(1).filter(|_| text.starts_with("%stack."));
    label.map_or(text, |(at, _)| &text[..at])
}

/// The first bit of a subregister that is half a dword, such as `hi16` or `sub1_lo16`.
pub(super) fn half_offset(index: &str) -> Option<u32> {
    let (dword, half) = index.rsplit_once('_').unwrap_or(("sub0", index));
    let dword = u32::from(dword.strip_prefix("sub")?.parse::<u8>().ok()?);
    ["lo16", "hi16"].iter().position(|&name| name == half).map(|half| 32 * dword + 16 * half as u32)
}

/// From gfx12 on, workgroup IDs arrive in the trap handler's registers.
fn is_numbered(part: &str) -> bool {
    let (file, number) = part.split_at_checked(4).unwrap_or_default();
    matches!(file, "sgpr" | "vgpr" | "agpr" | "ttmp") && number.parse::<u16>().is_ok()
}

fn bank_named(name: &str) -> Bank {
    let vector = ["vgpr", "vreg", "agpr", "areg", "av_"].iter().any(|prefix| name.starts_with(prefix));
    if vector { Bank::Vector } else { Bank::Scalar }
}

impl<'a> Reader<'a> {
    pub(super) fn wave_size(&self) -> Width {
        self.semantics.target.wave_size() as Width
    }

    pub(super) fn type_of(&self, register: &Register) -> Option<Type> {
        self.body.registers.get(&register.as_virtual()?)?.ty
    }

    fn class_of(&self, register: &Register) -> Option<&'a str> {
        self.body.registers.get(&register.as_virtual()?)?.class.as_deref()
    }

    /// The names under which the parts of a physical register are kept.
    fn parts<'n>(&self, physical: &'n str) -> Read<Vec<&'n str>> {
        match physical {
            "vcc" | "vcc_lo" if physical == "vcc" || self.wave_size() == 32 => Ok(vec!["vcc"]),
            "scc" | "m0" | "sp_reg" | "fp_reg" => Ok(vec![physical]),
            _ if physical.split('_').all(is_numbered) => Ok(physical.split('_').collect()),
            _ => Err(format!("${physical} has no model")),
        }
    }

    pub(super) fn bits(&self, register: &Register) -> Read<u32> {
        let bits = match (&register.name, &register.subreg) {
            (_, Some(index)) if half_offset(index).is_some() => Some(16),
            (_, Some(index)) => Some(32 * dword_range(index)?.len() as u32),
            (RegName::Physical(name), _) => Some(match self.parts(name)?[..] {
                ["scc"] => 1,
                ["vcc"] => self.wave_size().into(),
                ref parts => 32 * parts.len() as u32,
            }),
            (RegName::Virtual(_), _) => self.type_of(register).map(Type::bits).or_else(|| {
                self.class_of(register)?
                    .split('_')
                    .find_map(|word| word.parse::<u32>().ok())
                    .filter(|&bits| bits >= 16)
            }),
        };
        bits.filter(|bits: &u32| (1..=LARGEST).contains(bits))
            .ok_or_else(|| "a register's size has no model".to_owned())
    }

    /// A generic register has a value in each lane, whatever bank LLVM means to give it.
    pub(super) fn bank(&self, register: &Register) -> Bank {
        match &register.name {
            RegName::Physical(name) => bank_named(name),
            RegName::Virtual(_) if self.type_of(register).is_some() => Bank::Vector,
            RegName::Virtual(_) => self.class_of(register).map_or(Bank::Vector, bank_named),
        }
    }

    pub(super) fn could_be_mask(&self, register: &Register) -> Read<bool> {
        let is_scalar = self.bank(register) == Bank::Scalar || self.type_of(register).is_some();
        Ok(is_scalar && self.bits(register)? == u32::from(self.wave_size()))
    }

    pub(super) fn forget_physicals(&mut self) {
        self.physicals.clear();
        self.at_entry = false;
    }

    pub(super) fn input(&mut self, name: &str, bank: Bank) -> Cell {
        if let Some(&cell) = self.program.inputs.get(name) {
            return cell;
        }
        let cell = self.cell(32, bank, Origin::Input(name.to_owned()));
        self.program.inputs.insert(name.to_owned(), cell);
        cell
    }

    pub(super) fn held(&mut self, register: &Register) -> Read<Held> {
        if register.has_flag("undef") {
            return self.undefined_like(register);
        }
        let held = match &register.name {
            RegName::Virtual(number) => self
                .virtuals
                .get(number)
                .cloned()
                .ok_or_else(|| format!("%{} is read where it is not defined", number.0))?,
            RegName::Physical(name) if *name == self.semantics.target.wave_register("exec") => {
                let active = self.terms.constant(1, 1);
                self.ballot(active)
            }
            RegName::Physical(name) => self.physical(name)?,
        };
        if let Some(offset) = register.subreg.as_deref().and_then(half_offset) {
            let dwords: Pieces = held.cells.iter().map(|&cell| self.term(cell)).collect();
            let half = self.slice(&dwords, offset, 16);
            return Ok(Held::new(Cells::from([self.assign(half, self.bank(register))])));
        }
        match &register.subreg {
            Some(index) => Ok(Held::new(
                held.cells.get(dword_range(index)?).ok_or("a subregister is out of range")?.into(),
            )),
            None => Ok(held),
        }
    }

    fn physical(&mut self, name: &str) -> Read<Held> {
        let (parts, mut cells) = (self.parts(name)?, Cells::new());
        for &part in &parts {
            // Arguments are copied at the top of the entry block. The stack pointer is always there.
            let is_fresh = self.at_entry && is_numbered(part) || matches!(part, "sp_reg" | "sgpr32");
            match self.physicals.get(part) {
                Some(held) if parts.len() == 1 => return Ok(held.clone()),
                Some(held) => cells.extend(held.cells.iter().copied()),
                None if is_fresh => cells.push(self.argument(part, bank_named(part))?),
                None => return Err(format!("${part} is not written in this block")),
            }
        }
        Ok(Held::new(cells))
    }

    fn undefined_like(&mut self, register: &Register) -> Read<Held> {
        let widths = self.cell_widths(register)?;
        let cells = widths.map(|width| self.cell(width, Bank::Scalar, Origin::Undefined)).collect();
        Ok(Held { lane: Some(self.cell(1, Bank::Mask, Origin::Undefined)), ..Held::new(cells) })
    }

    pub(super) fn hold(&mut self, register: &Register, held: Held) -> Read {
        if self.type_of(register).is_some_and(|ty| ty.address_space.is_some()) {
            held.cells.iter().for_each(|cell| self.program.cells[cell.index()].pointer = true);
        }
        match &register.name {
            RegName::Virtual(number) => {
                if register.subreg.is_some() || self.virtuals.insert(*number, held).is_some() {
                    return Err(format!("%{} is not in SSA form", number.0));
                }
            }
            RegName::Physical(name) => match self.parts(name)?[..] {
                [part] => _ = self.physicals.insert(part.to_owned(), held),
                ref parts => {
                    let dwords = held.cells.chunks(1).map(|cell| Held::new(cell.into()));
                    self.physicals.extend(parts.iter().map(|&part| part.to_owned()).zip(dwords));
                }
            },
        }
        Ok(())
    }

    fn cell_widths(&self, register: &Register) -> Read<impl Iterator<Item = Width> + use<>> {
        let bits = self.bits(register)?;
        Ok((0..bits).step_by(32).map(move |at| (bits - at).min(32) as Width))
    }

    pub(super) fn new_cells(&mut self, register: &Register) -> Read<Cells> {
        let bank = self.bank(register);
        Ok(self.cell_widths(register)?.map(|width| self.local(width, bank)).collect())
    }

    /// A cell that holds `term`. It is an old one if that behaves the same.
    pub(super) fn assign(&mut self, term: TermId, bank: Bank) -> Cell {
        let width = self.terms[term].width;
        match self.terms[term].op {
            Op::Constant(value) => return self.cell(width, bank, Origin::Constant(value)),
            Op::Variable(number) => {
                let old = &self.program[Cell(number)];
                let is_fixed = old.bank == Bank::Scalar && !matches!(old.origin, Origin::Block(_));
                if (old.bank == bank || is_fixed) && old.origin != Origin::Wave {
                    return Cell(number);
                }
            }
            _ => {}
        }
        let cell = self.local(width, bank);
        self.push(Action::Assign { cell, value: self.formula(term), vague: None });
        cell
    }

    pub(super) fn dwords(&mut self, register: &Register) -> Read<Pieces> {
        Ok(self.held(register)?.cells.into_iter().map(|cell| self.term(cell)).collect())
    }

    /// Like `dwords`, but for a 16-bit copy of a dword in the source, the whole dword.
    ///
    /// With true16, SelectionDAG gives some 32-bit values a 16-bit class, and relies on llc to coalesce the
    /// copies. The selected code must keep the high half, and may not rely on that itself.
    fn read_with_high_half(&mut self, register: &Register) -> Read<Pieces> {
        match register.as_virtual().and_then(|number| self.narrowed_dwords.get(&number)) {
            Some(&dword) => Ok(Pieces::from([self.term(dword)])),
            None => self.dwords(register),
        }
    }

    /// `width` bits of `pieces`, from bit `offset`. Those past the end are undefined.
    pub(super) fn slice(&mut self, pieces: &[TermId], offset: u32, width: Width) -> TermId {
        let (end, mut start, mut whole) = (offset + u32::from(width), 0, None);
        let mut append = |reader: &mut Self, high| {
            whole = Some(whole.map_or(high, |low| reader.op(Primitive::Concat, &[high, low])));
        };
        for &piece in pieces {
            let own = self.terms[piece].width;
            let (from, to) = (start.max(offset), end.min(start + u32::from(own)));
            if from < to {
                let amount = self.terms.constant((from - start).into(), own);
                let shifted = self.op(Primitive::Lshr, &[piece, amount]);
                let part = self.terms.resize(shifted, (to - from) as Width);
                append(self, part);
            }
            start += u32::from(own);
        }
        if start < end {
            let rest = self.undefined((end - start.max(offset)) as Width);
            append(self, rest);
        }
        whole.unwrap_or_else(|| self.undefined(width))
    }

    /// Cuts `bits` bits of `pieces`, from bit `offset`, into dwords.
    pub(super) fn cut(&mut self, pieces: &[TermId], offset: u32, bits: u32) -> Pieces {
        (0..bits)
            .step_by(32)
            .map(|at| self.slice(pieces, offset + at, (bits - at).min(32) as Width))
            .collect()
    }

    /// The low bits of a register, an immediate or a symbol.
    pub(super) fn value(&mut self, operand: Option<&Operand>, width: Width) -> Read<TermId> {
        let pieces = match operand.ok_or("an operand is missing")? {
            Operand::Register(register) => self.read_with_high_half(register)?,
            &Operand::Immediate(value) => return Ok(self.terms.constant(value as u128, width)),
            &Operand::Constant { bits, .. } => return Ok(self.terms.constant(bits, width)),
            Operand::Other(text) if text.contains("stack.") => {
                [self.stack_address(text)].into_iter().collect()
            }
            Operand::Other(text) => self.symbol(text, width.div_ceil(32)),
            _ => return Err("an operand is not a value".into()),
        };
        Ok(self.slice(&pieces, 0, width))
    }

    pub(super) fn symbol(&mut self, text: &str, dwords: u8) -> Pieces {
        let dword = |index| {
            let cell = self.input(&format!("dword {index} of {text}"), Bank::Scalar);
            self.program.cells[cell.index()].pointer = true;
            self.term(cell)
        };
        (0..dwords).map(dword).collect()
    }

    fn stack_address(&mut self, text: &str) -> TermId {
        let text = without_label(text);
        let id = text.strip_prefix("%stack.").and_then(|number| number.parse().ok());
        let object = self.frame.stack.iter().find(|object| !object.fixed && Some(object.id) == id);
        if !self.program.inputs.contains_key(text) {
            let misaligned = object.map_or(0, |object| object.alignment.max(1) - 1) & 0xffff;
            self.program.zeros.push((text.to_owned(), BEYOND_SCRATCH | u128::from(misaligned)));
        }
        let cell = self.input(text, Bank::Scalar);
        self.program.cells[cell.index()].pointer = true;
        self.term(cell)
    }

    /// This lane's bit of a mask, or a generic boolean.
    pub(super) fn lane(&mut self, operand: &Operand) -> Read<TermId> {
        if let Operand::Register(register) = operand {
            if register.name == RegName::Physical(self.semantics.target.wave_register("exec")) {
                return Ok(self.term(Cell::EXEC));
            }
            let held = self.held(register)?;
            let boolean = held.cells.first().copied().filter(|&cell| self.program[cell].width == 1);
            if let Some(cell) = boolean.or(held.lane) {
                return Ok(self.term(cell));
            }
        }
        let size = self.wave_size();
        let whole = self.value(Some(operand), size)?;
        if let Some(bits) = self.terms.value(whole).filter(|&bits| bits == 0 || bits == mask(size)) {
            return Ok(self.terms.constant(bits, 1));
        }
        Ok(self.extract_lane_bit(whole))
    }

    pub(super) fn extract_lane_bit(&mut self, mask: TermId) -> TermId {
        let lane = self.term(Cell::LANE);
        let lane = self.terms.resize(lane, self.wave_size());
        let shifted = self.op(Primitive::Lshr, &[mask, lane]);
        self.terms.resize(shifted, 1)
    }

    pub(super) fn across(&mut self, name: &str, operands: &[TermId], width: Width, bank: Bank) -> TermId {
        let cell = self.local(width, bank);
        let operands = operands.iter().map(|&operand| self.formula(operand)).collect();
        self.push(Action::Across { cell, name: name.to_owned(), operands });
        self.term(cell)
    }

    /// The mask of the active lanes where `bit` holds.
    pub(super) fn ballot(&mut self, bit: TermId) -> Held {
        let (active, size) = (self.term(Cell::EXEC), self.wave_size());
        let masked = self.op(Primitive::And, &[bit, active]);
        let lane = self.assign(masked, Bank::Mask);
        let bit = self.term(lane);
        let whole = self.across(BALLOT, &[bit], size, Bank::Scalar);
        let cells =
            self.cut(&[whole], 0, size.into()).into_iter().map(|dword| self.assign(dword, Bank::Scalar));
        Held { cells: cells.collect(), lane: Some(lane), clean_in: Some(self.site.0) }
    }

    /// Puts the low bits of `pieces` in cells like those of `register`.
    pub(super) fn fill(&mut self, register: &Register, pieces: &[TermId]) -> Read<Held> {
        let (bank, mut pieces) = (self.bank(register), Pieces::from(pieces));
        // A piece that is cut in two is computed once, and one that is padded can be matched alone.
        let bits = self.bits(register)?;
        for piece in &mut pieces {
            if u32::from(self.terms[*piece].width) != bits.min(32) && !self.terms[*piece].operands.is_empty()
            {
                let cell = self.assign(*piece, bank);
                *piece = self.term(cell);
            }
        }
        Ok(Held::new(self.cut(&pieces, 0, bits).into_iter().map(|dword| self.assign(dword, bank)).collect()))
    }

    pub(super) fn define(&mut self, register: &Register, pieces: &[TermId]) -> Read<bool> {
        let held = self.fill(register, pieces)?;
        self.hold(register, held).map(|()| true)
    }

    pub(super) fn moves(&mut self, instruction: &'a Instruction) -> Read<bool> {
        let operands = explicit(instruction);
        let mut pieces = Pieces::new();
        let parts = match instruction.name() {
            "IMPLICIT_DEF" | "G_IMPLICIT_DEF" => {
                let held = self.undefined_like(result(instruction)?)?;
                return self.hold(result(instruction)?, held).map(|()| true);
            }
            "COPY" | "V_READFIRSTLANE_B32" => return self.copy(result(instruction)?, operands),
            "REG_SEQUENCE" => operands,
            "INSERT_SUBREG" => {
                pieces = self.dwords(register(operands, 0)?)?;
                &operands[1..]
            }
            _ => return Ok(false),
        };
        for pair in parts.chunks(2) {
            let [Operand::Register(part), Operand::Other(index)] = pair else {
                return Err("expected a register and a subregister index".into());
            };
            let index = index.trim_start_matches("%subreg.");
            if let Some(offset) = half_offset(index) {
                let dword = offset as usize / 32;
                while pieces.len() <= dword {
                    pieces.push(self.undefined(32));
                }
                let mut halves = [0, 16].map(|at| self.slice(&[pieces[dword]], at, 16));
                halves[offset as usize % 32 / 16] = self.value(Some(&pair[0]), 16)?;
                pieces[dword] = self.slice(&halves, 0, 32);
                continue;
            }
            let range = dword_range(index)?;
            while pieces.len() < range.end {
                pieces.push(self.undefined(32));
            }
            let dwords = self.read_with_high_half(part)?;
            pieces[range.clone()].copy_from_slice(&self.cut(&dwords, 0, 32 * range.len() as u32));
        }
        self.define(result(instruction)?, &pieces)
    }

    fn copy(&mut self, to: &Register, operands: &[Operand]) -> Read<bool> {
        let from = register(operands, 0)?;
        let (old, is_generic) = (self.held(from)?, self.type_of(from).is_some());
        let is_boolean = old.cells.first().is_some_and(|&cell| self.program[cell].width == 1);
        if is_boolean && is_generic && self.type_of(to).is_none() && self.could_be_mask(to)? {
            let bit = self.lane(&operands[0])?;
            let held = self.ballot(bit);
            return self.hold(to, held).map(|()| true);
        }
        if from.as_virtual().is_some_and(|number| self.unclean_masks.contains(&number)) {
            self.unclean_masks.extend(to.as_virtual());
        }
        if self.bits(to)? == 1 && self.type_of(to).is_some() && self.bank(from) == Bank::Scalar {
            self.unclean_masks.extend(to.as_virtual().filter(|_| old.clean_in != Some(self.site.0)));
            let bit = self.lane(&operands[0])?;
            return self.define(to, &[bit]);
        }
        // llc makes these an `s_cselect` of 1 and 0, and a comparison with 0.
        let is_scc = |register: &Register| matches!(&register.name, RegName::Physical(name) if name == "scc");
        if is_scc(from) && !is_scc(to) && self.bits(to)? == 32 {
            let bit = self.value(operands.first(), 1)?;
            let dword = self.terms.resize(bit, 32);
            return self.define(to, &[dword]);
        }
        if is_scc(to) && !is_boolean && self.bits(from)? == 32 {
            let pair = [self.value(operands.first(), 32)?, self.terms.constant(0, 32)];
            let bit = self.apply("ne", &pair, 1)?;
            return self.define(to, &[bit]);
        }
        if is_boolean != (self.bits(to)? == 1) {
            return Err("a copy between a condition and a wider register has no model".into());
        }
        let narrowed = from.as_virtual().and_then(|number| self.narrowed_dwords.get(&number));
        let cells = narrowed.map_or(old.cells.clone(), |&dword| Cells::from([dword]));
        if let (&[dword], Some(number)) = (&cells[..], to.as_virtual())
            && self.is_source
            && self.type_of(to).is_none()
            && (self.program[dword].width, self.bits(to)?) == (32, 16)
        {
            self.narrowed_dwords.insert(number, dword);
        }
        let pieces: Pieces = cells.iter().map(|&cell| self.term(cell)).collect();
        let mut held = self.fill(to, &pieces)?;
        if self.could_be_mask(to)? && held.cells.len() == old.cells.len() {
            (held.lane, held.clean_in) = (old.lane, old.clean_in);
        }
        self.hold(to, held).map(|()| true)
    }
}
