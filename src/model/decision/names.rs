//! The names that a decision or a function defines, what each needs, and an order to check them in.

use hashbrown::{HashMap, HashSet};
use rowmatch_ir::Type;

use super::function::WrittenFunction;
use super::mentions;
use crate::check::{self, Dialect};
use crate::diagnostic::Diagnostic;
use crate::model::Declarations;
use crate::model::document::{Document, Section, Text};

/// The most tables, the most values and the most functions of one decision.
const MOST_OF_A_KIND: usize = 10_000;

/// Tells whether a name is that of an input, a constant or a definition.
pub type IsKnown<'k> = &'k dyn Fn(&str) -> bool;

/// The definitions of one namespace, in the order of the file.
pub struct Names<'t> {
    pub entries: Vec<Entry<'t>>,
    positions: HashMap<&'t str, usize>,
}

pub struct Entry<'t> {
    pub name: Text<'t>,
    pub body: Body<'t>,
    /// The known names that it refers to.
    pub mentions: Vec<String>,
}

pub enum Body<'t> {
    Table(Section<'t>),
    Value(Formula<'t>),
    Function(Box<WrittenFunction<'t>>),
    /// A function that has yet to be read, or anything that has a mistake.
    Unread(&'static str),
}

/// `name = "formula"`, or `name = { type = "type", value = "formula" }`.
pub struct Formula<'t> {
    pub text: Text<'t>,
    pub ty: Option<Type>,
}

impl<'t> Formula<'t> {
    pub fn read(section: &Section<'t>, name: &str, document: &mut Document<'_>) -> Option<Self> {
        if !section.has_section(name) {
            let wanted = "a formula in quotes, such as \"price * 1.2\"";
            let (value, span) = section.get(name, wanted, toml::de::DeValue::as_str, document)?;
            return Some(Formula { text: Text { value, span }, ty: None });
        }
        let spelt_out = section.section(name, document)?;
        spelt_out.allow(&["type", "value"], document);
        Formula::of_keys(&spelt_out, name, document)
    }

    /// The `value` of `section`, with its `type` if it has one.
    pub fn of_keys(section: &Section<'t>, name: &str, document: &mut Document<'_>) -> Option<Self> {
        section.require("value", "value = \"price * 1.2\"", document);
        let ty = match section.text("type", document) {
            Some(written) => Some(document.type_of(name, &written)?),
            None => None,
        };
        Some(Formula { text: section.text("value", document)?, ty })
    }
}

impl Entry<'_> {
    pub fn role(&self) -> &'static str {
        match self.body {
            Body::Table(_) => "table",
            Body::Value(_) => "value",
            Body::Function(_) => "function",
            Body::Unread(role) => role,
        }
    }
}

