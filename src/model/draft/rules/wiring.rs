//! Names the parts of a draft, and joins each condition to a field or to another table's action.

use hashbrown::HashSet;
use rowmatch_ir::rules::Policy;
use rowmatch_ir::{Field, Kind, Type};

use super::Table;
use super::names::{Taken, identifier, singular, words};
use super::shape::{Condition, Place};
use crate::formats::names::same_name;
use crate::formats::text::quoted;

pub struct Wiring<'t> {
    pub input: Vec<Field>,
    pub lists: Vec<List<'t>>,
    pub tables: Vec<Wired<'t>>,
}

/// A constant that is kept in a sheet.
pub struct List<'t> {
    pub name: String,
    pub table: &'t Table,
}

pub struct Wired<'t> {
    pub name: String,
    pub table: &'t Table,
    /// What each condition tests.
    pub subjects: Vec<String>,
    /// The name of each action, and whether another table reads it.
    pub actions: Vec<(String, bool)>,
    pub guesses: Vec<String>,
}

/// What a condition tests.
#[derive(Clone, Copy)]
enum Subject {
    Field(usize),
    /// The position of a table, and of its action.
    Action(usize, usize),
}

impl<'t> Wiring<'t> {
    pub fn new(tables: &'t [Table], lists: &'t [Table], sample: &[Field]) -> Wiring<'t> {
        let (mut input, mut taken) = (Vec::new(), Taken::default());
        let lists = Vec::from_iter(lists.iter().map(|table| List::new(table, tables, &mut taken)));
        let mut subjects = vec![Vec::new(); tables.len()];
        for (at, table) in tables.iter().enumerate() {
            for condition in &table.shape.conditions {
                let seen = seen_as(condition, table, sample);
                let action =
                    seen.is_none().then(|| action_for(condition, at, tables, &subjects)).flatten();
                let field = || {
                    let own = kind_for(condition, seen.is_some(), tables, &lists);
                    Subject::Field(field_for(condition, own, seen, &mut input, &mut taken))
                };
                let subject = action.unwrap_or_else(field);
                subjects[at].push(subject);
            }
        }

        let name = |table: &Table| taken.take(&identifier(&words(&table.title).join(" ")), "table");
        let names = Vec::from_iter(tables.iter().map(name));
        let actions = Vec::from_iter(tables.iter().map(|table| {
            let mut taken = Taken::default();
            Vec::from_iter(
                table.shape.actions.iter().map(|it| taken.take(&identifier(&it.heading), "action")),
            )
        }));
        let wired = tables.iter().enumerate().map(|(at, table)| {
            let is_read = |action: usize| {
                subjects
                    .iter()
                    .flatten()
                    .any(|it| matches!(*it, Subject::Action(a, b) if (a, b) == (at, action)))
            };
            let written = Vec::from_iter(subjects[at].iter().map(|subject| match *subject {
                Subject::Field(field) => input[field].name.clone(),
                Subject::Action(table, action) => {
                    format!("{}.{}", names[table], actions[table][action])
                }
            }));
            let typed = written.iter().zip(&subjects[at]).map(|(name, subject)| match *subject {
                Subject::Field(field) => format!("{} ({})", quoted(name), input[field].ty),
                Subject::Action(..) => quoted(name),
            });
            let given = actions[at]
                .iter()
                .zip(&table.shape.actions)
                .map(|(name, it)| format!("{} ({})", quoted(name), it.ty.kind));
            let [typed, given] =
                [Vec::from_iter(typed), Vec::from_iter(given)].map(|it| it.join(", "));
            let roles = format!("It is taken to test {typed}, and to give {given}.");
            let ignored = table.shape.ignored.iter().filter(|heading| !heading.is_empty());
            let ignored =
                ignored.map(|heading| format!("The column {} is ignored.", quoted(heading)));
            let is_missing = |name: &&String| {
                !sample.is_empty() && sample.iter().all(|field| field.name != **name)
            };
            let fields = subjects[at].iter().filter_map(|subject| match *subject {
                Subject::Field(field) => Some(&input[field].name),
                Subject::Action(..) => None,
            });
            let missing = fields.filter(is_missing).map(|name| {
                format!(
                    "The events have no field {}. Test another field, or `ignore` that column.",
                    quoted(name)
                )
            });
            Wired {
                name: names[at].clone(),
                table,
                subjects: written,
                actions: (0..)
                    .zip(&actions[at])
                    .map(|(at, name)| (name.clone(), is_read(at)))
                    .collect(),
                guesses: [roles]
                    .into_iter()
                    .chain(table.shape.guesses.iter().cloned())
                    .chain(ignored)
                    .chain(missing)
                    .collect(),
            }
        });
        Wiring { tables: wired.collect(), input, lists }
    }
}

impl<'t> List<'t> {
    /// It has the name by which a cell of `tables` knows it, or else that of its sheet.
    fn new(table: &'t Table, tables: &[Table], taken: &mut Taken) -> List<'t> {
        let conditions = tables.iter().flat_map(|table| &table.shape.conditions);
        let is_it = |name: &&String| {
            same_name(name, &table.title) || same_name(name, &table.shape.actions[0].heading)
        };
        let used = conditions.flat_map(|condition| &condition.evidence.lists).find(is_it);
        let name = used.cloned().unwrap_or_else(|| identifier(&words(&table.title).join(" ")));
        List { name: taken.take(&name, "list"), table }
    }

    pub fn kind(&self) -> &Kind {
        &self.table.shape.actions[0].ty.kind
    }

    pub fn guess(&self) -> String {
        format!("It is taken for a list, which a cell tests with `in {}`.", self.name)
    }
}

/// The field of the events that a condition tests. One with a vague heading goes by its sheet.
fn seen_as<'s>(condition: &Condition, table: &Table, sample: &'s [Field]) -> Option<&'s Field> {
    let of_sheet = [table.title.clone(), singular(&table.title)];
    let of_sheet = of_sheet.iter().filter(|_| table.shape.conditions.len() == 1);
    let mut names = [&condition.name].into_iter().chain(of_sheet);
    names.find_map(|name| sample.iter().find(|field| same_name(&field.name, name)))
}

