//! A comparison as text for a terminal.

use comfy_table::{CellAlignment, Table, presets};

use super::{Comparison, EGGSEL, Row, Summary};
use crate::measure::Figure;

/// How many of the largest wins and losses are named.
const EXTREMES: usize = 5;

/// A name from the input, without the characters that a terminal would act on.
pub fn printable(text: &str) -> String {
    text.chars().map(|c| if c.is_control() { c.escape_default().to_string() } else { c.into() }).collect()
}

/// A table without borders. The columns in `numbers` are set flush right.
pub fn plain_table(rows: impl IntoIterator<Item = Vec<String>>, numbers: std::ops::Range<usize>) -> String {
    let mut table = Table::new();
    table.load_style(presets::NOTHING).add_rows(rows);
    for (index, column) in table.column_iter_mut().enumerate() {
        column.set_padding((0, 2));
        if numbers.contains(&index) {
            column.set_cell_alignment(CellAlignment::Right);
        }
    }
    table.trim_fmt() + "\n"
}

pub(super) fn figure_text(value: Option<f64>) -> String {
    value.map_or("-".into(), |value| value.to_string())
}

pub(super) fn ratio_text(ratio: Option<f64>) -> String {
    ratio.map_or("-".into(), |ratio| format!("{ratio:.3}"))
}

fn texts<'a>(words: impl IntoIterator<Item = &'a str>) -> Vec<String> {
    words.into_iter().map(str::to_owned).collect()
}

/// The first line of an error that says something.
fn gist(error: &str) -> &str {
    error.lines().find(|line| !line.ends_with("failed:")).unwrap_or(error)
}

/// A table with its title. The first row has the headings, and the first two columns are names.
#[derive(serde::Serialize)]
pub(super) struct Titled {
    title: &'static str,
    rows: Vec<Vec<String>>,
}

impl Comparison {
    /// Every figure of every function.
    pub fn function_tables(&self) -> String {
        let table = |row: &Row| {
            let headings = Figure::ALL.map(Figure::heading);
            let mut rows = vec![texts([""].into_iter().chain(headings).chain(["vs best", ""]))];
            let mut reasons = String::new();
            for (index, (column, cell)) in self.columns.iter().zip(&row.cells).enumerate() {
                let name = printable(&column.name);
                let reason = cell.as_ref().map_or_else(Some, |cell| cell.fell_back.as_ref());
                reasons.extend(reason.map(|reason| format!("{name}: {}\n", printable(gist(reason)))));
                let figures = Figure::ALL.map(|figure| figure_text(row.figure(index, figure)));
                let verdict = [ratio_text(row.to_best(index)), row.remarks(index).join(", ")];
                rows.push([&[name][..], &figures, &verdict].concat());
            }
            let table = plain_table(rows, 1..headings.len() + 2);
            format!("{} ({}, {})\n{table}{reasons}\n", printable(&row.name), printable(&row.file), row.mcpu)
        };
        self.rows.iter().map(table).collect()
    }

    pub(super) fn means(&self) -> [Titled; 2] {
        let summaries = self.summaries();
        let titled = |title, headings: &[&str], cells: &dyn Fn(&Summary) -> Vec<String>| {
            let row = |it: &Summary| [vec![it.mcpu.to_owned(), printable(it.column)], cells(it)].concat();
            let head = texts(["", ""].iter().chain(headings).copied());
            Titled { title, rows: std::iter::once(head).chain(summaries.iter().map(row)).collect() }
        };
        let outcomes = |it: &Summary| {
            let ratios = [it.to_sdag[0], it.to_gisel, it.to_best].map(ratio_text);
            let counts = [it.functions, it.wins, it.losses, it.harmed, it.fell_back, it.failed];
            ratios.into_iter().chain(counts.map(|count| count.to_string())).collect()
        };
        let headings = [
            "vs sdag",
            "vs gisel",
            "vs best",
            "functions",
            "wins",
            "losses",
            "harmed",
            "fell back",
            "failed",
        ];
        [
            titled("Geometric means of the ratios to sdag", &Figure::ALL.map(Figure::heading), &|it| {
                it.to_sdag.map(ratio_text).into()
            }),
            titled(
                "Estimated cycles: below 1 is better, and best is LLVM's better selector",
                &headings,
                &outcomes,
            ),
        ]
    }

    /// The means and the counts, and eggsel's largest wins and losses.
    pub fn summary_tables(&self) -> String {
        let show = |Titled { title, rows }| format!("{title}\n{}", plain_table(rows, 2..usize::MAX));
        let mut tables = Vec::from(self.means().map(show));
        let mut ranked: Vec<_> =
            self.rows.iter().filter_map(|row| Some((row.to_best(EGGSEL)?, row))).collect();
        ranked.sort_by(|a, b| a.0.total_cmp(&b.0));
        let wins: Vec<_> = ranked.iter().filter(|it| it.0 < 1.0).take(EXTREMES).collect();
        let losses = ranked.iter().rev().filter(|it| it.0 > 1.0).take(EXTREMES).collect();
        for (title, extremes) in [("wins", wins), ("losses", losses)] {
            let rows = extremes.iter().map(|&&(ratio, row)| {
                vec![ratio_text(Some(ratio)), row.mcpu.into(), printable(&row.name), printable(&row.file)]
            });
            if ranked.len() > EXTREMES && !extremes.is_empty() {
                tables.push(format!("eggsel's largest {title}, vs best\n{}", plain_table(rows, 0..1)));
            }
        }
        tables.join("\n")
    }
}
