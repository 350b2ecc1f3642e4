//! The functions of lists. None is given a list that is null.

use rowmatch_ir::Arithmetic::{Add, Divide};
use rowmatch_ir::Comparison::{self, Greater, GreaterOrEqual, Less, LessOrEqual};
use rowmatch_ir::{Expr, Kind, Loop, Node, Op};

use crate::check::feel::compare::is_ordered;
use crate::check::feel::item::Item;
use crate::check::feel::times::is_zoned;
use crate::check::feel::{Checked, Checker, advice};
use crate::check::kinds::described;
use crate::check::mismatch::Mismatch;

/// A list of at most so many values that are written out is calculated with, and never made.
const FEW: usize = 16;

impl Checker<'_> {
    pub(super) fn length(&mut self, list: &Item) -> Checked<Expr> {
        match list {
            Item::List(items) => Ok(self.integer(items.len() as i64)),
            _ => self.expr(list).map(|list| self.count(list)),
        }
    }

    /// Unlike `in`, it does not look inside a range.
    pub(super) fn list_contains(&mut self, list: &Item, value: &Item) -> Checked {
        match list {
            Item::List(items) if items.iter().any(|item| self.is_of(item, "range")) => {
                Err(Mismatch::new("`list contains` cannot search ranges")
                    .with_help("write `value in list`"))
            }
            _ => self.contains(list, value).map(Item::Value),
        }
    }

    /// The least or the greatest. It is null if the list is empty.
    pub(super) fn extreme(&mut self, list: &Item, beats: Comparison) -> Checked {
        if let Item::List(items) = list
            && (1..=FEW).contains(&items.len())
        {
            return self.strictly(items, |this, values| {
                let values = this.unify("values", values)?;
                this.order(beats, values[0], values[0])?;
                values[1..].iter().try_fold(values[0], |best, &next| {
                    let is_better = this.order(beats, next, best)?;
                    let best_now = this.build.program.choose(is_better, next, best);
                    Ok(this.sharing(&[best, next], best_now))
                })
            });
        }
        let list = self.expr(list)?;
        let extreme = self.of_whole(list, |this, list| {
            let length = this.build.program.apply(Op::Length, &[list], Kind::Int);
            let zero = this.integer(0);
            let is_empty = this.equal_values(length, zero)?;
            let best = match this.element_type(list).kind {
                Kind::Nothing => return Ok(this.build.null()),
                kind if !is_ordered(&kind) => return Err(advice::no_order(&kind)),
                kind if is_zoned(&kind) => {
                    let sorted = this.sort_ascending(list)?;
                    let position = this.integer(if beats == Less { 1 } else { -1 });
                    return this.runtime("element at", &[sorted, position]);
                }
                _ if beats == Less => this.runtime("#COLLECTION.min", &[list])?,
                _ => this.runtime("#COLLECTION.max", &[list])?,
            };
            Ok(this.null_if(is_empty, best))
        });
        extreme.map(Item::from)
    }

    /// What `task` makes of a list. A null in it fails, or it would pass for an empty list.
    fn of_whole(
        &mut self,
        list: Expr,
        task: impl FnOnce(&mut Self, Expr) -> Checked<Expr>,
    ) -> Checked<Expr> {
        let element = self.element_type(list);
        if !element.nullable {
            return task(self, list).map(|result| self.sharing(&[list], result));
        }
        let null = self.build.null().into();
        let has_null = self.contains(&list.into(), &null)?.value(self.build.program);
        let unless_null = self.null_if(has_null, list);
        let checked = self.build.program.require(unless_null);
        let whole = self.build.coerce(checked, &Kind::list(element.kind));
        let result = task(self, whole)?;
        Ok(self.sharing(&[list, whole], result))
    }

    fn expect_numbers(&self, kinds: impl IntoIterator<Item = Kind>) -> Checked<()> {
        match kinds.into_iter().find(|kind| !kind.is_number() && *kind != Kind::Nothing) {
            Some(kind) => Err(Mismatch::new(format!(
                "numbers are needed, but the list has {}",
                described(&kind)
            ))),
            None => Ok(()),
        }
    }

    /// It is null if the list is empty. A null in it fails, or it would pass for an empty list.
    pub(super) fn sum(&mut self, list: &Item) -> Checked {
        if let Item::List(items) = list
            && (1..=FEW).contains(&items.len())
        {
            return self.strictly(items, |this, values| {
                this.expect_numbers(values.iter().map(|&value| this.build.kind(value)))?;
                Ok(values[1..].iter().fold(values[0], |sum, &next| this.arithmetic(Add, sum, next)))
            });
        }
        let list = self.expr(list)?;
        let (element, stream) = (self.element_type(list), self.stream(list, true));
        self.expect_numbers([element.kind.clone()])?;
        if element.kind == Kind::Nothing {
            return Ok(self.build.null().into());
        }
        let addend = self.build.program.require(stream.value);
        let kind = self.build.program.bounds_of_sum(addend).map_or(Kind::Decimal, |_| Kind::Long);
        let addend = self.build.coerce(addend, &kind);
        let sum = self.total(&stream, addend);
        let always = self.build.program.bool(true);
        let has_any = self.has_any(&stream, always);
        let is_empty = self.build.program.not(has_any);
        let result = self.null_if(is_empty, sum);
        Ok(self.sharing_stream(&stream, result).into())
    }

    pub(super) fn mean(&mut self, list: Expr) -> Checked<Expr> {
        let stream = self.stream(list, true);
        let operands = [self.sum(&list.into())?, self.count_of(&stream).into()];
        let mean =
            self.strictly(&operands, |this, it| Ok(this.arithmetic(Divide, it[0], it[1])))?;
        let mean = self.expr(&mean)?;
        Ok(self.sharing_stream(&stream, mean))
    }

    /// What these run-time `steps` make of a list of numbers.
    pub(super) fn statistic(&mut self, list: Expr, steps: &[&str]) -> Checked<Expr> {
        self.expect_numbers([self.element_type(list).kind])?;
        self.of_whole(list, |this, list| {
            let numbers = this.build.coerce(list, &Kind::list(Kind::Decimal));
            steps.iter().try_fold(numbers, |value, step| this.runtime(step, &[value]))
        })
    }

    pub(super) fn all_or_any(&mut self, list: &Item, is_all: bool) -> Checked {
        if let Item::List(items) = list {
            return self.junction_of(is_all, items);
        }
        let list = self.expr(list)?;
        let test = self.for_element(list, |this, it| this.as_bool(&it.into(), "each element"))?;
        Ok(Item::Value(self.quantified(!is_all, list, &test)))
    }

    pub(super) fn concatenate_all(&mut self, lists: &Item) -> Checked {
        let lists = self.elements_of(lists).expect("the arguments are written out");
        let lists: Vec<Item> = lists.iter().map(|list| self.listed(list)).collect();
        self.concatenate(&lists)
    }

    /// The elements of all `lists`, or null if one of them is.
    pub(in crate::check::feel) fn concatenate(&mut self, lists: &[Item]) -> Checked {
        let written =
            |list: &Item| if let Item::List(items) = list { Some(items.to_vec()) } else { None };
        match lists.iter().map(written).collect::<Option<Vec<_>>>() {
            Some(all) => Ok(Item::List(all.concat().into())),
            None => self.strictly(lists, |this, lists| {
                let lists = this.unify("lists", lists)?;
                if lists.len() == 2 {
                    return this.runtime("#COLLECTION.concat", &lists);
                }
                this.build.list(&lists).and_then(|lists| this.joined(lists))
            }),
        }
    }

    /// The elements of the lists in a list, or null if one of those is.
    pub(in crate::check::feel) fn joined(&mut self, lists: Expr) -> Checked<Expr> {
        self.of_whole(lists, |this, lists| match this.element_type(lists).kind {
            Kind::Nothing => Ok(lists),
            _ => this.runtime("#COLLECTION.flatten", &[lists]),
        })
    }

    pub(super) fn flatten(&mut self, item: &Item) -> Checked {
        match item {
            Item::List(items) => {
                let lists: Vec<Item> =
                    items.iter().map(|it| self.flatten(it)).collect::<Checked<_>>()?;
                self.concatenate(&lists)
            }
            _ if self.is_list(item) => {
                self.expr(item).and_then(|it| self.flatten_value(it)).map(Item::from)
            }
            _ => Ok(Item::List([item.clone()].into())),
        }
    }

    /// A null in place of a list is an element like any other.
    fn flatten_value(&mut self, list: Expr) -> Checked<Expr> {
        let null = Item::List([self.build.null().into()].into());
        let mut list = self.or_else(&list.into(), &null).and_then(|it| self.expr(&it))?;
        while let Kind::List(_) = self.element_type(list).kind {
            if self.element_type(list).nullable {
                list = self.looped(Loop::Map, list, |this, inner| {
                    this.or_else(&inner.into(), &null).and_then(|it| this.expr(&it))
                })?;
            }
            list = self.joined(list)?;
        }
        Ok(list)
    }

    pub(super) fn reverse(&mut self, list: &Item) -> Checked {
        match list {
            Item::List(items) => Ok(Item::List(items.iter().rev().cloned().collect())),
            _ => self
                .expr(list)
                .and_then(|it| self.runtime("#COLLECTION.reverse", &[it]))
                .map(Item::from),
        }
    }

    pub(super) fn distinct(&mut self, list: &Item) -> Checked {
        self.strictly(std::slice::from_ref(list), |this, list| this.distinct_values(list[0]))
    }

    pub(super) fn distinct_values(&mut self, list: Expr) -> Checked<Expr> {
        match is_zoned(&self.build.kind(list)) {
            true => Err(advice::zoned_inside()),
            false => self.runtime("#COLLECTION.distinct", &[list]),
        }
    }

    /// A list with so many elements `removed` at a position, and any further argument put there.
    pub(super) fn splice(&mut self, arguments: &[Item], removed: i64) -> Checked {
        let lists = self.exprs(&[arguments[0].clone(), Item::List(arguments[2..].into())])?;
        let (lists, position) = (self.unify("lists", &lists)?, self.expr(&arguments[1])?);
        let removed = self.integer(removed);
        self.runtime("splice at", &[lists[0], position, removed, lists[1]]).map(Item::from)
    }

    pub(super) fn replace_matching(&mut self, arguments: &[Item]) -> Checked {
        let (list, new) = (self.expr(&arguments[0])?, self.expr(&arguments[2])?);
        let result = self.looped(Loop::Map, list, |this, old| {
            let is_replaced = this.ask(&arguments[1], "match", [old, new])?;
            let sides = this.unify("elements", &[new, old])?;
            Ok(this.build.program.choose(is_replaced, sides[0], sides[1]))
        })?;
        Ok(self.sharing(&[new], result).into())
    }

    /// What a `function` says of two values. It fails if that is null.
    fn ask(&mut self, function: &Item, name: &str, values: [Expr; 2]) -> Checked<Expr> {
        let answer = self.region(|this| {
            let answer =
                this.invoke(function, name, &values.map(|value| Item::from(value).into()))?;
            this.as_bool(&answer, &format!("the result of `{name}`"))
        })?;
        let answer = answer.value(self.build.program);
        Ok(self.build.program.require(answer))
    }

    pub(super) fn positions(&mut self, list: Expr, value: Expr) -> Checked<Expr> {
        let are_equal =
            self.looped(Loop::Map, list, |this, item| this.equal_values(item, value))?;
        let positions = self.runtime("positions of true", &[are_equal])?;
        Ok(self.sharing(&[value], positions))
    }

    pub(super) fn sort_ascending(&mut self, list: Expr) -> Checked<Expr> {
        self.of_whole(list, |this, list| match this.element_type(list).kind {
            kind if !is_ordered(&kind) => Err(advice::no_order(&kind)),
            kind if is_zoned(&kind) => {
                let one = this.integer(1);
                let first = this.runtime("element at", &[list, one])?;
                let keys = this.looped(Loop::Map, list, |this, time| this.since(time, first))?;
                Ok(this.build.internal("sorted by", &[list, keys], this.build.kind(list)))
            }
            _ => this.runtime("#COLLECTION.sortedAsc", &[list]),
        })
    }

    /// Sorts by a key if `precedes` compares one. Otherwise each element's key counts two for
    /// each that precedes it, and one for each that it ties with.
    pub(super) fn sort(&mut self, list: &Item, precedes: &Item) -> Checked {
        let (list, mut is_descending) = (self.expr(list)?, false);
        let keys = self.looped(Loop::Map, list, |this, own| {
            let mut key = None;
            let before = this.for_element(list, |this, other| {
                let before = this.ask(precedes, "precedes", [other, own])?;
                let after = this.ask(precedes, "precedes", [own, other])?;
                key = this.compared_key([before, after], other);
                let [none, one, two] = [0, 1, 2].map(|n| this.integer(n));
                let [if_before, if_not] =
                    [[one, two], [none, one]].map(|[a, b]| this.build.program.choose(after, a, b));
                Ok(this.build.program.choose(before, if_before, if_not).into())
            })?;
            is_descending = key.is_some_and(|(_, descends)| descends);
            let before = before.value(this.build.program);
            Ok(key.map_or_else(|| this.each(Loop::Sum, list, before), |(key, _)| key))
        })?;
        let mut turned = |list: Expr| match is_descending {
            true => self.runtime("#COLLECTION.reverse", &[list]),
            false => Ok(list),
        };
        let operands = [turned(list)?, turned(keys)?];
        let kind = self.build.kind(list);
        let sorted = self.build.internal("sorted by", &operands, kind);
        let sorted =
            if is_descending { self.runtime("#COLLECTION.reverse", &[sorted])? } else { sorted };
        Ok(self.sharing(&[list], sorted).into())
    }

    /// If `other` precedes an element by comparing the same key of each, the element's key and
    /// whether greater ones come first.
    fn compared_key(&self, [before, after]: [Expr; 2], other: Expr) -> Option<(Expr, bool)> {
        let program = &*self.build.program;
        let (Node::Apply(Op::Compare(how), sides), Node::Apply(_, swapped)) =
            (program.node(before), program.node(after))
        else {
            return None;
        };
        let reads_other = |side: Expr| {
            let mut reads = false;
            program.walk([side], |part| {
                reads |= part == other;
                program.reads(part).element.is_some()
            });
            reads
        };
        let own =
            (0..2).find(|&at| !reads_other(sides[at]) && **swapped == [sides[1], sides[0]])?;
        match how {
            Less | LessOrEqual => Some((sides[own], own == 0)),
            Greater | GreaterOrEqual => Some((sides[own], own == 1)),
            _ => None,
        }
    }
}
