//! Loads, stores and atomics, generic and selected, in one form.
//!
//! A plain access becomes one statement for each dword, so it does not matter how it was split.

use eggsel_verify::{Op, Primitive, TermId, Width};

use super::machine::{Destination, Rest};
use super::registers::Pieces;
use super::{Read, Reader, explicit, immediate, register, result};
use crate::mir::{Instruction, MemoryOperand, Operand, Register};
use crate::validate::program::{Access, Action, Bank, Leeway, Reach, Space, Stability};

#[derive(Clone, Copy, PartialEq)]
enum Extension {
    Any,
    Zero,
    Sign,
}

/// What an opcode does at its address.
#[derive(Clone, Copy)]
enum Verb<'n> {
    Load(u32, Extension),
    Store(u32),
    /// By its name in global memory.
    Atomic(&'n str),
}

/// Each integer atomic's generic name, its name in global memory, and its name and type in LDS.
const ATOMICS: [(&str, &str, &str); 11] = [
    ("G_ATOMICRMW_ADD", "ADD", "ADD_U"),
    ("G_ATOMICRMW_SUB", "SUB", "SUB_U"),
    ("G_ATOMICRMW_AND", "AND", "AND_B"),
    ("G_ATOMICRMW_OR", "OR", "OR_B"),
    ("G_ATOMICRMW_XOR", "XOR", "XOR_B"),
    ("G_ATOMICRMW_MIN", "SMIN", "MIN_I"),
    ("G_ATOMICRMW_MAX", "SMAX", "MAX_I"),
    ("G_ATOMICRMW_UMIN", "UMIN", "MIN_U"),
    ("G_ATOMICRMW_UMAX", "UMAX", "MAX_U"),
    ("G_ATOMICRMW_XCHG", "SWAP", "WRXCHG_B"),
    ("G_AMDGPU_ATOMIC_CMPXCHG", "CMPSWAP", "CMPSWAP_"),
];

/// Reads the words of an opcode that follow its family, such as `LOAD` and `DWORDX2`.
fn verb<'n>(action: &str, what: &'n str) -> Option<Verb<'n>> {
    let (bits, extension) = match what {
        "UBYTE" | "BYTE" | "U8" | "B8" => (8, Extension::Zero),
        "SBYTE" | "I8" => (8, Extension::Sign),
        "USHORT" | "SHORT" | "U16" | "B16" => (16, Extension::Zero),
        "SSHORT" | "I16" => (16, Extension::Sign),
        "DWORD" | "B32" => (32, Extension::Any),
        "B64" | "B96" | "B128" => (what[1..].parse().ok()?, Extension::Any),
        _ if action == "ATOMIC" => {
            return ATOMICS.iter().any(|names| names.1 == what).then_some(Verb::Atomic(what));
        }
        _ => (32 * u32::from(what.strip_prefix("DWORDX")?.parse::<u8>().ok()?), Extension::Any),
    };
    match action {
        "LOAD" | "READ" | "READ2" => Some(Verb::Load(bits, extension)),
        "STORE" | "WRITE" | "WRITE2" => Some(Verb::Store(bits)),
        _ => None,
    }
}

/// One decoded instruction.
struct Transfer<'n> {
    verb: Verb<'n>,
    space: Space,
    /// A paired LDS access has two. For a buffer it is the fixed offset.
    addresses: Pieces,
    /// The parts of a buffer's address that come before that.
    base: Pieces,
    data: Pieces,
    /// For a load that fills half a register.
    half: Option<Destination>,
}

impl<'n> Transfer<'n> {
    fn new(verb: Verb<'n>, space: Space, addresses: &[TermId], data: Pieces) -> Self {
        Self { verb, space, addresses: addresses.into(), base: Pieces::new(), data, half: None }
    }
}

impl<'a> Reader<'a> {
    pub(super) fn memory(&mut self, instruction: &'a Instruction) -> Read<bool> {
        let mut words: Vec<_> = instruction.opcode.split('_').collect();
        let [is_short, is_high, is_true16] = ["D16", "HI", "t16"].map(|word| words.contains(&word));
        words.retain(|word| !matches!(*word, "D16" | "HI" | "t16"));
        let mut operands = explicit(instruction);
        let mut kept = None;
        if is_short && !is_true16 && !instruction.defs.is_empty() {
            let Some((old, others)) = operands.split_last() else { return Ok(false) };
            (kept, operands) = (Some(old), others);
        }
        let transfer = match words[..] {
            ["G", "AMDGPU", "BUFFER", ..] | ["BUFFER", ..] => self.buffer(instruction, operands, &words)?,
            ["G", ..] => self.generic_transfer(instruction)?,
            ["DS", ..] => self.local_transfer(operands, &words[1..])?,
            [family @ ("FLAT" | "GLOBAL" | "SCRATCH" | "S"), action, what, ref form @ ..] => {
                match verb(action, what) {
                    Some(verb) => self.machine_transfer(instruction, operands, family, verb, form)?,
                    None => None,
                }
            }
            _ => None,
        };
        let Some(mut transfer) = transfer else { return Ok(false) };
        let offset = if is_high { 16 } else { 0 };
        if let Some(old) = kept {
            transfer.half =
                Some(Destination { offset, bits: 16, rest: Rest::Kept(self.value(Some(old), 32)?) });
        } else if is_high {
            transfer.data = self.cut(&transfer.data, offset, 16);
        }
        self.transfer(instruction, transfer).map(|()| true)
    }

