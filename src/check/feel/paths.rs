//! What follows a value: `.name` and `[...]`.

use rowmatch_grammar::Id;
use rowmatch_grammar::feel::{Name, Syntax};
use rowmatch_ir::Comparison::{Equal, Greater, GreaterOrEqual, Less, LessOrEqual, NotEqual};
use rowmatch_ir::{Expr, Kind, Loop, Value};

use super::item::{End, Item};
use super::times::properties;
use super::{Checked, Checker, advice};
use crate::check::term::Term;

/// The name of the element, in a filter.
pub const ITEM: &str = "item";

const OF_RANGES: [&str; 4] = ["start", "end", "start included", "end included"];

impl Checker<'_> {
    pub(super) fn path(&mut self, owner: Id, name: &Name) -> Checked {
        let owner = match self.tree.syntax(owner) {
            // The other entries are not needed, so they are not calculated.
            Syntax::Context(entries) => {
                self.nested(owner, |this| this.context(entries, Some(&name.text)))
            }
            _ => self.check(owner),
        };
        self.member(&owner?, &name.text).map_err(|mismatch| mismatch.within(name.span.clone()))
    }

    /// An entry or a property. That of a list is the list of its elements'.
    pub(super) fn member(&mut self, owner: &Item, name: &str) -> Checked {
        let unknown = |this: &Self, known: &[&str]| {
            advice::unknown_member(name, &this.described(owner), known)
        };
        match owner {
            Item::Value(_) => self.strictly(std::slice::from_ref(owner), |this, owner| {
                this.member_of_value(owner[0], name)
            }),
            Item::Context(entries) => match entries.iter().find(|(key, _)| key == name) {
                Some((_, value)) => Ok(value.clone()),
                None => Err(unknown(self, &Vec::from_iter(entries.iter().map(|(key, _)| &**key)))),
            },
            Item::List(items) => match self.term(owner) {
                Ok(list) => self.member(&Item::Value(list), name),
                Err(_) => {
                    let members = items.iter().map(|item| self.member(item, name));
                    Ok(Item::List(members.collect::<Checked<_>>()?))
                }
            },
            Item::Function(_) => Err(unknown(self, &[])),
            Item::Range(_) | Item::Test(..) => {
                let at = OF_RANGES.iter().position(|known| *known == name);
                let at = at.ok_or_else(|| unknown(self, &OF_RANGES))?;
                let End { value, is_included } = self.ends_of(owner)?[at % 2];
                Ok(if at < 2 { value } else { self.build.program.bool(is_included) }.into())
            }
        }
    }

    fn member_of_value(&mut self, owner: Expr, name: &str) -> Checked<Expr> {
        let kind = self.build.kind(owner);
        let known: Vec<&str> = match &kind {
            Kind::List(_) => {
                return self.looped(Loop::Map, owner, |this, element| {
                    this.member(&element.into(), name).and_then(|member| this.expr(&member))
                });
            }
            Kind::Record(fields) => match fields.iter().position(|field| field.name == name) {
                Some(at) => return Ok(self.build.field(owner, fields, at)),
                None => fields.iter().map(|field| &*field.name).collect(),
            },
            _ if properties(&kind).contains(&name) => return self.property(owner, name),
            _ => properties(&kind).into(),
        };
        Err(advice::unknown_member(name, &self.described(&owner.into()), &known))
    }

    /// The ends of a range. That of `< 5` which is not written is null.
    fn ends_of(&mut self, range: &Item) -> Checked<[End; 2]> {
        let (how, value) = match range {
            Item::Range(ends) => return Ok(*ends),
            Item::Test(how, end) => (*how, self.expr(end)?),
            _ => unreachable!("it is a range"),
        };
        let open = End { value: self.build.null(), is_included: false };
        let end = End { value, is_included: !matches!(how, Less | Greater) };
        match how {
            Less | LessOrEqual => Ok([open, end]),
            Greater | GreaterOrEqual => Ok([end, open]),
            Equal => Ok([end; 2]),
            NotEqual => Err(advice::no_ends()),
        }
    }

    /// `list[inner]`, which is a filter if `inner` is a bool, and a position if it is a number.
    pub(super) fn filter(&mut self, list: Id, inner: Id) -> Checked {
        let list = self.check(list)?;
        let list = self.listed(&list);
        let whole = match (self.term(&list), &list) {
            (Err(_), Item::List(items)) => return self.filter_mixed(items, inner),
            (whole, _) => Item::Value(whole?),
        };
        self.unless_null(
            &[whole],
            |_| true,
            |this, whole| {
                let (whole, mut is_filter) = (this.expr(&whole[0])?, false);
                let test = this.for_element(whole, |this, element| {
                    let test;
                    (test, is_filter) = this.for_item(element.into(), inner);
                    test
                })?;
                let kind = test.kind(this.build.program);
                if kind.is_number() && !is_filter {
                    // A loop in it would count against the one that has turned out not to be there.
                    let mut position = test.value(this.build.program);
                    if this.build.program.reads(position).element.is_some() {
                        position = this.check(inner).and_then(|position| this.expr(&position))?;
                    }
                    let list = if let Item::List(_) = list { list } else { whole.into() };
                    return this.element_at(&list, position);
                }
                let test = this.as_bool(&Item::Value(test), "a filter");
                let test = this.placed(inner, test)?.is(true, this.build.program);
                Ok(this.each(Loop::Filter, whole, test).into())
            },
        )
    }

    /// The value of a filter's `inner` for one element, and whether it reads that.
    fn for_item(&mut self, element: Item, inner: Id) -> (Checked<Term>, bool) {
        self.in_frame(self.bindings.visible, |this| {
            this.define(ITEM, |_| Ok(element.clone()));
            match element {
                Item::Value(Term::Plain(element)) => this.bindings.open_element(element),
                Item::Context(entries) => {
                    entries.iter().for_each(|(key, value)| this.define(key, |_| Ok(value.clone())));
                }
                _ => {}
            }
            (this.check_term(inner), this.bindings.is_frame_used())
        })
    }

    /// A list of several types can be filtered only if the outcome is known.
    fn filter_mixed(&mut self, items: &[Item], inner: Id) -> Checked {
        let mut kept = Vec::new();
        for item in items {
            let (test, is_filter) = self.for_item(item.clone(), inner);
            let test = test?.value(self.build.program);
            match self.build.program.value(test) {
                Some(_) if !is_filter && self.build.kind(test).is_number() => {
                    return self.element_at(&Item::List(items.into()), test);
                }
                Some(outcome @ (Value::Bool(_) | Value::Null)) => {
                    kept.extend(outcome.is_true().then(|| item.clone()));
                }
                _ => return self.term(&Item::List(items.into())).map(Item::Value),
            }
        }
        Ok(Item::List(kept.into()))
    }

    /// The element at a position of a list that is not null, or null if it has none there.
    fn element_at(&mut self, list: &Item, position: Expr) -> Checked {
        self.unless_null(
            &[position.into()],
            |_| true,
            |this, position| {
                let position = this.expr(&position[0])?;
                let position = this.build.coerce(position, &Kind::Int);
                if let (Item::List(items), Some(Value::Int(position))) =
                    (list, this.build.program.value(position))
                {
                    let at =
                        if position > 0 { position - 1 } else { items.len() as i32 + position };
                    let found = usize::try_from(at).ok().and_then(|at| items.get(at)).cloned();
                    return Ok(found.unwrap_or_else(|| this.build.null().into()));
                }
                let list = this.expr(list)?;
                this.runtime("element at", &[list, position]).map(Item::from)
            },
        )
    }
}
