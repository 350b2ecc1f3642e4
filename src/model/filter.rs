//! `[filter]`: ordered predicates, of which the first that is true picks the port.

use std::sync::Arc;

use rowmatch_ir::{Expr, Field, Hit, Program, Ruleset, Table, tabulate};

use super::Declarations;
use super::document::{Document, Section, Text};
use crate::check::{self, Dialect, Scope};
use crate::diagnostic::{Diagnostic, Severity};

const KEYS: [&str; 4] = ["predicates", "non_matching", "ports", "dialect"];

/// The filter, and the names of its ports.
pub fn read(
    section: &Section<'_>,
    declared: Declarations,
    document: &mut Document<'_>,
) -> Option<(Ruleset, Vec<String>)> {
    section.allow(&KEYS, document);
    section.require("predicates", "predicates = [\"quantity >= 10000\"]", document);
    let scope = Scope { dialect: dialect(section, document), ..declared.scope(None) };
    let non_matching = section.flag("non_matching", document).unwrap_or(false);
    let sources = section.texts("predicates", document)?;
    if sources.is_empty() {
        document
            .error(Diagnostic::new(section.span.clone(), "a filter needs at least one predicate"));
    }
    let mut program = Program::default();
    let mut predicates = Vec::new();
    for source in &sources {
        let predicate = check::condition(source.value, &scope, &mut program);
        let predicate = document.checked(source, predicate);
        if let Some(doubt) = predicate.and_then(|it| never_true(source.value, it, &program)) {
            document.note_inside(Severity::Warning, source, doubt);
        }
        predicates.push(predicate);
    }
    let ports = port_names(section, sources.len() + usize::from(non_matching), document);
    let predicates = predicates.into_iter().collect::<Option<Vec<_>>>()?;
    let ruleset = assemble(declared.input, program, predicates, non_matching);
    Some((Ruleset { allowed: declared.allowed, ..ruleset }, ports?))
}

/// The warning for a predicate that no event can pass.
pub fn never_true(source: &str, predicate: Expr, program: &Program) -> Option<Diagnostic> {
    program.value(predicate).filter(|value| !value.is_true())?;
    Some(Diagnostic::new(0..source.len(), "this predicate is never true"))
}

/// The language of a section's expressions.
pub fn dialect(section: &Section<'_>, document: &mut Document<'_>) -> Dialect {
    section.choice("dialect", &Dialect::CHOICES, document).unwrap_or(Dialect::StreamBase)
}

/// A table with a row per port.
pub fn assemble(
    input: Vec<Field>,
    mut program: Program,
    mut predicates: Vec<Expr>,
    non_matching: bool,
) -> Ruleset {
    predicates.extend(non_matching.then(|| program.bool(true)));
    let mut table = Table { rows: predicates.len(), ..Table::default() };
    let entries: Arc<[u32]> = (0..predicates.len() as u32).collect();
    let condition = tabulate(&mut program, &mut table, "port", &predicates, &entries);
    Ruleset { input, allowed: Vec::new(), table, program, condition, hit: Hit::First, predicates }
}

/// The names of `count` ports: those under `ports`, or else their numbers.
fn port_names(
    section: &Section<'_>,
    count: usize,
    document: &mut Document<'_>,
) -> Option<Vec<String>> {
    let Some(written) = section.table.get("ports") else {
        return Some((1..=count).map(|number| number.to_string()).collect());
    };
    let names = section.texts("ports", document)?;
    if names.len() != count {
        let message = format!("`ports` needs {count} names, but has {}", names.len());
        let help = "there is a port per predicate, and a last one if `non_matching = true`";
        document.error(Diagnostic::new(written.span(), message).with_help(help.to_owned()));
        return None;
    }
    distinct_names(&names, document)
}

/// Names for ports or streams. Each may become the name of a file, on any system.
pub fn distinct_names(names: &[Text<'_>], document: &mut Document<'_>) -> Option<Vec<String>> {
    let mut seen = hashbrown::HashSet::new();
    let mut valid = Vec::new();
    for Text { value, span } in names {
        let is_fit = |c: char| c.is_alphanumeric() || "_- ".contains(c);
        let message = if value.trim().is_empty() || !value.chars().all(is_fit) {
            "a name is made of letters, digits, spaces, `_` and `-`".to_owned()
        } else if !seen.insert(value.to_lowercase()) {
            format!("the name `{value}` is there twice, whatever its letter case")
        } else {
            valid.push(value.to_string());
            continue;
        };
        document.error(Diagnostic::new(span.clone(), message));
    }
    (valid.len() == names.len()).then_some(valid)
}
