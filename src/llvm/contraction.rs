//! `-fp-contract=fast` lets LLVM fuse any product with any sum, but eggsel goes by each instruction's flags.

use std::borrow::Cow;

use super::Llc;

impl Llc {
    /// IR as LLVM prints it, with `contract` wherever llc's options grant that.
    pub(super) fn with_granted_contraction<'a>(&self, ir: &'a str) -> Cow<'a, str> {
        let modes = self.machine.arguments.iter().map(|argument| argument.trim_start_matches('-'));
        if modes.filter_map(|argument| argument.strip_prefix("fp-contract=")).next_back() != Some("fast") {
            return ir.into();
        }
        let flagged = |line: &str| {
            let (result, operation) = line.strip_prefix("  %")?.split_once(" = ")?;
            let (opcode, rest) = operation.split_once(' ')?;
            ["fadd", "fsub", "fmul"]
                .contains(&opcode)
                .then(|| format!("  %{result} = {opcode} contract {rest}\n"))
        };
        ir.lines().map(|line| flagged(line).unwrap_or_else(|| format!("{line}\n"))).collect()
    }
}
