//! Compiles each function with LLVM's selectors and with eggsel, and measures all by the same code.
//!
//! A selector that fails on a function gives that function a failed cell, and changes no other.

mod html;
mod input;
mod json;
mod summary;
mod table;

pub use input::{Input, InputError, Inputs, for_each};
pub use summary::Summary;
pub(crate) use table::{plain_table, printable};

use crate::function::Extraction;
use crate::llvm::{Ir, Llc};
use crate::measure::{Figure, Figures, Listing};
use crate::rules::RuleSet;
use crate::select::{self, Baseline, Options};
use crate::target::CostModel;

/// One way to compile.
#[derive(Clone, Debug)]
pub struct Column {
    /// Its key in JSON.
    pub name: String,
    selector: Selector,
}

#[derive(Clone, Debug)]
enum Selector {
    Llvm(Baseline),
    Eggsel(Extraction, Box<CostModel>),
}

/// The indices of the columns that every comparison has. Those after `EGGSEL` are further cost models.
const SDAG: usize = 0;
const GISEL: usize = 1;
const EGGSEL: usize = 3;

pub struct Comparison {
    columns: Vec<Column>,
    /// The name of the cost model of `greedy` and `eggsel`.
    model: String,
    pub rows: Vec<Row>,
}

/// One function for one processor.
pub struct Row {
    pub file: String,
    pub name: String,
    pub mcpu: &'static str,
    /// One for each column. An error says why the selector failed.
    pub cells: Vec<Result<Cell, String>>,
}

pub struct Cell {
    pub figures: Figures,
    /// Why eggsel left the function to SelectionDAG.
    pub fell_back: Option<String>,
    pub assembly: String,
}

/// What a selector made of one function, and why it fell back if it did.
type Compiled = (Listing, Option<String>);

impl Comparison {
    /// Both of eggsel's extractions use `model`. Each of `others` adds a column. All have their names.
    pub fn new(model: (String, CostModel), others: Vec<(String, CostModel)>) -> Self {
        let llvm =
            |baseline: Baseline| Column { name: baseline.name().into(), selector: Selector::Llvm(baseline) };
        let eggsel = |name, extraction, costs| Column {
            name,
            selector: Selector::Eggsel(extraction, Box::new(costs)),
        };
        let mut columns = vec![
            llvm(Baseline::Sdag),
            llvm(Baseline::Gisel),
            eggsel("greedy".into(), Extraction::Greedy, model.1.clone()),
            eggsel("eggsel".into(), Extraction::Exact, model.1),
        ];
        for (name, costs) in others {
            let mut name = format!("eggsel:{name}");
            while columns.iter().any(|column| column.name == name) {
                name.push('\'');
            }
            columns.push(eggsel(name, Extraction::Exact, costs));
        }
        Self { columns, model: model.0, rows: Vec::new() }
    }

    /// The rows of one input. It is an error only if the input itself is at fault.
    pub fn measure(
        &self,
        input: &Input,
        rules: &RuleSet,
        options: &Options,
    ) -> Result<Vec<Row>, select::Error> {
        let ir = Ir::new(&input.text);
        let modules: Vec<_> =
            self.columns.iter().map(|column| column.compile(input, rules, options)).collect();
        if modules[SDAG].is_err() {
            Llc::disassemble(&input.file, input.text.as_bytes())?;
        }
        // llc drops a function that nothing can call, and names one whose `define` is laid out oddly.
        let mut names: Vec<_> = match modules.iter().flatten().next() {
            Some(functions) => functions.iter().map(|(listing, _)| listing.name.clone()).collect(),
            None => ir.names().into_iter().map(str::to_owned).collect(),
        };
        let is_alone = names.len() == 1;
        names.retain(|name| options.function.as_ref().is_none_or(|wanted| wanted == name));
        let rows = names.into_iter().map(|name| {
            let target = input.target(&ir, &name)?;
            let cell = |functions: &[Compiled]| {
                let found = functions.iter().find(|(listing, _)| listing.name == name);
                let (listing, fell_back) = found.ok_or("the function is not in the output")?;
                let assembly = listing.lines.iter().map(|line| format!("{line}\n")).collect();
                Ok(Cell { figures: Figures::of(listing, &target), fell_back: fell_back.clone(), assembly })
            };
            let cells = self.columns.iter().zip(&modules).map(|(column, module)| match module {
                Ok(functions) => cell(functions),
                Err(error) if is_alone => Err(error.clone()),
                // Another function may be to blame.
                Err(_) => {
                    let options = Options { function: Some(name.clone()), ..options.clone() };
                    cell(&column.compile(input, rules, &options)?)
                }
            });
            Ok(Row { cells: cells.collect(), file: input.file.clone(), name, mcpu: target.name })
        });
        rows.collect()
    }
}

