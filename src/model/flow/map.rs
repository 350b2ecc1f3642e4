//! A map step: the fields that it keeps, drops, replaces and adds.

use rowmatch_ir::{Expr, Field};

use crate::check::{self, Edit, Locals, Mapped, Mapping, Scope};
use crate::diagnostic::{Diagnostic, did_you_mean};
use crate::model::document::{Document, Section, Text};
use crate::model::filter;

const KEYS: [&str; 7] = ["keep", "drop", "let", "replace", "add", "schema", "dialect"];
/// The most names under the `let` of one step.
const MOST_LOCALS: usize = 1000;

pub fn read<'i>(
    section: &Section<'_>,
    scope: Scope<'_>,
    input: &'i [Field],
    document: &mut Document<'_>,
) -> Option<Mapped<'i>> {
    section.allow(&KEYS, document);
    let kept = match section.texts("keep", document) {
        Some(names) => kept(&names, input, document),
        None => (0..input.len()).collect(),
    };
    let scope =
        Scope { dialect: filter::dialect(section, document), input, input_index: None, ..scope };
    let mapping = Mapping::new(input, kept);
    let mut editor = Editor { mapping, scope, locals: Locals::new(), document };
    for name in section.texts("drop", editor.document).unwrap_or_default() {
        let is_whole = input.iter().any(|field| field.name == name.value);
        let path: Vec<&str> =
            if is_whole { vec![name.value] } else { name.value.split('.').collect() };
        editor.edit(&path, &name, Edit::Drop);
    }
    if let Some(locals) = section.section("let", editor.document) {
        editor.declare(&locals)?;
    }
    for (key, edit) in [("replace", Edit::Replace as fn(Expr) -> Edit), ("add", Edit::Add)] {
        if let Some(entries) = section.section(key, editor.document) {
            editor.entries(&entries, &[], edit);
        }
    }
    let finished = editor.mapping.finish();
    finished.map_err(|misfit| document.error(misfit.at(section.span.clone()))).ok()
}

/// The positions of the fields that `names` lists.
fn kept(names: &[Text<'_>], input: &[Field], document: &mut Document<'_>) -> Vec<usize> {
    let mut kept = Vec::new();
    for Text { value, span } in names {
        match input.iter().position(|field| field.name == *value) {
            Some(at) if !kept.contains(&at) => kept.push(at),
            Some(_) => document
                .error(Diagnostic::new(span.clone(), format!("the field `{value}` appears twice"))),
            None => {
                let help = did_you_mean(value, input.iter().map(|field| field.name.as_str()));
                let problem = Diagnostic::new(span.clone(), format!("there is no field `{value}`"));
                document.error(problem.with_help(help));
            }
        }
    }
    kept
}

struct Editor<'e, 'i, 'd> {
    mapping: Mapping<'i>,
    scope: Scope<'e>,
    locals: Locals,
    document: &'e mut Document<'d>,
}

impl Editor<'_, '_, '_> {
    fn expression(&mut self, source: &Text<'_>) -> Option<Expr> {
        self.local(source).map(|value| check::as_field(value, &mut self.mapping.program))
    }

    fn local(&mut self, source: &Text<'_>) -> Option<Expr> {
        let scope = Scope { locals: &self.locals, ..self.scope };
        let outcome = check::local(source.value, &scope, &mut self.mapping.program);
        self.document.checked(source, outcome)
    }

    fn edit(&mut self, path: &[&str], key: &Text<'_>, edit: Edit) {
        if let Err(misfit) = self.mapping.edit(path, edit) {
            self.document.error(misfit.at(key.span.clone()));
        }
    }

    /// `let`: values for the later expressions of this step.
    fn declare(&mut self, locals: &Section<'_>) -> Option<()> {
        let names = locals.keys();
        if let Some(name) = names.get(MOST_LOCALS) {
            let message = format!("`let` has at most {MOST_LOCALS} names");
            self.document.error(Diagnostic::new(name.span.clone(), message));
            return None;
        }
        for name in names {
            let source = locals.text(name.value, self.document)?;
            let value = self.local(&source)?;
            self.mapping.shared.push(value);
            self.locals.insert(name.value.to_owned(), value);
        }
        Some(())
    }

    /// Each key is a field with its expression, or a tuple at `path` with such keys of its own.
    fn entries(&mut self, entries: &Section<'_>, path: &[&str], edit: fn(Expr) -> Edit) {
        for key in &entries.keys() {
            let whole_path = [path, &[key.value]].concat();
            if entries.has_section(key.value) {
                if let Some(inner) = entries.section(key.value, self.document) {
                    self.entries(&inner, &whole_path, edit);
                }
            } else if let Some(source) = entries.text(key.value, self.document) {
                match source.value.trim_end().strip_suffix(".*").filter(|_| key.value.contains('*'))
                {
                    Some(value) => self.spread(path, key, &Text { value, ..source }, edit),
                    None => self
                        .expression(&source)
                        .into_iter()
                        .for_each(|value| self.edit(&whole_path, key, edit(value))),
                }
            }
        }
    }

    /// `"old_*" = "tuple.*"`: an entry for each field of the tuple.
    fn spread(
        &mut self,
        path: &[&str],
        pattern: &Text<'_>,
        source: &Text<'_>,
        edit: fn(Expr) -> Edit,
    ) {
        let Some(tuple) = self.expression(source) else { return };
        let Some(fields) = self.mapping.spread(tuple) else {
            return self.document.error(Diagnostic::new(source.span.clone(), "`.*` needs a tuple"));
        };
        for (name, value) in fields {
            let name = pattern.value.replacen('*', &name, 1);
            self.edit(&[path, &[&name]].concat(), pattern, edit(value));
        }
    }
}
