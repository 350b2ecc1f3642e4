//! Follows a name through a rule table: what its conditions test, its defaults and its cells.

use hashbrown::HashMap;
use rowmatch_ir::Kind;

use super::{Cell, Follower, Heading};
use crate::check::cell::{element_of, references_in_test, references_in_value};
use crate::check::{Dialect, Namespace, Reference, Scope};
use crate::editor::Refusal;
use crate::editor::outline::{scope_of, type_of};
use crate::editor::settings::{Declared, Key, Setting};
use crate::editor::table::Edited;
use crate::formats::names::same_name;
use crate::model::band;

/// What the cells of a column hold, unless that is constants.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
enum Content {
    Tests { of_text: bool },
    Predicates,
    Expressions,
}

impl Content {
    fn of_condition(condition: &Setting<'_>, scope: &Scope<'_>) -> Content {
        let Some(subject) = condition.clone().subject() else { return Content::Predicates };
        let ty = subject.as_text().and_then(|subject| type_of(subject, scope));
        Content::Tests {
            of_text: ty.is_none_or(|ty| element_of(&ty).unwrap_or(&ty).kind == Kind::String),
        }
    }

    fn of_action(action: &Setting<'_>) -> Option<Content> {
        action.is_set("expressions").then_some(Content::Expressions)
    }

    fn references(self, text: &str, dialect: Dialect, names: &dyn Namespace) -> Vec<Reference> {
        match self {
            _ if !text.contains(char::is_alphabetic) => Vec::new(),
            Content::Tests { of_text } => references_in_test(text, of_text, dialect, names),
            Content::Predicates => dialect.language().references(text, names),
            Content::Expressions => references_in_value(text, dialect, names),
        }
    }
}

impl Follower<'_> {
    /// The `table` is left out if another section has had its cells followed.
    pub(super) fn in_rule_table(
        &mut self,
        section: &Setting<'_>,
        table: Option<&Edited>,
    ) -> Result<(), Refusal> {
        let scope = &scope_of(section, self.settings, self.survey);
        let find =
            &|text: &str, names: &dyn Namespace| references_in_value(text, scope.dialect, names);
        for subject in section.subjects() {
            match &subject.path[section.path.len()..] {
                [_, Key::Position(_)] => self.in_heading(&subject, None, section, scope)?,
                [.., Key::Name(key)] if key == "column" => {
                    let condition = self.settings.find(&subject.path[..subject.path.len() - 1]);
                    self.in_heading(&subject, condition, section, scope)?;
                }
                _ => self.in_string(&subject, find)?,
            }
        }
        for action in section.members_of("actions").iter().filter(|it| it.is_set("expressions")) {
            let default = section.get("default").and_then(|defaults| defaults.get(action.name));
            default.iter().try_for_each(|default| self.in_string(default, find))?;
        }
        table.map_or(Ok(()), |table| self.in_cells(section, table, scope))
    }

    /// A heading that names a field follows it. Where it cannot, it stays, and the condition, which
    /// may already be `spelt_out`, says what it tests.
    fn in_heading(
        &mut self,
        heading: &Setting<'_>,
        spelt_out: Option<Setting<'_>>,
        section: &Setting<'_>,
        scope: &Scope<'_>,
    ) -> Result<(), Refusal> {
        let (old, table) =
            (heading.as_text().unwrap_or_default(), self.draft.table_at(&section.path));
        let find =
            &|text: &str, names: &dyn Namespace| references_in_value(text, scope.dialect, names);
        let Some(new) = self.respelt(old, find, section.file().unwrap_or_default())? else {
            return Ok(());
        };
        let is_free = |table: &&Edited| {
            let is_taken = table
                .columns
                .iter()
                .any(|it| same_name(&it.name, &new) && !same_name(&it.name, old));
            table.is_writable() && !is_taken && (table.is_copy() || !table.source.table.is_shared)
        };
        match (table.filter(is_free), spelt_out) {
            (Some(table), _) => {
                self.set(heading.path.clone(), &*new);
                self.rename_heading(Some(table), old, Some(new));
            }
            (None, Some(condition)) => self.set(condition.path_of("expression"), new),
            (None, None) => {
                let keys =
                    [("column".to_owned(), old.into()), ("expression".to_owned(), new.into())];
                self.set(heading.path.clone(), toml::Table::from_iter(keys));
            }
        }
        Ok(())
    }

    fn in_cells(
        &mut self,
        section: &Setting<'_>,
        table: &Edited,
        scope: &Scope<'_>,
    ) -> Result<(), Refusal> {
        let (declared, source) = (section.columns(), &table.source.id);
        let side = |key| Some(Content::of_condition(&section.get("matrix")?.get(key)?, scope));
        let rows = section.get("matrix").and_then(|it| it.get("rows"));
        let is_banded =
            rows.is_some_and(|it| band::KEYS[0].iter().any(|key| it.get(key).is_some()));
        let ignored = section.get("ignore").map(Setting::one_or_many).unwrap_or_default();
        let (mut down, mut contents) = (side("rows").filter(|_| !is_banded), Vec::new());
        for column in &table.columns {
            let is_it = |heading: &str| same_name(heading, &column.name);
            contents.push(match (declared.iter().find(|it| is_it(it.heading)), side("columns")) {
                (Some(Declared { role: "condition", setting, .. }), _) => {
                    Some(Content::of_condition(setting, scope))
                }
                (Some(action), _) => Content::of_action(&action.setting),
                _ if ignored.iter().filter_map(Setting::as_text).any(is_it) => None,
                (None, Some(across)) if down.is_none() => {
                    let name = self.in_cell(&column.name, across, table, scope.dialect)?;
                    self.edits.headings.extend(name.is_some().then(|| Heading {
                        source: source.clone(),
                        key: column.key,
                        name,
                    }));
                    section.members_of("actions").first().and_then(Content::of_action)
                }
                (None, _) => down.take(),
            });
        }
        let (mut known, mut row) = (HashMap::new(), 0);
        table.each_row(|texts| {
            for ((column, &text), content) in table.columns.iter().zip(texts).zip(&contents) {
                let Some(content) = content.filter(|_| text.contains(char::is_alphabetic)) else {
                    continue;
                };
                let cell = (content, text.to_owned());
                if !known.contains_key(&cell) {
                    known.insert(cell.clone(), self.in_cell(text, content, table, scope.dialect)?);
                }
                let new = known[&cell].clone();
                self.edits.cells.extend(new.map(|text| Cell {
                    source: source.clone(),
                    row,
                    key: column.key,
                    text,
                }));
            }
            row += 1;
            Ok(())
        })
    }

    fn in_cell(
        &mut self,
        text: &str,
        content: Content,
        table: &Edited,
        dialect: Dialect,
    ) -> Result<Option<String>, Refusal> {
        self.respelt(
            text.trim(),
            &|text, names| content.references(text, dialect, names),
            &table.file,
        )
    }
}
