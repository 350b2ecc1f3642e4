//! What rows are called, and sentences on how the hit policy chose among them.

use rowmatch_ir::{Kind, Moment, Value};

use super::report::{Outcome, RowName};
use crate::formats::text::quoted;
use crate::model::ModelTable;
use rowmatch_ir::rules::{Aggregate, Policy, RuleTable, Ties, cell_text};

impl ModelTable {
    /// The names of a row, counted from 0.
    pub(crate) fn row_name(&self, row: usize) -> RowName {
        let (id, sheet_row, port) = (self.row_id(row), self.sheet_row(row), self.ports().get(row));
        let other = match (sheet_row, port) {
            (Some(number), _)
                if let Some(heading) = self.rules().and_then(|it| it.heading(row)) =>
            {
                format!(" (sheet row {number}, column {})", quoted(heading))
            }
            (Some(number), _) if i64::from(number) != id => format!(" (sheet row {number})"),
            (_, Some(name)) if *name != id.to_string() => format!(" ({name})"),
            _ => String::new(),
        };
        RowName {
            label: format!("{} {id}{other}", self.noun()),
            id,
            sheet_row,
            port: port.cloned(),
            table: None,
        }
    }
}

/// The sentence for an event that did not fail. `chosen` are the rows behind its results.
pub(super) fn summary(table: &ModelTable, outcome: Outcome, chosen: &[usize]) -> String {
    let (noun, verbs) = match table.rules() {
        Some(_) => ("rule", ["fires", "fire"]),
        None => ("row", ["matches", "match"]),
    };
    let label = |row: usize| table.row_name(row).label;
    match chosen {
        [] if !table.ports().is_empty() => "No predicate is true, so the event is dropped.".into(),
        [] if outcome == Outcome::Default => "No rule fires, so the default actions apply.".into(),
        [] => format!("No {noun} {}.", verbs[0]),
        &[row] if !table.ports().is_empty() => format!("The event leaves by {}.", label(row)),
        &[row] => format!("R{} {}.", &label(row)[1..], verbs[0]),
        _ => format!("{} {noun}s {}.", chosen.len(), verbs[1]),
    }
}

/// How the hit policy made results of the `matched` rows.
pub(super) fn of_policy(table: &ModelTable, outcome: Outcome, matched: &[usize]) -> Vec<String> {
    if !table.ports().is_empty() {
        return match (outcome, matched) {
            (Outcome::Matched, []) => {
                vec!["No predicate is true, and this port takes the rest.".into()]
            }
            (_, [_, _, ..]) => {
                vec!["Several predicates are true, and the first picks the port.".into()]
            }
            _ => Vec::new(),
        };
    }
    let rules = table.rules();
    let policy = table.lookup.policy();
    let sentence = |effect: &str| format!("The hit policy is `{policy}`, so {effect}.");
    let effect = match (policy, matched) {
        _ if outcome == Outcome::Default => return Vec::new(),
        (Policy::Aggregate(Aggregate::Count), _) => "the result is how many rules fire".into(),
        (Policy::Aggregate(_), []) => "there is one result, of nulls".into(),
        (Policy::Aggregate(aggregate), _) => {
            let total = match aggregate {
                Aggregate::Min => "least value",
                Aggregate::Max => "greatest value",
                _ => "sum",
            };
            format!("the result is the {total} of each action over the rules that fire")
        }
        (_, &[first, second, ..]) => {
            let [winner, other] = [first, second].map(|row| table.row_name(row).label);
            let cause = rules.map_or(TABLE_ORDER.into(), |rules| precedence(rules, first, second));
            let effect = match policy {
                Policy::First => "only the first match counts",
                Policy::Longest => "only the longest match counts",
                Policy::Any => "the rules that fire must agree, as they do, and the first counts",
                _ => "each gives a result",
            };
            let order = format!("R{} comes before {other} because {cause}.", &winner[1..]);
            return vec![sentence(effect), order];
        }
        _ => return Vec::new(),
    };
    vec![sentence(&effect)]
}

const TABLE_ORDER: &str = "it is higher up in the table";

/// Why one rule comes before another.
fn precedence(table: &RuleTable, first: usize, second: usize) -> String {
    if table.rules()[first].tier != table.rules()[second].tier {
        return "it has the longer prefix, or the narrower network".into();
    }
    let ranked = table.actions().iter().enumerate().filter(|(_, action)| action.is_ranked);
    for (position, action) in ranked {
        let [a, b] = [first, second].map(|row| cell_text(action.cells.get(row)));
        let values = &table.results.columns[position];
        if !values.get(first).is_like(values.get(second)) {
            let [column, a, b] = [&action.name, a, b].map(quoted);
            return format!("{a} ranks above {b} in the column {column}");
        }
    }
    match ([first, second].map(|row| table.rules()[row].priority), table.ties) {
        ([a, b], _) if a != b => format!("its priority is {a}, and the other's is {b}"),
        (_, Ties::DescendingId) => "their priorities are equal and it has the higher id".into(),
        _ if table.rules().iter().all(|rule| rule.priority == table.rules()[0].priority) => {
            TABLE_ORDER.into()
        }
        _ => format!("their priorities are equal and {TABLE_ORDER}"),
    }
}

/// When the table applies, if not always.
pub(super) fn of_period(table: &ModelTable, now: Moment) -> Option<String> {
    let period = table.rules()?.period();
    let bounds = [(" from", period.effective), (" until", period.expires)].into_iter();
    let bounds: String =
        bounds.filter_map(|(word, at)| Some(format!("{word} {}", Value::Instant(at?)))).collect();
    let now = Value::Instant(now);
    (!bounds.is_empty()).then(|| format!("The table applies{bounds}, and the time is {now}."))
}

/// The zone of the cells, where an event's instants are shown in another.
pub(super) fn of_timezone(table: &ModelTable) -> Option<String> {
    let zone = table.timezone();
    (zone != chrono_tz::UTC
        && table.ruleset().input.iter().any(|field| field.ty.kind == Kind::Instant))
    .then(|| format!("A time without an offset is in {zone}; one that ends in Z is in UTC."))
}
