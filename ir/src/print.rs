//! Writes expressions for people to read.

use crate::{Expr, Field, Kind, Loop, Node, Op, Program};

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
    /// `expr` as the user wrote it or, if the compiler made it up, as [`show`](Self::show) gives it.
    pub fn quote(&self, expr: Expr, names: Names<'_>) -> String {
        self.source(expr).map_or_else(|| self.show(expr, names), str::to_owned)
    }

    /// `expr` as text, cut short if it is very long.
    pub fn show(&self, expr: Expr, names: Names<'_>) -> String {
        let mut printer = Printer { program: self, names, text: String::new() };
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
    text: String,
}

impl Printer<'_> {
    fn expr(&mut self, expr: Expr) {
        if self.text.len() > MAX_LENGTH {
            return;
        }
        match self.program.node(expr) {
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
