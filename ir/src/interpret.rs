//! The reference meaning of an expression: walk the tree, and skip nothing.

use smallvec::SmallVec;

use crate::{Column, Context, Expr, Fault, FaultKind, Loop, Node, Program, Value};

/// An expression that gave no value.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Failure {
    /// The innermost expression that failed.
    pub expr: Expr,
    /// Why it did.
    pub fault: Fault,
}

/// Evaluates expressions for one event and one row.
pub struct Interpreter<'a, 'e> {
    program: &'a Program,
    context: &'a Context,
    event: &'e [Value<'a>],
    columns: &'a [Column],
    row: usize,
    /// The values that enclosing `Let`s share.
    shared: SmallVec<[(Expr, Value<'a>); 4]>,
    /// The level and current element of each enclosing loop.
    elements: SmallVec<[(u8, Value<'a>); 2]>,
}

impl<'a, 'e> Interpreter<'a, 'e> {
    /// An interpreter for expressions that read `event`, whose values have the types they expect.
    pub fn new(program: &'a Program, context: &'a Context, event: &'e [Value<'a>]) -> Self {
        let (shared, elements) = Default::default();
        Interpreter { program, context, event, columns: &[], row: 0, shared, elements }
    }

    /// Lets expressions read a row of `columns`, counted from 0.
    pub fn at_row(self, columns: &'a [Column], row: usize) -> Self {
        Interpreter { columns, row, ..self }
    }

    /// The value of `expr`.
    pub fn evaluate(&mut self, expr: Expr) -> Result<Value<'a>, Failure> {
        if let Some(&(_, value)) = self.shared.iter().rfind(|(shared, _)| *shared == expr) {
            return Ok(value);
        }
        match self.program.node(expr) {
            Node::Constant(constant) => Ok(constant.get()),
            Node::Input(field) => Ok(self.event[*field as usize]),
            Node::Cell(column) => Ok(self.columns[*column as usize].get(self.row)),
            Node::Element(level) => {
                let innermost = self.elements.iter().rfind(|(at, _)| at == level);
                Ok(innermost.expect("an element is read inside its loop").1)
            }
            Node::Apply(op, operands) => {
                let mut arguments = SmallVec::<[Value<'a>; 3]>::new();
                for &operand in operands {
                    arguments.push(self.evaluate(operand)?);
                }
                op.apply(self.context, &arguments, &self.program.ty(expr).kind)
                    .map_err(|fault| Failure { expr, fault })
            }
            Node::All(items) => Ok(Value::Bool(!self.reaches(false, items)?)),
            Node::Any(items) => Ok(Value::Bool(self.reaches(true, items)?)),
            &Node::If([condition, then, otherwise]) => {
                let branch = if self.evaluate(condition)?.is_true() { then } else { otherwise };
                self.evaluate(branch)
            }
            Node::Let(items) => self.sharing(items),
            &Node::Each { action, level, operands } => self.each(expr, action, level, operands),
            Node::Fails(operand) => Ok(Value::Bool(self.attempt(*operand)?.is_none())),
            &Node::Recover([operand, fallback]) => match self.attempt(operand)? {
                Some(value) => Ok(value),
                None => self.evaluate(fallback),
            },
        }
    }

    /// The value of `expr`, which later expressions then reuse.
    pub(crate) fn share(&mut self, expr: Expr) -> Result<Value<'a>, Failure> {
        let value = self.evaluate(expr)?;
        self.shared.push((expr, value));
        Ok(value)
    }

    /// Running into a limit says nothing about the expression, so it is never caught.
    fn attempt(&mut self, expr: Expr) -> Result<Option<Value<'a>>, Failure> {
        match self.evaluate(expr) {
            Err(failure) if failure.fault.kind() == FaultKind::Limit => Err(failure),
            outcome => Ok(outcome.ok()),
        }
    }

    fn reaches(&mut self, wanted: bool, items: &[Expr]) -> Result<bool, Failure> {
        for &item in items {
            if self.evaluate(item)?.is_true() == wanted {
                return Ok(true);
            }
        }
        Ok(false)
    }

    fn sharing(&mut self, items: &[Expr]) -> Result<Value<'a>, Failure> {
        let outer = self.shared.len();
        let last = items.iter().try_fold(Value::Null, |_, &item| self.share(item));
        self.shared.truncate(outer);
        last
    }

    fn each(
        &mut self,
        expr: Expr,
        action: Loop,
        level: u8,
        [list, body]: [Expr; 2],
    ) -> Result<Value<'a>, Failure> {
        let Value::List(items) = self.evaluate(list)? else {
            unreachable!("ill-typed IR: a loop over no list")
        };
        let room = if matches!(action, Loop::Map | Loop::Filter) { items.len() } else { 0 };
        let results = self.context.values(room).map_err(|fault| Failure { expr, fault })?;
        let (mut kept, mut last) = (0, Value::Null);
        for &item in items {
            self.elements.push((level, item));
            let value = self.evaluate(body);
            self.elements.pop();
            match (action, value?) {
                (Loop::Map, value) => (results[kept], kept) = (value, kept + 1),
                (_, test) if !test.is_true() => {}
                (Loop::Filter, _) => (results[kept], kept) = (item, kept + 1),
                (Loop::First, _) => return Ok(item),
                (Loop::Last, _) => last = item,
            }
        }
        Ok(match action {
            Loop::Map | Loop::Filter => Value::List(&results[..kept]),
            Loop::First | Loop::Last => last,
        })
    }
}