    fn generic_transfer(&mut self, instruction: &Instruction) -> Read<Option<Transfer<'static>>> {
        let bits = instruction.memory.first().and_then(|access| access.bits);
        let Some(bits) =
            bits.filter(|bits| matches!(bits, 8 | 16) || bits % 32 == 0 && (32..=4096).contains(bits))
        else {
            return Ok(None);
        };
        let (verb, pointer, data) = match instruction.opcode.as_str() {
            "G_LOAD" => (Verb::Load(bits, Extension::Any), 0, None),
            "G_ZEXTLOAD" => (Verb::Load(bits, Extension::Zero), 0, None),
            "G_SEXTLOAD" => (Verb::Load(bits, Extension::Sign), 0, None),
            "G_STORE" => (Verb::Store(bits), 1, Some(0)),
            opcode => match ATOMICS.iter().find(|names| names.0 == opcode) {
                Some(names) => (Verb::Atomic(names.1), 0, Some(1)),
                None => return Ok(None),
            },
        };
        let operands = instruction.arguments();
        let (space, width) = match self.type_of(register(operands, pointer)?).and_then(|ty| ty.address_space)
        {
            Some(0) => (Space::Flat, 64),
            Some(1 | 4) => (Space::Global, 64),
            Some(3) => (Space::Local, 32),
            Some(5) => (Space::Private, 32),
            _ => return Ok(None),
        };
        let address = self.value(operands.get(pointer), width)?;
        let data = data.map_or(Ok(Pieces::new()), |index| self.dwords(register(operands, index)?))?;
        Ok(Some(Transfer::new(verb, space, &[address], data)))
    }

    fn machine_transfer<'n>(
        &mut self,
        instruction: &Instruction,
        operands: &[Operand],
        family: &str,
        verb: Verb<'n>,
        form: &[&str],
    ) -> Read<Option<Transfer<'n>>> {
        let form: Vec<_> =
            form.iter().copied().filter(|word| !matches!(*word, "ec" | "RTN" | "X2")).collect();
        let mut operands: Vec<_> = operands.iter().collect();
        // An atomic's cache policy asks for the old value. Any other policy has no model.
        let returns = matches!(verb, Verb::Atomic(_)) && !instruction.defs.is_empty();
        if operands.pop() != Some(&Operand::Immediate(returns.into())) || operands.len() < 2 {
            return Ok(None);
        }
        let mut data = Pieces::new();
        if !matches!(verb, Verb::Load(..)) {
            let stored = operands.remove(usize::from(family != "SCRATCH"));
            data = self.dwords(stored.as_register().ok_or("its data is not a register")?)?;
            if (family, &form[..]) == ("GLOBAL", &["SADDR"][..]) && operands.len() > 1 {
                operands.swap(0, 1);
            }
        }
        let (function, space) = match (family, &form[..]) {
            ("FLAT", []) if operands.last() == Some(&&Operand::Immediate(0)) => {
                // Before gfx9, there is no other instruction for global memory.
                let is_global =
                    instruction.memory.first().is_some_and(|access| matches!(access.address_space, 1 | 4));
                ("FLAT", if is_global { Space::Global } else { Space::Flat })
            }
            ("GLOBAL", []) => ("GLOBAL", Space::Global),
            ("GLOBAL", ["SADDR"]) => ("GLOBAL_SADDR", Space::Global),
            ("SCRATCH", [] | ["SADDR"]) => ("SCRATCH", Space::Private),
            ("SCRATCH", ["SVS"]) => ("SCRATCH_SVS", Space::Private),
            // Before gfx8, the offset counts dwords.
            ("S", ["IMM"]) if self.semantics.target.has("gfx8-alu") => ("SMEM", Space::Global),
            ("S", ["SGPR", "IMM"]) => ("SMEM_SGPR", Space::Global),
            _ => return Ok(None),
        };
        if family == "S" && operands.iter().any(|operand| matches!(operand, Operand::Immediate(..0))) {
            return Ok(None);
        }
        let width = if space == Space::Private { 32 } else { 64 };
        let parts = operands
            .iter()
            .zip(0..)
            .map(|(operand, index)| self.value(Some(operand), if index == 0 { width } else { 32 }));
        let parts = parts.collect::<Read<Pieces>>()?;
        let address = self.apply(function, &parts, width)?;
        Ok(Some(Transfer::new(verb, space, &[address], data)))
    }

    /// Only the forms that do not check their address against M0.
    fn local_transfer(&mut self, operands: &[Operand], words: &[&'a str]) -> Read<Option<Transfer<'a>>> {
        let ([action, "RTN", what, "gfx9"] | [action, what, "gfx9"]) = *words else { return Ok(None) };
        let (action, stride) = action.strip_suffix("ST64").map_or((action, 1), |paired| (paired, 64));
        let atomic = ATOMICS.iter().find(|names| format!("{action}_{what}").starts_with(names.2));
        let Some(verb) = atomic.map(|names| Verb::Atomic(names.1)).or(verb(action, what)) else {
            return Ok(None);
        };
        let count = if action.ends_with('2') { 2 } else { 1 };
        let (scale, stored) = match verb {
            Verb::Load(bits, _) => (bits / 8, 0),
            Verb::Store(bits) => (bits / 8, count),
            Verb::Atomic(_) => (1, 1),
        };
        if operands.len() != stored + count + 2 || immediate(operands, stored + count + 1)? != 0 {
            return Ok(None);
        }
        let (base, mut addresses, mut data) =
            (self.value(operands.first(), 32)?, Pieces::new(), Pieces::new());
        for index in 1..=stored {
            data.extend(self.dwords(register(operands, index)?)?);
        }
        for index in 1..=count {
            let offset = u128::from(immediate(operands, stored + index)? as u16);
            let offset =
                self.terms.constant(offset * u128::from(if count == 2 { scale * stride } else { 1 }), 32);
            addresses.push(self.apply("DS", &[base, offset], 32)?);
        }
        // A pair of neighbours is one access of twice the size.
        let is_contiguous = (count, stride) == (2, 1)
            && immediate(operands, stored + 1)?.checked_add(1) == Some(immediate(operands, stored + 2)?);
        addresses.truncate(if is_contiguous { 1 } else { count });
        let verb = match verb {
            Verb::Load(bits, extension) if is_contiguous => Verb::Load(2 * bits, extension),
            Verb::Store(bits) if is_contiguous => Verb::Store(2 * bits),
            other => other,
        };
        Ok(Some(Transfer::new(verb, Space::Local, &addresses, data)))
    }

    fn transfer(
        &mut self,
        instruction: &Instruction,
        Transfer { verb, space, addresses, base, data, half }: Transfer,
    ) -> Read {
        let memory = &instruction.memory;
        let (bits, what) = match verb {
            Verb::Load(bits, _) => (bits, "load"),
            Verb::Store(bits) => (bits, "store"),
            Verb::Atomic(name) => (32 * data.len() as u32, name),
        };
        let total = bits * addresses.len() as u32;
        let data = self.cut(&data, 0, if matches!(verb, Verb::Load(..)) { 0 } else { total });
        let mut loaded = Pieces::new();
        if memory.iter().any(|access| access.volatile || access.atomic) || matches!(verb, Verb::Atomic(_)) {
            // llc takes the scope and the ordering from the memory operand.
            let ordering =
                memory.first().and_then(|access| access.text.split(" (").next()).unwrap_or_default();
            let name = format!("{what} of {total} bits in {space:?} memory {ordering})");
            let operands: Vec<_> = base.iter().chain(&addresses).chain(&data).copied().collect();
            let operands = operands.into_iter().map(|operand| self.formula(operand)).collect();
            let size = match verb {
                Verb::Store(_) => 0,
                Verb::Atomic("CMPSWAP") => total / 2,
                _ => total,
            };

            let results: Vec<_> = (0..size)
                .step_by(32)
                .map(|at| self.local((size - at).min(32) as Width, Bank::Vector))
                .collect();
            loaded.extend(results.iter().map(|&cell| self.term(cell)));
            self.push(Action::Effect { name, reach: Reach::Visible, operands, results });
        } else {
            let align = memory.first().map_or(1, |access| access.align.min(4) as u8);
            let promised = |is: fn(&MemoryOperand) -> bool| !memory.is_empty() && memory.iter().all(is);
            let stability = match promised(|access| access.invariant || access.address_space == 4) {
                true => Stability::Constant,
                false if promised(|access| access.no_clobber) => Stability::Unclobbered,
                false => Stability::Changing,
            };
            let dereferenceable = promised(|access| access.text.contains("dereferenceable "));
            // What is aligned as a block lies in one page.
            let block = match (&memory[..], addresses.len()) {
                ([access], 1) => access.align.min(4096) as u32,
                _ => 0,
            };
            let places =
                addresses.iter().flat_map(|&address| (0..bits).step_by(32).map(move |at| (address, at / 8)));
            for (index, (address, offset)) in places.enumerate() {
                let extent = (block.max(bits / 8) - offset) as u16;
                let offset = self.terms.constant(offset.into(), self.terms[address].width);
                let address = self.op(Primitive::Add, &[address, offset]);
                let access = Access {
                    space,
                    address: base.iter().chain([&address]).map(|&part| self.formula(part)).collect(),
                    bytes: (bits.min(32) / 8) as u8,
                    align,
                    extent,
                    dereferenceable,
                    stability,
                };
                if let Some(&value) = data.get(index) {
                    self.push(Action::Store { access, value: self.formula(value) });
                } else {
                    let cell = self.local(bits.min(32) as Width, self.bank(result(instruction)?));
                    if memory.iter().any(|access| access.text.contains("!range")) {
                        self.program.cells[cell.index()].leeway = Leeway::Bounded;
                    }
                    self.push(Action::Load { cell, access });
                    loaded.push(self.term(cell));
                }
            }
        }
        let Some(def) = instruction.defs.first() else { return Ok(()) };
        if let (Verb::Load(_, extension @ (Extension::Zero | Extension::Sign)), &[short]) =
            (verb, &loaded[..])
        {
            let width = self.bits(def)?.clamp(bits.min(32), 64) as Width;
            let extend = if extension == Extension::Sign { Primitive::Sext } else { Primitive::Zext };
            loaded[0] = self.terms.make(Op::Primitive(extend), width, &[short]);
        }
        if let (Some(half), Some(short)) = (half, loaded.first_mut()) {
            *short = self.place(*short, half);
        }
        self.define(def, &loaded).map(drop)
    }

    fn buffer<'n>(
        &mut self,
        instruction: &Instruction,
        operands: &[Operand],
        words: &[&'n str],
    ) -> Read<Option<Transfer<'n>>> {
        let stored = usize::from(instruction.defs.is_empty());
        let (data, rest) = operands.split_at(stored.min(operands.len()));
        let (verb, descriptor, lane_offset, wave_offset, offset, policy) = match (words, rest) {
            (
                &["G", _, _, action, ref size @ ..],
                [descriptor, _, lane, wave, offset, Operand::Immediate(policy), Operand::Immediate(0)],
            ) => {
                let dwords = instruction.memory.first().and_then(|access| access.bits).unwrap_or(0) / 32;
                let verb = match (action, size) {
                    ("LOAD", []) => Some(Verb::Load(32 * dwords, Extension::Any)),
                    ("STORE", []) => Some(Verb::Store(32 * dwords)),
                    (_, [size]) => verb(action, size),
                    _ => None,
                };
                (verb, descriptor, lane, wave, offset, policy & 0x1f)
            }
            (
                &["BUFFER", action, size, "OFFEN"] | &["BUFFER", action, size, "OFFEN", "exact"],
                [
                    lane,
                    descriptor,
                    wave,
                    offset,
                    Operand::Immediate(policy),
                    Operand::Immediate(swizzle @ 0..=1),
                ],
            ) if policy & !0x17 == 0 => {
                (verb(action, size), descriptor, lane, wave, offset, policy | swizzle << 3)
            }
            _ => return Ok(None),
        };
        let Some(verb @ (Verb::Load(bits @ 1..=128, _) | Verb::Store(bits @ 1..=128))) = verb else {
            return Ok(None);
        };
        let data = if stored == 1 { self.dwords(register(data, 0)?)? } else { Pieces::new() };
        let stack = Register::physical(&self.frame.scratch_descriptor);
        if descriptor.as_register().is_some_and(|it| it.name == stack.name)
            && (wave_offset, policy) == (&0.into(), 0)
        {
            let parts = [self.value(Some(lane_offset), 32)?, self.value(Some(offset), 32)?];
            // From gfx9 on, the register is not checked against the bounds by itself.
            let mode = if self.semantics.target.has("gfx9-alu") { "DS" } else { "SCRATCH" };
            return Ok(Some(Transfer::new(verb, Space::Private, &[self.apply(mode, &parts, 32)?], data)));
        }
        let descriptor = self.value(Some(descriptor), 128)?;
        let mut base = self.cut(&[descriptor], 0, 128);
        base.extend([self.value(Some(lane_offset), 32)?, self.value(Some(wave_offset), 32)?]);
        let (space, offset) =
            (Space::Buffer { bits: bits as u8, policy: policy as u8 }, self.value(Some(offset), 32)?);
        Ok(Some(Transfer { base, ..Transfer::new(verb, space, &[offset], data) }))
    }
}
