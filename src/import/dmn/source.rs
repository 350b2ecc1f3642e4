//! An expression of a DMN file, parsed with the names of that file.

use std::ops::Range;

use rowmatch_grammar::feel::{self, Name, Syntax, Tree, TypeSyntax};
use rowmatch_grammar::{Branch, Id, SyntaxError};

use super::files::{Files, Node, spaced};
use super::formula::{self, spelt};
use super::shape::{Shape, built_in};
use crate::check::feel::{SUBJECT, free_names, is_built_in, names_subject};
use crate::formats::text::quoted;

pub struct Source {
    pub text: String,
    pub tree: Tree,
}

/// A name that the expression does not bind itself.
#[derive(Clone, Default)]
pub struct Mention {
    pub name: String,
    pub span: Range<usize>,
    pub is_called: bool,
    /// Whether it may also be a field of a filter's element.
    pub is_in_filter: bool,
}

type Edit = (Range<usize>, String);

impl Source {
    pub fn expression(text: &str, files: &Files, owner: Node) -> Result<Source, String> {
        let tree = feel::parse(text, &|name| files.knows(owner, name));
        let tree = tree.map_err(|error| not_feel(text, error))?;
        // A comment at the end would swallow whatever is put after it.
        Ok(Source { text: text[..tree.span(tree.root()).end].into(), tree })
    }

    pub fn tests(text: &str, files: &Files, owner: Node) -> Result<Source, String> {
        let tree = feel::parse_tests(text, &|name| files.knows(owner, name));
        Ok(Source { text: text.into(), tree: tree.map_err(|error| not_feel(text, error))? })
    }

    pub fn root(&self) -> &Syntax {
        self.tree.syntax(self.tree.root())
    }

    /// The names of the path that it is, if it is one.
    pub fn path(&self) -> Option<Vec<String>> {
        let (mut path, mut syntax) = (Vec::new(), self.root());
        while let Syntax::Member(owner, name) = syntax {
            path.push(name.text.clone());
            syntax = self.tree.syntax(*owner);
        }
        let Syntax::Name(first) = syntax else { return None };
        path.push(first.text.clone());
        path.reverse();
        Some(path)
    }

    /// The text of each of the unary tests that it lists, if it lists several.
    pub fn alternatives(&self) -> Vec<&str> {
        let tests = if let Syntax::Tests(tests) = self.root() { &tests[..] } else { &[] };
        tests.iter().map(|&test| &self.text[self.tree.span(test)]).collect()
    }

    /// The text of the tests inside `not(...)`, if that is what it is.
    pub fn negated(&self) -> Option<&str> {
        let Syntax::Call(function, tests) = self.root() else { return None };
        let is_not =
            matches!(self.tree.syntax(*function), Syntax::Name(name) if name.text == "not");
        let [first, last] = [tests.first()?, tests.last()?].map(|it| self.tree.span(it.value));
        is_not.then(|| &self.text[first.start..last.end])
    }

    /// Unary tests as a condition on `?`.
    pub fn as_condition(&self) -> String {
        let is_operand = |&end: &Id| {
            use Syntax::*;
            matches!(self.tree.syntax(end), Literal(_) | Name(_) | Member(..) | Call(..))
        };
        match self.root() {
            Syntax::Test(_, end) if is_operand(end) && self.text.starts_with(['<', '>']) => {
                format!("{SUBJECT} {}", self.text)
            }
            Syntax::Tests(_) | Syntax::Test(..) => formula::passes(SUBJECT, &self.text),
            Syntax::Call(_, tests)
                if !tests.iter().all(|it| names_subject(&self.tree, it.value)) =>
            {
                formula::passes(SUBJECT, &self.text)
            }
            _ if names_subject(&self.tree, self.tree.root()) => self.text.clone(),
            _ => formula::passes(SUBJECT, &self.text),
        }
    }

    pub fn mentions(&self) -> Vec<Mention> {
        let free: hashbrown::HashSet<Id> = free_names(&self.tree).iter().map(|it| it.0).collect();
        let (mut mentions, mut pending) =
            (Vec::new(), vec![(self.tree.root(), Mention::default())]);
        while let Some((id, place)) = pending.pop() {
            let syntax = self.tree.syntax(id);
            if let Syntax::Name(Name { text, span }) = syntax
                && free.contains(&id)
            {
                mentions.push(Mention { name: spaced(text), span: span.clone(), ..place });
            }
            pending.extend(syntax.children().enumerate().map(|(at, child)| {
                let mut place = place.clone();
                place.is_called = at == 0 && matches!(syntax, Syntax::Call(..));
                place.is_in_filter |= at == 1 && matches!(syntax, Syntax::Filter(_));

                (child, place)
            }));
        }
        mentions.sort_by_key(|mention| mention.span.start);
        mentions
    }