/// Whether the entry `from` is, or leads to, the entry `to`.
fn needs(entries: &[Entry<'_>], positions: &HashMap<&str, usize>, from: usize, to: usize) -> bool {
    let (mut pending, mut seen) = (vec![from], HashSet::new());
    while let Some(at) = pending.pop() {
        if seen.insert(at) {
            pending.extend(entries[at].mentions.iter().filter_map(|name| positions.get(&**name)));
        }
    }
    seen.contains(&to)
}

impl<'t> Names<'t> {
    /// Reads the tables, values and functions of `section`. Those of a function may also refer to
    /// the names `outside`.
    pub fn read(
        section: &Section<'t>,
        declared: &Declarations,
        outside: IsKnown<'_>,
        dialect: Dialect,
        document: &mut Document<'_>,
    ) -> Names<'t> {
        let mut names = Names { entries: Vec::new(), positions: HashMap::new() };
        let inputs: HashSet<&str> = declared.input.iter().map(|field| &*field.name).collect();
        let groups = [("tables", "table"), ("values", "value"), ("functions", "function")];
        let groups = groups.map(|(key, role)| (section.section(key, document), role));
        let mut homes = Vec::new();
        for (group, role) in
            groups.iter().filter_map(|(group, role)| Some((group.as_ref()?, *role)))
        {
            for (at, name) in group.keys().into_iter().enumerate() {
                let other = match names.positions.get(name.value) {
                    Some(&at) => Some(format!("a {}", names.entries[at].role())),
                    None if inputs.contains(name.value) => Some("an input field".to_owned()),
                    None => {
                        declared.constants.contains_key(name.value).then(|| "a constant".to_owned())
                    }
                };
                if at == MOST_OF_A_KIND {
                    let message = format!("a decision has at most {MOST_OF_A_KIND} {role}s");
                    document.error(Diagnostic::new(name.span, message));
                    break;
                } else if let Some(other) = other {
                    let message = format!("the {role} `{}` has the name of {other}", name.value);
                    let help =
                        "inputs, constants, tables, values and functions each need their own";
                    document.error(Diagnostic::new(name.span, message).with_help(help.to_owned()));
                    continue;
                }
                names.positions.insert(name.value, names.entries.len());
                names.entries.push(Entry { name, body: Body::Unread(role), mentions: Vec::new() });
                homes.push(group);
            }
        }

        let Names { entries, positions } = &mut names;
        let is_known = |name: &str| {
            positions.contains_key(name)
                || inputs.contains(name)
                || declared.constants.contains_key(name)
                || outside(name)
        };
        for (entry, group) in entries.iter_mut().zip(homes) {
            let name = entry.name.value;
            let read = match entry.role() {
                "table" => group.section(name, document).map(|table| {
                    (
                        mentions::in_table(&table, declared, dialect, &is_known, document),
                        Body::Table(table),
                    )
                }),
                "value" => Formula::read(group, name, document).map(|it| {
                    (check::mentions_in_value(it.text.value, dialect, &is_known), Body::Value(it))
                }),
                _ => (group.section(name, document))
                    .and_then(|it| {
                        WrittenFunction::read(name, &it, declared, &is_known, dialect, document)
                    })
                    .map(|function| (function.outer_mentions(), Body::Function(function.into()))),
            };
            read.into_iter().for_each(|read| (entry.mentions, entry.body) = read);
        }
        // In `price = "items[price > 5]"`, the second `price` can only be a field.
        for at in 0..entries.len() {
            let Body::Value(formula) = &entries[at].body else { continue };
            for name in check::possible_fields(formula.text.value, dialect, &is_known) {
                if positions.get(&*name).is_some_and(|&from| needs(entries, positions, from, at)) {
                    entries[at].mentions.retain(|mention| *mention != name);
                }
            }
        }
        names
    }

    pub fn contains(&self, name: &str) -> bool {
        self.positions.contains_key(name)
    }

    /// The definitions that a formula refers to.
    pub fn in_formula(
        &self,
        formula: &Formula<'_>,
        declared: &Declarations,
        dialect: Dialect,
    ) -> Vec<String> {
        let scope = declared.scope(None);
        let is_known = |name: &str| self.contains(name) || scope.knows(name);
        check::mentions_in_value(formula.text.value, dialect, &is_known)
    }

    /// The entries, each after those that it needs. Reports each cycle, and leaves out what is on it.
    pub fn in_order(&self, document: &mut Document<'_>) -> Vec<&Entry<'t>> {
        #[derive(Clone, Copy, PartialEq)]
        enum State {
            New,
            Open,
            Done,
        }
        let (mut states, mut order) = (vec![State::New; self.entries.len()], Vec::new());
        let mut on_cycles = HashSet::new();
        for first in 0..self.entries.len() {
            // Each open entry, and how many of its mentions have been followed.
            let mut path = Vec::from_iter((states[first] == State::New).then_some((first, 0)));
            while let Some((at, followed)) = path.last_mut() {
                let (at, mention) = (*at, self.entries[*at].mentions.get(*followed));
                (states[at], *followed) = (State::Open, *followed + 1);
                match mention
                    .map(|name| self.positions.get(&**name).map(|&next| (next, states[next])))
                {
                    None => {
                        states[at] = State::Done;
                        order.extend(path.pop().map(|(at, _)| at));
                    }
                    Some(Some((next, State::New))) => path.push((next, 0)),
                    Some(Some((next, State::Open))) if !on_cycles.contains(&next) => {
                        let cycle =
                            Vec::from_iter(path.iter().map(|it| it.0).skip_while(|&it| it != next));
                        self.report_cycle(&cycle, document);
                        on_cycles.extend(cycle);
                    }
                    Some(_) => {}
                }
            }
        }
        order.into_iter().filter(|at| !on_cycles.contains(at)).map(|at| &self.entries[at]).collect()
    }

    fn report_cycle(&self, cycle: &[usize], document: &mut Document<'_>) {
        let entries = || cycle.iter().map(|&at| &self.entries[at]);
        let first = &self.entries[cycle[0]];
        let names = Vec::from_iter(entries().chain([first]).map(|entry| entry.name.value));
        let message = format!("these names form a cycle: {}", names.join(" -> "));
        let help = if entries().any(|entry| entry.role() == "table") {
            "each needs the next; if a word in a cell is meant as text, put it in quotes"
        } else if entries().all(|entry| entry.role() == "function") {
            "calls are inlined, so a function cannot call itself; use a loop over a list"
        } else {
            "each needs the next, so none can be worked out"
        };
        document
            .error(Diagnostic::new(first.name.span.clone(), message).with_help(help.to_owned()));
    }

    /// The entries that none of the names `needed` leads to.
    pub fn unneeded(&self, needed: Vec<String>) -> impl Iterator<Item = &Entry<'t>> {
        let position = |name: &String| self.positions.get(&**name).copied();
        let mut pending = Vec::from_iter(needed.iter().filter_map(position));
        let mut is_needed = vec![false; self.entries.len()];
        while let Some(at) = pending.pop() {
            if !std::mem::replace(&mut is_needed[at], true) {
                pending.extend(self.entries[at].mentions.iter().filter_map(position));
            }
        }
        self.entries.iter().zip(is_needed).filter(|(_, is_needed)| !is_needed).map(|(it, _)| it)
    }
}
