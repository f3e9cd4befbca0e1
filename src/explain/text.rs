//! An explanation as text.

use std::fmt;

use hashbrown::{HashMap, HashSet};

use super::Explanation;
use super::places::Place;
use crate::compare::printable;
use crate::measure::{Instruction, Unit, cycles};
use crate::trace::Decision;

fn count(number: f64, noun: &str) -> String {
    format!("{number} {noun}{}", if number == 1.0 { "" } else { "s" })
}

impl fmt::Display for Explanation {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        writeln!(f, "{} ({}, {})", printable(&self.name), printable(&self.file), self.target.name)?;
        let trace = match &self.trace {
            Ok(trace) => trace,
            Err(failure) => return writeln!(f, "eggsel fell back to SelectionDAG: {failure}\n"),
        };
        let [llvm, eggsel] = self.cycles;
        let unpaired = if self.target.dual_issues() { " before pairing for dual issue" } else { "" };
        writeln!(f, "Estimated cycles{unpaired}: {} {llvm}, eggsel {eggsel}.", self.against.name())?;
        match self.places.len() {
            0 => writeln!(f, "Both have the same operations.\n")?,
            places => writeln!(f, "They differ in {}.\n", count(places as f64, "place"))?,
        }
        let mut decisions = HashMap::<_, Vec<_>>::new();
        for decision in &trace.decisions {
            decisions.entry(decision.location.line).or_default().push(decision);
        }
        for (number, place) in (1..).zip(&self.places) {
            let made = place.statements.iter().filter_map(|&index| decisions.get(&self.source[index].line));
            self.write_place(f, number, place)?;
            // The loads of arguments have the line of the function's first instruction.
            let accesses = place.eggsel.iter().any(|it| !matches!(it.unit(), Unit::Valu | Unit::Salu));
            let made = made.flatten().copied().filter(|decision| accesses || !decision.is_address);
            write_reasons(f, &made.collect::<Vec<_>>())?;
            writeln!(f)?;
        }
        Ok(())
    }
}

impl Explanation {
    fn write_place(&self, f: &mut fmt::Formatter, number: usize, place: &Place) -> fmt::Result {
        match place.saving(&self.target) {
            0.0 => writeln!(f, "{number}. Tie")?,
            saving @ 0.0.. => writeln!(f, "{number}. Win of {}", count(saving, "cycle"))?,
            saving => writeln!(f, "{number}. Loss of {}", count(-saving, "cycle"))?,
        }
        writeln!(f, "  source")?;
        if place.statements.is_empty() {
            writeln!(f, "    (no one instruction: arguments, control flow and copies)")?;
        }
        place.statements.iter().try_for_each(|&index| writeln!(f, "    {}", self.source[index]))?;
        self.write_code(f, self.against.name(), &place.llvm)?;
        self.write_code(f, "eggsel", &place.eggsel)
    }

    fn write_code(&self, f: &mut fmt::Formatter, selector: &str, code: &[Instruction]) -> fmt::Result {
        writeln!(f, "  {selector}: {}", count(cycles(code, &self.target), "cycle"))?;
        for instruction in code {
            let mut cost = instruction.cycles(&self.target).to_string();
            cost.extend((instruction.depth > 0).then(|| format!(" x{}", instruction.frequency())));
            writeln!(f, "    {cost:<7} {}", instruction.text)?;
        }
        Ok(())
    }
}

fn write_reasons(f: &mut fmt::Formatter, decisions: &[&Decision]) -> fmt::Result {
    let chains = decisions.iter().map(|it| format!("{}: {}", it.opcode, it.rules.join(" > ")));
    write_section(f, "rules", chains)?;
    let exclusions = decisions.iter().flat_map(|decision| &decision.exclusions);
    write_section(
        f,
        "excluded",
        exclusions.map(|it| format!("{}, by {}: {}", it.opcode, it.constraint, it.detail)),
    )
}

/// Each line once, under the title if there are any.
fn write_section(f: &mut fmt::Formatter, title: &str, lines: impl Iterator<Item = String>) -> fmt::Result {
    let mut seen = HashSet::new();
    for line in lines {
        if seen.is_empty() {
            writeln!(f, "  {title}")?;
        }
        if seen.insert(line.clone()) {
            writeln!(f, "    {line}")?;
        }
    }
    Ok(())
}
