//! A scalar register as a boolean for each lane.

use super::{Raised, Raiser, View, is_exec};
use crate::mir::{Operand, Type, VReg, VRegInfo};
use crate::target::Place;

impl Raiser<'_> {
    /// The current instruction's name without its size, if that is the wave's.
    fn stem_of<'i>(&self, opcode: &'i str) -> Option<&'i str> {
        opcode.strip_suffix(if self.decoder.target.wave_size() == 32 { "_B32" } else { "_B64" })
    }

    /// An operand's bit for each lane.
    pub(super) fn lanes(&mut self, operand: &Operand) -> Raised<VReg> {
        match operand {
            Operand::Immediate(0) => Ok(self.constant(0, 1)),
            Operand::Immediate(-1) => Ok(self.constant(1, 1)),
            _ if is_exec(operand) => Ok(self.constant(1, 1)),
            Operand::Register(register) if register.subreg.is_none() => {
                let register = register.as_virtual().ok_or("a lane mask is in a physical register")?;
                Ok(self.view(self.origin(register), View::Lanes))
            }
            Operand::Immediate(_) => Ok(self.as_lanes(operand.clone())),
            _ => {
                let number = self.number(operand)?;
                Ok(self.as_lanes(number.into()))
            }
        }
    }

    /// The lifter takes a boolean that a scalar instruction defines for a whole lane mask.
    fn as_lanes(&mut self, number: Operand) -> VReg {
        let wave = self.decoder.target.wave_size();
        let lanes =
            self.out.declare(VRegInfo { class: Some(format!("sreg_{wave}")), ty: Some(Type::scalar(1)) });
        self.write(&format!("S_MOV_B{wave}"), Some(lanes), vec![number]);
        lanes
    }

    pub(super) fn write_lanes(&mut self, register: VReg) -> Raised {
        let holder = self.view(register, View::Lanes);
        if self.current().is_phi() {
            return self.write_phi(holder, View::Lanes);
        }
        let lanes = match self.computed_lanes(register)? {
            Some(lanes) => lanes,
            None => {
                let number = self.view(register, View::Number);
                self.converting = true;
                self.as_lanes(number.into())
            }
        };
        self.write("COPY", Some(holder), vec![lanes.into()]);
        Ok(())
    }

    /// `None` if the current instruction does not work lane by lane.
    fn computed_lanes(&mut self, register: VReg) -> Raised<Option<VReg>> {
        let instruction = self.current();
        let Some(decoded) = self.decode(instruction) else {
            return Ok(match (instruction.opcode.as_str(), instruction.operands.first()) {
                ("IMPLICIT_DEF", _) => Some(self.compute("G_IMPLICIT_DEF", 1, Vec::new())),
                ("COPY", Some(from)) if is_exec(from) => Some(self.constant(1, 1)),
                _ => None,
            });
        };
        let (place, function) = decoded.result(register).ok_or("one of its results has no model")?;
        let own = instruction.defs.first().and_then(|def| def.as_virtual());
        match (place, own) {
            (Place::Scc, Some(mask)) if self.is_clear_outside_exec(mask) => {
                self.converting = true;
                return self.any(mask).map(Some);
            }
            (Place::Scc | Place::Mask, _) => return self.call(function, &decoded).map(Some),
            _ => {}
        }
        let Some(stem) = self.stem_of(&instruction.opcode) else { return Ok(None) };
        let logic = self.decoder.rules.function(&format!("{stem}.mask"));
        if logic.is_none() && !matches!(stem, "S_MOV" | "S_NOT") {
            return Ok(None);
        }
        let operands: Vec<_> =
            decoded.arguments.iter().map(|it| self.lanes(it.operand)).collect::<Raised<_>>()?;
        Ok(Some(match (stem, &operands[..], logic) {
            ("S_CSELECT", &[yes, no, condition], _) => {
                self.compute("G_SELECT", 1, [condition, yes, no].map(Operand::from).into())
            }
            (_, _, Some(logic)) => self.apply(logic, operands.into_iter().map(Operand::from).collect())?,
            ("S_NOT", ..) => self.not(operands[0]),
            _ => operands[0],
        }))
    }

    /// Whether a register has zeros for the lanes that are inactive at the current instruction.
    pub(super) fn is_clear_outside_exec(&self, register: VReg) -> bool {
        let register = self.origin(register);
        let definition = self.definition(register);
        let is_compare = |place| place == Place::Mask;
        self.definitions[&register].0 == self.site.0
            && match self.stem_of(&definition.opcode) {
                Some("S_AND") => definition.operands.iter().any(is_exec),
                Some("S_ANDN2") => definition.operands.first().is_some_and(is_exec),
                _ => self
                    .decode(definition)
                    .and_then(|it| it.result(register))
                    .is_some_and(|it| is_compare(it.0)),
            }
    }

    /// A number belongs to each lane once it is lifted, so none may collect bits as lanes pass by.
    pub(super) fn refuse_merges(&self) -> Raised {
        let instruction = self.current();
        let reads_exec = |register| self.definition(self.origin(register)).operands.iter().any(is_exec);
        let merges = if instruction.is_phi() {
            let block = self.flow.numbered(self.source.blocks[self.site.0].number);
            block.is_some_and(|block| self.flow[block].divergent_join)
                && instruction.virtual_uses().any(reads_exec)
        } else {
            instruction.operands.iter().any(is_exec)
                && instruction.opcode != "COPY"
                && self.stem_of(&instruction.opcode) != Some("S_AND")
        };
        if merges { Err("it merges lane masks for a reader that takes a number".into()) } else { Ok(()) }
    }
}
