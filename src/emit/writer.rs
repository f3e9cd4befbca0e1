//! Makes registers and appends instructions.

use std::collections::BTreeMap;

use crate::mir::{Block, Instruction, MemoryOperand, Operand, Register, Type, VReg, VRegInfo};
use crate::target::{Place, Target};

pub struct Writer<'t> {
    pub target: &'t Target,
    pub uses_whole_quad_mode: bool,
    /// The function has a kill or a demote, so the set of live lanes can change.
    pub(super) kills_lanes: bool,
    pub(super) registers: BTreeMap<VReg, VRegInfo>,
    pub(super) block: Block,
    /// The blocks that the current source block has been split into before this one.
    pub(super) earlier: Vec<Block>,
    pub(super) unused_number: u32,
    /// The `debug-location` that new instructions get.
    pub(super) location: Option<&'t String>,
}

/// An instruction that is being written. Its explicit operands go before the implicit ones.
pub struct Line<'w>(&'w mut Instruction);

impl From<VReg> for Operand {
    fn from(register: VReg) -> Self {
        Self::Register(Register::virt(register))
    }
}

impl From<i64> for Operand {
    fn from(value: i64) -> Self {
        Self::Immediate(value)
    }
}

impl From<&Operand> for Operand {
    fn from(operand: &Operand) -> Self {
        operand.clone()
    }
}

/// The name of the subregister of `words` dwords from dword `first`.
fn subregister(first: u32, words: u32) -> String {
    (first..first + words).map(|word| format!("sub{word}")).collect::<Vec<_>>().join("_")
}

impl<'t> Writer<'t> {
    pub(super) fn new(target: &'t Target, unused_number: u32, uses_whole_quad_mode: bool) -> Self {
        Self {
            target,
            uses_whole_quad_mode,
            kills_lanes: false,
            registers: BTreeMap::new(),
            block: Block::default(),
            earlier: Vec::new(),
            unused_number,
            location: None,
        }
    }

    pub fn declare(&mut self, class: Option<String>, ty: Option<Type>) -> VReg {
        let register = VReg(self.registers.len() as u32);
        self.registers.insert(register, VRegInfo { class, ty });
        register
    }

    pub fn fresh(&mut self, place: Place, words: u32) -> VReg {
        self.declare(Some(self.target.register_class(place, words)), None)
    }

