//! A rule table from a sheet, or a decision from a workbook, with all that they need guessed.

mod cells;
mod labels;
mod names;
mod shape;
mod wiring;
mod write;

use std::path::Path;

use rowmatch_grammar::cell;
use rowmatch_ir::rules::{Condition, Policy, cell_text};
use rowmatch_ir::{Field, Kind};

use crate::diagnostic::{Report, Severity};
use crate::formats::Notation;
use crate::formats::names::same_name;
use crate::formats::source::Content;
use crate::model::{Bundle, Model};
use crate::table::{Preview, Sheet};
use labels::Labels;
use shape::{Shape, Surroundings};
use wiring::Wiring;

/// What there is to draft a model from.
pub struct RulesSource<'s> {
    pub path: &'s Path,
    pub notation: &'s Notation,
    /// How the file is read, by the names that a model has for these settings.
    pub settings: Vec<(&'s str, &'s str)>,
    /// The fields of some events, if there are any.
    pub sample: &'s [Field],
    /// The hit policy, if the user has chosen one.
    pub policy: Option<Policy>,
    /// Tells whether an event can fire two rules of a model.
    pub has_overlaps: &'s dyn Fn(&Model) -> bool,
}

/// A model that is known to load.
pub struct RulesDraft<'s> {
    source: RulesSource<'s>,
    content: Content,
    tables: Vec<Table>,
    /// The sheets of one column.
    lists: Vec<Table>,
    /// What was left out, and why.
    pub warnings: Report,
}

/// One sheet.
struct Table {
    /// What the sheet or its file is called.
    title: String,
    worksheet: Option<String>,
    shape: Shape,
}

