//! Ties expressions to the text that they came from, for run-time errors to quote.

use std::sync::Arc;

use hashbrown::HashMap;
use rowmatch_grammar::Span;
use rowmatch_ir::{Expr, Node, Op, Program};

/// Where in one source the expressions built so far are written.
pub(super) struct Places {
    source: Arc<str>,
    spans: HashMap<Expr, Span>,
}

impl Places {
    pub(super) fn new(source: &str) -> Places {
        Places { source: source.into(), spans: HashMap::new() }
    }

    /// Ties what was just built for the text at `span` to that text.
    pub(super) fn locate(&mut self, program: &mut Program, expr: Expr, span: &Span) {
        let mut pending = vec![expr];
        while let Some(expr) = pending.pop() {
            if self.spans.contains_key(&expr) {
                continue;
            }
            let node = program.node(expr);
            // What another source has built is located already, with all its parts.
            if program.source(expr).is_none() {
                pending.extend(node.operands());
            }
            // What is null is the operand, so that is what to quote.
            let span = match node {
                Node::Apply(Op::Require, operand) => self.spans.get(&operand[0]).unwrap_or(span),
                _ => span,
            }
            .clone();
            program.locate(expr, &self.source, span.clone());
            self.spans.insert(expr, span);
        }
    }
}
