//! Writes expressions for people to read.

use crate::{Comparison, Expr, Field, Kind, Loop, Node, Op, Program};

/// Shared sub-expressions are written out at each use, so the text needs a limit.
const MAX_LENGTH: usize = 2000;

/// The names of what expressions read.
#[derive(Clone, Copy, Debug)]
pub struct Names<'a> {
    /// The fields of an event.
    pub input: &'a [Field],
    /// The columns of the table.
    pub columns: &'a [Field],
}

impl Program {
    /// `expr` as the user wrote it. Where the compiler has made it up, its parts are the user's,
    /// without the checks and conversions that lie between them.
    pub fn quote(&self, expr: Expr, names: Names<'_>) -> String {
        self.source(expr).map_or_else(|| self.paraphrase(expr, names), str::to_owned)
    }

    /// [`quote`](Self::quote) for a step inside a test, whose own source may be that whole test.
    pub fn paraphrase(&self, expr: Expr, names: Names<'_>) -> String {
        self.print(expr, names, true)
    }

    /// The source of `expr`, unless that says more than `expr` does, or the opposite. An equality is
    /// a step of `a != b`, for example, and a comparison one of `x between 1 and 5`.
    pub fn own_source(&self, expr: Expr) -> Option<&str> {
        self.source(expr).filter(|text| match self.node(expr) {
            Node::Apply(Op::Compare(Comparison::Equal), _) => {
                text.contains('=') && !text.contains("!=")
            }
            Node::Apply(Op::Compare(op), _) => text.contains(op.symbol()),
            Node::Each { action: Loop::Any, .. } => !text.starts_with("every"),
            _ => true,
        })
    }

    /// `expr` with every operation spelt out.
    pub fn show(&self, expr: Expr, names: Names<'_>) -> String {
        self.print(expr, names, false)
    }

    /// The text is cut short if it is very long.
    fn print(&self, expr: Expr, names: Names<'_>, is_for_users: bool) -> String {
        let mut printer =
            Printer { program: self, names, is_for_users, outer: None, text: String::new() };
        printer.expr(expr);
        let mut text = printer.text;
        if text.len() > MAX_LENGTH {
            text.truncate(text.floor_char_boundary(MAX_LENGTH));
            text.push('…');
        }
        text
    }
}

struct Printer<'a> {
    program: &'a Program,
    names: Names<'a>,
    is_for_users: bool,
    /// The source of the enclosing expression, which the steps inside it may have as well.
    outer: Option<&'a str>,
    text: String,
}

impl<'a> Printer<'a> {
    fn expr(&mut self, expr: Expr) {
        if self.text.len() > MAX_LENGTH {
            return;
        }
        let (expr, outer) = (self.visible(expr), self.outer);
        let source = self.source(expr);
        self.outer = self.program.source(expr).or(outer);
        match self.program.node(expr) {
            Node::Apply(Op::Call(function), text)
                if self.is_for_users && function.name() == "fold case" =>
            {
                self.expr(text[0]);
                self.text += " (ignoring case)";
            }
            _ if let Some(source) = source => self.text += source,
            Node::Apply(Op::IsNull, operand) if self.is_for_users => {
                self.operand(operand[0]);
                self.text += " is null";
            }
            Node::Constant(constant) => self.text += &constant.get().to_string(),
            Node::Input(field) => self.text += &self.names.input[*field as usize].name,
            Node::Cell(column) => {
                self.text += &format!("ROW.{}", self.names.columns[*column as usize].name);
            }
            Node::Element(level) => self.text += &format!("item{level}"),
            Node::Apply(op, operands) => self.apply(op, operands, &self.program.ty(expr).kind),
            Node::All(items) => self.infix("and", items),
            Node::Any(items) => self.infix("or", items),
            Node::If(operands) => self.call("if", operands),
            Node::Let(items) => self.expr(items[items.len() - 1]),
            Node::Each { action, operands, .. } => {
                let name = match action {
                    Loop::Map => "map",
                    Loop::Filter => "filter",
                    Loop::First => "first",
                    Loop::Last => "last",
                    Loop::Any => "any",
                    Loop::Sum => "sum",
                };
                self.call(name, operands);
            }
            Node::Lookup(_, arguments) => self.call("lookup", arguments),
            Node::Named(..) if let Some(name) = self.program.source(expr) => self.text += name,
            Node::Named(_, operand) | Node::Recover([operand, _]) => self.operand(*operand),
            Node::Fails(_) if let Some(wording) = self.program.source(expr) => self.text += wording,
            Node::Fails(operand) => self.call("fails", &[*operand]),
        }
        self.outer = outer;
    }

