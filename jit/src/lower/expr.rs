//! Lowers expressions for one event and at most one row: their order, sharing and failure.

use std::mem::offset_of;

use rowmatch_ir::graph::Formulas;
use rowmatch_ir::plan::CellState;
use rowmatch_ir::{ErrorKind, Expr, Kind, Loop, Node, Op};
use rowmatch_runtime::Workspace;
use rowmatch_runtime::helper::Helper;

use super::{Call, Known, Lowering};
use crate::abi::{Held, Merge, VALUE_BYTES, layout, words_of};
use crate::emit::{Label, Reg, U8, U32, WORD};

/// Up to this many plain operations are all evaluated, rather than risk a mispredicted branch.
const MOST_EAGER_OPERATIONS: u32 = 24;
/// The deepest expression takes more than a thread's usual 2 MB to lower in a debug build.
const LEAST_STACK_BYTES: usize = 128 << 10;

impl<'e> Lowering<'e> {
    /// The value of `expr`.
    pub(super) fn expr(&mut self, expr: Expr) -> Held<'e> {
        stacker::maybe_grow(LEAST_STACK_BYTES, 16 * LEAST_STACK_BYTES, || {
            self.e.scope(|| self.scheduled(expr, |lowering| lowering.value(expr)))
        })
    }

    fn value(&mut self, expr: Expr) -> Held<'e> {
        let (e, ty) = (self.e, self.program.ty(expr));
        if let Some(Known { value, failed, error, skip }) = self.known.get(&expr) {
            skip.inspect(|&skip| self.note_reading(skip));
            self.call.zip(*error).inspect(|(call, error)| call.blame_again(*error));
            failed.inspect(|&failed| e.jump_if(failed, self.on_failure));
            self.call.zip(*error).inspect(|(call, _)| call.blame(ErrorKind::Failed));
            return value.clone();
        }
        if let Some((record, &offset)) = self.record.zip(self.unit.stored.cells.get(&expr)) {
            return self.cell(record + offset, expr);
        }
        let value = match self.program.node(expr) {
            Node::Constant(constant) => match words_of(constant.get()) {
                _ if constant.get().is_null() => Held::blank(e, ty),
                Some(words) => {
                    let widths = layout(&ty.kind).1.iter().map(|(_, width)| width.register());
                    Held::of(widths.zip(words).map(|(ty, word)| e.constant(ty, word)))
                }
                None => self.stored(self.at(self.unit.stored.constants[&expr]), &ty.kind),
            },
            Node::Input(field) => self.event[*field as usize].clone(),
            Node::Cell(_) => unreachable!("the planner stores every cell that is read"),
            Node::Element(level) => {
                let innermost = self.elements.iter().rfind(|(at, _)| at == level);
                innermost.expect("an element is read inside its loop").1.clone()
            }
            Node::Apply(op, operands) => self.apply(expr, op, operands),
            Node::All(items) => self.junction(expr, true, items).into(),
            Node::Any(items) => self.junction(expr, false, items).into(),
            Node::If(operands) => self.choice(expr, *operands),
            Node::Let(items) => self.sharing(items),
            &Node::Each { action, level, operands } => self.each(expr, action, level, operands),
            Node::Lookup(table, arguments) => self.look_up(*table as usize, arguments, ty),
            &Node::Named(name, operand) => self.named(name as usize, operand),
            Node::Fails(operand) => self.attempt(*operand).failed.unwrap_or(e.bool(false)).into(),
            &Node::Recover([operand, fallback]) => {
                let Known { value, failed, .. } = self.attempt(operand);
                let (fallback, failed) =
                    (self.expr(fallback).with_type(e, ty), failed.unwrap_or(e.bool(false)));
                fallback
                    .zip(value.with_type(e, ty), |fallback, value| failed.select(fallback, value))
            }
        };
        value.with_type(e, ty)
    }

    /// Jumps to `target` if the bool `expr` is `outcome`.
    pub(super) fn branch(&mut self, expr: Expr, outcome: bool, target: Label) {
        let e = self.e;
        let (conjunction, items) = match self.program.node(expr) {
            Node::Constant(constant) if constant.get().is_true() != outcome => return,
            Node::All(items) if self.is_branched(expr) => (true, items),
            Node::Any(items) if self.is_branched(expr) => (false, items),
            _ if outcome => return e.jump_if(self.expr(expr).word(), target),
            _ => return e.jump_unless(self.expr(expr).word(), target),
        };
        if outcome != conjunction {
            return items.iter().for_each(|&item| self.branch(item, outcome, target));
        }
        let (decided, last) = (e.label(), items[items.len() - 1]);
        items[..items.len() - 1].iter().for_each(|&item| self.branch(item, !outcome, decided));
        self.branch(last, outcome, target);
        e.place(decided);
    }

    /// Evaluates `expr` and notes whether it failed, in which case the value is blank.
    pub(super) fn attempt(&mut self, expr: Expr) -> Known<'e> {
        let e = self.e;
        if !self.program.can_fail(expr) {
            return Known::sound(self.expr(expr));
        }
        let (value, failed) = (Merge::new(e, self.program.ty(expr)), e.var(e.bool(true)));
        let after = e.label();
        let outer = std::mem::replace(&mut self.on_failure, after);
        value.set(self.expr(expr));
        failed.set(e.bool(false));
        self.on_failure = outer;
        e.place(after);
        let error = self.call.and_then(Call::error);
        self.call.inspect(|call| call.blame(ErrorKind::Failed));
        Known { value: value.get(), failed: Some(failed.get()), error, skip: None }
    }

    fn junction(&mut self, expr: Expr, conjunction: bool, items: &[Expr]) -> Reg<'e> {
        let e = self.e;
        if self.is_eager(expr) {
            let join = |a, b| if conjunction { a & b } else { a | b };
            return items
                .iter()
                .map(|&item| self.expr(item).word())
                .fold(e.bool(conjunction), join);
        }
        let (result, decided) = (e.var(e.bool(!conjunction)), e.label());
        items.iter().for_each(|&item| self.branch(item, !conjunction, decided));
        result.set(e.bool(conjunction));
        e.place(decided);
        result.get()
    }

    fn choice(&mut self, expr: Expr, [test, then, otherwise]: [Expr; 3]) -> Held<'e> {
        let (e, ty) = (self.e, self.program.ty(expr));
        if self.is_eager(expr) {
            let test = self.expr(test).word();
            let [then, otherwise] =
                [then, otherwise].map(|branch| self.expr(branch).with_type(e, ty));
            return then.zip(otherwise, |then, otherwise| test.select(then, otherwise));
        }
        let (result, other, after) = (Merge::new(e, ty), e.label(), e.label());
        self.branch(test, false, other);
        result.set(self.expr(then));
        e.jump(after);
        e.place(other);
        result.set(self.expr(otherwise));
        e.place(after);
        result.get()
    }

    fn sharing(&mut self, items: &[Expr]) -> Held<'e> {
        let (shared, body) = items.split_at(items.len() - 1);
        let mut outer = Vec::new();
        for &item in shared {
            let value = self.expr(item);
            outer.push((item, self.known.insert(item, Known::sound(value))));
        }
        let result = self.expr(body[0]);
        for (item, known) in outer.into_iter().rev() {
            match known {
                Some(known) => self.known.insert(item, known),
                None => self.known.remove(&item),
            };
        }
        result
    }

    fn each(&mut self, expr: Expr, action: Loop, level: u8, [list, body]: [Expr; 2]) -> Held<'e> {
        let (e, program, ty) = (self.e, self.program, self.program.ty(expr));
        let Kind::List(element) = program.ty(list).kind.plain() else {
            unreachable!("ill-typed IR: a loop over no list")
        };
        let list = self.expr(list);
        let (items, len) = (list.words[0], list.words[1]);
        let makes_list = matches!(action, Loop::Map | Loop::Filter);
        let results = if makes_list { self.allocate(len) } else { items };
        let (kept, found, after) = (e.var(e.int(0)), Merge::new(e, ty), e.label());
        e.each(items, items + len * VALUE_BYTES, VALUE_BYTES, |address| {
            let item = Held::read(address, element, self.zeros());
            let value = self.for_element(level, item.clone(), body);
            let place = results + kept.get() * VALUE_BYTES;
            match action {
                Loop::Map => {
                    value.write(place, &program.ty(body).kind);
                    kept.add(1);
                }
                Loop::Filter => {
                    item.write(place, &element.kind);
                    kept.add(value.word().widened());
                }
                Loop::Any if self.is_eager(body) => {
                    found.set((found.get().word() | value.word()).into());
                }
                Loop::Any => e.when(value.word(), || {
                    found.set(e.bool(true).into());
                    e.jump(after);
                }),
                Loop::Sum if ty.kind == Kind::Decimal => {
                    let sides = [self.decimal(expr, &found.get()), self.decimal(body, &value)];
                    let sum = self.on_decimals(expr, &Op::summing(&ty.kind), [body; 2], sides);
                    found.set(sum.expect("decimals are added inline"));
                }
                Loop::Sum => found.set((found.get().word() + value.word()).into()),
                Loop::First | Loop::Last => e.when(value.word(), || {
                    found.set(item);
                    if action == Loop::First {
                        e.jump(after);
                    }
                }),
            }
        });
        e.place(after);
        if makes_list { Held::of([results, kept.get()]) } else { found.get() }
    }

    /// The value of a loop's `body` for one `item`.
    fn for_element(&mut self, level: u8, item: Held<'e>, body: Expr) -> Held<'e> {
        // What is known of an outer loop of this level is not about this one's element.
        let outer = self.elements.iter().any(|&(at, _)| at == level).then(|| self.known.clone());
        if outer.is_some() {
            self.known.retain(|&expr, _| self.program.reads(expr).element.is_none());
        }
        self.elements.push((level, item));
        let value = self.expr(body);
        self.elements.pop();
        outer.into_iter().for_each(|outer| self.known = outer);
        value
    }

    /// Room for `len` values, which lasts for the event.
    pub(super) fn allocate(&self, len: Reg<'e>) -> Reg<'e> {
        let e = self.e;
        let [address, left] =
            [offset_of!(Workspace, spare_address), offset_of!(Workspace, spare_left)]
                .map(|offset| self.workspace + offset);
        let (values, spare) = (e.var(address.load(WORD)), left.load(WORD));
        let (run_out, after) = (e.cold_label(), e.label());
        e.jump_unless(len.below(spare), run_out);
        address.store(WORD, values.get() + len * VALUE_BYTES);
        left.store(WORD, spare - len);
        e.jump(after);
        e.place(run_out);
        e.jump_unless(
            values.set(e.call(Helper::Allocate, &[self.workspace, len])),
            self.on_failure,
        );
        e.place(after);
        values.get()
    }

    /// The values of `formulas`, which have what is evaluated `first` in common.
    pub(super) fn formulas(&mut self, formulas: &Formulas, first: &[Expr]) -> Vec<Held<'e>> {
        for &shared in &formulas.shared {
            let value = self.expr(shared);
            self.known.insert(shared, Known::sound(value));
        }
        self.evaluate_early(first.iter().copied());
        let values = formulas.values.iter().map(|&value| self.expr(value)).collect();
        self.known.clear();
        values
    }

    /// Whether a junction is best tested by a branch for each of its items.
    fn is_branched(&self, expr: Expr) -> bool {
        !self.is_at_hand(expr) && !self.is_eager(expr) && self.scheduled_before(expr).is_none()
    }

    /// Whether all of `expr` is cheap, and safe to evaluate even where it would not be reached.
    fn is_eager(&self, expr: Expr) -> bool {
        let mut fuel = MOST_EAGER_OPERATIONS;
        !self.program.can_fail(expr) && self.is_plain(expr, &mut fuel)
    }

    /// Whether `expr` has been evaluated already, at compile time or earlier for this event.
    fn is_at_hand(&self, expr: Expr) -> bool {
        self.known.contains_key(&expr)
            || (self.record.is_some() && self.unit.stored.cells.contains_key(&expr))
    }

    fn is_plain(&self, expr: Expr, fuel: &mut u32) -> bool {
        let node = self.program.node(expr);
        let is_cheap = match node {
            _ if self.known.get(&expr).is_some_and(|known| known.skip.is_some()) => return false,
            _ if self.is_at_hand(expr) => return true,
            _ if node.operands().is_empty() => return !matches!(node, Node::Apply(..)),
            Node::Apply(Op::Field(_), _) | Node::All(_) | Node::Any(_) | Node::If(_) => true,
            Node::Apply(op, operands) => self.is_branch_free(op, operands),
            _ => false,
        };
        *fuel = fuel.saturating_sub(1);
        is_cheap && *fuel > 0 && node.operands().iter().all(|&operand| self.is_plain(operand, fuel))
    }

    /// The stored value of `expr` for the current row.
    fn cell(&self, address: Reg<'e>, expr: Expr) -> Held<'e> {
        let (ty, can_fail) = (self.program.ty(expr), self.program.can_fail(expr));
        if !ty.nullable && !can_fail {
            return self.stored(address, &ty.kind);
        }
        let state = address.load(U8);
        if can_fail {
            self.e.jump_if(state.equals(CellState::Failed as u32), self.on_failure);
        }
        let null = ty.nullable.then(|| state.equals(CellState::Null as u32));
        Held { null, ..self.stored_unless(null, address + 1, &ty.kind) }
    }

    fn stored(&self, address: Reg<'e>, kind: &Kind) -> Held<'e> {
        self.stored_unless(None, address, kind)
    }

    /// Reads a value in the plan's stored form. If it is `null`, its bytes are zeros.
    fn stored_unless(&self, null: Option<Reg<'e>>, address: Reg<'e>, kind: &Kind) -> Held<'e> {
        match kind.plain() {
            Kind::String => Held::of([self.data + address.load(U32), (address + 4).load(U32)]),
            Kind::List(_) | Kind::Record(_) => {
                let value = self.rules.load(WORD) + address.load(U32) * VALUE_BYTES;
                let value = null.map_or(value, |null| null.select(self.zeros(), value));
                Held::read(value, &kind.clone().into(), self.zeros())
            }
            kind => Held::of(layout(kind).1.iter().scan(0, |offset, &(_, width)| {
                *offset += width.bytes();
                Some((address + (*offset - width.bytes())).load(width))
            })),
        }
    }
}
