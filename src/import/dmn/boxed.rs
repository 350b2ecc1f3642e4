//! Boxed expressions.

use std::mem::replace;

use hashbrown::HashSet;
use rowmatch_grammar::feel::Syntax;

use super::columns;
use super::files::{defines_function, logic, logics, name, spaced, variable_name};
use super::formula::{self, operand, spelt};
use super::shape::Shape;
use super::source::Mention;
use super::translator::{Outcome, Translator};
use crate::formats::text::quoted;
use crate::import::xml::Element;

/// An entry that no other reads gets a name of its own only if its formula is longer than this.
const LONGEST_UNNAMED: usize = 40;

impl<'f> Translator<'f> {
    /// The value of the variable of a decision or of a context's entry. Its parts are named after `name`.
    pub fn filled(&mut self, name: &str, holder: &'f Element) -> Outcome {
        let shape = Shape::of_variable(self.files, self.place.owner, holder);
        match logic(holder) {
            Some(table) if table.name == "decisionTable" => {
                let value = self.table(name, table, &shape)?;
                self.converted(value, &shape)
            }
            _ => {
                let value = self.held(name, Some(holder))?;
                self.conformed(value, &shape)
            }
        }
    }

    /// The value of the expression inside `holder`, which is null if there is none.
    pub fn held(&mut self, name: &str, holder: Option<&'f Element>) -> Outcome {
        holder.and_then(logic).map_or(Ok("null".into()), |logic| self.boxed(name, logic))
    }

    fn boxed(&mut self, name: &str, logic: &'f Element) -> Outcome {
        let shape = Shape::of(self.files, self.place.owner, Some(logic));
        let part =
            |this: &mut Self, part| this.held(name, logic.child(part)).map(|it| operand(&it));
        let value = match &*logic.name {
            "decisionTable" => return self.table(name, logic, &shape),
            "functionDefinition" => return self.as_a_whole(|this| this.lambda(logic)),
            "literalExpression" => self.expression(logic)?,
            "context" => self.context(name, logic)?,
            "invocation" => self.invocation(logic)?,
            "relation" => self.relation(name, logic)?,
            "list" => formula::list(self.items(name, logic)?),
            "conditional" => {
                let [test, then, otherwise] = ["if", "then", "else"].map(|it| part(self, it));
                format!("if {} then {} else {}", test?, then?, otherwise?)
            }
            how => self.as_a_whole(|this| {
                // Unlike FEEL's, these boxes do not take one value for a list of one.
                let list = formula::asserted(&part(this, "in")?, "`in` is no list", |list| {
                    format!("{list} = null or {list} instance of list")
                });
                let element = spelt(logic.attribute("iteratorVariable").unwrap_or_default().trim());
                Ok(match how {
                    "filter" => format!("{list}[{} = true]", part(this, "match")?),
                    "for" => format!("for {element} in {list} return {}", part(this, "return")?),
                    _ => {
                        format!("{how} {element} in {list} satisfies {}", part(this, "satisfies")?)
                    }
                })
            })?,
        };
        self.conformed(value, &shape)
    }

    pub fn expression(&mut self, element: &Element) -> Outcome {
        let source = columns::expression(self.files, self.place.owner, element);
        let source = source.map_err(|why| self.refuse(why))?;
        self.translate(&source)
    }

    /// The formula of the FEEL that `write` makes of some boxes.
    pub fn as_a_whole(&mut self, write: impl FnOnce(&mut Self) -> Outcome) -> Outcome {
        let was_inline = replace(&mut self.place.is_inline, true);
        let written = write(self);
        self.place.is_inline = was_inline;
        self.translate_text(&written?)
    }

    fn items(&mut self, name: &str, list: &'f Element) -> Outcome<Vec<String>> {
        logics(list).map(|item| self.boxed(name, item)).collect()
    }

