//! `[rules]`: a table with a test in each condition cell and a value in each action cell.

mod actions;
pub(crate) mod band;
pub(crate) mod columns;
mod conditions;
mod found;
mod longest;
mod matrix;
mod ranking;
mod rows;

use std::sync::Arc;

use chrono_tz::Tz;
use rowmatch_ir::{Column, Kind, Program, Ruleset, Table, Value};
use toml::de::DeValue;

pub use actions::constant;
use columns::Layout;
use conditions::Place;
use found::Found;

use super::blank::{self, BlankRows};
use super::document::{Document, Section};
use super::{Declarations, constants};
use crate::check::{Dialect, Scope};
use crate::diagnostic::{Diagnostic, Report, Severity};
use crate::formats::Notation;
use crate::formats::text::quoted;
use crate::table::Sheet;
use rowmatch_ir::rules::{Period, Policy, Rule, RuleTable, Ties, cell_text};

const KEYS: [&str; 13] = [
    "table",
    "conditions",
    "matrix",
    "actions",
    "default",
    "hit",
    "ties",
    "effective",
    "expires",
    "ignore",
    "blank_rows",
    "skip_rows",
    "dialect",
];

pub fn read(
    section: &Section<'_>,
    declared: &Declarations,
    document: &mut Document<'_>,
) -> Option<RuleTable> {
    let earlier_errors = document.report.errors_outside_cells();
    section.allow(&[&KEYS[..], &Notation::SETTINGS].concat(), document);
    section.require("table", "table = \"credit.csv\"", document);
    let is_matrix = section.table.contains_key("matrix");
    if !is_matrix {
        section.require("conditions", "conditions = [\"age\", \"income\"]", document);
    }
    let dialect = section.choice("dialect", &Dialect::CHOICES, document).or(declared.dialect);
    let scope = &Scope { dialect: dialect.unwrap_or(Dialect::StreamBase), ..declared.scope(None) };
    let mut program = Program::default();
    let policy = section.choice("hit", &Policy::CHOICES, document).unwrap_or_default();
    let ties = section.choice("ties", &Ties::CHOICES, document).unwrap_or_default();
    let blank_rows = section.choice("blank_rows", &BlankRows::CHOICES, document);
    let count = |value: &DeValue<'_>| value.as_integer()?.as_str().parse::<u32>().ok();
    let skipped = section.get("skip_rows", "a number of rows, such as 1", count, document);
    let period = period(section, declared.timezone, document);
    let notation = section.notation(declared.timezone, document);
    let conditions = conditions::written(section, document).into_iter();
    let conditions =
        Vec::from_iter(conditions.filter_map(|it| it.declare(scope, &mut program, document)));
    let (actions, has_default) = actions::declare(section, policy, scope, &mut program, document);
    let ignored = section.texts("ignore", document).unwrap_or_default();
    let ignored: Vec<&str> = ignored.iter().map(|name| name.value).collect();

    let is_complete = document.report.errors_outside_cells() == earlier_errors;
    let is_measured = conditions.iter().any(|it| it.measured.is_some());
    if is_complete && policy == Policy::Longest && !is_measured {
        let message = "`longest` needs a condition that has `prefix = true` or tests an `ip`";
        document.error(Diagnostic::new(section.table["hit"].span(), message));
    }
    if is_matrix && (!is_complete || actions.len() != 1) {
        let problem =
            Diagnostic::new(section.table["matrix"].span(), "a matrix has exactly one action");
        let help = "its cells are the values of that action, as under `actions.Rate = \"decimal\"`";
        is_complete.then(|| document.error(problem.with_help(help.to_owned())));
        return None;
    }

    let headers = conditions.iter().flat_map(|column| column.written.place.headings()).copied();
    let of_actions = actions.iter().filter(|_| !is_matrix).map(|column| column.header);
    let headers: Vec<&str> = headers.chain(of_actions).collect();
    let name = section.text("table", document)?;
    let read = if is_matrix { Sheet::read_all } else { Sheet::read };
    let mut sheet = document.sheet_by(read, name.value, &headers, &notation)?;
    let report = &mut document.report;
    sheet.skip_rows(skipped.map_or(0, |(count, _)| count));
    let mut layout = columns::find(&sheet, &headers, report)?;
    if is_matrix {
        let down = conditions.iter().find(|it| it.written.place == Place::Down);
        let down = down.and_then(|it| Some(it.written.subject.as_ref()?.value));
        sheet = matrix::unfold(sheet, &layout.declared, down, &ignored, report)?;
        layout = Layout { declared: (0..sheet.columns.len()).collect(), optional: [None; 4] };
    } else if is_complete {
        layout.report_unused(&sheet, &ignored, scope.input, report);
    }
    // A blank row has no actions, so it is a stray unless the model says otherwise.
    blank::settle(&mut sheet, &layout.declared, blank_rows, || false, report);
    let rules = rows::enabled_rules(&mut sheet, &layout, report);

    let errors_before_cells = report.count(Severity::Error);
    let positions = &mut layout.declared.iter().copied();
    let conditions =
        Vec::from_iter(conditions.into_iter().map(|it| Found::find(it, &sheet, positions, report)));
    let actions = actions.into_iter().zip(positions);
    let actions: Vec<_> =
        actions.map(|(column, at)| column.load(&sheet, at, scope, &mut program, report)).collect();
    let measured = |it: &Found<'_>| it.declared.measured.filter(|_| policy == Policy::Longest);
    let deciding =
        Vec::from_iter(conditions.iter().filter_map(|it| Some((&it.cells, measured(it)?))));
    let arranged = longest::arrange(&rows::order(&rules, &actions, ties), &deciding);
    let longest::Arranged { order, tiers, columns } =
        arranged.map_err(|why| report.error(&sheet.origin, why)).ok()?;
    let (mut table, mut columns) =
        (Table { rows: order.len(), ..Table::default() }, columns.into_iter());
    let conditions = conditions.into_iter().map(|column| {
        let arranged = measured(&column).and_then(|_| columns.next());
        column.load((&order, arranged), scope, &mut program, &mut table, report)
    });
    let conditions: Vec<_> = conditions.collect();
    // Analysis goes on past an invalid cell by leaving its row out, which a matrix does not allow.
    let is_spoilt = is_matrix && report.count(Severity::Error) > errors_before_cells;
    if is_spoilt || report.errors_outside_cells() > earlier_errors {
        return None;
    }

    let condition = program.all(conditions.iter().map(|column| column.test));
    let (actions, results, computed) =
        actions::assemble(actions, &order, policy, &program, has_default);
    let input = declared.input.clone();
    Some(RuleTable {
        ruleset: Arc::new(Ruleset {
            input,
            allowed: declared.allowed.clone(),
            table,
            program,
            condition,
            hit: policy.hit(),
            predicates: Vec::new(),
        }),
        rules: order
            .iter()
            .zip(tiers)
            .map(|(&row, tier)| Rule { tier, ..rules[row as usize] })
            .collect(),
        across: is_matrix.then(|| conditions.len() - 1),
        conditions,
        actions,
        results,
        computed,
        has_default,
        policy,
        ties,
        period,
    })
}

