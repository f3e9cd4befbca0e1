//! Geometric means and counts, for each processor and column.

use super::{Comparison, GISEL, Row, SDAG};
use crate::measure::Figure;

/// Each mean is over the functions for which both sides have the figure.
pub struct Summary<'a> {
    pub mcpu: &'static str,
    pub column: &'a str,
    /// How many functions the column has figures for.
    pub functions: usize,
    /// For each of [`Figure::ALL`], the mean ratio to SelectionDAG.
    pub to_sdag: [Option<f64>; Figure::ALL.len()],
    /// The mean ratios of cycles to GlobalISel, and to the better of LLVM's selectors on each function.
    pub to_gisel: Option<f64>,
    pub to_best: Option<f64>,
    /// How many have fewer and more cycles than that better one.
    pub wins: usize,
    pub losses: usize,
    /// How many have a lower occupancy, more spills or more scratch than with SelectionDAG.
    pub harmed: usize,
    pub fell_back: usize,
    pub failed: usize,
}

fn geometric_mean(ratios: impl Iterator<Item = f64>) -> Option<f64> {
    let logs: Vec<_> = ratios.map(f64::ln).collect();
    (!logs.is_empty()).then(|| (logs.iter().sum::<f64>() / logs.len() as f64).exp())
}

impl Comparison {
    /// In the order in which they first occur.
    pub(super) fn processors(&self) -> Vec<&'static str> {
        let mut seen = hashbrown::HashSet::new();
        self.rows.iter().map(|row| row.mcpu).filter(|&mcpu| seen.insert(mcpu)).collect()
    }

    pub fn summaries(&self) -> Vec<Summary<'_>> {
        let columns = |mcpu| (0..self.columns.len()).map(move |column| self.summary(mcpu, column));
        self.processors().into_iter().flat_map(columns).collect()
    }

    fn summary(&self, mcpu: &'static str, column: usize) -> Summary<'_> {
        let rows = || self.rows.iter().filter(move |row| row.mcpu == mcpu);
        let mean = |to, figure| geometric_mean(rows().filter_map(|row| row.ratio(column, to, figure)));
        let count = |holds: &dyn Fn(&Row) -> bool| rows().filter(|row| holds(row)).count();
        Summary {
            mcpu,
            column: &self.columns[column].name,
            functions: count(&|row| row.cells[column].is_ok()),
            to_sdag: Figure::ALL.map(|figure| mean(SDAG, figure)),
            to_gisel: mean(GISEL, Figure::Cycles),
            to_best: geometric_mean(rows().filter_map(|row| row.to_best(column))),
            wins: count(&|row| row.to_best(column).is_some_and(|ratio| ratio < 1.0)),
            losses: count(&|row| row.to_best(column).is_some_and(|ratio| ratio > 1.0)),
            harmed: count(&|row| !row.harms(column).is_empty()),
            fell_back: count(&|row| row.cells[column].as_ref().is_ok_and(|cell| cell.fell_back.is_some())),
            failed: count(&|row| row.cells[column].is_err()),
        }
    }
}
