//! Records used as maps, and the selections from them, whose keys only an event decides.

use rowmatch_ir::functions::{Special, entry, entry_fields, selected_entries, selection};
use rowmatch_ir::{Expr, Field, Kind, Loop, Op};

use super::{Checker, advice};
use crate::check::builder::Built;
use crate::check::mismatch::Mismatch;

pub(super) const MAP_METHODS: &[&str] = &[
    "size",
    "isEmpty",
    "containsKey",
    "containsValue",
    "get",
    "getOrDefault",
    "keySet",
    "values",
    "toString",
];

/// Whether values of `kind` have the [`MAP_METHODS`].
pub(super) fn is_map(kind: &Kind) -> bool {
    matches!(kind, Kind::Record(_)) || selected_entries(kind).is_some()
}

impl Checker<'_> {
    /// One of [`MAP_METHODS`], of a map that is not null.
    pub(super) fn map_method(&mut self, map: Expr, name: &str, arguments: &[Expr]) -> Built {
        let given: Vec<Kind> =
            arguments.iter().map(|&argument| self.build.kind(argument)).collect();
        let has_key = matches!(given.first(), Some(Kind::String | Kind::Nothing));
        let result = match (name, arguments) {
            ("size" | "isEmpty", []) => {
                let keys = self.keys(map)?;
                self.builtin(name, &[keys])?
            }
            ("keySet", []) => self.keys(map)?,
            ("values", []) => self.values(map)?,
            ("containsValue", &[value]) => {
                let values = self.values(map)?;
                self.builtin("contains", &[values, value])?
            }
            ("containsKey", &[key]) if has_key => self.has_key(map, key)?,
            ("get", &[key]) if has_key => self.look_up(map, key)?,
            ("getOrDefault", &[key, default]) if has_key => {
                let (is_there, value) = (self.has_key(map, key)?, self.look_up(map, key)?);
                self.build.choose(is_there, value, default)?
            }
            _ => {
                let signature = match name {
                    "containsKey" | "get" => "string",
                    "getOrDefault" => "string, T",
                    "containsValue" => "T",
                    _ => "",
                };
                return Err(advice::wrong_arguments(name, &given, &[signature.into()]));
            }
        };
        Ok(self.build.program.sharing(&[&[map], arguments].concat(), result))
    }

    /// The list of the entries of a map that is not null, each with a `key` and a `value`.
    pub(super) fn entries(&mut self, map: Expr) -> Built {
        let kind = self.build.kind(map);
        let Kind::Record(fields) = &kind else {
            let entries = selected_entries(&kind).expect("a map is a record or a selection");
            return Ok(self.build.program.apply(Op::Field(0), &[map], entries.clone()));
        };
        let mut values = self.field_values(map, fields);
        let common = self.build.list(&values).map(|list| self.element_type(list)).ok();
        for value in &mut values {
            *value = match &common {
                Some(ty) => self.build.demand(*value, ty),
                None => self.text_or_null(*value)?,
            };
        }
        let ty = common.unwrap_or_else(|| Special::Mixed.kind().or_null());
        let entry = entry(ty);
        let mut entries = Vec::new();
        for (field, value) in fields.iter().zip(values) {
            let key = self.build.string(&field.name);
            entries.push(self.build.program.apply(Op::Record, &[key, value], entry.clone()));
        }
        let list = self.build.program.apply(Op::List, &entries, Kind::list(entry));
        Ok(self.build.program.sharing(&[map], list))
    }

    /// The map of what a loop over entries gives: a list of them, or else one or none.
    pub(super) fn selected(&mut self, found: Expr) -> Built {
        let map_of = |checker: &mut Self, entries: Expr| {
            let kind = selection(checker.build.kind(entries));
            checker.build.program.apply(Op::Record, &[entries], kind)
        };
        if let Kind::List(_) = self.build.kind(found) {
            return Ok(map_of(self, found));
        }
        self.navigate(found, true, &[], |checker, entry| {
            let entries = checker.build.list(&[entry])?;
            Ok(map_of(checker, entries))
        })
    }

    /// The key (0) or the value (1) of an entry.
    pub(super) fn part_of(&mut self, entry: Expr, position: usize) -> Expr {
        let kind = self.build.kind(entry);
        self.build.field(entry, entry_fields(&kind).expect("this is an entry"), position)
    }

    fn keys(&mut self, map: Expr) -> Built {
        let Kind::Record(fields) = self.build.kind(map) else { return self.part_of_each(map, 0) };
        let keys: Vec<Expr> = fields.iter().map(|field| self.build.string(&field.name)).collect();
        self.build.list(&keys)
    }

    fn values(&mut self, map: Expr) -> Built {
        let Kind::Record(fields) = self.build.kind(map) else { return self.part_of_each(map, 1) };
        let values = self.field_values(map, &fields);
        self.build.list(&values).map_err(|_| {
            Mismatch::new("this could be any field of the record, and their types differ")
                .with_help(
                    "name the field, as in `#ROW['Price']`, or choose among fields with `? :`",
                )
        })
    }

    fn field_values(&mut self, record: Expr, fields: &[Field]) -> Vec<Expr> {
        (0..fields.len()).map(|at| self.build.field(record, fields, at)).collect()
    }

    /// The field at this position of each entry of a selection.
    fn part_of_each(&mut self, map: Expr, position: usize) -> Built {
        let entries = self.entries(map)?;
        let entry = self.element_of(entries);
        let part = self.part_of(entry, position);
        Ok(self.looped(Loop::Map, entries, part))
    }

    fn has_key(&mut self, map: Expr, key: Expr) -> Built {
        let keys = self.keys(map)?;
        self.builtin("contains", &[keys, key])
    }

    fn look_up(&mut self, map: Expr, key: Expr) -> Built {
        if let (Kind::Record(fields), Some(name)) = (self.build.kind(map), self.build.text_of(key))
        {
            return Ok(match fields.iter().position(|field| field.name == name) {
                Some(at) => self.build.field(map, &fields, at),
                None => self.build.null(),
            });
        }
        let (keys, values) = (self.keys(map)?, self.values(map)?);
        self.builtin("look up", &[keys, values, key])
    }
}
