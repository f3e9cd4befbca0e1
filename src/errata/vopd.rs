//! On gfx11, a VOPD pair can read a stale value if the VGPRs of both src0 operands, or of both src1 operands, have
//! equal parity. llc 22 requires only different banks. Such a pair is commuted if that cures it, and else split.

use super::assembly::{Statement, parse_vector_register};

pub enum Repair {
    Commuted(String),
    /// Two instructions, in execution order.
    Split([String; 2]),
}

/// One of the two operations of a pair.
#[derive(Clone)]
struct Component<'a> {
    /// The mnemonic without `v_dual_`.
    operation: &'a str,
    /// The result and then the sources.
    operands: Vec<&'a str>,
}

impl<'a> Component<'a> {
    fn parse(text: &'a str) -> Option<Self> {
        let Statement { mnemonic, operands, .. } = Statement::parse(0, text.trim());
        (operands.len() >= 2).then_some(Self { operation: mnemonic.strip_prefix("v_dual_")?, operands })
    }

    /// The number of the VGPR in the operand `index`. The addend of `fmamk` is operand 3, and is read as src2.
    fn get_vgpr(&self, index: usize) -> Option<u32> {
        Some(*parse_vector_register(self.operands.get(index)?)?.1.start())
    }

    fn commute(&self) -> Option<Self> {
        let operation = match self.operation {
            "sub_f32" => "subrev_f32",
            "subrev_f32" => "sub_f32",
            "mov_b32" | "cndmask_b32" | "lshlrev_b32" | "fmamk_f32" => return None,
            commutative => commutative,
        };
        // Only a VGPR can become src1.
        self.get_vgpr(1).and(self.get_vgpr(2))?;
        let mut operands = self.operands.clone();
        operands.swap(1, 2);
        Some(Self { operation, operands })
    }

    /// A move as an add of zero, which has the source in src1. Only the Y component can be that add.
    fn convert_move_to_add(&self) -> Option<Self> {
        let [result, source] = self.operands[..] else { return None };
        let is_convertible = self.operation == "mov_b32" && self.get_vgpr(1).is_some();
        is_convertible.then(|| Self { operation: "add_nc_u32", operands: vec![result, "0", source] })
    }

    fn has_parity_conflict(&self, other: &Self) -> bool {
        [1, 2]
            .into_iter()
            .any(|index| self.get_vgpr(index).zip(other.get_vgpr(index)).is_some_and(|(a, b)| a % 2 == b % 2))
    }

    fn format_dual(&self) -> String {
        format!("v_dual_{} {}", self.operation, self.operands.join(", "))
    }

    fn format_single(&self) -> String {
        let operands = self.operands.join(", ");
        match self.operation {
            "cndmask_b32" => format!("v_cndmask_b32_e32 {operands}, vcc_lo"),
            operation @ ("fmaak_f32" | "fmamk_f32" | "dot2acc_f32_f16") => {
                format!("v_{operation} {operands}")
            }
            operation => format!("v_{operation}_e32 {operands}"),
        }
    }
}

/// Returns `None` unless `text` is an affected pair.
pub fn repair_pair(text: &str) -> Option<Repair> {
    let (x, y) = text.split_once("::")?;
    let (x, y) = (Component::parse(x)?, Component::parse(y)?);
    if !x.has_parity_conflict(&y) {
        return None;
    }
    let commuted = [
        x.commute().zip(Some(y.clone())),
        Some(x.clone()).zip(y.commute().or_else(|| y.convert_move_to_add())),
    ];
    if let Some((x, y)) = commuted.into_iter().flatten().find(|(x, y)| !x.has_parity_conflict(y)) {
        return Some(Repair::Commuted(format!("{} :: {}", x.format_dual(), y.format_dual())));
    }
    // Both components read before either writes. llc made the pair from a sequence, so one order is valid.
    let y_reads_result_of_x = y.operands[1..].contains(&x.operands[0]);
    Some(Repair::Split(if y_reads_result_of_x { [y, x] } else { [x, y] }.map(|it| it.format_single())))
}
