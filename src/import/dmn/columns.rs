//! The input columns of a DMN table, as they are written.

use rowmatch_ir::Kind;

use super::cells::{Literal, SimpleTests};
use super::engine::Engine;
use super::files::{Files, Node, text};
use super::formula::{operand, passes, spelt};
use super::shape::Shape;
use super::source::{Mention, Source};
use crate::check::feel::SUBJECT;
use crate::formats::text::quoted;
use crate::import::xml::Element;

/// What Camunda calls the value of a column, unless the column names it.
const CELL_INPUT: &str = "cellInput";

pub struct Column<'f> {
    pub element: &'f Element,
    pub subject: Result<Source, String>,
    pub shape: Shape,
    /// One for each rule.
    pub entries: Vec<Result<Entry, String>>,
}

pub enum Entry {
    Any,
    Simple(SimpleTests, String),
    Other(Source),
}

/// The columns that have an expression or a test.
pub fn columns<'f>(files: &'f Files, owner: Node, table: &'f Element) -> Vec<Column<'f>> {
    let mut rules = Vec::from_iter(table.all("rule").map(|rule| rule.all("inputEntry")));
    let column = |element: &'f Element| {
        let variable = element.attribute("camunda:inputVariable").map(str::trim);
        let variable = variable.filter(|name| !name.is_empty()).unwrap_or(CELL_INPUT);
        let expression = element.child("inputExpression");
        let alias = (variable, expression.map_or("", text));
        let entries = Vec::from_iter(rules.iter_mut().map(|entries| {
            entries.next().map_or(Ok(Entry::Any), |it| entry(files, owner, it, alias))
        }));
        let subject = match expression.filter(|it| !text(it).is_empty()) {
            Some(expression) => self::expression(files, owner, expression),
            None if entries.iter().all(|it| matches!(it, Ok(Entry::Any))) => return None,
            // Camunda then tests the variable of that name.
            None => Source::expression(&spelt(variable), files, owner),
        };
        Some(Column { element, subject, shape: Shape::of(files, owner, expression), entries })
    };
    table.all("input").filter_map(column).collect()
}

/// The language of an element's text, unless that is FEEL.
fn other_language<'f>(files: &'f Files, owner: Node, element: &'f Element) -> Option<&'f str> {
    let usual = match files.engine(owner) {
        Engine::Flowable => Some("JUEL"),
        _ => files.root(owner).attribute("expressionLanguage"),
    };
    let language = element.attribute("expressionLanguage").or(usual);
    language.filter(|it| !it.is_empty() && !it.to_lowercase().contains("feel"))
}

fn in_other_language(element: &Element, language: &str) -> String {
    let text = quoted(text(element));
    format!("{text} is written in {}, and only FEEL is carried over", quoted(language))
}

/// The expression inside an element. A path or a plain literal means the same in JUEL.
pub fn expression(files: &Files, owner: Node, element: &Element) -> Result<Source, String> {
    let written = Some(text(element)).filter(|text| !text.is_empty()).unwrap_or("null");
    let source = Source::expression(written, files, owner);
    let is_common = |it: &Source| {
        let is_literal =
            Literal::of(&it.tree, it.tree.root()).is_some() && !written.contains(['\\', '@']);
        (is_literal && !written.ends_with(')') && !written.contains("${"))
            || (it.path().is_some() && !written.contains([' ', '-', '`', '?', '\'']))
    };
    match other_language(files, owner, element) {
        None => source,
        Some(_) if text(element).is_empty() => source,
        Some(it) if it.eq_ignore_ascii_case("juel") && source.as_ref().is_ok_and(is_common) => {
            source
        }
        Some(language) => Err(in_other_language(element, language)),
    }
}

/// An entry may call its `subject` by the name of a `variable`.
fn entry(
    files: &Files,
    owner: Node,
    element: &Element,
    (variable, subject): (&str, &str),
) -> Result<Entry, String> {
    let (written, is_flowable) = (text(element), files.engine(owner) == Engine::Flowable);
    if matches!(written, "" | "-") {
        return Ok(Entry::Any);
    }
    // Flowable puts the column's expression before the entry.
    let written = written.strip_prefix("==").filter(|_| is_flowable).unwrap_or(written);
    let source = Source::tests(written.trim(), files, owner);
    let simple = source.as_ref().ok().and_then(|source| SimpleTests::of(&source.tree));
    let source = match other_language(files, owner, element) {
        Some(language) if !is_flowable || simple.is_none() => {
            return Err(in_other_language(element, language));
        }
        _ => source?,
    };
    // In Drools, whatever does not pass a test passes its negation, null included.
    let negated = source.negated().filter(|_| files.engine(owner).is_drools());
    let is_lax = negated.is_some();
    let source = match negated.map(|tests| format!("({}) != true", passes(SUBJECT, tests))) {
        Some(condition) => Source::tests(&condition, files, owner)?,
        None => source,
    };
    if let Some(mut simple) = simple {
        simple.negation_passes_null = is_lax;
        return Ok(Entry::Simple(simple, source.as_condition()));
    }
    let is_alias = |it: &Mention| it.name == variable && !it.is_called && !subject.is_empty();
    let edits =
        source.mentions().into_iter().filter(is_alias).map(|it| (it.span, operand(subject)));
    Source::tests(&source.edited(edits.collect()), files, owner).map(Entry::Other)
}

impl Column<'_> {
    /// The kind of the first literal that the column tests for, or nothing.
    pub fn written_kind(&self) -> Kind {
        let simple = self.entries.iter().filter_map(|entry| match entry {
            Ok(Entry::Simple(tests, _)) => Some(tests),
            _ => None,
        });
        let mut kinds = simple.flat_map(SimpleTests::literals).map(|literal| &literal.kind);
        kinds.find(|kind| **kind != Kind::Nothing).cloned().unwrap_or(Kind::Nothing)
    }

    /// What the column shows of its subject's kind. Modelers give every new column the type
    /// `string`, so that shows nothing, and no type outweighs the literals.
    pub fn kind(&self) -> Kind {
        match (self.shape.kind(), self.written_kind()) {
            (Kind::String, written) => written,
            (declared, Kind::Nothing) => declared,
            (declared, written) if declared.is_number() && written.is_number() => declared,
            (_, written) => written,
        }
    }
}
