//! Guesses from its uses what kind of value each cell holds. This only steers the choice of inputs.

use eggsel_verify::{Op, Primitive};
use smallvec::SmallVec;

use crate::validate::program::{Action, Formula, Program};
use crate::validate::semantics::Semantics;

/// A cell with several uses has the last of their roles.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Role {
    Unknown,
    Integer,
    /// An integer that decides a branch or an address.
    Index,
    Halves,
    Single,
    DoubleLow,
    /// An f64, or its high dword.
    Double,
    Pointer,
}

pub fn roles(program: &Program, semantics: &Semantics) -> Vec<Role> {
    let mut roles = vec![Role::Unknown; program.cells.len()];
    // The second round takes roles over the back edges.
    for block in [(); 2].into_iter().flat_map(|()| program.order.iter().rev()) {
        let block = &program.blocks[*block];
        block.exit.condition().into_iter().for_each(|test| spread(test, Role::Index, &mut roles, semantics));
        for statement in block.statements.iter().rev() {
            let action = &statement.action;
            let (parts, role) = match action {
                Action::Load { access, .. } | Action::Store { access, .. } => {
                    (access.address.len(), Role::Unknown)
                }
                Action::Assign { cell, .. } | Action::Across { cell, .. } => (0, roles[cell.index()]),
                Action::Restore(_) | Action::Effect { .. } => (0, Role::Unknown),
            };
            for (index, formula) in action.formulas().into_iter().enumerate() {
                spread(formula, if index < parts { Role::Index } else { role }, &mut roles, semantics);
            }
        }
        for phi in &block.phis {
            let role = roles[phi.cell.index()];
            phi.inputs.iter().for_each(|input| roles[input.index()] = role.max(roles[input.index()]));
        }
    }
    roles
        .iter_mut()
        .zip(&program.cells)
        .filter(|(_, cell)| cell.pointer)
        .for_each(|(role, _)| *role = Role::Pointer);
    roles
}

/// Passes the role of a formula's value on to the cells that it reads.
fn spread(formula: &Formula, role: Role, cells: &mut [Role], semantics: &Semantics) {
    use Primitive::*;
    let steps = formula.steps();
    let mut roles: SmallVec<Role, 16> = std::iter::repeat_n(Role::Unknown, steps.len()).collect();
    roles[steps.len() - 1] = role;
    for (index, step) in steps.iter().enumerate().rev() {
        let role = roles[index];
        let integer = if role == Role::Index { role } else { Role::Integer };
        if let Op::Variable(number) = step.op {
            cells[number as usize] = role.max(cells[number as usize]);
        }
        for (position, operand) in step.operands.iter().enumerate() {
            let own = match (step.op, position, steps[operand.index()].width) {
                (Op::Opaque(function), _, width) => match (semantics.name(function), position, width) {
                    ("freeze", ..) => role,
                    ("sitofp" | "uitofp" | "carry", ..) | ("ldexp" | "fclass" | "trig-preop", 1, _) => {
                        integer
                    }
                    (.., 16) => Role::Halves,
                    (.., 32) => Role::Single,
                    (.., 64) => Role::Double,
                    _ => integer,
                },
                (Op::Primitive(Concat), 1, 32) if role == Role::Double => Role::DoubleLow,
                (Op::Primitive(Select), 0, _) | (Op::Primitive(Shl | Lshr | Ashr), 1, _) => integer,
                (Op::Primitive(Concat | Trunc | Zext | Hi | Select | And | Or | Xor | Shl | Lshr), ..) => {
                    role
                }
                _ => integer,
            };
            roles[operand.index()] = own.max(roles[operand.index()]);
        }
    }
}
