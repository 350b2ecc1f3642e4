//! A match table from rows in memory.

use chrono_tz::Tz;
use rowmatch_ir::functions::{Host, HostFunction};
use rowmatch_ir::graph::TableKind;
use rowmatch_ir::{Constant, Field, Hit, Kind, Table, Type, Value};

use super::table::{ModelTable, SheetRows};
use super::{Declarations, Model, ModelError, Sources, match_table};
use crate::diagnostic::Report;
use crate::table::{ColumnBuilder, Sheet};

/// Collects the parts of a model. Mistakes are reported together, by [`build`](Self::build).
///
/// ```
/// use rowmatch::{Kind, Model, Scratch, Value};
///
/// let model = Model::builder("#input.age >= #ROW.MinAge")
///     .input("age", Kind::Int)
///     .column("MinAge", Kind::Int)
///     .column("Plan", Kind::String)
///     .row([Value::Int(18), Value::String("Adult")])
///     .row([Value::Int(65), Value::String("Senior")])
///     .build()?;
/// assert_eq!(model.compile()?.find(&[Value::Int(45)], &mut Scratch::default())?, [1]);
/// # Ok::<(), Box<dyn std::error::Error>>(())
/// ```
#[must_use]
pub struct ModelBuilder {
    declared: Declarations,
    columns: Vec<(Field, ColumnBuilder)>,
    rows: usize,
    condition: String,
    hit: Hit,
    report: Report,
}

impl ModelBuilder {
    pub(super) fn new(condition: String) -> ModelBuilder {
        let (declared, report) = Default::default();
        ModelBuilder { declared, columns: Vec::new(), rows: 0, condition, hit: Hit::All, report }
    }

    /// Adds a field to the event.
    pub fn input(mut self, name: impl Into<String>, ty: impl Into<Type>) -> Self {
        let field = Field::new(name, ty);
        if self.declared.input.iter().any(|other| other.name == field.name) {
            self.report.error("input", format!("the field `{}` is there twice", field.name));
        }
        self.declared.input.push(field);
        self
    }

    /// Adds a column to the table. Columns come before rows, and any cell may be null.
    pub fn column(mut self, name: impl Into<String>, kind: Kind) -> Self {
        let field = Field::new(name, kind.or_null());
        if self.rows > 0 {
            self.report.error("table", format!("the column `{}` comes after a row", field.name));
        } else if self.columns.iter().any(|(other, _)| other.name == field.name) {
            self.report.error("table", format!("the column `{}` is there twice", field.name));
        }
        self.columns.push((field, ColumnBuilder::default()));
        self
    }

    /// Adds a copy of a row, which has a cell per column.
    pub fn row<'a>(mut self, cells: impl AsRef<[Value<'a>]>) -> Self {
        self.rows += 1;
        let (cells, width) = (cells.as_ref(), self.columns.len());
        if cells.len() != width {
            let message = format!("there are {} cells for {width} columns", cells.len());
            self.report.error(&format!("row {}", self.rows), message);
        }
        for ((field, column), &cell) in self.columns.iter_mut().zip(cells) {
            if !field.ty.admits(cell) {
                let place = format!("row {}, column `{}`", self.rows, field.name);
                self.report
                    .error(&place, format!("{cell} does not have the type {}", field.ty.kind));
            }
            column.push(cell);
        }
        self
    }

    /// Adds each of `rows`.
    pub fn rows<'a>(self, rows: impl IntoIterator<Item: AsRef<[Value<'a>]>>) -> Self {
        rows.into_iter().fold(self, Self::row)
    }

    /// Names a value for the condition to use.
    pub fn constant(mut self, name: impl Into<String>, kind: Kind, value: Value<'_>) -> Self {
        let name = name.into();
        if kind.clone().or_null().admits(value) {
            self.declared.constants.entry(name).or_insert((kind, Constant::new(value)));
        } else {
            self.report.error(&name, format!("{value} does not have the type {kind}"));
        }
        self
    }

    /// Lets the condition call `#HOST.name(..)`, as [`Bundle::function`](crate::Bundle::function) does.
    pub fn function<P>(mut self, name: &str, function: impl HostFunction<P>) -> Self {
        self.declared.functions.push(Host::new(name, function));
        self
    }

    /// Sets which matches count. By default all do.
    pub fn hit(self, hit: Hit) -> Self {
        ModelBuilder { hit, ..self }
    }

    /// Sets the zone of times that have no offset. By default it is UTC.
    pub fn timezone(mut self, timezone: Tz) -> Self {
        self.declared.timezone = timezone;
        self
    }

    /// Typechecks the condition.
    pub fn build(self) -> Result<Model, ModelError> {
        let ModelBuilder { declared, columns, rows, condition, hit, mut report } = self;
        if let Err(why) = Sheet::check_size(rows, columns.len()) {
            report.error("table", why);
        }
        if !report.is_empty() {
            return Err(report);
        }
        let columns = columns.into_iter().map(|(f, cells)| (f.name, f.ty.kind, cells.finish()));
        let sources = Sources::of_condition(&condition, declared.clone());
        match match_table::assemble(declared, Table::new(rows, columns), &condition, hit) {
            Ok(ruleset) => {
                let row_numbers = (1..=rows as u32).collect();
                let sheet = Some(SheetRows { origin: "table".into(), row_numbers });
                let table =
                    ModelTable { sheet, ..ModelTable::new(ruleset, TableKind::Match, sources) };
                Ok(Model::without_file(table, report))
            }
            Err(problems) => Err(Report::of_text("condition", &condition, problems)),
        }
    }
}
