//! A comparison as JSON. docs/compare.md lists the keys.

use serde_json::{Map, Value, json};

use super::{Cell, Comparison, Row, Summary};
use crate::measure::Figure;

/// Counts are written as integers.
fn number(value: Option<f64>) -> Value {
    value.map_or(Value::Null, |value| if value.fract() == 0.0 { json!(value as u64) } else { json!(value) })
}

fn by_figure(values: [Option<f64>; Figure::ALL.len()]) -> Map<String, Value> {
    Figure::ALL.iter().zip(values).map(|(figure, value)| (figure.name().to_owned(), number(value))).collect()
}

fn cell(cell: &Result<Cell, String>) -> Value {
    let (cell, error) = (cell.as_ref().ok(), cell.as_ref().err());
    let mut object = by_figure(Figure::ALL.map(|figure| cell?.figures.get(figure)));
    object.insert("error".into(), json!(error));
    object.insert("fell_back".into(), json!(cell.and_then(|cell| cell.fell_back.as_ref())));
    object.into()
}

fn summary(summary: Summary) -> Value {
    json!({
        "mcpu": summary.mcpu,
        "column": summary.column,
        "functions": summary.functions,
        "to_sdag": by_figure(summary.to_sdag),
        "cycles_to_gisel": summary.to_gisel,
        "cycles_to_best": summary.to_best,
        "wins": summary.wins,
        "losses": summary.losses,
        "harmed": summary.harmed,
        "fell_back": summary.fell_back,
        "failed": summary.failed,
    })
}

impl Comparison {
    pub fn json(&self) -> Value {
        let function = |row: &Row| {
            let mut object = json!({ "file": row.file, "name": row.name, "mcpu": row.mcpu });
            for (column, measured) in self.columns.iter().zip(&row.cells) {
                object[&column.name] = cell(measured);
            }
            object
        };
        json!({
            "model": self.model,
            "columns": self.columns.iter().map(|column| &column.name).collect::<Vec<_>>(),
            "functions": self.rows.iter().map(function).collect::<Vec<_>>(),
            "means": self.summaries().into_iter().map(summary).collect::<Vec<_>>(),
        })
    }
}
