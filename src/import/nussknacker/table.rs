//! A table as Nussknacker stores it: Java class names, and a string or null in each cell.

use chrono_tz::Tz;
use hashbrown::HashSet;
use rowmatch_ir::functions::read_time;
use rowmatch_ir::{Field, Kind, Value};
use serde::Deserialize;

use crate::diagnostic::Report;
use crate::formats::csv;
use crate::formats::text::{self, quoted};
use crate::import::MOST_LISTED;
use crate::table::Sheet;

#[derive(Deserialize)]
struct Stored {
    columns: Vec<StoredColumn>,
    rows: Vec<Vec<Option<String>>>,
}

#[derive(Deserialize)]
struct StoredColumn {
    name: String,
    #[serde(rename = "type")]
    class: String,
}

/// A table whose cells are spelt as rowmatch reads them.
pub(super) struct Table {
    pub columns: Vec<Field>,
    pub notes: Vec<String>,
    rows: Vec<Vec<Option<String>>>,
}

impl Table {
    pub(super) fn read(json: &str, place: &str, report: &mut Report) -> Option<Table> {
        let unreadable = |error| report.error(place, format!("the table cannot be read: {error}"));
        let Stored { columns, mut rows } = serde_json::from_str(json).map_err(unreadable).ok()?;
        Sheet::check_size(rows.len(), columns.len())
            .map_err(|why| report.error(place, why))
            .ok()?;
        let mut problems = Vec::new();
        let mut names = HashSet::new();
        for column in columns.iter().filter(|column| !names.insert(&column.name)) {
            problems.push((
                place.to_owned(),
                format!("the column {} is there twice", quoted(&column.name)),
            ));
        }
        if columns.is_empty() {
            problems.push((place.to_owned(), "the table has no columns".into()));
        }
        for (number, row) in (1..).zip(&mut rows) {
            if row.len() != columns.len() {
                let message =
                    format!("there are {} cells for {} columns", row.len(), columns.len());
                problems.push((format!("{place}, row {number}"), message));
                continue;
            }
            for (cell, column) in row.iter_mut().zip(&columns) {
                match cell.as_deref().map(|cell| respelt(cell, &column.class)).transpose() {
                    Ok(respelt) => *cell = respelt,
                    Err(why) => problems.push((
                        format!("{place}, row {number}, column {}", quoted(&column.name)),
                        why,
                    )),
                }
            }
        }
        problems.iter().take(MOST_LISTED).for_each(|(place, why)| report.error(place, why));
        let notes = columns.iter().filter_map(note).collect();
        let field = |column: &StoredColumn| {
            Field::new(&column.name, kind(&column.class).unwrap_or(Kind::String))
        };
        problems.is_empty().then(|| Table {
            columns: columns.iter().map(field).collect(),
            notes,
            rows,
        })
    }

    /// The CSV, and what stands for the empty string in it if some cell is one.
    pub(super) fn to_csv(&self) -> (String, Option<String>) {
        let texts: HashSet<&str> =
            self.rows.iter().flatten().flatten().map(String::as_str).collect();
        let mut markers =
            (1..).map(|count| format!("{}empty{}", "(".repeat(count), ")".repeat(count)));
        let marker =
            markers.find(|marker| !texts.contains(&**marker)).filter(|_| texts.contains(""));
        let header = csv::line(self.columns.iter().map(|column| column.name.as_str()), b',');
        let rows = self.rows.iter().map(|row| {
            let cells =
                row.iter().map(|cell| if cell.as_deref() == Some("") { &marker } else { cell });
            csv::line(cells.map(|cell| cell.as_deref().unwrap_or_default()), b',')
        });
        ([header].into_iter().chain(rows).collect(), marker)
    }
}

fn kind(class: &str) -> Option<Kind> {
    Some(match class {
        "java.lang.String" => Kind::String,
        "java.lang.Boolean" => Kind::Bool,
        "java.lang.Integer" => Kind::Int,
        "java.lang.Long" => Kind::Long,
        "java.lang.Double" | "java.lang.Float" => Kind::Double,
        "java.math.BigDecimal" | "java.math.BigInteger" => Kind::Decimal,
        "java.time.LocalDate" => Kind::Date,
        "java.time.LocalTime" => Kind::Time,
        "java.time.LocalDateTime" => Kind::DateTime,
        _ => return None,
    })
}

fn note(StoredColumn { name, class }: &StoredColumn) -> Option<String> {
    let change = match class.as_str() {
        "java.lang.Float" => "a double with the same values, so calculations keep more digits",
        "java.math.BigInteger" => "a decimal, so dividing it keeps the fraction",
        _ if kind(class).is_none() => "a string, since all its cells are empty",
        _ => return None,
    };
    Some(format!("the column `{name}`, a {class}, becomes {change}"))
}

/// Reads a cell as Java does, and writes its value again.
fn respelt(cell: &str, class: &str) -> Result<String, String> {
    let kind = kind(class)
        .ok_or_else(|| format!("a column of type {} cannot be imported", quoted(class)))?;
    let value = match kind {
        Kind::String => Some(Value::String(cell)),
        Kind::Bool => cell.to_ascii_lowercase().parse().ok().map(Value::Bool),
        Kind::Int => cell.parse().ok().map(Value::Int),
        Kind::Long => cell.parse().ok().map(Value::Long),
        Kind::Double => real(cell, class == "java.lang.Float").map(Value::Double),
        Kind::Decimal => Some(Value::Decimal(cell.parse().map_err(|fault| format!("{fault}"))?)),
        _ => read_time(cell, &kind, Tz::UTC).ok(),
    };
    value
        .map(|value| text::show(value, &kind))
        .ok_or_else(|| format!("{} is not a {class}", quoted(cell)))
}

fn real(cell: &str, is_float: bool) -> Option<f64> {
    let cell = cell.trim_matches(|c| c <= ' ');
    let is_named = matches!(cell.trim_start_matches(['+', '-']), "NaN" | "Infinity");
    let digits = cell.strip_suffix(['d', 'D', 'f', 'F']).unwrap_or(cell);
    let digits = Some(digits).filter(|digits| is_named || !digits.contains(['n', 'N']))?;
    if is_float { digits.parse::<f32>().ok().map(f64::from) } else { digits.parse().ok() }
}