    /// What a user sees of `expr`.
    fn visible(&self, mut expr: Expr) -> Expr {
        let program = self.program;
        let is_null = |expr| program.value(expr).is_some_and(|value| value.is_null());
        loop {
            expr = match program.node(expr) {
                _ if !self.is_for_users => return expr,
                // A field of a record that may be null.
                &Node::If([_, then, field]) if is_null(then) && program.path(field).is_some() => {
                    field
                }
                _ if self.source(expr).is_some() => return expr,
                Node::Apply(Op::Require | Op::Assume | Op::Convert | Op::OrderKey { .. }, of) => {
                    of[0]
                }
                Node::Recover([operand, _]) => *operand,
                Node::Let(items) => items[items.len() - 1],
                // An operation on values that may be null is `if one is null then null else ...`.
                &Node::If([_, then, otherwise]) if is_null(then) => otherwise,
                _ => return expr,
            };
        }
    }

    /// The user's own words for a calculation on the event.
    fn source(&self, expr: Expr) -> Option<&'a str> {
        let (program, reads) = (self.program, self.program.reads(expr));
        let is_own = program.path(expr).is_none() && (reads.input || reads.element.is_some());
        let is_step = matches!(
            program.node(expr),
            Node::All(_)
                | Node::Any(_)
                | Node::Apply(Op::Not | Op::IsNull | Op::OrderKey { .. }, _)
        );
        let source = program.own_source(expr).filter(|&text| Some(text) != self.outer);
        source.filter(|_| self.is_for_users && is_own && !is_step && !reads.row)
    }

    fn apply(&mut self, op: &Op, operands: &[Expr], kind: &Kind) {
        match op {
            Op::Not => self.call("not", operands),
            Op::IsNull => self.call("isNull", operands),
            Op::Require => self.call("required", operands),
            Op::Assume => self.operand(operands[0]),
            Op::Convert => self.call(&kind.to_string(), operands),
            Op::Arithmetic(op) | Op::Decimal128(op) => self.infix(op.symbol(), operands),
            Op::Round(how) => self.call(&format!("round{how:?}"), operands),
            Op::Abs => self.call("abs", operands),
            Op::Length => self.call("size", operands),
            Op::Compare(op) => self.infix(op.symbol(), operands),
            Op::Relate(op) => self.call(op.name(), operands),
            Op::OrderKey { .. } => self.call("order", operands),
            Op::Field(index) => {
                self.operand(operands[0]);
                if let Kind::Record(fields) = self.program.ty(operands[0]).kind.plain() {
                    self.text += &format!(".{}", fields[*index as usize].name);
                }
            }
            Op::List => self.call("list", operands),
            Op::Record => self.call("record", operands),
            Op::Call(function) => self.call(function.name(), operands),
        }
    }

    fn call(&mut self, name: &str, arguments: &[Expr]) {
        self.text += name;
        self.text += "(";
        for (position, &argument) in arguments.iter().enumerate() {
            self.text += if position > 0 { ", " } else { "" };
            self.expr(argument);
        }
        self.text += ")";
    }

    fn infix(&mut self, symbol: &str, operands: &[Expr]) {
        for (position, &operand) in operands.iter().enumerate() {
            if position > 0 {
                self.text += &format!(" {symbol} ");
            }
            self.operand(operand);
        }
    }

    fn operand(&mut self, expr: Expr) {
        let expr = self.visible(expr);
        let is_infix = matches!(
            self.program.node(expr),
            Node::All(_)
                | Node::Any(_)
                | Node::Let(_)
                | Node::Apply(Op::Arithmetic(_) | Op::Decimal128(_) | Op::Compare(_), _)
        );
        self.text += if is_infix { "(" } else { "" };
        self.expr(expr);
        self.text += if is_infix { ")" } else { "" };
    }
}