impl Column {
    fn compile(&self, input: &Input, rules: &RuleSet, options: &Options) -> Result<Vec<Compiled>, String> {
        let compiled = match &self.selector {
            Selector::Llvm(baseline) => {
                baseline.compile(&input.file, &input.text, options).map(|code| (code, <_>::default()))
            }
            Selector::Eggsel(extraction, costs) => {
                let options = Options {
                    extraction: *extraction,
                    costs: *costs.clone(),
                    prefer_own: true,
                    ..options.clone()
                };
                select::select(&input.file, input.text.as_bytes(), rules, &options)
                    .map(|output| (String::from_utf8_lossy(&output.code).into_owned(), output.report))
            }
        };
        let (assembly, report) = compiled.map_err(|error| error.to_string())?;
        let with_failure = |listing: Listing| {
            let function = report.functions.iter().find(|function| function.name == listing.name);
            (listing, function.and_then(|function| Some(function.failure.as_ref()?.to_string())))
        };
        Ok(Listing::all(&assembly).into_iter().map(with_failure).collect())
    }
}

/// A ratio in which zero counts as a half, so that it can be in a geometric mean.
fn ratio(value: f64, to: f64) -> f64 {
    value.max(0.5) / to.max(0.5)
}

impl Row {
    fn figure(&self, column: usize, figure: Figure) -> Option<f64> {
        self.cells[column].as_ref().ok()?.figures.get(figure)
    }

    fn ratio(&self, column: usize, to: usize, figure: Figure) -> Option<f64> {
        Some(ratio(self.figure(column, figure)?, self.figure(to, figure)?))
    }

    /// A column's cycles over those of the better of LLVM's selectors.
    fn to_best(&self, column: usize) -> Option<f64> {
        [SDAG, GISEL].iter().filter_map(|&llvm| self.ratio(column, llvm, Figure::Cycles)).reduce(f64::max)
    }

    /// The resources in which a cell is worse than SelectionDAG's, whatever its cycles.
    fn harms(&self, column: usize) -> Vec<&'static str> {
        let change = |figure| self.ratio(column, SDAG, figure).unwrap_or(1.0);
        let harms = [
            ("lower occupancy", change(Figure::Occupancy) < 1.0),
            ("more spills", change(Figure::Spills) > 1.0),
            ("more scratch", change(Figure::Scratch) > 1.0),
        ];
        harms.into_iter().filter_map(|(harm, holds)| holds.then_some(harm)).collect()
    }

    /// A few words on what the figures of a cell do not show at a glance.
    fn remarks(&self, column: usize) -> Vec<&'static str> {
        let Ok(cell) = &self.cells[column] else { return vec!["failed"] };
        let verdict = self.to_best(column).filter(|&ratio| column > GISEL && ratio != 1.0);
        let verdict = verdict.map(|ratio| if ratio < 1.0 { "win" } else { "loss" });
        cell.fell_back.iter().map(|_| "fell back").chain(verdict).chain(self.harms(column)).collect()
    }
}