fn period(section: &Section<'_>, timezone: Tz, document: &mut Document<'_>) -> Period {
    let mut instant = |key: &str| {
        let value = section.table.get(key)?;
        match constants::typed(value, &Kind::Instant.into(), timezone, document)?.get() {
            Value::Instant(moment) => Some((moment, value.span())),
            _ => None,
        }
    };
    let (effective, expires) = (instant("effective"), instant("expires"));
    let period = Period {
        effective: effective.map(|(moment, _)| moment),
        expires: expires.as_ref().map(|&(moment, _)| moment),
    };
    let now = (document.now)(timezone).into();
    if let Some(starts) = document.starts.as_deref_mut() {
        *starts = period.effective.filter(|&effective| effective > now).max(*starts);
    }
    if let Some((expires, span)) = expires {
        if period.effective.is_some_and(|effective| expires <= effective) {
            let message = "`expires` is not after `effective`, so the table would never apply";
            document.error(Diagnostic::new(span, message));
        } else if expires <= now {
            let problem =
                Diagnostic::new(span, format!("the table expired at {}", Value::Instant(expires)));
            document.error(problem.with_help("`--as-of TIME` replays an earlier time".to_owned()));
        }
    }
    period
}

/// One column of the sheet.
#[derive(Clone, Copy)]
struct Cells<'s> {
    sheet: &'s Sheet,
    position: usize,
}

impl<'s> Cells<'s> {
    fn raw(self) -> &'s Column {
        &self.sheet.columns[self.position]
    }

    /// The outcome of `read` for each distinct text. Its problems are reported in every row that
    /// has that text, and leave `None`.
    fn read<T>(
        self,
        report: &mut Report,
        mut read: impl FnMut(&'s str) -> Result<T, Diagnostic>,
    ) -> Vec<Option<T>> {
        let mut problems = hashbrown::HashMap::new();
        let outcomes = (0u32..).zip(self.raw().dictionary.values()).map(|(entry, &cell)| {
            let text = cell_text(cell);
            read(text).map_err(|problem| problems.insert(entry, explain(text, problem))).ok()
        });
        let outcomes = outcomes.collect();
        if !problems.is_empty() {
            let problem = |entry| problems.get(&entry).cloned();
            self.sheet.report_cells(Severity::Error, self.position, problem, report);
        }
        outcomes
    }
}

/// A problem in a cell as one sentence, which quotes the cell.
fn explain(cell: &str, Diagnostic { message, help, .. }: Diagnostic) -> String {
    let help = help.map(|help| format!("; {help}")).unwrap_or_default();
    match cell.is_empty() || message.contains(&quoted(cell)) {
        true => format!("{message}{help}"),
        false => format!("in {}, {message}{help}", quoted(cell)),
    }
}