    pub fn push(&mut self, instruction: Instruction) -> Line<'_> {
        self.block.instructions.push(Instruction { line: 0, ..instruction });
        Line(self.block.instructions.last_mut().expect("an instruction was just pushed"))
    }

    pub fn op(&mut self, opcode: impl Into<String>) -> Line<'_> {
        let attachments = self.location.into_iter().cloned().collect();
        self.push(Instruction { opcode: opcode.into(), attachments, ..Instruction::default() })
    }

    /// A scalar instruction on lane masks, such as `S_AND`, at the width of the wave.
    pub fn mask_op(&mut self, stem: &str) -> Line<'_> {
        self.op(format!("{stem}_B{}", self.target.wave_size()))
    }

    /// The active lanes, as an explicit operand.
    pub fn exec(&self) -> Operand {
        Operand::Register(Register::physical(&self.target.wave_register("exec")))
    }

    /// Whether a lane mask is known to have no bit of an inactive lane, because a compare just made it.
    pub fn is_fresh_compare(&self, mask: &Operand) -> bool {
        let mut since =
            self.block.instructions.iter().rev().take_while(|it| !it.writes("exec") && !it.kills_lanes());
        let made =
            since.find(|instruction| instruction.virtual_defs().any(|def| Some(def) == mask.as_virtual()));
        made.is_some_and(|instruction| instruction.opcode.starts_with("V_CMP_"))
    }

    /// Returns `mask` with zeros for the inactive lanes. May clobber SCC.
    pub fn clear_inactive_lanes(&mut self, mask: &Operand) -> Operand {
        if self.is_fresh_compare(mask) {
            return mask.clone();
        }
        let (cleared, exec) = (self.fresh(Place::Mask, 1), self.exec());
        self.mask_op("S_AND").def(cleared).arg(mask).arg(exec).clobbers("scc");
        cleared.into()
    }

    /// Returns a mask of active lanes in which every register in scope is defined. May clobber SCC.
    ///
    /// llc may run a definition in exact mode and its use in whole quad mode, so helper lanes are excluded. If
    /// only they are active, a result matters only to a derivative, and llc then defines the operands there too.
    pub fn write_defined_lanes(&mut self) -> Operand {
        let exec = self.exec();
        if !self.uses_whole_quad_mode {
            return exec;
        }
        let [live, active, lanes] = [(); 3].map(|()| self.fresh(Place::Mask, 1));
        // llc may move or delete SI_PS_LIVE. It keeps an unused SI_LIVE_MASK, which its verifier then rejects.
        match self.kills_lanes {
            true => self.op("SI_LIVE_MASK").def(live).reads("exec"),
            false => self.op("SI_PS_LIVE").def(live),
        };
        self.mask_op("S_AND").def(active).arg(live).arg(&exec).writes("scc");
        self.mask_op("S_CSELECT").def(lanes).arg(active).arg(exec).reads("scc");
        lanes.into()
    }

    pub fn copy(&mut self, to: VReg, from: impl Into<Operand>) {
        self.op("COPY").def(to).arg(from);
    }

    /// Copies an SGPR to a VGPR in a loop that lanes leave at different times. The copy is what keeps
    /// each lane's value, and `implicit $exec` stops llc from folding it into readers after the loop.
    pub fn copy_to_active_lanes(&mut self, to: VReg, from: VReg) {
        let exec = self.target.wave_register("exec");
        self.op("COPY").def(to).arg(from).reads(&exec);
    }

    pub fn copy_to_physical(&mut self, name: &str, from: impl Into<Operand>) {
        self.op("COPY").def_physical(name).arg(from);
    }

    pub fn undefined(&mut self, place: Place, words: u32) -> VReg {
        let register = self.fresh(place, words);
        self.op("IMPLICIT_DEF").def(register);
        register
    }

    /// Some dwords of a wider register.
    pub fn part(&mut self, whole: VReg, place: Place, first: u32, words: u32) -> VReg {
        let part = self.fresh(place, words);
        let subreg = Some(subregister(first, words));
        self.copy(part, Operand::Register(Register { subreg, ..Register::virt(whole) }));
        part
    }

    pub fn fresh_half(&mut self) -> VReg {
        self.declare(Some("vgpr_16".into()), None)
    }

    pub fn half(&mut self, whole: VReg, high: bool) -> VReg {
        let (half, subreg) = (self.fresh_half(), Some(if high { "hi16" } else { "lo16" }.into()));
        self.copy(half, Operand::Register(Register { subreg, ..Register::virt(whole) }));
        half
    }

    /// Defines a VGPR of which only the low half matters.
    pub fn widen_half(&mut self, whole: VReg, low: VReg) {
        let high = self.fresh_half();
        self.op("IMPLICIT_DEF").def(high);
        self.join_halves(whole, [low, high]);
    }

    pub(super) fn join_halves(&mut self, whole: VReg, [low, high]: [VReg; 2]) {
        let index = |name| Operand::Other(format!("%subreg.{name}"));
        self.op("REG_SEQUENCE").def(whole).args([low.into(), index("lo16"), high.into(), index("hi16")]);
    }

    /// Joins registers, each given with its first dword and its size. The gaps are undefined.
    pub fn join(&mut self, place: Place, words: u32, pieces: &[(u32, u32, VReg)]) -> VReg {
        match pieces {
            [] => return self.undefined(place, words),
            &[(0, size, register)] if size == words => return register,
            _ => {}
        }
        let mut operands = Vec::new();
        let mut word = 0;
        while word < words {
            let found = pieces.iter().find(|piece| piece.0 == word).copied();
            let (_, size, register) = found.unwrap_or_else(|| (word, 1, self.undefined(place, 1)));
            operands
                .extend([register.into(), Operand::Other(format!("%subreg.{}", subregister(word, size)))]);
            word += size;
        }
        let whole = self.fresh(place, words);
        self.op("REG_SEQUENCE").def(whole).args(operands);
        whole
    }

    /// The first active lane of a VGPR, in an SGPR.
    pub fn first_lane(&mut self, vector: VReg, words: u32) -> VReg {
        self.read_lane(vector, words, None)
    }

    /// Moves a uniform value from a VGPR to an SGPR. In whole quad mode this clobbers SCC.
    pub(super) fn read_uniform(&mut self, vector: VReg, words: u32) -> VReg {
        let lane_index = self.uses_whole_quad_mode.then(|| {
            let (lanes, index) = (self.write_defined_lanes(), self.fresh(Place::Sgpr, 1));
            self.mask_op("S_FF1_I32").def(index).arg(lanes);
            index
        });
        self.read_lane(vector, words, lane_index)
    }

    /// Without `lane_index`, reads the first active lane.
    fn read_lane(&mut self, vector: VReg, words: u32, lane_index: Option<VReg>) -> VReg {
        let pieces: Vec<_> = (0..words)
            .map(|word| {
                let source = if words == 1 { vector } else { self.part(vector, Place::Vgpr, word, 1) };
                let scalar = self.fresh(Place::Sgpr, 1);
                match lane_index {
                    Some(index) => self.op("V_READLANE_B32").def(scalar).arg(source).arg(index),
                    None => self.op("V_READFIRSTLANE_B32").def(scalar).arg(source).reads("exec"),
                };
                (word, 1, scalar)
            })
            .collect();
        self.join(Place::Sgpr, words, &pieces)
    }
}

