//! Types as FEEL writes them, after `instance of` and a parameter's `:`.

use rowmatch_grammar::feel::{Name, TypeSyntax};
use rowmatch_ir::{Expr, Kind, Value};

use super::item::Item;
use super::times::{is_clock, is_months, is_stamp};
use super::{Checked, Checker, advice};
use crate::check::mismatch::Mismatch;

pub const NAMES: [&str; 15] = [
    "Any",
    "Null",
    "number",
    "string",
    "boolean",
    "date",
    "time",
    "date and time",
    "days and time duration",
    "years and months duration",
    "list",
    "context",
    "range",
    "function",
    "ip",
];

/// Whether values of `kind` are of the type called `name`, whatever is inside them.
pub fn is_called(kind: &Kind, name: &str) -> bool {
    match name {
        "Any" => true,
        "number" => kind.is_number(),
        "string" => *kind == Kind::String,
        "boolean" => *kind == Kind::Bool,
        "ip" => *kind == Kind::Ip,
        "date" => *kind == Kind::Date,
        "time" => is_clock(kind),
        "date and time" => is_stamp(kind),
        "days and time duration" => *kind == Kind::Duration,
        "years and months duration" => is_months(kind),
        "list" => matches!(kind, Kind::List(_)),
        "context" => matches!(kind, Kind::Record(_)),
        _ => false,
    }
}

fn check_names(TypeSyntax { name: Name { text, span }, arguments }: &TypeSyntax) -> Checked<()> {
    match NAMES.contains(&&**text) {
        true => arguments.iter().try_for_each(|(_, ty)| check_names(ty)),
        false => Err(advice::unknown_type(text).within(span.clone())),
    }
}

impl Checker<'_> {
    /// Whether `item` is of the type called `name`, where it is not null.
    pub(super) fn is_of(&self, item: &Item, name: &str) -> bool {
        match item {
            Item::Value(term) => is_called(&term.kind(self.build.program), name),
            _ if name == "Any" => true,
            Item::List(_) => name == "list",
            Item::Context(_) => name == "context",
            Item::Range(_) | Item::Test(..) => name == "range",
            Item::Function(_) => name == "function",
        }
    }

    /// `item instance of ty`. Null is of no type but `Null`, unless it `is_inside` another value.
    pub(super) fn is_instance(
        &mut self,
        item: &Item,
        ty: &TypeSyntax,
        is_inside: bool,
    ) -> Checked<Expr> {
        check_names(ty)?;
        let name = &ty.name.text;
        let null_passes = self.build.program.bool(is_inside || name == "Null");
        let Item::Value(term) = item else { return self.has_parts(item, ty) };
        if self.is_null(item) {
            return Ok(self.after_nulls([item], null_passes));
        }
        let value = term.value(self.build.program);
        let passes = self.region(|this| {
            let present = this.present(value).into();
            this.has_parts(&present, ty).map(Into::into)
        })?;
        let passes = passes.value(self.build.program);
        if !self.build.program.ty(value).nullable || passes == null_passes {
            return Ok(self.sharing(&[value], passes));
        }
        let is_null = self.build.program.is_null(value);
        let result = self.build.program.choose(is_null, null_passes, passes);
        Ok(self.sharing(&[value], result))
    }

    /// The same for an item that is not null.
    fn has_parts(
        &mut self,
        item: &Item,
        TypeSyntax { name, arguments }: &TypeSyntax,
    ) -> Checked<Expr> {
        let is_of = self.is_of(item, &name.text);
        let parts: Vec<(Item, &TypeSyntax)> = match (item, &arguments[..]) {
            _ if !is_of || arguments.is_empty() => return Ok(self.build.program.bool(is_of)),
            (Item::Function(_), _) => return Err(advice::function_type()),
            (Item::List(items), [(None, ty)]) => items.iter().map(|it| (it.clone(), ty)).collect(),
            (Item::Range(ends), [(None, ty)]) => ends.map(|end| (end.value.into(), ty)).into(),
            (Item::Test(_, end), [(None, ty)]) => vec![(Item::clone(end), ty)],
            (Item::Value(_), [(None, ty)]) if self.is_list(item) => {
                let list = self.expr(item)?;
                let passes = self.for_element(list, |this, element| {
                    this.is_instance(&element.into(), ty, true).map(Into::into)
                })?;
                let passes = passes.value(self.build.program);
                if self.build.program.value(passes) == Some(true.into()) {
                    return Ok(passes);
                }
                return Ok(self.quantified(false, list, &passes.into()).value(self.build.program));
            }
            _ => {
                let misfit = || Mismatch::new(format!("`{}` cannot take these types", name.text));
                let (entries, mut parts) = (self.entries_of(item).ok_or_else(misfit)?, Vec::new());
                for (key, ty) in arguments {
                    let key = &key.as_ref().ok_or_else(misfit)?.text;
                    match entries.iter().find(|(known, _)| known == key) {
                        Some((_, value)) => parts.push((value.clone(), ty)),
                        None => return Ok(self.build.program.bool(false)),
                    }
                }
                parts
            }
        };
        let tests = parts.iter().map(|(part, ty)| self.is_instance(part, ty, true));
        let tests: Vec<Expr> = tests.collect::<Checked<_>>()?;
        Ok(self.build.program.all(tests))
    }

    /// The argument for a `parameter` of a declared type, to or from a list of one if need be.
    pub(super) fn as_declared(&mut self, item: Item, ty: &TypeSyntax, parameter: &str) -> Checked {
        let name = &*ty.name.text;
        let item = match () {
            () if self.is_of(&item, name) || self.is_null(&item) => item,
            () if name == "list" => self.listed(&item),
            () => self.unlisted(&item).unwrap_or(item),
        };
        let has_parts = ty.arguments.is_empty() || name == "function" || {
            let passes = self.region(|this| this.is_instance(&item, ty, true).map(Into::into))?;
            self.constant(&Item::Value(passes)) != Some(Value::Bool(false))
        };
        check_names(ty)?;
        match self.is_null(&item) || (self.is_of(&item, name) && has_parts) {
            true => Ok(item),
            false => Err(Mismatch::new(format!(
                "`{parameter}` is declared as `{name}`, but is given {}",
                self.described(&item)
            ))),
        }
    }

    /// The only element of a list, which fails if it has more or none.
    pub(super) fn unlisted(&mut self, list: &Item) -> Option<Item> {
        match list {
            Item::List(items) => (items.len() == 1).then(|| items[0].clone()),
            _ if !self.is_list(list) => None,
            _ => {
                let only = |this: &mut Self, list: &[Expr]| this.runtime("only element", list);
                self.strictly(std::slice::from_ref(list), only).ok()
            }
        }
    }
}
