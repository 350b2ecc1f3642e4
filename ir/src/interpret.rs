//! The reference meaning of an expression: walk the tree, and skip nothing.

use smallvec::SmallVec;

use crate::graph::{Definitions, NoResult};
use crate::{Column, Context, Expr, Fault, FaultKind, Loop, Node, Op, Program, Value};

/// The stack that the deepest expression takes in a debug build. Names chain such without end.
const LEAST_STACK_BYTES: usize = 512 << 10;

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
    definitions: Option<&'e mut dyn Definitions<'a>>,
}

impl<'a, 'e> Interpreter<'a, 'e> {
    /// An interpreter for expressions that read `event`, whose values have the types they expect.
    pub fn new(program: &'a Program, context: &'a Context, event: &'e [Value<'a>]) -> Self {
        let (shared, elements) = Default::default();
        Interpreter {
            program,
            context,
            event,
            columns: &[],
            row: 0,
            shared,
            elements,
            definitions: None,
        }
    }

    /// Lets expressions read a row of `columns`, counted from 0.
    pub fn at_row(self, columns: &'a [Column], row: usize) -> Self {
        Interpreter { columns, row, ..self }
    }

    /// Lets expressions read the names and tables of a graph.
    pub(crate) fn with_definitions(self, definitions: &'e mut dyn Definitions<'a>) -> Self {
        Interpreter { definitions: Some(definitions), ..self }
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
            Node::Lookup(table, arguments) => self.look_up(expr, *table, arguments),
            &Node::Named(name, operand) => self.named(expr, name, operand),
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

    fn named(&mut self, expr: Expr, name: u32, operand: Expr) -> Result<Value<'a>, Failure> {
        if let Some(outcome) = self.definitions.as_ref().and_then(|it| it.recall(expr)) {
            return outcome;
        }
        let evaluate = || self.evaluate(operand);
        let outcome = stacker::maybe_grow(LEAST_STACK_BYTES, 8 * LEAST_STACK_BYTES, evaluate);
        let value = match &mut self.definitions {
            Some(definitions) => definitions.note(expr, name, outcome),
            None => outcome,
        }?;
        self.shared.extend(self.program.reads(expr).element.map(|_| (expr, value)));
        Ok(value)
    }

    fn look_up(
        &mut self,
        expr: Expr,
        table: u32,
        arguments: &[Expr],
    ) -> Result<Value<'a>, Failure> {
        let event: SmallVec<[_; 8]> =
            arguments.iter().map(|&it| self.evaluate(it)).collect::<Result<_, _>>()?;
        let definitions = self.definitions.as_mut().expect("only a graph has lookups");
        match definitions.look_up(table, &event, self.program.ty(expr)) {
            Ok(value) => Ok(value),
            Err(NoResult::Failed(error)) => Err(Failure { expr, fault: Fault::of_error(error) }),
            Err(NoResult::Needs(at)) => {
                // Only a host function can fail once and then succeed.
                self.evaluate(self.program.node(arguments[at]).operands()[0])?;
                Err(Failure { expr, fault: Fault::new(FaultKind::Host, "a function has failed") })
            }
        }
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

    /// The value of a loop's `body` for one `item`.
    fn for_element(
        &mut self,
        level: u8,
        item: Value<'a>,
        body: Expr,
    ) -> Result<Value<'a>, Failure> {
        // A name's own loops start at level 0 wherever it is used. What is known of an outer loop
        // of this level is not about this one's element.
        let outer = self.elements.iter().any(|&(at, _)| at == level).then(|| self.shared.clone());
        if outer.is_some() {
            self.shared.retain(|(expr, _)| self.program.reads(*expr).element.is_none());
        }
        let known = self.shared.len();
        self.elements.push((level, item));
        let value = self.evaluate(body);
        self.elements.pop();
        self.shared.truncate(known);
        outer.into_iter().for_each(|outer| self.shared = outer);
        value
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
        let kind = &self.program.ty(expr).kind;
        let (mut kept, mut last) =
            (0, if action == Loop::Sum { Value::zero(kind) } else { Value::Null });
        for &item in items {
            let value = self.for_element(level, item, body);
            match (action, value?) {
                (Loop::Map, value) => (results[kept], kept) = (value, kept + 1),
                (Loop::Sum, value) => {
                    let sum = Op::summing(kind).apply(self.context, &[last, value], kind);
                    last = sum.map_err(|fault| Failure { expr, fault })?;
                }
                (_, test) if !test.is_true() => {}
                (Loop::Filter, _) => (results[kept], kept) = (item, kept + 1),
                (Loop::First, _) => return Ok(item),
                (Loop::Last, _) => last = item,
                (Loop::Any, _) => return Ok(Value::Bool(true)),
            }
        }
        Ok(match action {
            Loop::Map | Loop::Filter => Value::List(&results[..kept]),
            Loop::First | Loop::Last | Loop::Sum => last,
            Loop::Any => Value::Bool(false),
        })
    }
}
