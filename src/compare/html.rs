//! A comparison as one self-contained page. The template escapes all that it is given.

use minijinja::Environment;
use minijinja::value::Serde;
use serde_json::{Value, json};

use super::table::{figure_text, printable, ratio_text};
use super::{Comparison, EGGSEL, Row};
use crate::measure::Figure;

/// The extension of the name turns escaping on.
const TEMPLATE: (&str, &str) = ("report.html", include_str!("report.html"));

/// Longer listings are cut, so that a browser can still open the report of a large folder.
const MOST_LINES: usize = 2000;

/// The figures that the table of functions has for every column. The others are shown with the assembly.
const IN_TABLE: [Figure; 3] = [Figure::Cycles, Figure::Instructions, Figure::Vgprs];

fn abridged(assembly: &str) -> String {
    let mut lines = assembly.split_inclusive('\n');
    let mut shown: String = lines.by_ref().take(MOST_LINES).collect();
    shown.extend(Some(lines.count()).filter(|&left| left > 0).map(|left| format!("... {left} more lines")));
    shown
}

impl Comparison {
    pub fn html(&self) -> Result<String, minijinja::Error> {
        let page = json!({
            "model": self.model,
            "columns": self.columns.iter().map(|column| &column.name).collect::<Vec<_>>(),
            "in_table": IN_TABLE.map(Figure::name),
            "figures": Figure::ALL.map(Figure::heading),
            "means": self.means(),
            "charts": self.processors().into_iter().map(|mcpu| self.chart(mcpu)).collect::<Vec<_>>(),
            "functions": self.rows.iter().map(|row| self.function(row)).collect::<Vec<_>>(),
        });
        Environment::new().render_named_str(TEMPLATE.0, TEMPLATE.1, Serde(page))
    }

    fn function(&self, row: &Row) -> Value {
        let cells = self.columns.iter().zip(&row.cells).enumerate().map(|(index, (column, cell))| {
            let text = |figure| figure_text(row.figure(index, figure));
            json!({
                "column": column.name,
                "in_table": IN_TABLE.map(text),
                "figures": Figure::ALL.map(text),
                "failed": cell.is_err(),
                "remarks": row.remarks(index).join(", "),
                "reason": cell.as_ref().map_or_else(Some, |cell| cell.fell_back.as_ref()),
                "assembly": cell.as_ref().ok().map(|cell| abridged(&cell.assembly)),
            })
        });
        json!({
            "name": printable(&row.name),
            "file": printable(&row.file),
            "mcpu": row.mcpu,
            "ratio": ratio_text(row.to_best(EGGSEL)),
            "verdict": verdict(row.to_best(EGGSEL).unwrap_or(1.0)),
            "remarks": row.remarks(EGGSEL).join(", "),
            "cells": cells.collect::<Vec<_>>(),
        })
    }

    /// A bar for each function, from the best to the worst. The scale is logarithmic, as long for
    /// losses as for wins, and the same for every processor.
    fn chart(&self, mcpu: &str) -> Value {
        const LEAST_REACH: f64 = 1.1;
        let rows = self.rows.iter().enumerate().filter(|(_, row)| row.mcpu == mcpu);
        let mut bars: Vec<_> = rows.filter_map(|(index, row)| Some((row.to_best(EGGSEL)?, index))).collect();
        bars.sort_by(|a, b| a.0.total_cmp(&b.0));
        let reach = self
            .rows
            .iter()
            .filter_map(|row| Some(row.to_best(EGGSEL)?.ln().abs()))
            .fold(LEAST_REACH.ln(), f64::max);
        let bars = bars.iter().map(|&(ratio, index)| {
            let height = ratio.ln() / reach;
            json!({ "function": index, "verdict": verdict(ratio), "top": -height.max(0.0), "height": height.abs() })
        });
        let ticks = [1.0, 0.5, 0.0, -0.5, -1.0].map(|at: f64| format!("{:.2}", (at * reach).exp()));
        json!({ "mcpu": mcpu, "ticks": ticks, "bars": bars.collect::<Vec<_>>() })
    }
}

fn verdict(ratio: f64) -> &'static str {
    match ratio.total_cmp(&1.0) {
        std::cmp::Ordering::Less => "win",
        std::cmp::Ordering::Equal => "tie",
        std::cmp::Ordering::Greater => "loss",
    }
}
