//! A table of a decision. It is read as a lone table whose input is the names that it mentions.

use std::sync::Arc;

use hashbrown::HashMap;
use rowmatch_ir::rules::Policy;
use rowmatch_ir::{Allowed, Expr, Field, Kind, Node, Type};

use super::block::Block;
use crate::diagnostic::Diagnostic;
use crate::model::document::{Document, Section};
use crate::model::{Declarations, ModelTable, Sources};

impl Block<'_> {
    /// The lookup of the table `name`.
    pub(super) fn table(
        &mut self,
        name: &str,
        section: &Section<'_>,
        mentions: &[String],
        document: &mut Document<'_>,
    ) -> Option<Expr> {
        let section = &mut section.clone();
        section.further_keys = &["optional"];
        let kind = if section.table.contains_key("when") { "match" } else { "rules" };
        let name = format!("{}{name}", self.prefix);
        let (declared, mut arguments) = self.declared_for(mentions.iter().map(String::as_str));
        document.trace(|trace| {
            trace.steps.push((name.clone(), Sources::read(kind, section, declared.clone())));
        });
        let report = document.report.clone();
        let Some(table) = ModelTable::read(kind, Some(&name), section, declared, document) else {
            // With every name in sight, a misspelt one gets its suggestion.
            let first_report = std::mem::replace(&mut document.report, report);
            let inputs = self.declared.input.iter().map(|field| field.name.clone());
            let all = Vec::from_iter(
                inputs.chain(self.declared.constants.keys().chain(self.locals.keys()).cloned()),
            );
            let (declared, _) = self.declared_for(all.iter().chain(mentions).map(String::as_str));
            if ModelTable::read(kind, Some(&name), section, declared, document).is_some() {
                document.report = first_report;
            }
            return None;
        };

        let record = Kind::Record(table.lookup.results.table.fields.as_slice().into());
        let is_optional = section.flag("optional", document).unwrap_or(false);
        let ty = match table.lookup.policy() {
            Policy::All if is_optional => {
                let message =
                    "a table under `hit = \"all\"` gives a list, which is empty after a miss";
                let help =
                    "remove `optional`, or choose another `hit`, such as \"first\"".to_owned();
                document.error(
                    Diagnostic::new(section.table["optional"].span(), message).with_help(help),
                );
                return None;
            }
            Policy::All => Kind::list(record).into(),
            _ => Type { kind: record, nullable: is_optional },
        };
        let guarded = table.lookup.guarded(&mut arguments, &mut self.program);
        self.parts.graph.tables.push(guarded.map_or_else(|| table.lookup.clone(), Arc::new));
        self.parts.tables.push(table.into());
        let number = self.parts.tables.len() as u32 - 1;
        Some(self.program.add(Node::Lookup(number, arguments.into()), ty))
    }

    /// What a table sees of these names, and the expression for each field of its input.
    fn declared_for<'n>(
        &mut self,
        names: impl Iterator<Item = &'n str>,
    ) -> (Declarations, Vec<Expr>) {
        let (outer, scope) = (self.declared, self.declared.scope(None));
        let (schemas, functions) = (outer.schemas.clone(), outer.functions.clone());
        let (timezone, dialect) = (outer.timezone, Some(self.dialect));
        let mut declared =
            Declarations { schemas, functions, timezone, dialect, ..Default::default() };
        // A cell that misspells the name of a list would otherwise pass for text.
        let lists = outer.constants.iter().filter(|(_, (kind, _))| matches!(kind, Kind::List(_)));
        declared.constants.extend(lists.map(|(name, list)| (name.clone(), list.clone())));
        let (mut arguments, mut called) = (Vec::new(), HashMap::new());
        for name in names {
            let argument = if let Some(&local) = self.locals.get(name) {
                local
            } else if let Some(at) = scope.position(name) {
                let path = |it: &Allowed| [&[arguments.len()], &it.path[1..]].concat();
                let limits = outer.allowed.iter().filter(|allowed| allowed.path[0] == at);
                declared.allowed.extend(limits.map(|it| Allowed { path: path(it), ..it.clone() }));
                self.program.add(Node::Input(at as u32), outer.input[at].ty.clone())
            } else {
                declared
                    .constants
                    .extend(outer.constants.get(name).map(|it| (name.to_owned(), it.clone())));
                called.extend(self.functions.get(name).map(|it| (name.to_owned(), it.clone())));
                continue;
            };
            declared.input.push(Field::new(name, self.program.ty(argument).clone()));
            arguments.push(argument);
        }
        declared.own_functions = Some(Arc::new(super::function::InTable(called)));
        (declared, arguments)
    }
}
