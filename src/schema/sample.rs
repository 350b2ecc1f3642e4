//! Finding an event that a model answers.

use bumpalo::Bump;
use fastrand::Rng;
use rowmatch_ir::{Allowed, Field, Kind, Limit, Type, Value};

use super::written;
use crate::formats::names::folded;
use crate::formats::{Notation, json};
use crate::matcher::{Matcher, Scratch};
use crate::model::Model;

/// How many events are made up before the best is taken.
const TRIES: usize = 1000;
/// How many values are taken from each column of a table.
const CELLS: usize = 4;
/// Some value of every kind.
const PLAIN: [&str; 11] = [
    "1",
    "30",
    "1000",
    "true",
    "false",
    r#""2025-04-30""#,
    r#""14:30:00""#,
    r#""2025-04-30T14:30:00Z""#,
    r#""PT1H""#,
    r#""192.0.2.1""#,
    "null",
];

impl Model {
    /// An event in JSON that `matcher`, which is this model's, gives a result. It is one of the
    /// model's examples, or else is made up of its cells. If no such event is found, it is one that
    /// matches nothing or, failing that, one that only has the right types.
    pub fn sample_event(&self, matcher: &Matcher) -> String {
        let record = Kind::Record(self.input().into());
        let examples = self.examples().unwrap_or_default().iter();
        let examples = examples.filter(|example| Ok(example.input) == self.chosen_input());
        let examples =
            examples.filter_map(|it| Some(written(Value::Record(it.event().ok()?), &record)));
        let pattern = Pattern::of_record(self.input(), &[], self.allowed(), &self.cells());
        let (mut rng, mut scratch) = (Rng::with_seed(0), Scratch::default());
        let mut best = (None, pattern.draw(&mut rng));
        for event in examples.chain((0..TRIES).map(|_| pattern.draw(&mut rng))) {
            match matcher.decide_json(&event, &mut scratch).ok().map(|it| it.is_match()) {
                Some(true) => return event,
                merit if merit > best.0 => best = (merit, event),
                _ => {}
            }
        }
        best.1
    }

    /// Some of what the tables compare events with: the folded name of a column, and a cell as JSON.
    fn cells(&self) -> Vec<(String, String)> {
        let mut cells = Vec::new();
        for table in self.tables().iter().map(|table| &table.ruleset().table) {
            for (Field { name, ty }, column) in table.fields.iter().zip(&table.columns) {
                for &value in column.dictionary.values().iter().take(CELLS) {
                    let cell = match (value, ty.kind.plain()) {
                        (Value::List(&[item, ..]), Kind::List(element)) => {
                            written(item, &element.kind)
                        }
                        (Value::Null, _) => continue,
                        _ => written(value, &ty.kind),
                    };
                    cells.push((folded(name), cell));
                }
            }
        }
        cells
    }
}

/// The JSON that a part of an event may be.
enum Pattern {
    /// Lists of values, none of them empty, of which the earlier are the likelier.
    Choice(Vec<Vec<String>>),
    /// A list of one element.
    List(Box<Pattern>),
    /// Its members, with their names in JSON.
    Record(Vec<(String, Pattern)>),
}

impl Pattern {
    fn of_record(
        fields: &[Field],
        path: &[usize],
        allowed: &[Allowed],
        cells: &[(String, String)],
    ) -> Pattern {
        let member = |(position, Field { name, ty }): (usize, &Field)| {
            let pattern = Pattern::new(name, ty, &[path, &[position]].concat(), allowed, cells);
            (written(Value::String(name), &Kind::String), pattern)
        };
        Pattern::Record(fields.iter().enumerate().map(member).collect())
    }

    fn new(
        name: &str,
        ty: &Type,
        path: &[usize],
        allowed: &[Allowed],
        cells: &[(String, String)],
    ) -> Pattern {
        match ty.kind.plain() {
            Kind::Record(fields) => return Pattern::of_record(fields, path, allowed, cells),
            Kind::List(element) => {
                return Pattern::List(Pattern::new(name, element, &[], &[], cells).into());
            }
            _ => {}
        }
        let (limit, name) = (allowed.iter().find(|it| it.path == path), folded(name));
        let stated = limit.map_or(Vec::new(), |limit| match &limit.limit {
            Limit::Values(_) => limit.values().to_vec(),
            Limit::Range(bounds) => bounds.iter().map(|(_, bound)| bound.get()).collect(),
        });
        let stated = stated.into_iter().map(|value| written(value, &ty.kind));
        let namesakes = cells.iter().filter(|(column, _)| column.contains(&name));
        let plain = if ty.kind == Kind::String { &[r#""text""#][..] } else { &PLAIN };
        let lists: [Vec<String>; 3] = [
            namesakes.map(|(_, cell)| cell.clone()).chain(stated).collect(),
            cells.iter().map(|(_, cell)| cell.clone()).collect(),
            plain.iter().map(|&value| value.into()).collect(),
        ];
        let fits = |text: &String| {
            let arena = Bump::new();
            let value = json::parse(text, ty, &Notation::default(), &arena);
            value.is_ok_and(|value| limit.is_none_or(|limit| limit.admits(value)))
        };
        let lists = lists.into_iter().map(|list| Vec::from_iter(list.into_iter().filter(fits)));
        Pattern::Choice(lists.filter(|list| !list.is_empty()).collect())
    }

    fn draw(&self, rng: &mut Rng) -> String {
        match self {
            Pattern::Choice(lists) => {
                let list = lists.iter().find(|_| rng.u8(..4) > 0).or(lists.last());
                list.and_then(|list| rng.choice(list)).map_or("null".into(), String::clone)
            }
            Pattern::List(element) => format!("[{}]", element.draw(rng)),
            Pattern::Record(members) => {
                let members = members.iter().map(|(name, it)| format!("{name}:{}", it.draw(rng)));
                format!("{{{}}}", Vec::from_iter(members).join(","))
            }
        }
    }
}