impl Line<'_> {
    pub fn def(self, register: VReg) -> Self {
        self.defs(&[register])
    }

    pub fn defs(self, registers: &[VReg]) -> Self {
        self.0.defs.extend(registers.iter().copied().map(Register::virt));
        self
    }

    pub fn def_physical(self, name: &str) -> Self {
        self.0.defs.push(Register::physical(name));
        self
    }

    /// Keeps the first result out of the registers that the instruction reads.
    pub fn early_clobber(self, wanted: bool) -> Self {
        if let Some(def) = self.0.defs.first_mut().filter(|_| wanted) {
            def.flags.push("early-clobber".into());
        }
        self
    }

    pub fn arg(self, operand: impl Into<Operand>) -> Self {
        self.args([operand])
    }

    pub fn args(self, operands: impl IntoIterator<Item = impl Into<Operand>>) -> Self {
        self.0.operands.extend(operands.into_iter().map(Into::into));
        self
    }

    fn implicit(self, flags: &[&str], name: &str) -> Self {
        let flags = flags.iter().map(|&flag| flag.into()).collect();
        self.arg(Operand::Register(Register { flags, ..Register::physical(name) }))
    }

    pub fn reads(self, name: &str) -> Self {
        self.implicit(&["implicit"], name)
    }

    /// Reads a part of a tuple that only the running program knows.
    pub fn reads_all_of(self, tuple: VReg) -> Self {
        self.arg(Operand::Register(Register { flags: vec!["implicit".into()], ..Register::virt(tuple) }))
    }

    pub fn writes(self, name: &str) -> Self {
        self.implicit(&["implicit-def"], name)
    }

    /// Writes a register that nothing reads. llc moves an instruction only if it knows that.
    pub fn clobbers(self, name: &str) -> Self {
        self.implicit(&["implicit-def", "dead"], name)
    }

    /// Reads the floating-point mode, in a function that has no use for exceptions.
    pub fn reads_mode(self) -> Self {
        self.0.flags.push("nofpexcept".into());
        self.reads("mode")
    }

    /// Keeps the metadata of the instruction that this one replaces, such as a fence's address spaces.
    pub fn like(self, source: &Instruction) -> Self {
        self.0.attachments.clone_from(&source.attachments);
        self
    }

    pub fn memory(self, accesses: &[MemoryOperand]) -> Self {
        self.0.memory = accesses.to_vec();
        self
    }
}