    fn relation(&mut self, name: &str, relation: &'f Element) -> Outcome {
        let keys = Vec::from_iter(relation.all("column").map(|it| self::name(it).to_owned()));
        let mut rows = Vec::new();
        for (number, row) in (1..).zip(relation.all("row")) {
            rows.push(self.within(
                format!("row {number}"),
                |this| match this.items(name, row)? {
                    cells if cells.len() != keys.len() => {
                        Err(this.refuse("it needs one cell for each column"))
                    }
                    cells => Ok(formula::record(&Vec::from_iter(keys.iter().cloned().zip(cells)))),
                },
            )?);
        }
        Ok(formula::list(rows))
    }

    fn context(&mut self, name: &str, context: &'f Element) -> Outcome {
        let has_name = |entry: &&Element| !variable_name(entry).is_empty();
        let (entries, results): (Vec<_>, Vec<_>) = context.all("contextEntry").partition(has_name);
        self.with_entries(&entries, &results, |this, entries| match results.last() {
            Some(result) => this.filled(name, result).map(Some),
            None if this.place.is_inline => Ok(None),
            None => Ok(Some(formula::record(entries))),
        })
    }

    /// What `result` gives in sight of some entries or decisions, or else a context of those.
    /// It is made of the `last` boxes.
    pub fn with_entries(
        &mut self,
        holders: &[&'f Element],
        last: &[&'f Element],
        result: impl FnOnce(&mut Self, &[(String, String)]) -> Outcome<Option<String>>,
    ) -> Outcome {
        let outer = self.place.locals.len();
        let texts = holders.iter().chain(last).flat_map(|it| self.names_in(it));
        let mentioned: HashSet<String> = texts.collect();
        let defined = holders.iter().try_for_each(|holder| {
            let name = if holder.name == "decision" { name(holder) } else { variable_name(holder) };
            let value = self.within(format!("entry {}", quoted(name)), |this| {
                let value = this.entry(name, holder, mentioned.contains(&spaced(name)))?;
                let is_plain = value.len() <= LONGEST_UNNAMED && !mentioned.contains(&spaced(name));
                if is_plain { Ok(value) } else { this.define(name, value) }
            })?;
            self.place.locals.push((name.into(), value));
            Ok(())
        });
        let entries = self.place.locals[outer..].to_vec();
        let result = defined.and_then(|()| result(self, &entries));
        self.place.locals.truncate(outer);
        Ok(match result? {
            Some(result) if self.place.is_inline => formula::with(entries, result),
            Some(result) => result,
            None => formula::context(&entries),
        })
    }

    fn entry(&mut self, name: &str, holder: &'f Element, is_mentioned: bool) -> Outcome {
        match logic(holder) {
            Some(logic)
                if is_mentioned
                    && defines_function(logic)
                    && self.mentions(logic, name)
                    && !self.place.is_inline =>
            {
                self.as_a_whole(|this| Ok(formula::recursive(name, this.boxed(name, logic)?)))
            }
            _ => self.filled(name, holder),
        }
    }

    fn invocation(&mut self, invocation: &'f Element) -> Outcome {
        let callee =
            logic(invocation).ok_or_else(|| self.refuse("an invocation names no function"))?;
        let source = columns::expression(self.files, self.place.owner, callee);
        let function = match source.as_ref().map(|source| source.root()) {
            Ok(Syntax::Name(name))
                if callee.name == "literalExpression" && !self.place.is_inline =>
            {
                let mention =
                    Mention { name: name.text.clone(), is_called: true, ..Mention::default() };
                self.meaning(&mention)?.unwrap_or_else(|| name.text.clone())
            }
            _ if callee.name == "literalExpression" => self.expression(callee)?,
            _ => self.boxed("function", callee)?,
        };
        let mut arguments = Vec::new();
        for binding in invocation.all("binding") {
            let name = binding.child("parameter").map_or("", name);
            let value = self
                .within(format!("argument {}", quoted(name)), |it| it.held(name, Some(binding)));
            arguments.push(format!("{}: {}", spelt(name), value?));
        }
        let call = format!("{}({})", operand(&function), arguments.join(", "));
        self.gives_the_same(&call, &format!("{function}()"));
        Ok(call)
    }
}
