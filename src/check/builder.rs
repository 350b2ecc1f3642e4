//! Typed building blocks that every dialect uses.

use chrono_tz::Tz;
use rowmatch_ir::functions;
use rowmatch_ir::{
    Arithmetic, Comparison, Expr, Field, Kind, Loop, Node, Op, Program, Type, Value,
};

use super::kinds::{self, common_kind, common_type, described};
use super::mismatch::Mismatch;

pub(super) type Built = Result<Expr, Mismatch>;

/// Adds well-typed expressions to a program, converting operands as they need.
pub(super) struct Builder<'p> {
    pub program: &'p mut Program,
    pub timezone: Tz,
}

impl Builder<'_> {
    pub(super) fn kind(&self, expr: Expr) -> Kind {
        self.program.ty(expr).kind.clone()
    }

    pub(super) fn null(&mut self) -> Expr {
        self.program.constant(Value::Null, Kind::Nothing)
    }

    pub(super) fn string(&mut self, text: &str) -> Expr {
        self.program.constant(text.into(), Kind::String)
    }

    /// The text of a constant string.
    pub(super) fn text_of(&self, expr: Expr) -> Option<&str> {
        match (self.program.value(expr)?, &self.program.ty(expr).kind) {
            (Value::String(text), Kind::String) => Some(text),
            _ => None,
        }
    }

    /// `expr` as a value of `kind`, which the caller knows it can be. Null stays null.
    pub(super) fn coerce(&mut self, expr: Expr, kind: &Kind) -> Expr {
        let from = self.program.ty(expr).clone();
        match (self.program.node(expr), kind) {
            _ if from.kind == *kind => expr,
            // An inline list stays one, for the planner to look into.
            (Node::Apply(Op::List, items), Kind::List(element)) => {
                self.list_of(&items.clone(), element)
            }
            _ => {
                let ty = Type { kind: kind.clone(), nullable: from.nullable };
                self.program.apply(functions::conversion(&from.kind, kind), &[expr], ty)
            }
        }
    }

    /// [`coerce`](Self::coerce), and a failure for null unless `ty` allows it.
    pub(super) fn demand(&mut self, expr: Expr, ty: &Type) -> Expr {
        if ty.nullable {
            return self.coerce(expr, &ty.kind);
        }
        let expr =
            if self.kind(expr) == Kind::Nothing { self.coerce(expr, &ty.kind) } else { expr };
        let present = self.program.require(expr);
        self.coerce(present, &ty.kind)
    }

    /// [`demand`](Self::demand) if that at most widens `expr`, and otherwise what `expr` is.
    pub(super) fn assign(&mut self, expr: Expr, ty: &Type) -> Result<Expr, String> {
        let kind = self.kind(expr);
        if kinds::widens(&kind, &ty.kind) {
            Ok(self.demand(expr, ty))
        } else {
            Err(described(&kind))
        }
    }

    /// [`assign`](Self::assign) for a declared result, which may also be a double as a decimal.
    pub(super) fn store(&mut self, mut expr: Expr, ty: &Type) -> Result<Expr, String> {
        // What is still a double has read one, so no exact value is lost.
        if self.kind(expr) == Kind::Double && ty.kind == Kind::Decimal {
            expr = self.coerce(expr, &ty.kind);
        }
        self.assign(expr, ty)
    }

    /// A constant string read as a time or an address, if `kind` is one. All else is left as it is.
    pub(super) fn read_as(&mut self, expr: Expr, kind: &Kind) -> Built {
        let Some(text) = self.text_of(expr).filter(|_| kinds::is_spelt(kind)) else {
            return Ok(expr);
        };
        let value = match kind {
            Kind::Ip => functions::read_address(text)?.into(),
            _ => functions::read_time(text, kind, self.timezone)?,
        };
        Ok(self.program.constant(value, kind.clone()))
    }

    /// The fault of an operation on constants, which did not fold because it has no result.
    pub(super) fn certain_fault(&mut self, expr: Expr) -> Result<(), Mismatch> {
        if let Node::Apply(op, operands) = self.program.node(expr).clone() {
            self.program.fold(&op, &operands, &self.kind(expr)).transpose()?;
        }
        Ok(())
    }

    /// A call of a definition that takes values of any type, with the result that is meant here.
    pub(super) fn internal(&mut self, name: &str, operands: &[Expr], result: Kind) -> Expr {
        let definition = functions::definitions().iter().find(|known| known.spel == name);
        self.program.apply(definition.expect("the name is defined").op(), operands, result)
    }

    /// `value`, counted in full towards the memory limit if it is a new list that holds lists.
    /// Those may be shared, so that little memory would stand for more than can be gone through.
    pub(super) fn counted(&mut self, value: Expr) -> Expr {
        match self.program.ty(value) {
            Type { kind: Kind::List(element), nullable: false }
                if kinds::has_list(&element.kind) =>
            {
                self.internal("count in full", &[value], self.kind(value))
            }
            _ => value,
        }
    }

    /// A loop inside `level` others, of which the innermost has the element `outer` if that is known.
    pub(super) fn each(
        &mut self,
        action: Loop,
        level: u8,
        [mut list, body]: [Expr; 2],
        outer: Option<Expr>,
    ) -> Expr {
        let kind = self.kind(list);
        let ty = match (action, &kind) {
            (Loop::Map, _) => Kind::list(self.program.ty(body).clone()).into(),
            (Loop::First | Loop::Last, Kind::List(element)) => element.with_nullable(true),
            (Loop::Any | Loop::Sum, _) => self.kind(body).into(),
            _ => kind.clone().into(),
        };
        // Other loops make lists, so the memory limit bounds their time however deeply they nest.
        if level > 0 && !matches!(action, Loop::Map | Loop::Filter) {
            let unknown = || self.program.add(Node::Element(level - 1), Kind::Nothing.or_null());
            let outer = outer.unwrap_or_else(unknown);
            list = self.internal("count again", &[list, outer], kind);
        }
        let each = self.program.add(Node::Each { action, level, operands: [list, body] }, ty);
        if action == Loop::Map { self.counted(each) } else { each }
    }

    /// Calculates in the wider kind of two numbers. A null operand is a failure.
    pub(super) fn arithmetic(&mut self, op: Arithmetic, a: Expr, b: Expr) -> Built {
        let kind = self.number_kind(op.symbol(), a, b)?;
        // Rounding the double result gives what calculating with floats would.
        let exact = kind.plain().clone();
        let operands = [a, b].map(|operand| {
            let widened = self.demand(operand, &kind.clone().into());
            self.coerce(widened, &exact)
        });
        let result = self.program.apply(Op::Arithmetic(op), &operands, exact);
        Ok(self.coerce(result, &kind))
    }

    /// The wider kind of two numbers.
    pub(super) fn number_kind(&self, symbol: &str, a: Expr, b: Expr) -> Result<Kind, Mismatch> {
        let (a, b) = (self.kind(a), self.kind(b));
        common_kind(&a, &b).filter(|kind| kinds::rank(kind).is_some()).ok_or_else(|| {
            let (a, b) = (described(&a), described(&b));
            Mismatch::new(format!("`{symbol}` needs two numbers, but has {a} and {b}"))
        })
    }

    /// Compares two values, of which null is the least.
    pub(super) fn compare(&mut self, comparison: Comparison, a: Expr, b: Expr) -> Built {
        let is_ordering = !matches!(comparison, Comparison::Equal | Comparison::NotEqual);
        let [a, b] = self.comparable(a, b, is_ordering)?;
        Ok(self.program.compare(comparison, a, b))
    }

    /// [`compare`](Self::compare) with doubles in a total order: `-0.0 < 0.0`, and NaN is greatest.
    pub(super) fn compare_totally(&mut self, comparison: Comparison, a: Expr, b: Expr) -> Built {
        let [a, b] = self.comparable(a, b, true)?.map(|side| match self.kind(side).plain() {
            Kind::Double => self.program.order_key(side, 0),
            _ => side,
        });
        Ok(self.program.compare(comparison, a, b))
    }

    fn comparable(&mut self, a: Expr, b: Expr, is_ordering: bool) -> Result<[Expr; 2], Mismatch> {
        let (a, b) = (self.read_as(a, &self.kind(b))?, self.read_as(b, &self.kind(a))?);
        let (left, right) = (self.kind(a), self.kind(b));
        let kind = common_kind(&left, &right).ok_or_else(|| {
            Mismatch::new(format!("cannot compare {} with {}", described(&left), described(&right)))
        })?;
        if is_ordering && !kinds::is_ordered(&kind) {
            return Err(Mismatch::new(format!("{} has no order", described(&kind))));
        }
        Ok([a, b].map(|side| self.coerce(side, &kind)))
    }

    /// One of two branches, widened to one kind.
    pub(super) fn choose(&mut self, condition: Expr, then: Expr, otherwise: Expr) -> Built {
        let kind = self.common("branches", &[then, otherwise])?.kind;
        let [then, otherwise] = [then, otherwise].map(|branch| self.coerce(branch, &kind));
        Ok(self.program.choose(condition, then, otherwise))
    }

    /// A list of `items`, widened to one kind.
    pub(super) fn list(&mut self, items: &[Expr]) -> Built {
        let element = self.common("elements", items)?;
        kinds::check_size(&element.kind)?;
        Ok(self.list_of(items, &element))
    }

    fn list_of(&mut self, items: &[Expr], element: &Type) -> Expr {
        let items: Vec<Expr> = items.iter().map(|&item| self.demand(item, element)).collect();
        let list = self.program.apply(Op::List, &items, Kind::list(element.clone()));
        self.counted(list)
    }

    /// A record of values with distinct names.
    pub(super) fn record(&mut self, members: &[(&str, Expr)]) -> Built {
        let fields =
            members.iter().map(|&(name, value)| Field::new(name, self.program.ty(value).clone()));
        let kind = Kind::Record(fields.collect());
        kinds::check_size(&kind)?;
        let values: Vec<Expr> = members.iter().map(|&(_, value)| value).collect();
        Ok(self.program.apply(Op::Record, &values, kind))
    }

    /// The field at `index` of a record whose fields are `fields`. A null record is a failure.
    pub(super) fn field(&mut self, record: Expr, fields: &[Field], index: usize) -> Expr {
        let record = self.program.require(record);
        self.program.apply(Op::Field(index as u32), &[record], fields[index].ty.clone())
    }

    /// The same, or null if the record is.
    pub(super) fn field_or_null(&mut self, record: Expr, fields: &[Field], index: usize) -> Expr {
        let value = self.field(record, fields, index);
        if !self.program.ty(record).nullable {
            return value;
        }
        let is_null = self.program.is_null(record);
        let null = self.program.constant(Value::Null, self.kind(value));
        let choice = self.program.choose(is_null, null, value);
        match self.program.path(record) {
            Some(_) => choice,
            None => self.program.sharing(&[record], choice),
        }
    }

    /// The values' texts, one after another.
    pub(super) fn concatenate(&mut self, parts: &[Expr]) -> Expr {
        let types: Vec<Type> = parts.iter().map(|&part| self.program.ty(part).clone()).collect();
        self.program.apply(functions::concatenation(&types), parts, Kind::String)
    }

    /// The type that all of `items` widen to. `what` they are goes in the message.
    fn common(&self, what: &str, items: &[Expr]) -> Result<Type, Mismatch> {
        items.iter().try_fold(Kind::Nothing.into(), |so_far: Type, &item| {
            let ty = self.program.ty(item);
            common_type(&so_far, ty).ok_or_else(|| {
                let (a, b) = (described(&so_far.kind), described(&ty.kind));
                Mismatch::new(format!("the {what} have different types: {a} and {b}"))
                    .with_help(format!("give all the {what} one type"))
            })
        })
    }
}
