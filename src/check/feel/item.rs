//! What a construct stands for while it is checked, and how that becomes IR.

use std::rc::Rc;

use rowmatch_grammar::Id;
use rowmatch_ir::{Comparison, Constant, Expr, Kind, Op, Value};

use super::bindings::Visible;
use super::{Checked, Checker, advice};
use crate::check::kinds::described;
use crate::check::term::{Guards, Term};

#[derive(Clone)]
pub enum Item {
    /// A value of the IR.
    Value(Term),
    /// A list whose length is known, and whose elements may be of any types.
    List(Rc<[Item]>),
    Context(Rc<[(String, Item)]>),
    Range([End; 2]),
    /// `< 5`
    Test(Comparison, Rc<Item>),
    Function(Function),
}

#[derive(Clone, Copy)]
pub struct End {
    pub value: Expr,
    pub is_included: bool,
}

#[derive(Clone)]
pub enum Function {
    /// A literal, and the names that it sees.
    Written(Id, Visible),
    /// One of the model's or the host's, or a built-in one.
    Named(String),
}

impl From<Expr> for Item {
    fn from(expr: Expr) -> Item {
        Item::Value(expr.into())
    }
}

impl Checker<'_> {
    /// The kind of an item that is a value of the IR.
    pub(super) fn kind(&self, item: &Item) -> Option<Kind> {
        if let Item::Value(term) = item { Some(term.kind(self.build.program)) } else { None }
    }

    pub(super) fn constant(&self, item: &Item) -> Option<Value<'_>> {
        if let Item::Value(Term::Plain(expr)) = item {
            self.build.program.value(*expr)
        } else {
            None
        }
    }

    /// Whether `item` is null whatever the event is.
    pub(super) fn is_null(&self, item: &Item) -> bool {
        self.kind(item) == Some(Kind::Nothing) || self.constant(item) == Some(Value::Null)
    }

    /// `result`, which follows from one of `items` being null, unless that one fails instead.
    pub(super) fn after_nulls<'i>(
        &mut self,
        items: impl IntoIterator<Item = &'i Item>,
        result: Expr,
    ) -> Expr {
        let program = &mut *self.build.program;
        let nulls = Vec::from_iter(items.into_iter().filter_map(|item| match item {
            Item::Value(term) if term.kind(program) == Kind::Nothing => Some(term.value(program)),
            _ => None,
        }));
        self.sharing(&nulls, result)
    }

    /// A null of `kind`, [after the nulls](Self::after_nulls) among `items`.
    pub(super) fn null_from<'i>(
        &mut self,
        items: impl IntoIterator<Item = &'i Item>,
        kind: Kind,
    ) -> Expr {
        let null = self.build.program.constant(Value::Null, kind);
        self.after_nulls(items, null)
    }

    pub(super) fn is_list(&self, item: &Item) -> bool {
        matches!(item, Item::List(_)) || matches!(self.kind(item), Some(Kind::List(_)))
    }

    /// An item as part of a sentence.
    pub(super) fn described(&self, item: &Item) -> String {
        match item {
            Item::Value(term) => described(&term.kind(self.build.program)),
            Item::List(_) => "a list".into(),
            Item::Context(_) => "a context".into(),
            Item::Range(_) | Item::Test(..) => "a range".into(),
            Item::Function(_) => "a function".into(),
        }
    }

    /// `item` as a value of one type, if it can be.
    pub(super) fn term(&mut self, item: &Item) -> Checked<Term> {
        Ok(match item {
            Item::Value(term) => term.clone(),
            Item::List(items) => {
                let items = self.exprs(items)?;
                let items = self.unify("elements", &items)?;
                self.build.list(&items)?.into()
            }
            Item::Context(entries) => {
                let members = entries.iter().map(|(key, value)| Ok((&**key, self.expr(value)?)));
                let members: Vec<_> = members.collect::<Checked<_>>()?;
                self.build.record(&members)?.into()
            }
            _ => return Err(advice::not_a_value(item)),
        })
    }

    pub(super) fn expr(&mut self, item: &Item) -> Checked<Expr> {
        Ok(self.term(item)?.value(self.build.program))
    }

    pub(super) fn exprs(&mut self, items: &[Item]) -> Checked<Vec<Expr>> {
        items.iter().map(|item| self.expr(item)).collect()
    }

    /// The elements of a list, if its length is known.
    pub(super) fn elements_of(&mut self, list: &Item) -> Option<Rc<[Item]>> {
        if let Item::List(items) = list {
            return Some(items.clone());
        }
        let (Value::List(items), Kind::List(element)) = (self.constant(list)?, self.kind(list)?)
        else {
            return None;
        };
        let items: Vec<_> = items.iter().map(|&item| Constant::new(item)).collect();
        let add = |item: &Constant| self.build.program.constant(item.get(), element.kind.clone());
        Some(items.iter().map(add).map(Item::from).collect())
    }

    /// The entries of a context that is not null.
    pub(super) fn entries_of(&mut self, context: &Item) -> Option<Vec<(String, Item)>> {
        let (term, fields) = match (context, self.kind(context)) {
            (Item::Context(entries), _) => return Some(entries.to_vec()),
            (Item::Value(term), Some(Kind::Record(fields))) => (term, fields),
            _ => return None,
        };
        let record = term.value(self.build.program);
        self.share(record);
        let entry =
            |at: usize| (fields[at].name.clone(), self.build.field(record, &fields, at).into());
        Some((0..fields.len()).map(entry).collect())
    }

    /// What `task` makes of the values of `operands`, or null if one of them is.
    pub(super) fn strictly(
        &mut self,
        operands: &[Item],
        task: impl FnOnce(&mut Self, &[Expr]) -> Checked<Expr>,
    ) -> Checked {
        self.unless_null(
            operands,
            |_| true,
            |this, operands| {
                let operands = this.exprs(operands)?;
                task(this, &operands).map(Item::from)
            },
        )
    }

    /// What `task` makes of `operands`, or null if one is whose position `is_strict`.
    pub(super) fn unless_null(
        &mut self,
        operands: &[Item],
        is_strict: impl Fn(usize) -> bool,
        task: impl FnOnce(&mut Self, &[Item]) -> Checked,
    ) -> Checked {
        let (mut guards, mut present) = (Guards::default(), Vec::new());
        for (at, operand) in operands.iter().enumerate() {
            present.push(match operand {
                _ if is_strict(at) && self.is_null(operand) => {
                    return Ok(self.null_from(operands, Kind::Nothing).into());
                }
                Item::Value(term) if is_strict(at) => {
                    let value = guards.pass(term.clone(), self.build.program);
                    self.present(value).into()
                }
                _ => operand.clone(),
            });
        }
        if guards.is_empty() {
            return task(self, &present);
        }
        let result = self.region(|this| task(this, &present).and_then(|it| this.term(&it)))?;
        Ok(Item::Value(guards.around(result)))
    }

    /// `value` in a place where it has been found not to be null.
    pub(super) fn present(&mut self, value: Expr) -> Expr {
        match self.build.program.ty(value).clone() {
            ty if ty.nullable && Kind::SCALARS.contains(ty.kind.plain()) => {
                self.build.program.apply(Op::Assume, &[value], ty.kind)
            }
            _ => self.build.program.require(value),
        }
    }

    /// `value`, or null where `is_missing`.
    pub(super) fn null_if(&mut self, is_missing: Expr, value: Expr) -> Expr {
        let null = self.build.program.constant(Value::Null, self.build.kind(value));
        self.build.program.choose(is_missing, null, value)
    }
}
