//! How an outcome compares with what an example expects.

use bumpalo::Bump;
use rowmatch_ir::graph::ModelKind;
use rowmatch_ir::{Field, Value};

use crate::formats::text::quoted;
use crate::matcher::Decision;
use crate::model::{Expected, ExpectedValue, Model, ModelTable};
use crate::why::object_json;

/// The most ids or results that a description lists.
const MOST_LISTED: usize = 10;

type Outcome<'a> = Result<Decision<'a>, String>;

impl Expected {
    pub(super) fn is_met_by(&self, outcome: &Outcome<'_>) -> bool {
        let decision = match (outcome, &self.error) {
            (Ok(decision), None) => *decision,
            (Err(message), Some(part)) => return message.contains(part),
            _ => return false,
        };
        let has_results = |results: &Vec<Vec<ExpectedValue>>| {
            results.len() == decision.records().len()
                && decision.records().zip(results).all(|(got, it)| agrees(it, |at| got.value(at)))
        };
        self.ids.as_ref().is_none_or(|ids| decision.ids().eq(ids.iter().copied()))
            && self.results.as_ref().is_none_or(has_results)
    }

    /// Picks the rows, counted from 0, that would give what is expected, if that can be told.
    pub(super) fn rows<'a>(
        &'a self,
        table: &'a ModelTable,
    ) -> Option<Box<dyn Fn(usize) -> bool + 'a>> {
        if let Some(ids) = &self.ids {
            return Some(Box::new(move |row| ids.contains(&table.row_id(row))));
        }
        let (results, layout) = (self.results.as_ref()?, &table.lookup.results);
        let is_constant = |it: &&ExpectedValue| !layout.computed.contains(&it.member.path[0]);
        let gives = move |row, values: &[ExpectedValue]| {
            agrees(values.iter().filter(is_constant), |at| layout.table.columns[at].get(row))
        };
        Some(Box::new(move |row| results.iter().any(|values| gives(row, values))))
    }

    pub(super) fn describe(&self, model: &Model) -> String {
        let values = self.values.iter().map(|it| (&it.member.field, it.value.get()));
        let values = (!self.values.is_empty()).then(|| object(values));
        let outcome = Some(self.describe_answer(model)).filter(|it| !it.is_empty());
        Vec::from_iter(outcome.into_iter().chain(values)).join(", with ")
    }

    fn describe_answer(&self, model: &Model) -> String {
        if let Some(part) = &self.error {
            return format!("an error that says {}", quoted(part));
        }
        let results = self
            .results
            .iter()
            .flatten()
            .map(|values| object(values.iter().map(|it| (&it.member.field, it.value.get()))));
        let results = self.results.as_ref().map(|all| listed(results, all.len(), "no result"));
        let ids = self.ids.as_ref().map(|ids| describe_ids(model, ids));
        ids.into_iter().chain(results).collect::<Vec<_>>().join(", giving ")
    }

    /// The outcome in the same terms as [`describe`](Self::describe).
    pub(super) fn describe_outcome(&self, model: &Model, outcome: &Outcome<'_>) -> String {
        let decision = match outcome {
            Ok(decision) => *decision,
            Err(message) => return format!("the error: {message}"),
        };
        let ids = match decision.is_default() {
            true => "the default".into(),
            false if model.kind() == ModelKind::Decision => "an answer".into(),
            false => describe_ids(model, &decision.ids().collect::<Vec<_>>()),
        };
        let Some(expected) = self.results.as_ref().filter(|_| decision.records().len() > 0) else {
            return ids;
        };
        let arena = Bump::new();
        let results = decision.records().enumerate().map(|(number, record)| {
            let Some(values) = expected.get(number).or(expected.last()) else {
                return object(record.members());
            };
            let members = values.iter().map(|it| &it.member);
            object(
                members
                    .map(|member| (&member.field, member.of(record.value(member.path[0]), &arena))),
            )
        });
        let results = listed(results, decision.records().len(), "");
        if model.kind() == ModelKind::Decision {
            results
        } else {
            format!("{ids}, giving {results}")
        }
    }
}

fn agrees<'e, 'a>(
    values: impl IntoIterator<Item = &'e ExpectedValue>,
    value_at: impl Fn(usize) -> Value<'a>,
) -> bool {
    let arena = Bump::new();
    values
        .into_iter()
        .all(|it| it.member.of(value_at(it.member.path[0]), &arena).is_like(it.value.get()))
}

fn describe_ids(model: &Model, ids: &[i64]) -> String {
    let table = model.only_table();
    let noun = table.map_or("output", |table| table.noun());
    let name = |&id: &i64| match table {
        Some(_) => id.to_string(),
        None => quoted(&model.outputs()[id as usize - 1].name),
    };
    match (ids, table) {
        ([], _) => format!("no {noun}"),
        (&[port], Some(filter)) if !filter.ports().is_empty() => {
            filter.row_name(port as usize - 1).label
        }
        ([id], _) => format!("{noun} {}", name(id)),
        _ => format!("{noun}s {}", listed(ids.iter().map(name), ids.len(), "")),
    }
}

fn object<'a>(members: impl Iterator<Item = (&'a Field, Value<'a>)>) -> String {
    object_json(members).get().to_owned()
}

fn listed(items: impl Iterator<Item = String>, count: usize, if_empty: &str) -> String {
    let list = items.take(MOST_LISTED).collect::<Vec<_>>().join(", ");
    match count {
        0 => if_empty.into(),
        1..=MOST_LISTED => list,
        _ => format!("{list} and {} more", count - MOST_LISTED),
    }
}