/// The action that a condition of the table `reader` is named after, or whose values head its matrix.
fn action_for(
    condition: &Condition,
    reader: usize,
    tables: &[Table],
    subjects: &[Vec<Subject>],
) -> Option<Subject> {
    let gives_one =
        |at: &usize| tables[*at].shape.policy != Some(Policy::All) && !reads(*at, reader, subjects);
    (0..tables.len()).filter(gives_one).find_map(|at| {
        let found = tables[at].shape.actions.iter().position(|action| {
            let heads = |headings: &[String]| {
                action.ty.kind == Kind::String
                    && action.values.iter().all(|it| headings.contains(it))
            };
            let is_it = same_name(&action.heading, &condition.name)
                || matches!(&condition.place, Place::Across(headings) if heads(headings));
            let wanted = condition.stated.clone().or(condition.evidence.kind());
            is_it
                && wanted.is_none_or(|kind| {
                    wider(&kind, &action.ty.kind).as_ref() == Some(&action.ty.kind)
                })
        });
        Some(Subject::Action(at, found?))
    })
}

/// Whether the table `from` is the table `to`, or needs it.
fn reads(from: usize, to: usize, subjects: &[Vec<Subject>]) -> bool {
    let (mut pending, mut seen) = (vec![from], HashSet::<usize>::from_iter([from]));
    while let Some(table) = pending.pop() {
        pending.extend(subjects[table].iter().filter_map(|subject| match *subject {
            Subject::Action(other, _) => seen.insert(other).then_some(other),
            Subject::Field(_) => None,
        }));
    }
    seen.contains(&to)
}

/// The kind that the sheets call for in a condition, which events may show too if it `is_seen`.
fn kind_for(
    condition: &Condition,
    is_seen: bool,
    tables: &[Table],
    lists: &[List<'_>],
) -> Option<Kind> {
    let Condition { name, evidence, stated, .. } = condition;
    // `>= 1000` does not show that a number is whole, as bands from 17 to 24 and from 25 do.
    let mut all = tables.iter().flat_map(|table| &table.shape.conditions);
    let is_whole = is_seen
        || !evidence.has_open_end
        || all.any(|it| {
            same_name(&it.name, name) && it.evidence.has_order && !it.evidence.has_open_end
        });
    let shown = evidence
        .kind()
        .map(|kind| if kind.is_integer() && !is_whole { Kind::Decimal } else { kind });
    let listed =
        || lists.iter().find(|list| evidence.lists.contains(&list.name)).map(List::kind).cloned();
    stated.clone().or(shown).or_else(listed)
}

/// The position in `input` of the field that a condition tests, which is added or widened for it.
fn field_for(
    condition: &Condition,
    own: Option<Kind>,
    seen: Option<&Field>,
    input: &mut Vec<Field>,
    taken: &mut Taken,
) -> usize {
    let evidence = &condition.evidence;
    let settled = |seen: &Kind| match (own.clone(), seen) {
        (None, Kind::Nothing | Kind::List(_) | Kind::Record(_)) => Kind::String,
        (None, seen) => seen.clone(),
        // As text, a cell such as `yes` would never equal the events' `true`.
        (Some(_), Kind::Bool) => Kind::Bool,
        // Digits in the cells may be codes, if events have them as text.
        (Some(own), Kind::String) if own.is_integer() && !evidence.has_order => Kind::String,
        (Some(own), seen) => wider(&own, seen).unwrap_or(own),
    };
    let kind = match seen.map_or(&Kind::Nothing, |field| &field.ty.kind) {
        Kind::List(element) => Kind::list(settled(&element.kind)),
        kind => settled(kind),
    };
    let ty = Type { kind, nullable: evidence.has_null };
    let name = match (seen, &condition.name) {
        (Some(field), _) => field.name.clone(),
        (_, name) if identifier(name) == *name && !name.starts_with(char::is_uppercase) => {
            name.clone()
        }
        (_, heading) => identifier(&words(heading).join(" ")),
    };
    for (at, field) in
        input.iter_mut().enumerate().filter(|(_, field)| same_name(&field.name, &name))
    {
        if let Some(kind) = wider(&field.ty.kind, &ty.kind) {
            field.ty = Type { kind, nullable: field.ty.nullable || ty.nullable };
            return at;
        }
    }
    input.push(Field::new(taken.take(&name, "field"), ty));
    input.len() - 1
}

/// The kind that holds the values of both, if one does. Fractions are kept exact.
fn wider(a: &Kind, b: &Kind) -> Option<Kind> {
    match (a, b) {
        _ if a == b => Some(a.clone()),
        _ if a.is_integer() && b.is_integer() => Some(Kind::Long),
        _ => (a.is_number() && b.is_number()).then_some(Kind::Decimal),
    }
}