    /// The expression as a model has it: with a formula in place of each of some mentions, with
    /// the file's own types written out, and with every name that has marks in it between backticks.
    pub fn rewritten(&self, changes: Vec<(Mention, String)>, files: &Files, owner: Node) -> String {
        let (mut edits, mut bound) = (Vec::new(), hashbrown::HashSet::new());
        let mut spell = |Name { text, span }: &Name| {
            let is_fine =
                text == SUBJECT || is_built_in(text) || self.text[span.clone()].starts_with('"');
            edits.extend((!is_fine).then(|| (span.clone(), spelt(text))));
        };
        let (mut pending, mut types, mut filtered) =
            (vec![self.tree.root()], Vec::new(), Vec::new());
        while let Some(id) = pending.pop() {
            let declared: Vec<&Name> = match self.tree.syntax(id) {
                Syntax::Name(name) | Syntax::Member(_, name) => {
                    spell(name);
                    Vec::new()
                }
                Syntax::InstanceOf(_, ty) => {
                    types.push(ty);
                    Vec::new()
                }
                &Syntax::Filter([list, test]) => {
                    let [of, by] = [list, test].map(|id| self.tree.syntax(id));
                    let is_path = matches!(of, Syntax::Name(_) | Syntax::Member(..));
                    let is_position = matches!(by, Syntax::Literal(_) | Syntax::Negation(_));
                    filtered.extend((is_path && !is_position).then_some(list));
                    Vec::new()
                }
                Syntax::Context(entries) => entries.iter().map(|entry| &entry.0).collect(),
                Syntax::Repeat(_, over, _) => over.iter().map(|it| &it.name).collect(),
                Syntax::Function(parameters, _) => {
                    types.extend(parameters.iter().flat_map(|it| &it.ty));
                    parameters.iter().map(|it| &it.name).collect()
                }
                _ => Vec::new(),
            };
            declared.iter().copied().for_each(&mut spell);
            bound.extend(declared.iter().map(|name| &name.text));
            pending.extend(self.tree.syntax(id).children());
        }
        while let Some(TypeSyntax { name, arguments }) = types.pop() {
            if arguments.is_empty()
                && (built_in(&name.text).is_some() || files.definition(owner, &name.text).is_some())
            {
                edits.push((name.span.clone(), Shape::named(files, owner, &name.text).feel()));
            }
            types.extend(arguments.iter().map(|argument| &argument.1));
        }

        // Drools filters null as it does any other single value.
        for list in filtered.into_iter().filter(|_| files.engine(owner).is_drools()) {
            let Range { start, end } = self.tree.span(list);
            edits.extend([(start..start, "get or else(".into()), (end..end, ", [null])".into())]);
        }

        // A formula cannot stand where the expression or a filter's element may hide its names.
        let may_be_hidden = |(mention, value): &(Mention, String)| {
            (mention.is_in_filter && !(mention.is_called && formula::is_name(value)))
                || (!bound.is_empty() && formula::names(value).iter().any(|it| bound.contains(it)))
        };
        if changes.iter().any(may_be_hidden) {
            let mut bindings =
                Vec::from_iter(changes.into_iter().map(|it| (spelt(&it.0.name), it.1)));
            bindings.sort();
            bindings.dedup();
            return formula::applied(&bindings, &self.edited(edits));
        }
        let is_whole = |span: &Range<usize>| span.len() == self.text.len();
        let replaced = changes.into_iter().map(|(Mention { span, .. }, value)| {
            let value = if is_whole(&span) { value } else { formula::operand(&value) };
            (span, value)
        });
        self.edited(replaced.chain(edits).collect())
    }

    /// The text with some parts replaced. Of two that replace one part, the first counts.
    pub fn edited(&self, mut edits: Vec<Edit>) -> String {
        edits.sort_by_key(|edit| (edit.0.start, edit.0.end));
        edits.dedup_by(|later, first| later.0 == first.0 && !first.0.is_empty());
        let (mut text, mut end) = (String::new(), 0);
        for (span, replacement) in edits {
            text.extend([&self.text[end..span.start], &replacement]);
            end = span.end;
        }
        text + &self.text[end..]
    }
}

fn not_feel(text: &str, SyntaxError { message, .. }: SyntaxError) -> String {
    let is_juel = ["${", "#{", "==", "&&", "||"].iter().any(|mark| text.contains(mark));
    match () {
        () if is_juel => format!("{} looks like JUEL, and only FEEL is carried over", quoted(text)),
        () if text.contains("external") => {
            format!("{} defines an external function, which cannot be carried over", quoted(text))
        }
        () => format!("{} is not FEEL: {message}", quoted(text)),
    }
}
