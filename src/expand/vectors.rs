//! Vector operations that the legalizer rejects, and the scalarization of elementwise ones.

use super::Expander;
use crate::mir::{Operand, VReg};

impl Expander<'_> {
    /// Applies `expand` to the operands of each element, and returns the results. A scalar operand of a vector
    /// operation is passed unchanged.
    pub(super) fn scalarize(
        &mut self,
        expand: impl Fn(&mut Self, &[VReg], u32) -> Option<Vec<VReg>>,
    ) -> Option<Vec<VReg>> {
        let types: Vec<_> =
            self.source.virtual_defs().map(|result| self.get_type(result)).collect::<Option<_>>()?;
        let first = *types.first()?;
        let operands = self.source.virtual_uses().map(|operand| self.split_into_elements(operand));
        let operands: Vec<_> = operands.collect::<Option<_>>()?;
        let mut elements = Vec::new();
        for index in 0..first.lanes as usize {
            let scalars: Vec<_> = operands.iter().map(|operand| operand[index % operand.len()]).collect();
            elements.push(expand(self, &scalars, first.lane_bits)?);
        }
        let gather = |(index, ty)| self.gather(elements.iter().map(|results| results[index]).collect(), ty);
        Some(types.into_iter().enumerate().map(gather).collect())
    }

    pub(super) fn split_into_elements(&mut self, value: VReg) -> Option<Vec<VReg>> {
        let ty = self.get_type(value)?;
        if ty.lanes == 1 {
            return Some(vec![value]);
        }
        let elements: Vec<_> = (0..ty.lanes).map(|_| self.declare(ty.to_element())).collect();
        self.write("G_UNMERGE_VALUES", &elements, [value.into()]);
        Some(elements)
    }

    /// Returns the result of the source instruction, which is not elementwise.
    pub(super) fn expand_vector(&mut self) -> Option<VReg> {
        let ty = self.get_type(self.source.virtual_defs().next()?)?;
        let operands: Vec<_> = self.source.virtual_uses().collect();
        match (self.source.opcode.as_str(), &operands[..], &self.source.operands[..]) {
            ("G_STEP_VECTOR", [], &[Operand::Constant { bits: step, .. }]) => {
                let elements = (0..ty.lanes).map(|index| {
                    let element = self.constant(64, i64::from(index) * step as i64);
                    self.build_resize(element, ty.lane_bits, false)
                });
                let elements = elements.collect();
                Some(self.gather(elements, ty))
            }
            ("G_INSERT_VECTOR_ELT", &[vector, inserted, index], _) if ty.lane_bits > 64 => {
                let elements =
                    self.split_into_elements(vector)?.into_iter().zip(0..).map(|(element, position)| {
                        let position = self.constant(self.get_width(index), position);
                        let is_replaced = self.build_compare("G_ICMP", "eq", index, position);
                        self.build_typed("G_SELECT", ty.to_element(), &[is_replaced, inserted, element])
                    });
                let elements = elements.collect();
                Some(self.gather(elements, ty))
            }
            (reduction @ ("G_VECREDUCE_FADD" | "G_VECREDUCE_FMUL"), &[vector], _) => {
                let opcode = reduction.replace("VECREDUCE_", "");
                let elements = self.split_into_elements(vector)?.into_iter();
                elements.reduce(|total, element| self.build_with_flags(&opcode, ty, &[total, element]))
            }
            _ => None,
        }
    }
}
