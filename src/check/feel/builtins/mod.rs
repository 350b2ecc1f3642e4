//! The built-in functions: finding the one that a call means, and preparing its arguments.

mod contexts;
mod lists;
mod ranges;
mod scalars;
mod table;

use std::collections::BTreeMap;

use rowmatch_ir::lazy::Lazy;
use rowmatch_ir::{Expr, Kind};

use super::calls::{Given, in_order};
use super::item::Item;
use super::{Checked, Checker};
use crate::check::mismatch::Mismatch;

/// How a call is built from its arguments.
#[derive(Clone, Copy)]
enum Body {
    /// By the run-time definition of this name.
    Runtime(&'static str),
    Values(fn(&mut Checker<'_>, &[Expr]) -> Checked<Expr>),
    Items(fn(&mut Checker<'_>, &[Item]) -> Checked),
}

/// One way to call a function. [`table::ALL`] says how its signature is written.
struct Overload {
    names: Vec<&'static str>,
    types: Vec<&'static str>,
    result: &'static str,
    body: Body,
}

impl Overload {
    /// The parameters as a message shows them, with FEEL's own names of types.
    fn parameters(&self) -> String {
        let shown = |(name, ty): (&&str, &&str)| match ty.trim_end_matches('?') {
            "any" | "point" => name.to_string(),
            "any..." => format!("{name}..."),
            "position" => format!("{name}: number"),
            "day" => format!("{name}: date"),
            "values" | "numbers" => format!("{name}: list"),
            ty => format!("{name}: {ty}"),
        };
        self.names.iter().zip(&self.types).map(shown).collect::<Vec<_>>().join(", ")
    }
}

static BY_NAME: Lazy<BTreeMap<&str, Vec<Overload>>> = Lazy::new(|| {
    let mut by_name = BTreeMap::<_, Vec<_>>::new();
    for &(text, body) in table::ALL {
        let (signature, result) = text.split_once(" -> ").unwrap_or((text, ""));
        let (name, parameters) = signature.split_once('(').expect("a signature has parameters");
        let parameters = parameters.trim_end_matches(')').split(", ");
        let (names, types) = parameters.filter_map(|it| it.split_once(": ")).unzip();
        by_name.entry(name).or_default().push(Overload { names, types, result, body });
    }
    by_name
});

pub fn exists(name: &str) -> bool {
    BY_NAME.contains_key(name)
}

pub fn names() -> impl Iterator<Item = &'static str> {
    BY_NAME.keys().copied()
}

/// The kinds that a call with `count` arguments most likely takes and gives, as far as known.
pub fn usual_kinds(name: &str, count: usize) -> (Vec<Kind>, Kind) {
    let kind = |ty: &str| match ty.trim_end_matches('?') {
        "number" | "position" => Kind::Decimal,
        "string" => Kind::String,
        "boolean" => Kind::Bool,
        "date" | "day" => Kind::Date,
        "time" => Kind::Time,
        "ip" => Kind::Ip,
        "date and time" => Kind::Instant,
        "days and time duration" => Kind::Duration,
        "list" => Kind::list(Kind::Nothing),
        "numbers" if count == 1 => Kind::list(Kind::Decimal),
        _ => Kind::Nothing,
    };
    let overload = BY_NAME.get(name).and_then(|all| all.iter().find(|it| it.types.len() == count));
    overload.map_or((Vec::new(), Kind::Nothing), |it| {
        (it.types.iter().copied().map(kind).collect(), kind(it.result))
    })
}

impl Checker<'_> {
    pub(super) fn call_built_in(&mut self, name: &str, given: &[Given<'_>]) -> Checked {
        let overloads = &BY_NAME[name];
        let (mut candidates, mut misfit) = (Vec::new(), None);
        for overload in overloads {
            match self.arguments(name, overload, given) {
                Ok(arguments) => candidates.push((overload, arguments)),
                Err(reason) => misfit = Some(reason),
            }
        }
        // A list of one stands for its element, and the reverse, only if nothing else fits.
        for may_convert in [false, true] {
            for (overload, arguments) in &candidates {
                let fitted = arguments.iter().zip(&overload.types);
                let fitted = fitted.map(|(item, ty)| self.fitted(item, ty, may_convert));
                if let Some(arguments) = fitted.collect::<Option<Vec<_>>>() {
                    return self.apply(overload, &arguments);
                }
            }
        }
        let mut counts: Vec<usize> = overloads.iter().map(|it| it.types.len()).collect();
        counts.sort_unstable();
        counts.dedup();
        let mismatch = match misfit {
            Some(misfit) if candidates.is_empty() && given.iter().any(|it| it.name.is_some()) => {
                misfit
            }
            _ if candidates.is_empty() => Mismatch::argument_count(name, &counts, given.len()),
            _ => {
                let given: Vec<String> = given.iter().map(|it| self.described(&it.item)).collect();
                Mismatch::new(format!("`{name}` cannot take {}", given.join(" and ")))
            }
        };
        let forms = overloads.iter().map(|it| format!("`{name}({})`", it.parameters()));
        Err(mismatch
            .replacing_help(&format!("call it as {}", forms.collect::<Vec<_>>().join(" or "))))
    }

    /// An argument for each parameter of `overload`, whatever its type.
    fn arguments(
        &mut self,
        name: &str,
        overload: &Overload,
        given: &[Given<'_>],
    ) -> Checked<Vec<Item>> {
        let fixed = overload.types.len().saturating_sub(1);
        let least = match overload.types.last() {
            Some(&"any...") => Some(1),
            Some(&("values" | "numbers")) => Some(2),
            _ => None,
        };
        if least.is_some_and(|least| given.len() >= fixed + least)
            && given.iter().all(|it| it.name.is_none())
        {
            let mut items: Vec<Item> = given.iter().map(|it| it.item.clone()).collect();
            let rest = items.split_off(fixed);
            items.push(Item::List(rest.into()));
            return Ok(items);
        }
        let places = in_order(name, &overload.names, given)?.into_iter();
        let argument = |(at, place): (usize, Option<&Given<'_>>)| match (place, overload.types[at])
        {
            (Some(given), "any...") => Ok(Item::List([given.item.clone()].into())),
            (Some(given), _) => Ok(given.item.clone()),
            (None, ty) if ty.ends_with('?') => Ok(self.build.null().into()),
            (None, _) => Err(Mismatch::new(format!("`{name}` needs `{}`", overload.names[at]))),
        };
        places.enumerate().map(argument).collect()
    }

    /// `item` as an argument of the type `ty`, if it can be one.
    fn fitted(&mut self, item: &Item, ty: &str, may_convert: bool) -> Option<Item> {
        let names: &[&str] = match ty.trim_end_matches('?') {
            "any" => &["Any"],
            "point" => return matches!(item, Item::Value(_)).then(|| item.clone()),
            "position" => &["number"],
            "day" => &["date", "date and time"],
            "values" | "numbers" | "any..." => &["list"],
            name => &[name],
        };
        let fits = |this: &Self, item: &Item| {
            this.kind(item) == Some(Kind::Nothing)
                || names.iter().any(|name| this.is_of(item, name))
        };
        match () {
            () if fits(self, item) => Some(item.clone()),
            () if !may_convert => None,
            () if names == ["list"] => Some(self.listed(item)),
            () => self.unlisted(item).filter(|only| fits(self, only)),
        }
    }

    fn apply(&mut self, overload: &Overload, arguments: &[Item]) -> Checked {
        let is_strict = |at: usize| !overload.types[at].ends_with('?');
        self.unless_null(arguments, is_strict, |this, arguments| {
            let mut arguments = arguments.to_vec();
            for (argument, &ty) in arguments.iter_mut().zip(&overload.types) {
                *argument = match ty {
                    "position" => {
                        this.expr(argument).map(|it| this.build.coerce(it, &Kind::Int))?.into()
                    }
                    "day" => this.expr(argument).and_then(|it| this.date_of(it))?.into(),
                    _ => continue,
                };
            }
            match overload.body {
                Body::Items(body) => body(this, &arguments),
                Body::Values(body) => {
                    this.exprs(&arguments).and_then(|it| body(this, &it)).map(Item::from)
                }
                Body::Runtime(name) => {
                    this.exprs(&arguments).and_then(|it| this.runtime(name, &it)).map(Item::from)
                }
            }
        })
    }
}
