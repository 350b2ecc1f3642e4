//! Tests that wait for text which a function never gives, such as `Acme` from `lower(name)`.

use rowmatch_ir::{Expr, Node, Op, Program, Value};

use crate::diagnostic::Diagnostic;
use crate::formats::text::quoted;

/// The problem with `value`, or an element of it, if `term` changes all text so that it is never that.
pub fn outside_image(program: &Program, term: Expr, value: Value<'_>) -> Option<Diagnostic> {
    match value {
        Value::List(items) => items.iter().find_map(|&item| outside_image(program, term, item)),
        Value::String(text) => never_given(program, term, text, Steps::default()),
        _ => None,
    }
}

/// What was done to a function's result on its way to the test.
#[derive(Clone, Copy, Default)]
struct Steps {
    recased: bool,
    cut: bool,
}

fn never_given(program: &Program, term: Expr, text: &str, later: Steps) -> Option<Diagnostic> {
    let (function, operands) = match program.node(term) {
        Node::Apply(Op::Call(function), operands) => (function.name(), operands),
        Node::Apply(Op::Require, operand) => return never_given(program, operand[0], text, later),
        Node::Let(items) => return never_given(program, *items.last()?, text, later),
        Node::If([_, null, result]) if program.value(*null) == Some(Value::Null) => {
            return never_given(program, *result, text, later);
        }
        _ => return None,
    };
    let (given, what, later) = match function {
        "toLowerCase" | "toUpperCase" if later.recased => (text.into(), "", later),
        "toLowerCase" => {
            (text.to_lowercase(), "is in lower case", Steps { recased: true, ..later })
        }
        "toUpperCase" => (text.to_uppercase(), "is in capitals", Steps { recased: true, ..later }),
        "trim" if later.cut => (text.into(), "", later),
        "trim" => (text.trim_matches(|c| c <= ' ').into(), "is trimmed", later),
        "substr" => (text.into(), "", Steps { cut: true, ..later }),
        _ => return None,
    };
    if given == text {
        return never_given(program, operands[0], text, later);
    }
    let message = format!("the text that is tested {what}, so it is never {}", quoted(text));
    Some(Diagnostic::new(0..0, message).with_help(format!("write {}", quoted(&given))))
}