impl<'s> RulesDraft<'s> {
    pub fn new(source: RulesSource<'s>) -> Result<RulesDraft<'s>, Report> {
        let origin = source.path.display().to_string();
        let fail = |why: String| {
            let mut report = Report::default();
            report.error(&origin, why);
            report
        };
        let content = Content::read(source.path)
            .map_err(|error| fail(format!("cannot read the table: {error}")))?;
        let previews = Preview::all(content.clone(), source.notation).map_err(fail)?;
        let (tables, lists, warnings) = Default::default();
        let mut draft = RulesDraft { source, content, tables, lists, warnings };

        let (mut sheets, mut problems) = (Vec::new(), Vec::new());
        for preview in &previews {
            match draft.read(preview, &previews) {
                Ok(table) if !table.shape.conditions.is_empty() => sheets.push(table),
                Ok(list) if list.is_list() => draft.lists.push(list),
                Ok(other) => draft.leave_out(&other.title, "it has no rules"),
                Err(report) => problems.push((preview.name.clone().unwrap_or_default(), report)),
            }
        }
        for mut table in sheets {
            match draft.settle_policy(&mut table) {
                Ok(()) => draft.tables.push(table),
                Err(report) => problems.push((table.title, report)),
            }
        }
        if draft.tables.is_empty() {
            let none =
                || fail("no sheet has both a column of conditions and one of actions".into());
            return Err(problems.into_iter().next().map_or_else(none, |(_, report)| report));
        }
        for (title, report) in problems {
            let first = report.problems().iter().find(|it| it.severity == Severity::Error);
            let why = first.map(|it| format!("{} ({})", it.diagnostic.message, it.place));
            draft.leave_out(&title, &why.unwrap_or_default());
        }
        draft.load(&draft.to_toml(&origin))?;
        Ok(draft)
    }

    /// The model file, given the path of the table from there.
    pub fn to_toml(&self, path: &str) -> String {
        write::model(&self.wiring(&self.tables), &self.source, path)
    }

    /// What was guessed of each table, under the name of its sheet.
    pub fn guesses(&self) -> Vec<(&str, Vec<String>)> {
        let Wiring { tables, lists, .. } = self.wiring(&self.tables);
        let of_lists = lists.iter().map(|list| (&*list.table.title, vec![list.guess()]));
        tables.into_iter().map(|it| (&*it.table.title, it.guesses)).chain(of_lists).collect()
    }

    fn wiring<'t>(&'t self, tables: &'t [Table]) -> Wiring<'t> {
        Wiring::new(tables, &self.lists, self.source.sample)
    }

    fn read(&self, preview: &Preview, all: &[Preview]) -> Result<Table, Report> {
        let RulesSource { path, notation, sample, .. } = self.source;
        let (labels, mut report) = (Labels::of(preview), Report::default());
        let wanted = Vec::from_iter(labels.wanted.iter().map(String::as_str));
        let notation = Notation { sheet: preview.name.clone(), ..notation.clone() };
        let sheet = Sheet::read(path, Ok(self.content.clone()), &wanted, &notation, &mut report);
        let mut sheet = sheet.ok_or(report)?;
        let stem = || path.file_prefix().unwrap_or_default().to_string_lossy().into_owned();
        let title = preview.name.clone().unwrap_or_else(stem);
        let is_field = &|heading: &str| sample.iter().any(|field| same_name(&field.name, heading));
        let is_list = &|name: &str| {
            let names = |it: &Preview| {
                it.name
                    .iter()
                    .chain(it.rows.iter().take(1).flat_map(|it| &it.1))
                    .any(|it| same_name(it, name))
            };
            all.iter().any(names)
        };
        let shape = Shape::of(
            &mut sheet,
            preview,
            &labels,
            &Surroundings { title: &title, is_field, is_list },
        );
        Ok(Table { title, worksheet: preview.name.clone(), shape })
    }

    /// Checks that `table` loads on its own, and gives it a hit policy if its sheet has none.
    fn settle_policy(&self, table: &mut Table) -> Result<(), Report> {
        table.shape.policy = self.source.policy.or(table.shape.policy);
        let (origin, alone) =
            (self.source.path.display().to_string(), self.wiring(std::slice::from_ref(table)));
        let model = self.load(&write::model(&alone, &self.source, &origin))?;
        let (rules, shape) =
            (model.rule_table().expect("one sheet is a rule table"), &mut table.shape);
        let last = rules.rules().len().saturating_sub(1);
        let is_any = |it: &Condition| cell::is_any(cell_text(it.cells.get(last)));
        let (policy, reason) = match &shape.conditions[..] {
            _ if shape.policy.is_some() => return Ok(()),
            all if all.iter().any(|it| it.is_prefix) => (Policy::Longest, "it has prefixes"),
            _ if !(self.source.has_overlaps)(&model) => {
                (Policy::Unique, "no two rules were found to overlap")
            }
            [only] if only.evidence.kind() == Some(Kind::Ip) => {
                (Policy::Longest, "its networks overlap")
            }
            _ if rules.conditions().iter().all(is_any) => {
                (Policy::First, "its last rule takes the rest")
            }
            _ if rules.rules().iter().any(|rule| rule.priority != rules.rules()[0].priority) => {
                (Policy::First, "its rules have priorities")
            }
            _ => (Policy::All, "an event can fire several rules"),
        };
        shape.guesses.push(format!("The hit policy is taken to be `{policy}`, as {reason}."));
        shape.policy = Some(policy);
        let is_left_empty = |row| cell_text(rules.conditions()[0].cells.get(row)).is_empty();
        if policy == Policy::All && !is_left_empty(0) && (0..=last).any(is_left_empty) {
            let doubt = "An empty cell passes any value. If it means \"as above\", fill it in.";
            shape.guesses.push(doubt.to_owned());
        }
        if policy == Policy::Longest {
            self.load(&write::model(
                &self.wiring(std::slice::from_ref(table)),
                &self.source,
                &origin,
            ))?;
        }
        Ok(())
    }

    fn load(&self, text: &str) -> Result<Model, Report> {
        let mut bundle = Bundle::new("the draft", text);
        bundle.insert(self.source.path.display().to_string(), self.content.as_ref());
        bundle.load()
    }

    fn leave_out(&mut self, title: &str, why: &str) {
        let message = format!("the sheet `{title}` is left out: {why}");
        self.warnings.at(Severity::Warning, &self.source.path.display().to_string(), message, None);
    }
}

impl Table {
    /// Whether it is one column of values, and not of sentences.
    fn is_list(&self) -> bool {
        const MOST_WORDS: usize = 6;
        let is_value = |text: &String| text.split(' ').count() <= MOST_WORDS;
        matches!(&self.shape.actions[..], [only] if is_value(&only.heading) && only.values.iter().all(is_value))
    }
}
